"""Beat and bar from the onsets of a melody, as it is sung.

A singer keeps time in one of three ways, and a forward filter weighs them by how well each foresaw
the onsets: exactly but with rubato (`beat.rubato`), loosely around a steady pulse (`beat.pulse`),
or not at all.
"""

import math
from collections import deque

import numpy as np

from chordwire.beat.beam import Beam
from chordwire.beat.pulse import PulseFilter
from chordwire.beat.rubato import read_beam
from chordwire.music.position import BeatPosition

BEAM_WIDTH = 300
FEWEST_NOTES = 4
# The tempo where nothing tells it: the middle of the range in which people tap along.
MODERATE_BPM = 104.0
# The beat runs on through two slow bars of rest, and then the singer has stopped.
LONGEST_REST_S = 4.0
# Notes that start closer than this are one event in the rhythm: a chord, or a slip of the voice.
SHORTEST_GAP_S = 0.04

RUBATO, PULSE, FREE = range(3)
# A whole number for a pitch comes from a keyboard, whose player's timing arrives unblurred.
KEYED_SHARES = np.array([0.7, 0.05, 0.25])
HEARD_SHARES = np.array([0.15, 0.7, 0.15])
# The chance, each note, that the way of keeping time is drawn afresh.
SWITCH = 2e-3
# No single onset counts for more than this, against free time.
STRONGEST_ODDS = 20.0
# The rubato search also gains by learning a song's rhythms, which says nothing for its tempo, and
# under loose timing its beat jumps. So its evidence is discounted, fully at the second looseness.
LOOSENESS_S = (0.017, 0.022)
RUBATO_EXPONENT = 0.4
# The other tracker takes over only when it is this many times likelier.
TAKEOVER_ODDS = 5.0
# In free time a gap is like the latest ones, within a third or so, or like any melody's.
REMEMBERED_GAPS = 24
LIKE_GAP_SPREAD = 0.3
USUAL_GAP_S, ANY_GAP_SPREAD, ANY_GAP_VOTES = 0.45, 0.85, 3
# A steady pulse takes up a correction this small over about a beat, and jumps at a larger one.
BENT_BEATS = 0.2
BEND_S = 0.6


class FreeTime:
    """The density of the next onset for a singer who keeps to no beat."""

    def __init__(self) -> None:
        self._logs: deque[float] = deque(maxlen=REMEMBERED_GAPS)

    def hear(self, gap_s: float) -> float:
        """Take the gap between two onsets, and return the density that it had, per second."""
        log = math.log(gap_s)

        def vote(centre: float, spread: float) -> float:
            return math.exp(-0.5 * ((log - centre) / spread) ** 2) / spread

        votes = sum(vote(earlier, LIKE_GAP_SPREAD) for earlier in self._logs)
        votes += ANY_GAP_VOTES * vote(math.log(USUAL_GAP_S), ANY_GAP_SPREAD)
        density = votes / (len(self._logs) + ANY_GAP_VOTES) / math.sqrt(math.tau) / gap_s
        self._logs.append(log)
        return max(density, 1e-12)


def bounded(odds: float) -> float:
    """Limit an onset's odds against free time."""
    return min(max(odds, 1 / STRONGEST_ODDS), STRONGEST_ODDS)


def rubato_odds(odds: float, beam: Beam) -> float:
    """Return what an onset counts for the rubato search, given its odds against free time."""
    looseness_s = math.sqrt(beam.guesses["looseness"][0])
    return math.pow(bounded(odds), np.interp(looseness_s, LOOSENESS_S, (1, RUBATO_EXPONENT)))


