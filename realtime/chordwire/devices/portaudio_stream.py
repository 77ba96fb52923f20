"""Capture and playback through PortAudio, with rtmixer's C callback and ring buffers."""

import atexit
import math
import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from chordwire.devices.audio import CORE_AUDIO, WASAPI, AudioDevice, portaudio
from chordwire.devices.gaps import GapWatch
from chordwire.devices.speakers import SeparateSpeakers, looping
from chordwire.devices.stream import (
    FIRST_BLOCK_S,
    LOST_AFTER_S,
    RING_FRAMES,
    AudioStream,
    DeviceLostError,
    SoundLoop,
)
from chordwire.errors import ChordwireError
from chordwire.kernel import Floats

_SAMPLE_BYTES = 4
# rtmixer's default start is time 0 on the card's clock, which a sound server may read as ahead.
_AT_ONCE = -math.inf
# `stream.latency` has read 0 on JACK and a whole day on PipeWire.
_BELIEVABLE_LATENCY_S = 1.0
# Longer than any period, so that a stream this quiet may already have lost its server.
_SUSPECT_AFTER_S = 0.2
# A working device closes in a few periods.
_CLOSING_S = 2.0


class PortAudioStream(AudioStream):
    """Reads `channels` of `source`, counted from 1, at its own rate, and plays to `speakers`.

    Either device may be None; without a source, `read` returns silence at the output's pace.
    """

    def __init__(
        self,
        source: AudioDevice | None,
        *,
        channels: Sequence[int] = (1,),
        speakers: AudioDevice | None = None,
        buffer_s: float | None = None,
    ) -> None:
        leader = source or speakers
        assert leader is not None
        super().__init__(leader.name, leader.sample_rate)
        if source:
            for channel in channels:
                source.require_channel(channel)
        self._channels = list(channels) if source else []
        self._speaker_count = min(2, speakers.channels) if speakers else 0
        # Asked for one channel of a stereo input, WASAPI and PulseAudio mix the two.
        input_count = max(*channels, min(2, source.channels)) if source else 0
        self._separate: SeparateSpeakers | None = None
        # CoreAudio joins two devices by a ring that is as long as the slower one's latency, and
        # goes on calling back when the input has gone. WASAPI takes input only while the output
        # has room, and loses the rest. Apart, the notes wait for no headphones.
        apart = source and speakers and source.number != speakers.number
        if apart and leader.host_api in (CORE_AUDIO, WASAPI):
            self._open_apart(source, input_count, speakers, buffer_s)
        else:
            count = self._speaker_count
            self._stream = _open(source, input_count, speakers, count, self.sample_rate, buffer_s)
        self._speakers_name = speakers.name if speakers else ""
        self._mixers = [self._stream, *([self._separate.mixer] if self._separate else [])]
        reported_s = np.concatenate([np.ravel(mixer.latency) for mixer in self._mixers])
        reported_s[reported_s >= _BELIEVABLE_LATENCY_S] = 0.0
        self._input_s, self._output_s = reported_s[[0, -1]].tolist()
        self._gaps = GapWatch() if leader.host_api == WASAPI else None
        self._arm()

    def _open_apart(
        self,
        source: AudioDevice | None,
        input_count: int,
        speakers: AudioDevice | None,
        buffer_s: float | None,
    ) -> None:
        rate, count = self.sample_rate, self._speaker_count
        self._stream = _open(source, input_count, None, 0, rate, buffer_s)
        try:
            mixer = _open(None, 0, speakers, count, rate, buffer_s)
        except ChordwireError:
            self._stream.close()
            raise
        self._separate = SeparateSpeakers(mixer, count, rate)
        self._loop = SoundLoop(1)  # Nothing plays this one: it is what `played` returns.

    def _arm(self) -> None:
        """Give the callback fresh rings, both starting at the next frame."""
        import rtmixer

        self._actions = []
        self._flagged = 0
        if self._speaker_count and not self._separate:
            self._loop = SoundLoop(self._speaker_count)
            self._sound_ring, action = looping(self._stream, self._loop)
            self._actions.append(action)
        if self._channels:
            self._ring = rtmixer.RingBuffer(_SAMPLE_BYTES * len(self._channels), RING_FRAMES)
            record = self._stream.record_ringbuffer(self._ring, self._channels, start=_AT_ONCE)
            self._actions.append(record)

    def start(self) -> None:
        try:
            for mixer in reversed(self._mixers):
                mixer.start()
        except portaudio().PortAudioError as error:
            raise ChordwireError(f"cannot start {self.name!r}: {error}") from None

    def _drain(self) -> Floats | None:
        if self._channels:
            frames = self._ring.read_available
        else:
            frames = self._sound_ring.write_available - self._unplayed
        if not frames:
            # rtmixer drops an action for good when its ring fills or empties, and says nothing.
            running = self._stream.actions
            if any(action not in running for action in self._actions):
                self.dropouts += 1
                self._arm()
            return None
        block = np.zeros((frames, len(self._channels) or 1), np.float32)
        if self._channels:
            self._ring.readinto(block)
        stats = self._actions[-1].stats
        self.period = stats.max_blocksize
        self.latency_s = max(self._input_s, self.period / self.sample_rate)
        self.output_latency_s = max(self._output_s, self.period / self.sample_rate)
        # CoreAudio fills a gap with zeros and calls it an underflow. WASAPI flags nothing.
        flagged = max(stats.input_overflows, stats.input_underflows)
        self.dropouts += flagged - self._flagged
        self._flagged = flagged
        if self._gaps:
            heard_s = (self.frames + frames) / self.sample_rate
            self.dropouts += self._gaps.lost(time.perf_counter(), heard_s)
        if self._separate:
            self._follow(self._separate, self.frames + frames)
        return block

    def _follow(self, speakers: SeparateSpeakers, heard: int) -> None:
        speakers.follow(heard, self.period)
        self.output_latency_s = self._output_s + speakers.margin_frames / self.sample_rate
        patience_s = LOST_AFTER_S if speakers.started else FIRST_BLOCK_S
        if speakers.idle_frames > patience_s * self.sample_rate:
            raise DeviceLostError(
                f"the sound to {self._speakers_name!r} stopped: the device was unplugged. Bring it "
                "back and start again"
            )

    def played(self, frames: int) -> Floats:
        sound = super().played(frames)
        if not self._separate:
            self._sound_ring.advance_write_index(frames)
        return sound

    def play(self, sound: Floats) -> None:
        super().play(sound)
        if self._separate:
            first = self.frames - self._unplayed - len(sound)
            self._separate.play(sound, first + self.sound_delay_frames)

    def close(self) -> None:
        # `stop` always waits for a dead server for ever, and `close` sometimes does.
        closing = threading.Thread(
            target=lambda: [mixer.close() for mixer in self._mixers], daemon=True
        )
        suspect = self._waited_s > _SUSPECT_AFTER_S
        closing.start()
        closing.join(_SUSPECT_AFTER_S if suspect else _CLOSING_S)
        if suspect or closing.is_alive():
            # Shutting PortAudio down after JACK has died aborts the process on an assertion.
            atexit.unregister(portaudio()._exit_handler)


