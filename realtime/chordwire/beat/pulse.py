"""A steady pulse under a loose singer, found over the long run.

A forward filter over a fine grid of tempo and place in the bar: the bar-pointer model of Whiteley,
Cemgil and Godsill, "Bayesian modelling of temporal structure in musical audio" (2006). Its tempo
hardly moves, so every onset adds to the evidence and none moves the beat far.
"""

import functools
import math
from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chordwire.beat import bars, pointer
from chordwire.beat.pointer import (
    GAP_ROWS,
    LONGEST_GAP_PHASES,
    NEAR_PHASES,
    NEAR_TEMPI,
    PHASES_PER_BEAT,
)
from chordwire.beat.rhythm import borrowed_beats
from chordwire.kernel import Floats, Ints
from chordwire.music.position import BeatPosition
from chordwire.presets import store

# Steps of 0.4 % keep a pulse within a sung note's spread for half a minute.
BPMS = 52 * np.exp(np.arange(250) * 0.004)
# Gaps are counted apart for songs near each of these tempi.
CLASS_BPMS = np.array([61.0, 71.0, 81.0, 95.0, 118.0])
USUAL_BPM, TEMPO_SPREAD = 92.0, 0.35
METRE_SHARES = (0.8, 0.1, 0.1)  # of `bars.METRES`
# Sung notes are heard to start this long before the beat that the singer feels: consonants come
# early, and so do people. A band that played with the notes would be pushed ever faster.
LEAD_S = 0.028

# Chances, each second, of a step of phase and of tempo either way.
SLIDE_PER_S = 0.01
BEND_PER_S = 0.02
MOST_STEP = 0.2
# Chances, each note, of an odd bar and of a new song.
SLIP = 3e-3
RENEWAL = 1e-6
# The chance that a phrase starts out of time after a rest of a second, and the most after any.
JUMP = 0.003
MOST_JUMP = 0.3
# After a rest of this length, what follows is as likely as not another song.
NEW_SONG_S = 20.0
# A gap's length tells the tempo, but songs repeat their gaps.
GAP_EXPONENT = 0.45
BAR_EXPONENT = 1.0
# A run of even notes fits half the tempo as well, or two thirds of it in threes. So that a slight
# liking of the tables cannot add up, each note pays for an octave from the usual tempo, and
# for threes.
TEMPO_STRAIN_NATS = 0.25
SWUNG_STRAIN_NATS = 0.1
# The reading in hand counts this many times, so that the pulse does not go to and fro.
LOYALTY = 3.0

_CLASSES = np.abs(np.log(BPMS[:, None] / CLASS_BPMS)).argmin(axis=1).astype(np.int32)
_NEAR = np.arange(-NEAR_PHASES - 1, NEAR_PHASES + 2)


class PulseTables(NamedTuple):
    """See `beat.pointer`. `weights[feature, place]` are those of `beat.bars`, for these metres."""

    metres: Ints
    places: Ints
    weights: Floats
    prior: Floats
    ratios: Floats  # [swung, class of tempo, gap, phase in the beat of the note before]
    likings: Floats  # [swung, tempo, gap]


@functools.cache
def load_pulse(beats_per_bar: int | None = None, name: str | Path = "rhythm") -> PulseTables:
    """Return the tables of every metre, or of one in both feels."""
    stored = store.load("rhythm", name)
    learnt = np.split(
        stored.table("bar_weights", (bars.FEATURES, sum(bars.PLACES))),
        np.cumsum(bars.PLACES),
        axis=1,
    )
    wanted = [(beats_per_bar, swung) for swung in (False, True)] if beats_per_bar else bars.METRES
    shares = (1 - METRE_SHARES[-1], METRE_SHARES[-1]) if beats_per_bar else METRE_SHARES
    tempi = np.exp(-0.5 * (np.log(BPMS / USUAL_BPM) / TEMPO_SPREAD) ** 2)
    metres, places, weights, priors = [], [], [], []
    start = first_place = 0
    for (beats, swung), share in zip(wanted, shares, strict=True):
        known = bars.METRES.index((beats, swung)) if (beats, swung) in bars.METRES else -swung % 3
        division, size = bars.DIVISIONS[swung], beats * PHASES_PER_BEAT
        by_beat = learnt[known].reshape(bars.FEATURES, -1, division)
        weights.append(
            by_beat[:, borrowed_beats(beats, by_beat.shape[1])].reshape(bars.FEATURES, -1)
        )
        nearest = np.rint(np.arange(size) * division / PHASES_PER_BEAT) % (beats * division)
        places.append(first_place + nearest)
        metres.append((start, start + size, swung))
        priors.append(np.outer(tempi / tempi.sum(), np.full(size, share / size)))
        start, first_place = start + size, first_place + beats * division
    shape = (2, len(CLASS_BPMS), GAP_ROWS)
    likings = stored.table("pulse_gaps", shape)[:, _CLASSES] ** GAP_EXPONENT
    strain = np.add.outer(
        [0, SWUNG_STRAIN_NATS], TEMPO_STRAIN_NATS * np.log2(BPMS / USUAL_BPM) ** 2
    )
    return PulseTables(
        np.array(metres, np.int32),
        np.concatenate(places).astype(np.int32),
        np.ascontiguousarray(BAR_EXPONENT * np.hstack(weights)),
        np.hstack(priors).astype(np.float32),
        stored.table("pulse_ratios", (*shape, PHASES_PER_BEAT)),
        np.ascontiguousarray(likings * np.exp(-strain)[..., None], np.float32),
    )