class BeatTracker:
    """Tracks a melody in any metre, or in `beats_per_bar`. Nearly all the work is in `hear`."""

    def __init__(self, beats_per_bar: int | None = None) -> None:
        self._beam = Beam(beats_per_bar, BEAM_WIDTH)
        self._pulse, self._free = PulseFilter(beats_per_bar), FreeTime()
        PulseFilter.compile()
        self._ways = HEARD_SHARES.copy()
        self._way = PULSE
        self._readings = [BeatPosition(0.0, beats_per_bar or 4, MODERATE_BPM, 0.0, False)]
        self._confidence = 0.0
        self._behind_beats = 0.0  # of a correction that is still being taken up
        self._onset_s = self._heard_s = 0.0
        self._notes = 0
        self._stops_s = math.inf

    @property
    def free_time(self) -> float:
        """The probability that the singer keeps to no beat."""
        return float(self._ways[FREE])

    @property
    def is_steady(self) -> bool:
        """Whether the beat is a steady pulse, which notes lead by `pulse.LEAD_S`."""
        return self._way == PULSE

    def hear(self, onset_s: float, pitch: float, now_s: float) -> None:
        """Take the start of a note, as it is reported at `now_s`."""
        self._stops_s = math.inf
        if self._notes and onset_s - self._onset_s < SHORTEST_GAP_S:
            return
        expected = self.position(now_s)
        self._weigh(onset_s, pitch)
        self._onset_s, self._heard_s = onset_s, now_s
        self._notes += 1
        readings = self._pulse.read() if self.is_steady else read_beam(self._beam, onset_s)
        self._readings = []
        for reading in readings:
            ahead = expected.beat - reading.after(now_s - onset_s).beat
            self._readings.append(
                reading._replace(
                    beat=reading.beat
                    + reading.beats_per_bar * round(ahead / reading.beats_per_bar),
                    confidence=min(reading.confidence * (1 - self.free_time), 1.0),
                    playing=self._notes >= FEWEST_NOTES,
                )
            )
        best = self._readings[0]
        # Drums that are half a bar out still keep the backbeat.
        span = 2 if best.beats_per_bar == 4 else best.beats_per_bar
        self._confidence = sum(
            reading.confidence
            for reading in self._readings
            if reading.beats_per_bar == best.beats_per_bar
            and abs(reading.bpm / best.bpm - 1) < BENT_BEATS
            and abs(math.remainder(reading.beat - best.beat, span)) < BENT_BEATS
        )
        behind = best.after(now_s - onset_s).beat - expected.beat
        self._behind_beats = behind if self.is_steady and abs(behind) < BENT_BEATS else 0.0

    def _weigh(self, onset_s: float, pitch: float) -> None:
        shares = KEYED_SHARES if pitch % 1 == 0 else HEARD_SHARES
        density, odds = self._beam.hear(onset_s, pitch), self._pulse.hear(onset_s, pitch)
        if self._notes:
            rubato = rubato_odds(density / self._free.hear(onset_s - self._onset_s), self._beam)
            ways = (self._ways + SWITCH * shares) * (rubato, bounded(odds), 1)
            self._ways = ways / ways.sum()
        else:
            self._ways = shares.copy()
        other = RUBATO + PULSE - self._way
        if self._ways[other] > TAKEOVER_ODDS * self._ways[self._way]:
            self._way = other

    def release(self, offset_s: float) -> None:
        """Take the end of a note."""
        if offset_s > self._onset_s + SHORTEST_GAP_S or not self._notes:
            self._stops_s = offset_s + LONGEST_REST_S

    def position(self, now_s: float) -> BeatPosition:
        """Return the likeliest reading at `now_s`."""
        return self._at(self._readings[0], now_s, min(self._confidence, 1.0))

    def readings(self, now_s: float) -> list[BeatPosition]:
        """Return the few likeliest readings at `now_s`, best first, each with its own odds."""
        return [self._at(reading, now_s, reading.confidence) for reading in self._readings]

    def _at(self, reading: BeatPosition, now_s: float, confidence: float) -> BeatPosition:
        beat, beats_per_bar, bpm, _, playing, swung = reading
        beat += (now_s - self._onset_s) * bpm / 60
        beat -= self._behind_beats * math.exp(min(self._heard_s - now_s, 0) / BEND_S)
        playing &= now_s < self._stops_s
        return BeatPosition(beat, beats_per_bar, bpm, confidence, playing, swung)