def _open(
    source: AudioDevice | None,
    input_count: int,
    speakers: AudioDevice | None,
    speaker_count: int,
    sample_rate: int,
    buffer_s: float | None,
) -> Any:
    sounddevice = portaudio()
    import rtmixer

    halves = [device for device in (source, speakers) if device]
    kind, device, channels = rtmixer.Recorder, halves[0].number, input_count
    if source and speakers:
        kind, device = rtmixer.MixerAndRecorder, (source.number, speakers.number)  # type: ignore[assignment]
        channels = input_count, speaker_count  # type: ignore[assignment]
    elif speakers:
        kind, channels = rtmixer.Mixer, speaker_count
    # WASAPI refuses speakers whose mixer runs at another rate than the microphone, unless asked.
    wasapi = halves[0].host_api == WASAPI
    try:
        return kind(
            device=device,
            channels=channels,
            samplerate=sample_rate,
            latency=buffer_s or "low",
            extra_settings=sounddevice.WasapiSettings(auto_convert=True) if wasapi else None,
        )
    except sounddevice.PortAudioError as error:
        names = " with ".join(repr(half.name) for half in halves)
        raise ChordwireError(
            f"cannot open {names}: {error.args[0]}. Close the program that holds it, or choose "
            "another from `chordwire devices`"
        ) from None
