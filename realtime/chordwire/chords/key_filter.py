"""Key and tuning as one belief, from the pitches that were really sung.

A forward filter over the mode, a tonic in tenths of a semitone, the singer's intonation and the
degree last meant. It needs no beat and no style. Knowing how loose the singer is, it takes a wrong
note from an amateur for a slip, and one from a keyboard for a new key.
"""

import cmath
import functools
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from chordwire.chords import modes
from chordwire.chords.counts import normalised
from chordwire.chords.frames import MelodyNote
from chordwire.chords.singer import Intonation, load_singer
from chordwire.chords.states import COUNTED_MODES, MODES, SHAPE
from chordwire.kernel import Floats
from chordwire.music.keys import Key

STEPS_PER_SEMITONE = 10
STEPS = 12 * STEPS_PER_SEMITONE
# An instrument, then a trained singer, an average one, an amateur, and one who hardly holds a tune.
INTONATION_SHARES = (0.15, 0.25, 0.2, 0.25, 0.15)
FIRST_LOOSE = 3
INSTRUMENT = Intonation(stray=0.005)
# The voices' spread and slide, against those that were measured.
VOICE_FACTORS = ((0.55, 0.45), (0.85, 1.0), (1.3, 1.4), (2.1, 1.4))
# A pitch that is a whole number came from a key, and not from a microphone.
KEYED_ODDS = np.array([1, 1e-6, 1e-6, 1e-6, 1e-6], np.float32)[:, None, None]
# A song repeats its notes and a singer their errors, so a note is less than a whole observation.
NOTE_EXPONENT = 0.7
# That is for a note of this length. A longer one is meant more surely, up to a point.
USUAL_NOTE_S, LONGEST_NOTES, LENGTH_EXPONENT = 0.25, 3.0, 0.8
# A song that dwells on an unusual degree looks modal, the more so when sung loosely. So each note
# of a derived mode pays this much, for each intonation.
MODAL_STRAIN_NATS = (0.0, 0.03, 0.08, 0.15, 0.15)
# The share of the next degree's odds that depends on the last.
STEP_SHARE = 0.7

# Chances, each note: of a tenth of a semitone of drift either way, of a new key, of a new singer.
DRIFT = 0.015
MODULATION = 3e-5
NEW_SINGER = 1e-3
# After a rest of this length, what follows is as likely as not another song.
NEW_SONG_S = 20.0
# A singer with a band leans to its tuning, and one without may start anywhere.
CONCERT_SPREAD_SEMITONES = 0.25
ANY_TUNING_SHARE = 0.1
# The share of each intonation that starts exactly at concert pitch, from a reference.
TUNED_SHARES = (0.8, 0.3, 0.0, 0.0, 0.0)
# Past half a semitone the chords move to the next key; the margin stops them going to and fro.
FURTHEST_SEMITONES = 0.55
# The odds of each degree for the last note of a take: a full close, or a verse's half cadence.
CLOSING_ODDS = np.array([4, 0.2, 1.5, 0.5, 0.5, 0.2, 0.2, 1.0, 0.2, 0.2, 0.2, 0.2], np.float32)
# In a whole take, a singer is judged by this many notes more.
_JUDGED_AFTER_NOTES = 32

_TONICS = (np.arange(STEPS) / STEPS_PER_SEMITONE).astype(np.float32)
_TURNS = np.exp(1j * math.tau * _TONICS)
_MEANT = (np.arange(12)[:, None] * STEPS_PER_SEMITONE + np.arange(STEPS)) % STEPS  # degree, tonic


class SungNote(NamedTuple):
    """A note, the rest before it, the spread of its pitch curve, and how much it counts."""

    pitch: float
    length_s: float
    rest_s: float = 0.0
    wobble_semitones: float = 0.0
    weight: float = 1.0


class KeyBelief(NamedTuple):
    """The odds of each mode and tonic, once `tuning_semitones` is taken off what was sung."""

    keys: Floats
    tuning_semitones: float
    intonation: Intonation
    exactness: float  # the probability that the notes are an instrument's
    looseness: float  # and that they are an amateur's


class _Tables(NamedTuple):
    intonations: tuple[Intonation, ...]
    degrees: Floats  # [mode, degree]
    steps: Floats  # [mode, next degree, degree]
    prior: Floats  # [mode, tonic]
    opening: Floats  # [intonation, mode, tonic]
    strain: Floats  # [intonation, mode, 1]


