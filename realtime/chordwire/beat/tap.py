"""Tap tempo."""

from collections import deque

import numpy as np

# Slower than 30 BPM is a new series of taps; faster than 300 BPM is a key that bounced.
LONGEST_GAP_S = 2.0
SHORTEST_GAP_S = 0.2
# Two bars of taps average out a shaky finger, and still follow a change of mind.
TAPS_FITTED = 8


class Taps:
    """A series of taps, one a beat, of which the first is a downbeat."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=TAPS_FITTED)
        self._beat = 0

    def add(self, time: float) -> tuple[float, float] | None:
        """Return the beat and the tempo in BPM at `time`, once the series has two taps."""
        gap_s = time - self._times[-1] if self._times else np.inf
        if 0 <= gap_s < SHORTEST_GAP_S:
            return None
        if 0 <= gap_s <= LONGEST_GAP_S:
            self._beat += 1
        else:
            self._times.clear()
            self._beat = 0
        self._times.append(time)
        if not self._beat:
            return None
        beats = np.arange(1 - len(self._times), 1)
        period_s, early_s = np.polyfit(beats, np.array(self._times) - time, 1)
        return float(self._beat - early_s / period_s), float(60 / period_s)
