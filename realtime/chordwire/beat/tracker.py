"""Beat and bar from the onsets of a melody, as it is sung."""

import math

import numpy as np

from chordwire.beat.beam import Beam
from chordwire.beat.rhythm import TICKS_PER_BEAT
from chordwire.beat.tempo import DUE, motion
from chordwire.music.position import BeatPosition

BEAM_WIDTH = 300
FEWEST_NOTES = 4
# The tempo where nothing tells it: the middle of the range in which people tap along.
MODERATE_BPM = 104.0
# The beat runs on through two slow bars of rest, and then the singer has stopped.
LONGEST_REST_S = 4.0
# Notes that start closer than this are one event in the rhythm: a chord, or a slip of the voice.
SHORTEST_GAP_S = 0.04

MOST_READINGS = 4
GUESSES_READ = 64
# Guesses are one reading when they agree this well on place and tempo.
SAME_PLACE_BEATS = 0.1
SAME_TEMPO_RATIO = 0.1
# The beat is extrapolated at its expected mean length over this span, in which the next note falls.
LOOKAHEAD_BEATS = 2


class BeatTracker:
    """Tracks a melody in any metre, or in `beats_per_bar`. Nearly all the work is in `hear`."""

    def __init__(self, beats_per_bar: int | None = None) -> None:
        self._beam = Beam(beats_per_bar, BEAM_WIDTH)
        self._readings = [BeatPosition(0.0, beats_per_bar or 4, MODERATE_BPM, 0.0, False)]
        self._onset_s = 0.0
        self._notes = 0
        self._stops_s = math.inf

    @property
    def looseness_s(self) -> float:
        """How far notes stray from their due times in the likeliest reading, or 0 before any."""
        return math.sqrt(self._beam.guesses["looseness"][0]) if self._notes else 0.0

    def hear(self, onset_s: float, pitch: float) -> None:
        """Take the start of a note."""
        self._stops_s = math.inf
        if self._notes and onset_s - self._onset_s < SHORTEST_GAP_S:
            return
        expected = self.position(onset_s).beat
        self._beam.hear(onset_s, pitch)
        self._onset_s = onset_s
        self._notes += 1
        self._readings = self._read(expected)

    def release(self, offset_s: float) -> None:
        """Take the end of a note."""
        if offset_s > self._onset_s + SHORTEST_GAP_S or not self._notes:
            self._stops_s = offset_s + LONGEST_REST_S

    def position(self, now_s: float) -> BeatPosition:
        """Return the likeliest reading at `now_s`."""
        return self._at(self._readings[0], now_s)

    def readings(self, now_s: float) -> list[BeatPosition]:
        """Return the few likeliest readings at `now_s`, best first."""
        return [self._at(reading, now_s) for reading in self._readings]

    def _at(self, reading: BeatPosition, now_s: float) -> BeatPosition:
        position = reading.after(now_s - self._onset_s)
        return position if now_s < self._stops_s else position._replace(playing=False)

    def _read(self, expected_beat: float) -> list[BeatPosition]:
        """Pool the guesses that agree, counting beats on from `expected_beat`."""
        guesses = self._beam.guesses[:GUESSES_READ]
        weights, states = guesses["weight"].copy(), guesses["state"]
        due_s = states @ motion()[0][LOOKAHEAD_BEATS * TICKS_PER_BEAT, DUE]
        periods_s = (due_s - states[:, DUE]) / LOOKAHEAD_BEATS
        beats = guesses["place"] / TICKS_PER_BEAT + (self._onset_s - states[:, DUE]) / periods_s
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
            beat += metre * round((expected_beat - beat) / metre)
            bpm = 60 * weight / float(pooled @ periods_s)
            swung = self._beam.rhythm.feels[guesses["feel"][best]].swung
            playing = self._notes >= FEWEST_NOTES
            readings.append(BeatPosition(beat, metre, bpm, min(weight, 1.0), playing, swung))
        return sorted(readings, key=lambda reading: -reading.confidence)
