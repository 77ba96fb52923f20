"""What music would do next: the interpolated pitch model, filtered exactly over 24 chords.

From Raczyński and Vincent, "Multiple pitch transcription and melody harmonization with
probabilistic musicological models". Pitches are decided from low to high, each against the
decisions below it and those of the frame before. It adds no delay.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Flags, Floats, Ints, kernel
from chordwire.music.pitch import PITCH_COUNT
from chordwire.notes.pitch_model import BIGRAM, LEAST_PROBABILITY, PitchModel, load_pitch_model
from chordwire.notes.submodels import (
    AFTER_SILENCE,
    BIGRAM_CELLS,
    CHORD_COUNT,
    FARTHEST_SEMITONES,
    HARMONY,
    HARMONY_ROWS,
    Duration,
    Scan,
)
from chordwire.presets import store

# Evidence this far against a pitch is final, which saves a logarithm for most pitches.
SILENT_LOG_RATIO = -8.0
# Keeps the product of two terms, and so each chord's share, within float32.
_LARGEST_LOG_ODDS = 25.0

# The belief is scaled to a sum of 1 again once it has fallen to this.
_LEAST_SUM = 0.01

_ONE = np.float32(1)
_BELIEF, _ON, _OFF = range(3)


def _tables(model: str | Path | PitchModel) -> tuple[Any, ...]:
    model = model if isinstance(model, PitchModel) else load_pitch_model(model)
    scan = Scan(list(model.weights))
    terms, harmony = interpolation_terms(model, scan)
    return (
        scan.steps,
        terms,
        np.ascontiguousarray(harmony[HARMONY_ROWS]),
        model.interpolation == "linear",
        np.ascontiguousarray(model.tables[BIGRAM][BIGRAM_CELLS], np.float32),
        _logit(model.tables[Duration.name]).astype(np.float32),
    )


# Switching presets on stage must not wait for the disk.
_factory_tables = cache(_tables)


class PitchPrior:
    """Decides which of the piano's 88 pitches sound, once a hop, on the analysis thread."""

    def __init__(self, model: str | Path | PitchModel = "pitch") -> None:
        factory = isinstance(model, str) and model.lower() in store.factory_names("pitch-model")
        tables = _factory_tables(model) if factory else _tables(model)
        self.reference_log_odds: Floats = tables[-1]
        self._chords = np.empty((3, CHORD_COUNT), np.float32)
        self._distances = np.empty(PITCH_COUNT, np.int32)
        self._odds = np.ones(PITCH_COUNT, np.float32)
        self.state: tuple[Any, ...] = (*tables, self._chords, self._distances, self._odds)
        self.reset()

    def reset(self) -> None:
        """Forget the chord."""
        self._chords[_BELIEF] = 1 / CHORD_COUNT

    @property
    def log_odds(self) -> Floats:
        """The model's log-odds for each pitch of the last frame, as it stood when deciding it."""
        return np.log(self._odds)

    @property
    def chord_probabilities(self) -> Floats:
        """The belief in C major up to B major and then the minor triads, after the last frame."""
        return np.array(self._chords[_BELIEF])

    def decide(self, log_ratios: Floats, weight: float, sounding: Flags) -> None:
        """Replace the last frame's decisions in `sounding` by this frame's.

        A pitch sounds if its log-likelihood ratio plus `weight` times the model's log-odds is
        positive. What durations alone would predict, `reference_log_odds[sounded]`, is taken off
        the model's log-odds, because the evidence is recurrent and knows that already.
        """
        decide(log_ratios, float(weight), sounding, *self.state)


def interpolation_terms(model: PitchModel, scan: Scan) -> tuple[Floats, Floats]:
    """Fold the weighted submodels into a term by [state, distance] and one by harmony row.

    The two add up to a probability if the model is linear, and otherwise multiply to odds.
    """
    linear = model.interpolation == "linear"
    scale = 1 / sum(model.weights.values()) if linear else 1.0
    terms, harmony = np.zeros(scan.shape), np.zeros(CHORD_COUNT)
    for name, weight in model.weights.items():
        weighted = scale * weight * (model.tables[name] if linear else _logit(model.tables[name]))
        if name == HARMONY:
            harmony += weighted
        else:
            terms += weighted[scan.rows[name]]
    if not linear:
        terms, harmony = (
            np.exp(x.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)) for x in (terms, harmony)
        )
    return terms.astype(np.float32), harmony.astype(np.float32)


def _logit(probabilities: Floats) -> NDArray[np.float64]:
    exact = probabilities.astype(np.float64)
    return np.log(exact / (1 - exact))


@kernel
def decide(
    log_ratios: Floats,
    weight: float,
    sounding: Flags,
    steps: Ints,
    terms: Floats,
    harmony: Floats,
    linear: bool,
    bigram: Floats,
    reference: Floats,
    chords: Floats,
    distances: Ints,
    odds: Floats,
) -> None:
    """Step a `PitchPrior`."""
    _measure_distances(sounding, distances)
    for after in range(CHORD_COUNT):
        chords[_ON, after] = 0
    for before in range(CHORD_COUNT):
        for after in range(CHORD_COUNT):
            chords[_ON, after] += chords[_BELIEF, before] * bigram[before, after]
    for chord in range(CHORD_COUNT):
        chords[_BELIEF, chord] = chords[_ON, chord]

    state = 0
    for pitch in range(PITCH_COUNT):
        term = terms[state, distances[pitch]]
        on = off = np.float32(0)
        # Split each chord's share by whether the pitch sounds, and keep the half that comes true.
        for chord in range(CHORD_COUNT):
            if linear:
                chance = term + harmony[pitch, chord]
                against = max(_ONE - chance, np.float32(LEAST_PROBABILITY))
            else:
                against = _ONE / (_ONE + term * harmony[pitch, chord])
                chance = term * harmony[pitch, chord] * against
            chords[_ON, chord] = chords[_BELIEF, chord] * chance
            chords[_OFF, chord] = chords[_BELIEF, chord] * against
            on += chords[_ON, chord]
            off += chords[_OFF, chord]
        odds[pitch] = on / off
        sounds = log_ratios[pitch] > SILENT_LOG_RATIO
        if sounds:
            lean = np.log(odds[pitch]) - reference[np.int32(sounding[pitch])]
            sounds = log_ratios[pitch] + weight * lean > 0
        sounding[pitch] = sounds
        if sounds or off < _LEAST_SUM or pitch == PITCH_COUNT - 1:
            kept, scale = (_ON, _ONE / on) if sounds else (_OFF, _ONE / off)
            for chord in range(CHORD_COUNT):
                chords[_BELIEF, chord] = chords[kept, chord] * scale
        else:  # unscaled, the next pitch need not wait for this one's sums
            for chord in range(CHORD_COUNT):
                chords[_BELIEF, chord] = chords[_OFF, chord]
        state = steps[state, np.int32(sounds)]


@kernel
def _measure_distances(sounded: Flags, distances: Ints) -> None:
    """Find how many semitones each pitch lies from the nearest one that sounded."""
    distance = AFTER_SILENCE
    for pitch in range(PITCH_COUNT):
        distance = 0 if sounded[pitch] else distance + (distance < FARTHEST_SEMITONES)
        distances[pitch] = distance
    for pitch in range(PITCH_COUNT - 2, -1, -1):
        above = distances[pitch + 1]
        distances[pitch] = min(distances[pitch], above + (above < FARTHEST_SEMITONES))
