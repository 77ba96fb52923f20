"""What each output's mistakes cost, as slopes for `evidence.gradients`."""

import numpy as np

from chordwire.evidence.outputs import AGE, DETUNE, FIRE, LEVEL, ONSET, PEDAL, SOUNDING
from chordwire.kernel import Doubles, Floats, Ints, kernel
from chordwire_training.evidence.targets import (
    PAST_ONSET,
    PAST_PEDAL,
    PAST_SOUNDING,
    TARGET_STEPS,
    UNASKED,
    Targets,
)

# Rows of an output, its target, whether it is log-odds, and its weight. Starts decide the score. A
# sounding note has many more frames to be wrong in, so each counts less.
LIVE = np.array(
    [
        (ONSET, ONSET, True, 1.0),
        (SOUNDING, SOUNDING, True, 0.25),
        (AGE, AGE, False, 0.6),
        (LEVEL, LEVEL, False, 0.3),
        (DETUNE, DETUNE, False, 0.07),
    ]
)
HINDSIGHT = np.array(
    [
        (ONSET, PAST_ONSET, True, 2.0),
        (SOUNDING, PAST_SOUNDING, True, 0.15),
        (PEDAL, PAST_PEDAL, True, 0.02),
        (LEVEL, LEVEL, False, 0.1),
        (DETUNE, DETUNE, False, 0.02),
    ]
)
# Regression errors count squared up to here and linearly beyond, so that outliers do not rule.
_HUBER_KNEE = np.float32(0.15)

# A right note is worth 1 less this for each hop that it waits, and a false one costs 1.
_HOP_PRICE = 0.035
_FIRE_WEIGHT = 1.5
# A false start that would come anyway still costs this much, and one further off counts less.
_LEAST_FALSE_COST = 0.15
_DISCOUNT = 0.9
# The decoder fires at once above zero. In training the switch is softened to this slope.
_SHARPNESS = np.float32(3.0)


@kernel
def chance(log_odds: np.float32) -> np.float32:
    """Return the probability."""
    return np.float32(np.float32(1) / (np.float32(1) + np.exp(-max(log_odds, np.float32(-25)))))


@kernel
def add_slopes(
    said: Floats,
    targets: Targets,
    starts: Ints,
    keys: Ints,
    terms: Doubles,
    hops: Ints,
    slopes: Floats,
) -> None:
    """`said` and `slopes` are [step, row, output], and step `n` is at `hops[n]` of each crop.

    A negative hop asks nothing.
    """
    slopes[:] = 0
    for row in range(len(keys)):
        for step in range(len(hops)):
            for term in range(len(terms) * (hops[step] >= 0)):
                wanted = targets[starts[row] + hops[step], keys[row], int(terms[term, 1])]
                if wanted == UNASKED:
                    continue
                output, right = int(terms[term, 0]), np.float32(wanted / TARGET_STEPS)
                if terms[term, 2]:
                    slope = chance(said[step, row, output]) - right
                else:
                    error = said[step, row, output] - right
                    slope = min(max(error / _HUBER_KNEE, np.float32(-1)), np.float32(1))
                slopes[step, row, output] = terms[term, 3] * slope


@kernel
def add_firing_slopes(
    said: Floats, targets: Targets, starts: Ints, keys: Ints, last_hop: int, slopes: Floats
) -> None:
    """Teach FIRE to be positive where starting now is worth more than what waiting would bring.

    That is optimal stopping, solved backwards in time under the network's own later choices
    (Longstaff and Schwartz, 2001). Each hop is a classification, weighted by what hangs on it.
    """
    for row in range(len(keys)):
        waiting, later_age = 0.0, 0
        for hop in range(len(said) - 1, -1, -1):
            wanted = targets[starts[row] + hop, keys[row], ONSET]
            if wanted == UNASKED:
                waiting = max(waiting - _HOP_PRICE, 0.0)
                continue
            # Values are counted from this hop, so waiting loses one hop's price.
            age, worth = targets[starts[row] + hop, keys[row], AGE], 2 * wanted / TARGET_STEPS - 1
            if wanted == 0:
                waiting = _DISCOUNT * min(waiting, 0.0)
            else:
                waiting = waiting - _HOP_PRICE * (waiting > 0) if age < later_age else 0.0
            gain, later_age = worth - waiting, age
            if wanted == 0:
                gain = min(gain, -_LEAST_FALSE_COST)
            if hop < last_hop:
                error = chance(said[hop, row, FIRE]) - (gain > 0)
                slopes[hop, row, FIRE] = _FIRE_WEIGHT * abs(gain) * error
            waiting += chance(_SHARPNESS * said[hop, row, FIRE]) * (worth - waiting)