@functools.cache
def _tables() -> _Tables:
    settings, counted = load_singer()
    errors = settings.errors
    voices = [
        Intonation(
            spread * errors.spread_semitones, slide * errors.slide_semitone_s, spread * errors.stray
        )
        for spread, slide in VOICE_FACTORS
    ]
    counts = np.concatenate([counted, modes.modal_steps(counted)]) + np.float32(
        1e-6 * counted.sum()
    )
    counts *= modes.KEPT[:, None]
    degrees = normalised(counts.sum(axis=1))
    steps = STEP_SHARE * normalised(counts) + (1 - STEP_SHARE) * degrees[:, None]
    near = normalised(np.exp(-0.5 * (((_TONICS + 0.5) % 1 - 0.5) / CONCERT_SPREAD_SEMITONES) ** 2))
    tunings = (1 - ANY_TUNING_SHARE) * near + ANY_TUNING_SHARE / STEPS
    prior = np.outer(modes.shares(counted.sum(axis=(1, 2))), tunings)
    tuned = np.array(TUNED_SHARES, np.float32)[:, None, None]
    on_semitones = (np.arange(STEPS) % STEPS_PER_SEMITONE == 0) / np.float32(12)
    opening = (1 - tuned) * prior + tuned * prior.sum(axis=1, keepdims=True) * on_semitones
    is_derived = np.arange(SHAPE[0]) >= COUNTED_MODES
    strain = np.exp(-np.outer(MODAL_STRAIN_NATS, is_derived), dtype=np.float32)[..., None]
    return _Tables(
        (INSTRUMENT, *voices), degrees, steps.swapaxes(1, 2).copy(), prior, opening, strain
    )


def pitch_class_shares(key: Key) -> Floats:
    """Return the share of a melody's notes that falls on each pitch class, in `key`."""
    return np.asarray(np.roll(_tables().degrees[MODES.index(key._replace(tonic=0))], key.tonic))


def _renewal(rest_s: float) -> float:
    """The chance that the key is drawn afresh. Breaths say nothing, hence the fourth power."""
    return float(1 - (1 - MODULATION) * 0.5 ** min(rest_s / NEW_SONG_S, 3) ** 4)


def _drifted(belief: Floats) -> Floats:
    around = np.concatenate([belief[..., -1:], belief, belief[..., :1]], axis=-1)
    drifted: Floats = (1 - 2 * DRIFT) * belief + DRIFT * (around[..., 2:] + around[..., :-2])
    return drifted


def _tuning_near(tonics: Floats, semitones: float) -> float:
    """Return the circular mean of the tonics' offsets, as near `semitones` as it can be named."""
    return semitones + math.remainder(cmath.phase(tonics @ _TURNS) / math.tau - semitones, 1)


def _read(belief: Floats, shares: Floats, tuning_semitones: float) -> KeyBelief:
    first = round((tuning_semitones - 0.5) * STEPS_PER_SEMITONE + 0.5)
    keys = np.roll(belief, -first, axis=1).reshape(*SHAPE[:2], -1).sum(axis=2)
    intonation = Intonation(*(shares @ np.array(_tables().intonations)).tolist())
    looseness = float(shares[FIRST_LOOSE:].sum())
    return KeyBelief(keys, tuning_semitones, intonation, float(shares[0]), looseness)


