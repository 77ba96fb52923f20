"""What a run measures about itself: level, load, delay and dropouts."""

import statistics
import sys
from collections import deque

import numpy as np

from chordwire.devices.stream import AudioStream
from chordwire.kernel import Floats

# Falling this far behind makes a note audibly late. Drivers' own bunching stays below it.
_STALL_S = 0.05
# Even a muted microphone has noise in its last bit, so this long of exact zeros is the system.
DEAD_INPUT_S = 2.0
_LOAD_MEMORY_S = 2.0
_TIMED_NOTES = 16

_PERMISSION_HELP = {
    "darwin": "Give this terminal the microphone permission in System Settings > Privacy & "
    "Security > Microphone, and start it again.",
    "win32": "Give desktop apps the microphone permission in Settings > Privacy & security > "
    "Microphone.",
}
_OTHER_HELP = "Unmute or patch it, check --input and --channel, and any microphone permission."


def silence_cure() -> str:
    """Return what to do on this system about an input that gives only zeros."""
    return _PERMISSION_HELP.get(sys.platform, _OTHER_HELP)


class InputLevels:
    """Fed by the worker thread."""

    def __init__(self, *, microphone: bool) -> None:
        self.dropouts = 0
        self.load = 0.0
        """The share of real time that the worker is busy."""
        self._microphone = microphone
        self._heard_anything = False
        self._zeros_s = 0.0
        self._peak = 0.0
        self._driver_dropouts = 0
        self._delays_s: deque[float] = deque(maxlen=_TIMED_NOTES)

    def hear(self, block: Floats, stream: AudioStream) -> str | None:
        """Take all that one `read` returned. Return what went wrong before it, if anything."""
        self._peak = max(self._peak, float(np.abs(block).max()))
        self._heard_anything = self._heard_anything or self._peak > 0
        if not self._heard_anything:
            self._zeros_s += len(block) / stream.sample_rate
        lost, self._driver_dropouts = stream.dropouts - self._driver_dropouts, stream.dropouts
        if stream.frames == len(block):  # The first holds what happened as the ports were patched.
            return None
        if lost:
            self.dropouts += 1
            return "the driver lost audio; a larger buffer helps"
        behind_s = (len(block) - stream.period) / stream.sample_rate
        if behind_s > _STALL_S + stream.period / stream.sample_rate:
            self.dropouts += 1
            return f"the analysis fell {behind_s * 1000:.0f} ms behind, and has caught up"
        return None

    def worked(self, busy_s: float, audio_s: float) -> None:
        """Take the time that `audio_s` of sound took to handle."""
        self.load += (busy_s / audio_s - self.load) * min(1.0, audio_s / _LOAD_MEMORY_S)

    def sent_note(self, delay_s: float) -> None:
        """Take the time from a note's start to its leaving."""
        self._delays_s.append(delay_s)

    @property
    def delay_s(self) -> float | None:
        """The median over the last few notes."""
        return statistics.median(self._delays_s) if self._delays_s else None

    def take_peak(self) -> float:
        """Return the largest sample since the last call."""
        peak, self._peak = self._peak, 0.0
        return peak

    @property
    def dead_input(self) -> str:
        """What to do if the input has given only zeros, as macOS's does without permission."""
        if not self._microphone or self._heard_anything or self._zeros_s < DEAD_INPUT_S:
            return ""
        return f"The input is exactly silent. {silence_cure()}"
