"""Tells a dropout from a consonant: it is shorter, and cuts the sound off square at both ends."""

import numpy as np

from chordwire.kernel import Floats, kernel
from chordwire.music.rates import ANALYSIS_RATE_HZ

# Against the recent peak: sound that is fully there, and sound that is gone.
_PRESENT_SHARE = np.float32(0.5)
_ABSENT_SHARE = np.float32(0.1)
# The peak falls by a quarter in 100 ms, so that it outlasts the gap.
_PEAK_FALL = np.float32(0.75 ** (10 / ANALYSIS_RATE_HZ))
# The lowest voice is quiet for up to 12 ms between pulses; the shortest consonants last 45 ms.
_SHORTEST_SAMPLES = ANALYSIS_RATE_HZ * 13 // 1000
_LONGEST_SAMPLES = ANALYSIS_RATE_HZ * 44 // 1000
# A dropout is absent for most of the time that it is not present.
_SQUARENESS = 0.55

_PEAK, _GAP, _RUN, _LONGEST_RUN = range(4)


@kernel
def _scan(hop: Floats, state: Floats) -> bool:
    peak, gap, run, longest_run = state[_PEAK], state[_GAP], state[_RUN], state[_LONGEST_RUN]
    ended = False
    for sample in hop:
        size = abs(sample)
        peak = max(peak * _PEAK_FALL, size, np.float32(1e-9))
        run = run + 1 if size < _ABSENT_SHARE * peak else 0
        gap, longest_run = gap + 1, max(longest_run, run)
        if size > _PRESENT_SHARE * peak:
            square = longest_run >= max(_SHORTEST_SAMPLES, _SQUARENESS * gap)
            ended |= square and gap <= _LONGEST_SAMPLES
            gap = longest_run = 0
    state[_PEAK], state[_GAP], state[_RUN], state[_LONGEST_RUN] = peak, gap, run, longest_run
    return ended


class Dropouts:
    """Feed it every hop."""

    def __init__(self) -> None:
        self._state = np.zeros(4, np.float32)

    def ends_in(self, hop: Floats) -> bool:
        """Return whether the sound comes back from a dropout during `hop`."""
        return _scan(hop, self._state)
