"""Noticing lost audio by the clock, for a driver that does not report it."""

import math

# Half a second of WASAPI's blocks. At least one of so many is read promptly.
_READS = 50
# Half of WASAPI's usual block, and fifty times what two crystals drift apart in those reads.
_SHORTEST_GAP_S = 0.005


class GapWatch:
    """A late read is made up for by the next, but after a loss every read is short by as much."""

    def __init__(self) -> None:
        self._reads = 0
        self._least_s = self._least_before_s = math.inf

    def lost(self, clock_s: float, heard_s: float) -> bool:
        """Take the time of a read, and all the sound up to it. Say if some has gone missing."""
        self._least_s = min(self._least_s, clock_s - heard_s)
        self._reads += 1
        if self._reads % _READS:
            return False
        gap_s = self._least_s - self._least_before_s
        self._least_before_s, self._least_s = self._least_s, math.inf
        return gap_s > _SHORTEST_GAP_S
