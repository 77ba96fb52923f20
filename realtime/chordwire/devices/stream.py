"""An audio stream as its one worker thread sees it, whatever drives it.

A callback that never enters Python moves the samples. Input and output share one frame count: the
sound at frame n goes to the device in the cycle that brings input frame n.
"""

import time
from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.kernel import Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ

# How long a worker should sleep after an empty `read`; it is the jitter that polling adds.
POLL_S = 0.0005
# 11 s at 48 kHz and 2.7 s at 192 kHz: a worker may stall for this long and lose nothing.
RING_FRAMES = 2**19

# No driver reports a dead server, so silence from the callback has to. This is over ten of the
# longest periods in use, and leaves time to be gone within 3 s.
LOST_AFTER_S = 1.5
# A Bluetooth headset takes seconds to switch its microphone on.
FIRST_BLOCK_S = 8.0
# A longer gap between reads is our own stall or the machine's sleep, and no fault of the device.
_LONGEST_POLL_S = 0.1
# What the worker may take over a block, beyond the period, before the sound has a gap.
_SOUND_MARGIN_S = 0.010
# As fine as a good sound card's.
_SILENT_PERIOD_S = 0.002


class DeviceLostError(ChordwireError):
    """A device or server that was working has gone."""


class SoundLoop:
    """The sound to come, in a circle that the callback plays without end.

    A queue would run dry in a stall and come back late by the stall's length. A circle plays the
    silence that it already holds, and stays in step with the input.
    """

    def __init__(self, channels: int) -> None:
        self.samples = np.zeros((RING_FRAMES, channels), np.float32)
        self._to_mono = np.full(channels, 1 / channels, np.float32)
        self._cursor = 0

    def _places(self, ahead: int, frames: int) -> slice | np.ndarray:
        start = (self._cursor + ahead) % len(self.samples)
        if start + frames <= len(self.samples):
            return slice(start, start + frames)
        return np.arange(start, start + frames) % len(self.samples)

    def take(self, frames: int) -> Floats:
        """Return the next `frames` that were played, in mono, and leave silence behind."""
        places = self._places(0, frames)
        played: Floats = self.samples[places] @ self._to_mono
        self.samples[places] = 0
        self._cursor += frames
        return played

    def put(self, sound: Floats, ahead: int) -> None:
        """Lay mono or [frame, channel] `sound` down, `ahead` frames after what was last taken."""
        if sound.ndim == 1:
            sound = sound[:, None]
        elif self.samples.shape[1] == 1:
            sound = (sound[:, :1] + sound[:, 1:]) / 2
        self.samples[self._places(ahead, len(sound))] = sound


class AudioStream(ABC):
    """Call `read` until it is time to stop. All methods belong to the worker thread.

    With sound, follow each `read` with pairs of `played` and `play` that cover the same frames.
    """

    def __init__(self, name: str, sample_rate: int) -> None:
        self.name = name
        self.sample_rate = sample_rate
        self.frames = 0
        """How many frames `read` has returned."""
        self.period = 0
        """The most frames that the driver hands over at once."""
        self.latency_s = 0.0
        """From the socket to `read`, as far as the driver can say."""
        self.output_latency_s = 0.0
        """From the callback to the speakers' socket, likewise."""
        self.dropouts = 0
        """How often the driver lost audio."""
        self._loop: SoundLoop | None = None
        self._unplayed = 0
        self._waited_s = 0.0
        self._polled_at = time.perf_counter()

    @property
    def sounds(self) -> bool:
        """Whether the stream has an output."""
        return self._loop is not None

    @property
    def now_s(self) -> float:
        """The present on the stream's clock, run on by the wall clock between blocks."""
        return self.frames / self.sample_rate + min(self._waited_s, self.period / self.sample_rate)

    @property
    def sound_delay_frames(self) -> int:
        """How long after its own frame a sound goes to the device."""
        return self.period + round(_SOUND_MARGIN_S * self.sample_rate)

    @property
    def sound_latency_s(self) -> float:
        """How long after its own frame a sound is heard, as far as the driver can say."""
        return self.sound_delay_frames / self.sample_rate + self.output_latency_s

    def read(self) -> Floats | None:
        """Return all that has arrived as [frames, channels], or None. Never waits."""
        block = self._drain()
        polled_at, self._polled_at = self._polled_at, time.perf_counter()
        if block is not None:
            self.frames += len(block)
            self._unplayed += len(block)
            self._waited_s = 0.0
            return block
        self._waited_s += min(self._polled_at - polled_at, _LONGEST_POLL_S)
        if self._waited_s > (LOST_AFTER_S if self.frames else FIRST_BLOCK_S):
            raise DeviceLostError(
                f"the audio from {self.name!r} stopped: the device was unplugged or the audio "
                "server ended. Bring it back and start again"
            )
        return None

    def played(self, frames: int) -> Floats:
        """Return what went to the output while the next `frames` of input came in."""
        assert self._loop is not None
        self._unplayed -= frames
        return self._loop.take(frames)

    def play(self, sound: Floats) -> None:
        """Play the `sound` that belongs to the frames last `played`, less any part that is past."""
        assert self._loop is not None
        ahead = self.sound_delay_frames - len(sound)
        past = max(0, self._unplayed - ahead)
        self._loop.put(sound[past:], ahead + past)

    @abstractmethod
    def start(self) -> None:
        """Let the audio flow."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the device without waiting on it. Safe to call twice."""

    @abstractmethod
    def _drain(self) -> Floats | None:
        """Return what the callback has gathered, or None."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class SilentStream(AudioStream):
    """Keeps time by the wall clock, for a run from MIDI to MIDI that needs no sound card."""

    def __init__(self, sample_rate: int = ANALYSIS_RATE_HZ) -> None:
        super().__init__("no audio input", sample_rate)
        self.period = round(_SILENT_PERIOD_S * sample_rate)
        self._started_at: float | None = None

    def start(self) -> None:
        self._started_at = time.perf_counter()

    def close(self) -> None:
        self._started_at = None

    def _drain(self) -> Floats | None:
        if self._started_at is None:
            return None
        due = int((time.perf_counter() - self._started_at) * self.sample_rate) - self.frames
        return np.zeros((min(due, RING_FRAMES), 1), np.float32) if due >= self.period else None
