"""The compiled steps of the bar-pointer filter in `beat.pulse`.

A belief is [tempo, phase]. Along its phases lie the bars of several metres, one after another.
"""

from chordwire.kernel import Doubles, Floats, Ints, kernel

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
def weigh(belief: Floats, metres: Ints, odds: Floats, places: Ints) -> None:
    """Weigh each phase by `odds[tempo, places[phase]]`, and leave each tempo and feel its mass."""
    for tempo in range(len(belief)):
        row = belief[tempo]
        for swung in range(2):
            before = after = 1e-30
            for metre in metres:
                for phase in range(metre[START], metre[STOP] * (metre[SWUNG] == swung)):
                    before += row[phase]
                    row[phase] *= odds[tempo, places[phase]]
                    after += row[phase]
            for metre in metres:
                for phase in range(metre[START], metre[STOP] * (metre[SWUNG] == swung)):
                    row[phase] *= before / after


@kernel
def diffuse(belief: Floats, out: Floats, metres: Ints, prior: Floats, chances: Doubles) -> None:
    """Let phase and tempo move a step, the bar slip by beats, the phase jump, or all start anew."""
    slide, bend, slip, jump, renewal = chances
    stay = 1 - 2 * slide - 2 * bend - slip - jump - renewal
    for tempo in range(len(belief)):
        slower, faster = max(tempo - 1, 0), min(tempo + 1, len(belief) - 1)
        for metre in metres:
            start, stop = metre[START], metre[STOP]
            row, size = belief[tempo, start:stop], stop - start
            anywhere = renewal * prior[tempo, start]
            for weight in row:
                anywhere += jump / size * weight
            for first in range(PHASES_PER_BEAT):
                slipped = 0.0
                for phase in range(first, size, PHASES_PER_BEAT):
                    slipped += row[phase]
                for phase in range(first, size, PHASES_PER_BEAT):
                    out[tempo, start + phase] = (
                        stay * row[phase]
                        + slide * (row[phase - 1] + row[phase + 1 - size])
                        + bend * (belief[slower, start + phase] + belief[faster, start + phase])
                        + slip * slipped * PHASES_PER_BEAT / size
                        + anywhere
                    )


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
    """Weigh each state by the gap that follows it, and turn it on to the next note.

    Return how many times likelier the onset was than one that keeps to no beat.
    """
    total = liked = 0.0
    for tempo in range(len(belief)):
        for metre in metres:
            start, size = metre[START], metre[STOP] - metre[START]
            ratio = ratios[metre[SWUNG], classes[tempo], gaps[tempo]]
            liking = likings[metre[SWUNG], tempo, gaps[tempo]]
            landing = turns[tempo] % size
            for phase in range(size):
                weight = liking * belief[tempo, start + phase]
                liked += weight
                weight *= ratio[phase % PHASES_PER_BEAT]
                total += weight
                out[tempo, start + landing] = weight
                landing = landing + 1 if landing + 1 < size else 0
    for tempo in range(len(out)):
        for phase in range(out.shape[1]):
            out[tempo, phase] /= total
    return total / liked


@kernel
def pool(belief: Floats, metres: Ints, work: Floats, out: Floats) -> None:
    """Fill `out[swung, tempo, phase in the beat]` with the mass near each, in any bar."""
    out[:], work[:] = 0, 0
    for tempo in range(len(belief)):
        for metre in metres:
            for phase in range(metre[START], metre[STOP]):
                out[metre[SWUNG], tempo, phase % PHASES_PER_BEAT] += belief[tempo, phase]
    for swung in range(2):
        for tempo in range(len(belief)):
            for phase in range(PHASES_PER_BEAT):
                for near in range(phase - NEAR_PHASES, phase + NEAR_PHASES + 1):
                    work[swung, tempo, phase] += out[swung, tempo, near % PHASES_PER_BEAT]
    out[:] = 0
    for swung in range(2):
        for tempo in range(len(belief)):
            for near in range(max(tempo - NEAR_TEMPI, 0), min(tempo + NEAR_TEMPI + 1, len(belief))):
                for phase in range(PHASES_PER_BEAT):
                    out[swung, tempo, phase] += work[swung, near, phase]
