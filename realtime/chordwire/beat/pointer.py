"""The compiled steps of the bar-pointer filter in `beat.pulse`.

A belief is [tempo, phase]. Along its phases lie the bars of several metres, one after another.
"""

import math

import numpy as np

from chordwire.kernel import Floats, Ints, kernel

PHASES_PER_BEAT = 24
# A longer gap is known only by the phase that it ends on.
LONGEST_GAP_PHASES = 6 * PHASES_PER_BEAT
GAP_ROWS = LONGEST_GAP_PHASES + PHASES_PER_BEAT
# The columns of `metres`: where a bar's phases start and stop, and 1 if its beats divide in three.
START, STOP, SWUNG = range(3)
# States this near each other, in steps of tempo and of phase, are one reading.
NEAR_TEMPI = 4
NEAR_PHASES = 2


@kernel
def weigh(
    belief: Floats, metres: Ints, weights: Floats, rows: Ints, places: Ints, odds: Floats
) -> None:
    """Weigh each phase by the `rows[tempo]` of `beat.bars`. Each tempo and feel keeps its mass.

    `odds` is room for one number a place, as `in_beat` below is for one a phase of the beat.
    """
    for tempo in range(len(belief)):
        row = belief[tempo]
        if tempo == 0 or _differ(rows[tempo], rows[tempo - 1]):
            for place in range(len(odds)):
                nats = 0.0
                for feature in rows[tempo]:
                    nats += weights[feature, place]
                odds[place] = math.exp(nats)
        swung = metres[-1, START]  # only the last metre is
        for part, own in ((row[:swung], places[:swung]), (row[swung:], places[swung:])):
            before = after = np.float32(1e-30)
            for phase in range(len(part)):
                before += part[phase]
                part[phase] *= odds[own[phase]]
                after += part[phase]
            scale = before / after
            for phase in range(len(part)):
                part[phase] *= scale


@kernel
def _differ(one: Ints, other: Ints) -> bool:
    differences = 0
    for index in range(len(one)):
        differences += one[index] != other[index]
    return differences > 0


@kernel
def diffuse(
    belief: Floats, out: Floats, metres: Ints, prior: Floats, chances: Floats, in_beat: Floats
) -> None:
    """Let phase and tempo move a step, the bar slip by beats, the phase jump, or all start anew."""
    slide, bend, slip, jump, renewal = chances
    stay = np.float32(1 - 2 * slide - 2 * bend - slip - jump - renewal)
    for tempo in range(len(belief)):
        for metre in metres:
            start, stop = metre[START], metre[STOP]
            row, moved, size = belief[tempo, start:stop], out[tempo, start:stop], stop - start
            slower = belief[max(tempo - 1, 0), start:stop]
            faster = belief[min(tempo + 1, len(belief) - 1), start:stop]
            in_beat[:] = 0
            for first in range(0, size, PHASES_PER_BEAT):
                _add(in_beat, row[first:], np.float32(1), PHASES_PER_BEAT)
            total = np.float32(0)
            for weight in in_beat:
                total += weight
            anywhere = np.float32(renewal * prior[tempo, start] + jump * total / size)
            for phase in range(size):
                moved[phase] = stay * row[phase] + bend * (slower[phase] + faster[phase]) + anywhere
            _add(moved[1:], row, slide, size - 1)
            _add(moved, row[1:], slide, size - 1)
            moved[0] += slide * row[-1]
            moved[-1] += slide * row[0]
            for first in range(0, size, PHASES_PER_BEAT):
                _add(
                    moved[first:],
                    in_beat,
                    np.float32(slip * PHASES_PER_BEAT / size),
                    PHASES_PER_BEAT,
                )


@kernel
def _add(sums: Floats, terms: Floats, factor: np.float32, count: int) -> None:
    for index in range(count):
        sums[index] += factor * terms[index]


@kernel
def advance(
    belief: Floats,
    out: Floats,
    metres: Ints,
    gaps: Ints,
    turns: Ints,
    classes: Ints,
    ratios: Floats,
    likings: Floats,
) -> float:
    """Weigh each state of `belief` by the gap that follows it, and turn it on into `out`.

    Return how many times likelier the onset was than one that keeps to no beat.
    """
    total = liked = 0.0
    for tempo in range(len(belief)):
        for metre in metres:
            ratio = ratios[metre[SWUNG], classes[tempo], gaps[tempo]]
            before = after = np.float32(0)
            for first in range(metre[START], metre[STOP], PHASES_PER_BEAT):
                beat = belief[tempo, first:]
                for phase in range(PHASES_PER_BEAT):
                    before += beat[phase]
                    beat[phase] *= ratio[phase]
                    after += beat[phase]
            liking = likings[metre[SWUNG], tempo, gaps[tempo]]
            liked += liking * before
            total += liking * after
    out[:] = 0
    for tempo in range(len(belief)):
        for metre in metres:
            start, stop = metre[START], metre[STOP]
            turn = turns[tempo] % (stop - start)
            scale = np.float32(likings[metre[SWUNG], tempo, gaps[tempo]] / total)
            _add(out[tempo, start + turn :], belief[tempo, start:], scale, stop - start - turn)
            _add(out[tempo, start:], belief[tempo, stop - turn :], scale, turn)
    return total / liked


@kernel
def pool(belief: Floats, metres: Ints, work: Floats, out: Floats) -> None:
    """Fill `out[swung, tempo, phase in the beat]` with the mass near each, in any bar."""
    out[:], work[:], one = 0, 0, np.float32(1)
    for tempo in range(len(belief)):
        for metre in metres:
            for first in range(metre[START], metre[STOP], PHASES_PER_BEAT):
                _add(out[metre[SWUNG], tempo], belief[tempo, first:], one, PHASES_PER_BEAT)
        for swung in range(2):
            sums, terms = work[swung, tempo], out[swung, tempo]
            for phase in range(PHASES_PER_BEAT):
                for near in range(phase - NEAR_PHASES, phase + NEAR_PHASES + 1):
                    sums[phase] += terms[near - PHASES_PER_BEAT * (near >= PHASES_PER_BEAT)]
    out[:] = 0
    for swung in range(2):
        for tempo in range(len(belief)):
            for near in range(max(tempo - NEAR_TEMPI, 0), min(tempo + NEAR_TEMPI + 1, len(belief))):
                _add(out[swung, tempo], work[swung, near], one, PHASES_PER_BEAT)