class KeyFilter:
    """Takes finished notes. `tuning_semitones` keeps count, however far the singer drifts."""

    def __init__(self) -> None:
        tables = self._tables = _tables()
        self._shares = np.array(INTONATION_SHARES, np.float32)[:, None, None]
        self._belief = self._shares * tables.opening  # [intonation, mode, tonic]
        # The odds of the next degree: [intonation, mode, degree, tonic].
        self._degrees = np.tile(tables.degrees[..., None], (len(self._shares), 1, 1, STEPS))
        self.tuning_semitones = 0.0
        self.heard_semitones = 0.0  # above the chords, with no pull to concert pitch
        self.whole_semitones = 0  # by which the chords have moved with the drift

    def _after(self, note: SungNote) -> tuple[Floats, Floats, float]:
        """Return the belief after `note`, the odds of its degree, and the density of its pitch."""
        belief, renewal = _drifted(self._belief), _renewal(note.rest_s)
        belief += NEW_SINGER * (self._shares * belief.sum(axis=0) - belief)
        belief += renewal * (belief.sum(axis=(1, 2), keepdims=True) * self._tables.prior - belief)
        errors, (_, length_s, _, wobble, weight) = float(note.pitch) - _TONICS, note
        by_pitch = np.array(
            [each.density(errors, length_s, wobble) for each in self._tables.intonations]
        )
        degrees = self._degrees * by_pitch[:, None, _MEANT]
        densities = degrees.sum(axis=2)
        density = float(np.vdot(belief, densities))
        weight *= (
            min(max(length_s / USUAL_NOTE_S, 1 / LONGEST_NOTES), LONGEST_NOTES) ** LENGTH_EXPONENT
        )
        # A short note says little of the key, but as much as any of how well it was pitched.
        pitched = np.einsum("imt,imt->i", belief, densities) / belief.sum(axis=(1, 2))
        belief *= pitched[:, None, None] ** np.float32(NOTE_EXPONENT * max(1 - weight, 0))
        belief *= (densities**NOTE_EXPONENT * self._tables.strain) ** np.float32(weight)
        if note.pitch % 1 == 0:
            belief *= KEYED_ODDS
        return belief / belief.sum(), degrees / densities[:, :, None], density

    def hear(self, note: SungNote) -> float:
        """Take a note, and return how many times likelier its pitch was than a random one."""
        self._belief, degrees, density = self._after(note)
        self._degrees = self._tables.steps @ degrees
        self.tuning_semitones = _tuning_near(self._belief.sum(axis=(0, 1)), self.tuning_semitones)
        if abs(self.tuning_semitones - self.whole_semitones) > FURTHEST_SEMITONES:
            self.whole_semitones = round(self.tuning_semitones)
        unpulled = (self._belief / self._tables.prior.sum(axis=0)).sum(axis=(0, 1))
        self.heard_semitones = _tuning_near(unpulled, self.tuning_semitones) - self.whole_semitones
        return 12 * density

    @property
    def exactness(self) -> float:
        """The probability that the notes are an instrument's."""
        return float(self._belief[0].sum())

    def belief(self, sounding: SungNote | None = None) -> KeyBelief:
        """Return the belief, with what has been heard of a note that is not over."""
        belief = self._after(sounding)[0] if sounding else self._belief
        return _read(belief.sum(axis=0), belief.sum(axis=(1, 2)), self.tuning_semitones)

    def expected_pitches(self) -> Floats:
        """Return the probability of the next pitch, in `STEPS` from C at A = 440 Hz."""
        meant = np.einsum("imt,imdt->idt", self._belief, self._degrees)
        odds = np.zeros(STEPS)
        for intonation, weights in zip(self._tables.intonations, meant, strict=True):
            errors = intonation.density(_TONICS, math.inf)
            targets = np.bincount(_MEANT.ravel(), weights.ravel())
            odds += np.fft.irfft(np.fft.rfft(targets) * np.fft.rfft(errors))
        return normalised(odds.astype(np.float32))

    def review(self, notes: Sequence[MelodyNote]) -> list[KeyBelief]:
        """Hear a whole take, and return the belief at each note given all of it."""
        if not notes:
            return []
        rests_s = [
            0.0,
            *(max(b.onset - a.offset, 0) for a, b in pairwise(notes)),
        ]
        beliefs = np.empty((len(notes), *self._belief.shape[1:]), np.float32)
        shares = []
        for belief, note, rest_s in zip(beliefs, notes, rests_s, strict=True):
            self.hear(SungNote(note.pitch, note.offset - note.onset, rest_s))
            belief[:] = self._belief.sum(axis=0)
            shares.append(self._belief.sum(axis=(1, 2)))
        prior, (onset_s, offset_s, pitch) = self._tables.prior, notes[-1]
        last = self.belief().intonation.density(pitch - _TONICS, offset_s - onset_s)
        meant = normalised(self._tables.degrees[:, None] * last[_MEANT].T)
        beliefs[-1] *= meant @ CLOSING_ODDS
        beliefs[-1] /= beliefs[-1].sum()
        for index in range(len(notes) - 1, 0, -1):
            renewal, earlier = _renewal(rests_s[index]), beliefs[index - 1]
            gain = beliefs[index] / ((1 - renewal) * _drifted(earlier) + renewal * prior)
            earlier *= (1 - renewal) * _drifted(gain) + renewal * np.vdot(prior, gain)
            earlier /= earlier.sum()
        tunings = np.unwrap(np.angle(beliefs.sum(axis=1) @ _TURNS)) / math.tau
        tunings -= round(np.median(tunings))
        return [
            _read(belief, shares[min(index + _JUDGED_AFTER_NOTES, len(notes) - 1)], tuning)
            for index, (belief, tuning) in enumerate(zip(beliefs, tunings.tolist(), strict=True))
        ]
