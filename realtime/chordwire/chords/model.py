"""The log-linear chord model: a style's counts, smoothed and weighted, ready for use."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from chordwire.chords import counts as tables
from chordwire.chords import modes
from chordwire.chords.frames import BarPlace, Frame, Tone
from chordwire.chords.states import COUNTED_MODES, SHAPE
from chordwire.chords.submodels import SUBMODELS, Heard
from chordwire.chords.weights import Weights
from chordwire.kernel import Floats

Use = Literal["filter", "follow", "ahead", "take"]
HEARD: dict[Use, Heard] = {
    "filter": Heard.WHOLE,
    "follow": Heard.ONSET,
    "ahead": Heard.NOTHING,
    "take": Heard.TAKE,
}

# The odds, each beat, of a leap to any one key. Songbooks hardly ever leap, but a singer who
# starts the next song does, and the chords must be there within two bars.
KEY_LEAP_ODDS = 1e-4
# Fitted styles stay well within these, and with them no style can overflow float32.
STRONGEST_CUE_NATS = 7.0
STRONGEST_BEAT_NATS = 30.0

# For each tonic and degree, the pitch class.
_PITCH_CLASSES = (np.arange(12)[:, None] + np.arange(12)) % 12
_ANY_NOTE = np.ones(12, np.float32)


class Cues(NamedTuple):
    """A frame's cues. `rows` index the submodels' tables, stacked in order."""

    rows: list[int]
    tones: list[Tone | None]
    weights: Floats


class ChordModel:
    """Gives the evidence of a beat of melody, and the odds of moving between chords and keys.

    `counts` are the style's own, in major and minor. Every other table has all of `MODES`.
    """

    def __init__(self, counts: Mapping[str, Floats], weights: Weights) -> None:
        self.counts, self.weights = counts, weights
        both = (counts, modes.modal_counts(counts))
        tonalities = [tables.smoothed(part["tonality"]) for part in both]

        def in_all_modes(
            table: Callable[..., Floats], name: str, beats: float, axis: int
        ) -> Floats:
            parts = [
                table(part[name], own, beats) for part, own in zip(both, tonalities, strict=True)
            ]
            return np.concatenate(parts, axis)

        self.tonality = np.concatenate(tonalities)
        self.kinds = np.concatenate([part["kinds"] for part in both])
        self.continuation = np.concatenate([part["continuation"] for part in both], axis=1)
        self._degrees = tables.smoothed(self.continuation.sum(axis=(0, 2)) * modes.KEPT)[:, None]
        shares = modes.shares(counts["tonality"].sum(axis=1))
        self.prior = np.repeat((shares[:, None] * self.tonality / 12)[:, None], 12, axis=1)
        leaps = KEY_LEAP_ODDS * np.concatenate([np.ones(COUNTED_MODES, np.float32), modes.ODDS])
        key_moves = tables.next_keys(counts["key_changes"], leaps)
        self.key_stays = key_moves.diagonal().reshape(-1, 12, 1)
        self.key_changes = key_moves - np.diag(key_moves.diagonal())
        self.bigram = in_all_modes(tables.next_chords, "bigram", weights.bigram.smoothing, 1)
        stay = np.exp(np.eye(self.bigram.shape[-1], dtype=np.float32) * weights.bigram.stay)
        self._chord_moves = tables.normalised(self.bigram**weights.bigram.weight * stay)
        self.ratios = {
            name: in_all_modes(tables.cue_ratios, name, submodel.smoothing, 2)
            for name, submodel in weights.submodels.items()
        }
        for name, ratios in self.ratios.items():
            if SUBMODELS[name].pitched:
                ratios += np.log(modes.KEPT).T[..., None]
        self._exponents = {use: self._pitched_exponents(use) for use in HEARD}
        self._odds = {use: self._weighted(use) for use in HEARD}

    def _pitched_exponents(self, use: Use) -> Floats:
        """Return the exponent of each row that concerns a note, and 0 for the others."""
        parts = [(getattr(s, use), SUBMODELS[name]) for name, s in self.weights.submodels.items()]
        rows = [np.full(submodel.contexts, weight * submodel.pitched) for weight, submodel in parts]
        return np.concatenate(rows, dtype=np.float32)

    def _weighted(self, use: Use) -> Floats:
        """Return the odds by row, mode, degree and chord, but for the degree's own odds."""
        parts = [getattr(s, use) * self.ratios[name] for name, s in self.weights.submodels.items()]
        logs = np.concatenate(parts).clip(-STRONGEST_CUE_NATS, STRONGEST_CUE_NATS).swapaxes(1, 2)
        own = self._exponents[use][:, None, None, None] * np.log(self._degrees.swapaxes(1, 2))
        return np.asarray(np.exp(logs - own, order="C"))

    def cues(self, frame: Frame, heard: Heard) -> Cues:
        """Return the cues of the submodels that need no more of `frame` than was `heard`."""
        rows, tones, weights, first_row = [], [], [], 0
        for name in self.weights.submodels:
            submodel = SUBMODELS[name]
            for row, tone, weight in submodel.cues(frame) if submodel.needs <= heard else ():
                rows.append(first_row + row)
                tones.append(tone)
                weights.append(weight)
            first_row += submodel.contexts
        return Cues(rows, tones, np.array(weights, np.float32))

    def meant(self, likelihoods: Floats) -> Floats:
        """Return the degree that a note stands for in each key: [..., mode, tonic, degree]."""
        return tables.normalised(likelihoods[..., None, _PITCH_CLASSES] * self._degrees)

    def sung(self, likelihoods: Floats, keys: Floats) -> Floats:
        """Return the pitch class that a note stands for, given the odds of each key."""
        meant = np.einsum("mt,mtd->td", keys, self.meant(likelihoods))
        return np.bincount(_PITCH_CLASSES.ravel(), meant.ravel()).astype(np.float32)

    def evidence(self, frame: Frame, use: Use) -> Floats:
        """Return how much `frame` favours each state, up to a common factor."""
        rows, tones, weights = self.cues(frame, HEARD[use])
        if not rows:
            return np.ones(SHAPE, np.float32)
        known = {tone: frame.likelihoods(tone) if tone else _ANY_NOTE for tone in {*tones}}
        likelihoods = np.array([known[tone] for tone in tones])
        meant = likelihoods[:, None, _PITCH_CLASSES] * self._degrees
        densities = meant.sum(axis=3, keepdims=True)
        # The exponent tempers what a note says of the key, but not which degree it stands for.
        exponents = self._exponents[use][rows, None, None, None]
        by_chord = np.log((meant / densities) @ self._odds[use][rows]) + exponents * np.log(
            densities
        )
        logs = weights @ by_chord.reshape(len(rows), -1)
        evidence: Floats = np.exp(np.maximum(logs - logs.max(), -STRONGEST_BEAT_NATS))
        return evidence.reshape(SHAPE)

    def chord_moves(self, metre: BarPlace) -> Floats:
        """Return P(chord | mode, chord before) on entering a beat."""
        (place, _), *rivals = metre.places
        if not rivals:
            return np.asarray(self._chord_moves[place])
        return np.asarray(sum(odds * self._chord_moves[place] for place, odds in metre.places))

    def forward(self, belief: Floats, chord_moves: Floats) -> Floats:
        """Carry a belief into the next beat. In a new key, the chord starts afresh."""
        arriving = (belief.sum(axis=2).ravel() @ self.key_changes).reshape(-1, 12, 1)
        moved: Floats = self.key_stays * (belief @ chord_moves) + arriving * self.tonality[:, None]
        return moved

    def backward(self, future: Floats, chord_moves: Floats) -> Floats:
        """Carry the evidence of a beat and all after it into the beat before; see `forward`."""
        leaving = (self.key_changes @ (future @ self.tonality[..., None]).ravel()).reshape(
            -1, 12, 1
        )
        past: Floats = self.key_stays * (future @ chord_moves.transpose(0, 2, 1)) + leaving
        return past / np.float32(past.max())
