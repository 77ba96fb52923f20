"""A small room: a feedback delay network (Jot and Chaigne, 1991) behind a chain of allpasses."""

import math

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Floats, Ints, kernel

# Lengths that share no rhythm. The allpasses blur a drum's stroke before it enters the loops.
LOOPS_MS = (17.3, 21.1, 25.9, 30.7, 36.1, 41.9, 47.3, 53.9)
ALLPASSES_MS = (1.7, 2.9, 4.7, 7.9)
DIFFUSION = 0.6
REVERB_S = 0.7  # to fall by 60 dB
# Walls take the treble first, and the bass and the kick stay dry, so that they are clear.
DAMPING_HZ = 7000.0
LOW_CUT_HZ = 200.0
# The room is about 14 dB under the direct sound.
WET = 0.062
# Once the loops have been below this for their whole length they are left at rest, so that the
# sound ends in exact zeros and no denormal number slows the processor.
SILENT_LEVEL = 1e-4

_LOOPS = len(LOOPS_MS)
_LINES = _LOOPS + len(ALLPASSES_MS)
# Two rows of a Hadamard matrix: the channels hear the same loops, yet are uncorrelated.
_LEFT = np.array([1, -1, 1, -1, 1, -1, 1, -1], np.float32)
_RIGHT = np.array([1, 1, -1, -1, 1, 1, -1, -1], np.float32)
_INPUT = np.array([1, 1, 1, -1, -1, 1, -1, 1], np.float32)
# Places in `clock`.
_WRITTEN, _QUIET = range(2)


class Room:
    """Adds reverberation to a stream. Call it from one thread."""

    def __init__(self, sample_rate: float) -> None:
        delays_s = np.array([*LOOPS_MS, *ALLPASSES_MS]) / 1000
        self._delays = np.rint(delays_s * sample_rate).astype(np.int32)
        self._lines = np.zeros((1 << int(self._delays.max()).bit_length(), _LINES), np.float32)
        self._gains = (1e-3 ** (delays_s[:_LOOPS] / REVERB_S)).astype(np.float32)
        cutoffs_hz = np.array([DAMPING_HZ, LOW_CUT_HZ])
        self._shares = -np.expm1(-2 * math.pi * cutoffs_hz / sample_rate).astype(np.float32)
        self._lows = np.zeros(_LOOPS + 1, np.float32)
        self._clock = np.array([0, len(self._lines)], np.int64)

    def process(self, sound: Floats) -> None:
        """Add the room to `sound`, which is [frame, channel], in place."""
        _process(
            self._lines, self._delays, self._gains, self._shares, self._lows, self._clock, sound
        )


@kernel
def _process(
    lines: Floats,
    delays: Ints,
    gains: Floats,
    shares: Floats,
    lows: Floats,
    clock: NDArray[np.int64],
    sound: Floats,
) -> None:
    mask, now, quiet = len(lines) - 1, clock[_WRITTEN], clock[_QUIET]
    for frame in range(len(sound)):
        source = (sound[frame, 0] + sound[frame, 1]) * np.float32(0.5)
        if quiet > mask and not source:
            continue
        lows[_LOOPS] += shares[1] * (source - lows[_LOOPS])
        entering = source - lows[_LOOPS]
        for line in range(_LOOPS, _LINES):
            delayed = lines[(now - delays[line]) & mask, line]
            lines[now, line] = entering + np.float32(DIFFUSION) * delayed
            entering = delayed - np.float32(DIFFUSION) * lines[now, line]
        total = left = right = np.float32(0)
        for line in range(_LOOPS):
            delayed = gains[line] * lines[(now - delays[line]) & mask, line]
            lows[line] += shares[0] * (delayed - lows[line])
            total += lows[line]
            left += _LEFT[line] * lows[line]
            right += _RIGHT[line] * lows[line]
        for line in range(_LOOPS):  # Householder's reflection, turned by one place
            mixed = lows[(line + 1) % _LOOPS] - np.float32(2 / _LOOPS) * total
            lines[now, line] = mixed + _INPUT[line] * entering
        sound[frame, 0] += np.float32(WET) * left
        sound[frame, 1] += np.float32(WET) * right
        quiet = 0 if source or abs(left) + abs(right) > SILENT_LEVEL / WET else quiet + 1
        now = (now + 1) & mask
    clock[_WRITTEN], clock[_QUIET] = now, quiet
