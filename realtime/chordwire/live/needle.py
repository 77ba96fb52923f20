"""The tuner's needle, as both displays show it."""

import math

from chordwire.live.protocol import Snapshot
from chordwire.music.pitch import CONCERT_A_HZ

# About the smallest error that players hear.
IN_TUNE_CENTS = 5

# One cycle of vibrato, so that the needle shows its centre.
_SMOOTHING_S = 0.2
# The needle stays up through the gap between two plucks.
_HOLD_S = 1.0
# Vibrato stays within this; a wider move is a new note.
_VIBRATO_SEMITONES = 0.75


class Needle:
    """Its clock is the engine's, so the same snapshots always give the same reading."""

    def __init__(self) -> None:
        self.pitch: float | None = None
        """A fractional MIDI number against the tuner's reference."""
        self._time_s, self._pitched_s = 0.0, -math.inf

    def follow(self, now: Snapshot) -> None:
        """Move on to `now`."""
        elapsed_s, self._time_s = max(now.time_s - self._time_s, 0.0), now.time_s
        pitch = now.status.get("pitch")
        if pitch is None or not math.isfinite(pitch):
            if now.time_s - self._pitched_s > _HOLD_S:
                self.pitch = None
            return
        self._pitched_s = now.time_s
        pitch -= 12 * math.log2(now.reference_hz / CONCERT_A_HZ)
        if self.pitch is None or abs(pitch - self.pitch) > _VIBRATO_SEMITONES:
            self.pitch = pitch
        else:
            self.pitch += (pitch - self.pitch) * -math.expm1(-elapsed_s / _SMOOTHING_S)
