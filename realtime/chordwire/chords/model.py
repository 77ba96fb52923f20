"""The log-linear chord model: a style's counts, smoothed and weighted, ready for use."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from chordwire.chords import counts as tables
from chordwire.chords.frames import BarPlace, Frame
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

_TONICS = np.arange(12)


class Cues(NamedTuple):
    """A frame's cues as arrays. `rows` index the submodels' tables, stacked in order."""

    rows: np.ndarray
    pitches: np.ndarray
    weights: np.ndarray


def between_semitones(pitch: np.ndarray | float) -> tuple[np.ndarray, Floats]:
    """Return the semitone below `pitch`, and the probability that the one above was meant."""
    below = np.floor(pitch)
    part = pitch - below
    # Level near each semitone, where a small error means nothing; even at the quarter tone.
    return below.astype(int), np.asarray(part**2 / (part**2 + (1 - part) ** 2), np.float32)


class ChordModel:
    """Gives the evidence of a beat of melody, and the odds of moving between chords and keys."""

    def __init__(self, counts: Mapping[str, Floats], weights: Weights) -> None:
        self.counts, self.weights = counts, weights
        self.tonality = tables.smoothed(counts["tonality"])
        modes = tables.smoothed(counts["tonality"].sum(axis=1))
        self.prior = np.repeat((modes[:, None] * self.tonality / 12)[:, None], 12, axis=1)
        key_moves = tables.next_keys(counts["key_changes"], KEY_LEAP_ODDS)
        self.key_stays = key_moves.diagonal().reshape(2, 12, 1)
        self.key_changes = key_moves - np.diag(key_moves.diagonal())
        self.bigram = tables.next_chords(counts["bigram"], self.tonality, weights.bigram.smoothing)
        stay = np.exp(np.eye(self.bigram.shape[-1], dtype=np.float32) * weights.bigram.stay)
        self._chord_moves = tables.normalised(self.bigram**weights.bigram.weight * stay)
        self.ratios = {
            name: tables.cue_ratios(counts[name], self.tonality, submodel.smoothing)
            for name, submodel in weights.submodels.items()
        }
        self._odds = {use: self._weighted(use) for use in HEARD}

    def _weighted(self, use: Use) -> Floats:
        logs = [getattr(s, use) * self.ratios[name] for name, s in self.weights.submodels.items()]
        return np.asarray(
            np.exp(np.concatenate(logs).clip(-STRONGEST_CUE_NATS, STRONGEST_CUE_NATS))
        )

    def cues(self, frame: Frame, heard: Heard) -> Cues:
        """Return the cues of the submodels that need no more of `frame` than was `heard`."""
        found, first_row = [], 0
        for name in self.weights.submodels:
            submodel = SUBMODELS[name]
            if submodel.needs <= heard:
                found += [(first_row + row, *rest) for row, *rest in submodel.cues(frame)]
            first_row += submodel.contexts
        rows, pitches, weights = np.array(found, np.float32).reshape(-1, 3).T
        return Cues(rows.astype(int), pitches, weights)

    def evidence(self, frame: Frame, use: Use) -> Floats:
        """Return how much `frame` favours each state, up to a common factor."""
        rows, pitches, weights = self.cues(frame, HEARD[use])
        below, upper = between_semitones(pitches)
        degrees = (below[:, None] - _TONICS) % 12
        odds = self._odds[use][rows[:, None], degrees]
        if upper.any():
            above = self._odds[use][rows[:, None], (degrees + 1) % 12]
            odds += upper[:, None, None, None] * (above - odds)
        logs = np.einsum("n,ntmc->mtc", weights, np.log(odds), order="C")
        evidence: Floats = np.exp(np.maximum(logs - logs.max(), -STRONGEST_BEAT_NATS))
        return evidence

    def chord_moves(self, metre: BarPlace) -> Floats:
        """Return P(chord | mode, chord before) on entering a beat."""
        (place, _), *rivals = metre.places
        if not rivals:
            return np.asarray(self._chord_moves[place])
        return np.asarray(sum(odds * self._chord_moves[place] for place, odds in metre.places))

    def forward(self, belief: Floats, chord_moves: Floats) -> Floats:
        """Carry a belief into the next beat. In a new key, the chord starts afresh."""
        arriving = (belief.sum(axis=2).ravel() @ self.key_changes).reshape(2, 12, 1)
        moved: Floats = self.key_stays * (belief @ chord_moves) + arriving * self.tonality[:, None]
        return moved

    def backward(self, future: Floats, chord_moves: Floats) -> Floats:
        """Carry the evidence of a beat and all after it into the beat before; see `forward`."""
        leaving = (self.key_changes @ (future @ self.tonality[..., None]).ravel()).reshape(2, 12, 1)
        past: Floats = self.key_stays * (future @ chord_moves.transpose(0, 2, 1)) + leaving
        return past / np.float32(past.max())
