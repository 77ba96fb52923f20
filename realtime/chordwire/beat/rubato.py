"""Reads the beat from the search for a written rhythm, which follows an exact player's rubato."""

import numpy as np

from chordwire.beat.beam import Beam
from chordwire.beat.rhythm import TICKS_PER_BEAT
from chordwire.beat.tempo import DUE, motion
from chordwire.music.position import BeatPosition

MOST_READINGS = 4
GUESSES_READ = 64
# Guesses are one reading when they agree this well on place and tempo.
SAME_PLACE_BEATS = 0.1
SAME_TEMPO_RATIO = 0.1
# The beat is extrapolated at its expected mean length over this span, in which the next note falls.
LOOKAHEAD_BEATS = 2


def read_beam(beam: Beam, onset_s: float) -> list[BeatPosition]:
    """Pool the guesses that agree on where the last onset lies, and return the likeliest first."""
    guesses = beam.guesses[:GUESSES_READ]
    weights, states = guesses["weight"].copy(), guesses["state"]
    due_s = states @ motion()[0][LOOKAHEAD_BEATS * TICKS_PER_BEAT, DUE]
    periods_s = (due_s - states[:, DUE]) / LOOKAHEAD_BEATS
    beats = guesses["place"] / TICKS_PER_BEAT + (onset_s - states[:, DUE]) / periods_s
    metres = guesses["bar"] // TICKS_PER_BEAT
    readings: list[BeatPosition] = []
    while len(readings) < MOST_READINGS and weights[best := int(weights.argmax())]:
        metre = int(metres[best])
        apart = (beats - beats[best] + metre / 2) % metre - metre / 2
        alike = (metres == metre) & (np.abs(apart) < SAME_PLACE_BEATS)
        alike &= np.abs(periods_s / periods_s[best] - 1) < SAME_TEMPO_RATIO
        pooled = weights * alike
        weights -= pooled
        weight = float(pooled.sum())
        beat = float(beats[best] + pooled @ apart / weight)
        bpm = 60 * weight / float(pooled @ periods_s)
        swung = beam.rhythm.feels[guesses["feel"][best]].swung
        readings.append(BeatPosition(beat, metre, bpm, weight, True, swung))
    return sorted(readings, key=lambda reading: -reading.confidence)
