"""A look-ahead peak limiter: it turns the sound down just before a peak, and never bends it."""

import math

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Floats, kernel

LOOK_AHEAD_S = 0.001
# Longer than a cycle of the lowest bass note, which the gain would otherwise follow.
HOLD_S = 0.03
RELEASE_S = 0.15
# A peak this near to the one that set the gain keeps it held. The gain cannot recover by as much
# within the look-ahead, so a lower peak is still safe when it leaves.
NEAR_RATIO = 1.1

# Places in `state`, and the column of `past` after the channels.
_PLACE, _HELD, _HOLD, _SUM = range(4)
_GAIN = 2


class Limiter:
    """Keeps a stream within `ceiling`, and delays it by `delay_frames`. Call it from one thread."""

    def __init__(self, sample_rate: float, ceiling: float) -> None:
        self.delay_frames = round(LOOK_AHEAD_S * sample_rate)
        self._settings = ceiling, HOLD_S * sample_rate, -math.expm1(-1 / (RELEASE_S * sample_rate))
        self._past = np.zeros((self.delay_frames, 3))
        self._past[:, _GAIN] = 1
        self._state = np.array([0, 1, 0, self.delay_frames], np.float64)

    def process(self, sound: Floats) -> None:
        """Limit `sound`, which is [frame, channel], in place."""
        _process(*self._settings, self._past, self._state, sound)


@kernel
def _process(
    ceiling: float,
    hold_frames: float,
    release: float,
    past: NDArray[np.float64],
    state: NDArray[np.float64],
    sound: Floats,
) -> None:
    place, held, hold, total = int(state[_PLACE]), state[_HELD], state[_HOLD], state[_SUM]
    for frame in range(len(sound)):
        peak = max(abs(sound[frame, 0]), abs(sound[frame, 1]))
        hold -= 1
        if hold < 0:
            held += release * (1 - held)
        if peak > ceiling:
            held = min(held, ceiling / peak)
            if ceiling / peak < NEAR_RATIO * held:
                hold = hold_frames
        # The mean over the look-ahead has come down fully by the time that the peak leaves.
        total += held - past[place, _GAIN]
        past[place, _GAIN] = held
        for channel in range(2):
            leaving, past[place, channel] = past[place, channel], sound[frame, channel]
            sound[frame, channel] = leaving * total / len(past)
        place = place + 1 if place + 1 < len(past) else 0
    state[_PLACE], state[_HELD], state[_HOLD], state[_SUM] = place, held, hold, total