def chances(gap_s: float) -> Floats:
    """Return the chances that `pointer.diffuse` takes, for a gap between two notes."""
    renewal = 1 - (1 - RENEWAL) * 0.5 ** min((gap_s / NEW_SONG_S) ** 4, 64)
    steps = [min(rate * gap_s, MOST_STEP / 2) for rate in (SLIDE_PER_S, BEND_PER_S)]
    moves = np.array([*steps, SLIP, min(JUMP * gap_s**2, MOST_JUMP)])
    return np.append(moves * (1 - renewal), renewal).astype(np.float32)


class PulseFilter:
    """`belief` is for the last note. Its true phases lie `remainders` of a step past the grid's."""

    def __init__(self, beats_per_bar: int | None = None) -> None:
        self.tables = load_pulse(beats_per_bar)
        self.belief = self.tables.prior.copy()
        self.remainders = np.zeros(len(BPMS))
        self.turns = np.zeros(len(BPMS), np.int32)  # the phases by which the last gap moved each
        self.before = self.belief.copy()  # the belief for the note before, given the last
        self._moved = self.belief.copy()
        self._pooled = np.zeros((2, 2, len(BPMS), PHASES_PER_BEAT), np.float32)
        self._odds = np.zeros(self.tables.weights.shape[1], np.float32)
        self._notes: deque[tuple[float, float]] = deque(maxlen=bars.CONTEXT_NOTES)
        self._held: tuple[int, int, int] | None = None  # swung, tempo and phase in the bar

    @staticmethod
    @functools.cache
    def compile() -> None:
        """Run every kernel once, so that no note waits for one."""
        pulse = PulseFilter()
        for onset_s in range(bars.CONTEXT_NOTES):
            pulse.hear(onset_s, 60.0)
        pulse.read()

    def hear(self, onset_s: float, pitch: float) -> float:
        """Take a note, and return how many times likelier its time was than in free time."""
        tables = self.tables
        self._notes.append((onset_s, pitch))
        if len(self._notes) == 1:
            return 1.0
        if len(self._notes) == bars.CONTEXT_NOTES:
            onsets_s, pitches = np.array(self._notes).T
            rows = bars.features(np.outer(BPMS / 60, np.diff(onsets_s)), pitches)
            pointer.weigh(
                self.belief,
                tables.metres,
                tables.weights,
                rows.astype(np.int32),
                tables.places,
                self._odds,
            )
        gap_s = min(onset_s - self._notes[-2][0], 10 * NEW_SONG_S)
        self.before, self.belief = self.belief, self.before
        pointer.diffuse(
            self.before,
            self._moved,
            tables.metres,
            tables.prior,
            chances(gap_s),
            self._pooled[0, 0, 0],
        )
        phases = gap_s * PHASES_PER_BEAT / 60 * BPMS
        gaps = np.rint(phases).astype(np.int32)
        gaps = np.minimum(gaps, LONGEST_GAP_PHASES + gaps % PHASES_PER_BEAT)
        self.turns = np.rint(phases + self.remainders).astype(np.int32)
        self.remainders += phases - self.turns
        if self._held:
            swung, tempo, phase = self._held
            self._held = swung, tempo, phase + int(self.turns[tempo])
        return pointer.advance(
            self._moved, self.belief, tables.metres, gaps, self.turns, _CLASSES, *tables[-2:]
        )

    def read(self) -> list[BeatPosition]:
        """Return the last note's likeliest place in the beat, with each way to bar it."""
        work, pooled = self._pooled
        pointer.pool(self.belief, self.tables.metres, work, pooled)
        held_phase = None
        if self._held:
            swung, tempo, held_phase = self._held
            near = (held_phase + _NEAR[1:-1]) % PHASES_PER_BEAT
            pooled[swung, max(tempo - NEAR_TEMPI, 0) : tempo + NEAR_TEMPI + 1, near] *= LOYALTY
        swung, tempo, phase = map(int, np.unravel_index(pooled.argmax(), pooled.shape))
        tempi = slice(max(tempo - NEAR_TEMPI - 1, 0), tempo + NEAR_TEMPI + 2)
        barrings, masses = [], []
        for start, stop, is_swung in self.tables.metres.tolist():
            for first in range(0, (stop - start) * (is_swung == swung), PHASES_PER_BEAT):
                barrings.append((first + phase, stop - start))
                masses.append(self.belief[tempi, start + (first + phase + _NEAR) % (stop - start)])
        mass = np.sum(masses, axis=0, dtype=float) + 1e-30
        total = float(mass.sum())
        offset = float((mass * (_NEAR + self.remainders[tempi, None])).sum()) / total
        bpm = float(mass.sum(axis=1) @ BPMS[tempi]) / total
        offset -= LEAD_S * bpm / 60 * PHASES_PER_BEAT
        readings, merits = [], []
        for (place, size), near_mass in zip(barrings, masses, strict=True):
            beat, odds = (place + offset) / PHASES_PER_BEAT, float(near_mass.sum())
            readings.append(
                BeatPosition(beat, size // PHASES_PER_BEAT, bpm, odds, True, bool(swung))
            )
            is_held = held_phase is not None and abs(math.remainder(place - held_phase, size)) < 6
            merits.append(-odds * LOYALTY**is_held)
        order = np.argsort(merits).tolist()
        self._held = swung, tempo, barrings[order[0]][0]
        return [readings[index] for index in order]
