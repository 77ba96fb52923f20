"""How a performer's tempo moves, as a Kalman filter over the times of notes.

After Cemgil, Kappen, Desain and Honing, "On tempo tracking: tempogram representation and Kalman
filtering" (2001). Here the beat also swells and returns over a phrase, as a damped oscillator.
"""

import functools

import numpy as np

from chordwire.beat.rhythm import LONGEST_GAP_TICKS, TICKS_PER_BEAT
from chordwire.kernel import Doubles

# The state, in seconds: when the last note was due, the basic length of a beat, how much longer
# the present beat is, and how much that grows in a beat.
DUE, PERIOD, RUBATO, SWELL = range(4)
STATE_SIZE = 4

# Standard deviations, as shares of a beat.
RUBATO_SPREAD = 0.055
PERIOD_DRIFT = 0.003  # over one beat
TIME_DRIFT = 0.01  # over one beat
# Rubato rises and falls over about five bars, and is half forgotten by then.
PHRASE_BEATS = 22.0
DAMPING = 0.3


@functools.cache
def motion() -> tuple[Doubles, Doubles, Doubles]:
    """Return the transition and its noise for each gap in ticks, and the covariance at a start.

    Covariances are for a beat of one second.
    """
    turn = 2 * np.pi / PHRASE_BEATS
    rates = np.zeros((STATE_SIZE, STATE_SIZE))
    rates[DUE, PERIOD] = rates[DUE, RUBATO] = rates[RUBATO, SWELL] = 1
    rates[SWELL, RUBATO], rates[SWELL, SWELL] = -(turn**2), -2 * DAMPING * turn
    kicks = [TIME_DRIFT**2, PERIOD_DRIFT**2, 0, 4 * DAMPING * turn**3 * RUBATO_SPREAD**2]
    rates /= TICKS_PER_BEAT
    tick = np.eye(STATE_SIZE) + rates + rates @ rates / 2
    moves, noises = [np.eye(STATE_SIZE)], [np.zeros_like(tick)]
    for _ in range(LONGEST_GAP_TICKS):
        moves.append(tick @ moves[-1])
        noises.append(tick @ noises[-1] @ tick.T + np.diag(kicks) / TICKS_PER_BEAT)
    at_start = np.diag([0, 0, RUBATO_SPREAD**2, (turn * RUBATO_SPREAD) ** 2])
    return np.array(moves), np.array(noises), at_start
