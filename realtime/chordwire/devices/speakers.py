"""Speakers in a stream of their own, kept in step with an input that has another clock."""

import math
from functools import partial
from typing import Any

import numpy as np

from chordwire.devices.stream import RING_FRAMES, SoundLoop
from chordwire.kernel import Floats

# Crystals drift apart by a frame in ten thousand. A step of this size is a late start or a gap.
_JUMP_S = 0.05
# Stretching a piece this long by one frame moves its pitch by under 1 %, for a few milliseconds.
_SHORTEST_STRETCHED_FRAMES = 100


def looping(mixer: Any, loop: SoundLoop) -> tuple[Any, Any]:
    """Have an rtmixer stream play `loop` from its next frame. Return its ring and its action."""
    import rtmixer

    ring = rtmixer.RingBuffer(loop.samples[0].nbytes, buffer=loop.samples)
    ring.advance_write_index(RING_FRAMES)
    return ring, mixer.play_ringbuffer(ring, start=-math.inf)


class SeparateSpeakers:
    """Plays sound that is dated in the input's frames. All methods belong to the worker thread."""

    def __init__(self, mixer: Any, channels: int, sample_rate: int) -> None:
        self.mixer, self._channels = mixer, channels
        self._jump_frames = _JUMP_S * sample_rate
        self.idle_frames = 0
        """How much input has come since the speakers last took any sound."""
        self.started = False
        self.margin_frames = 0
        """How long a sound waits here, beyond the frame that it is dated at."""
        self._heard = 0
        self._arm()

    def _arm(self) -> None:
        self._loop = SoundLoop(self._channels)
        self._ring, self._action = looping(self.mixer, self._loop)
        self._taken = self._stretch = 0
        self._offset = -self._heard  # from the input's count of frames to the speakers'

    def follow(self, heard: int, input_period: int) -> None:
        """Take the count of all the frames that the input has brought."""
        if self._action not in self.mixer.actions:  # A long stall has emptied the ring.
            self._heard = heard
            self._arm()
        if taken := self._ring.write_available:
            self._loop.take(taken)
            self._ring.advance_write_index(taken)
            self._taken, self.started = self._taken + taken, True
        self.idle_frames = 0 if taken else self.idle_frames + heard - self._heard
        self._heard = heard
        # Each count moves in steps of its period. Within that play the offset is left alone,
        # since the echo canceller needs a steady delay.
        period = self._action.stats.max_blocksize
        play = 2 * period + input_period
        margin = heard + self._offset - self._taken
        if not -period <= margin <= play + self._jump_frames or self._taken == taken:
            self._offset, margin = self._taken - heard + period, period
        self._stretch = (margin < 0) - (margin > play)
        self.margin_frames = max(margin, 0)

    def play(self, sound: Floats, frame: int) -> None:
        """Play `sound` from the input's `frame` on, less any part that is past."""
        ahead = frame + self._offset - self._taken
        if self._stretch and len(sound) >= _SHORTEST_STRETCHED_FRAMES:
            places = np.linspace(0, len(sound) - 1, len(sound) + self._stretch)
            stretched = partial(np.interp, places, np.arange(len(sound)))
            sound = np.apply_along_axis(stretched, 0, sound).astype(np.float32)
            self._offset, self._stretch = self._offset + self._stretch, 0
        self._loop.put(sound[max(-ahead, 0) :], max(ahead, 0))
