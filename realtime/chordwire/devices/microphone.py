"""Recording a few seconds at a time from the input that `chordwire live` would use."""

import contextlib
import time
from typing import Self

import numpy as np

from chordwire.devices.audio import AudioDevice, find_audio_device
from chordwire.devices.config import Config
from chordwire.devices.jack_opening import open_jack
from chordwire.devices.portaudio_stream import PortAudioStream
from chordwire.devices.stream import AudioStream
from chordwire.spectrum.measures import Audio

# Nothing here has a deadline, and the stream's ring holds seconds.
_POLL_S = 0.02
# Opening a device can thump, and its first blocks can be zeros.
_SETTLE_S = 0.3
# Each costs a JACK client. Larger interfaces put their microphone sockets among the first eight.
_SEARCHED_CHANNELS = 8
# A float stream can carry anything; this is far past clipping and still safe to square.
_LOUDEST_SAMPLE = 100.0


class Microphone:
    """An open input. With `search`, the other channels that a player may be on are recorded too."""

    def __init__(self, choices: Config, *, search: bool = False) -> None:
        wanted = choices.channel or 1
        self.channel = wanted if search else 1
        """Which column of a recording is the chosen channel, counted from 1."""
        self.device: AudioDevice | None = None
        """None under the JACK backend."""
        self._streams: list[AudioStream] = []
        self._closing = contextlib.ExitStack()
        with self._closing:
            if choices.uses_jack:
                self._open_jack(choices.input or None, wanted, search)
            else:
                self._open_portaudio(choices.input or None, wanted, search)
            for stream in self._streams:
                stream.start()
            self.name = self._streams[min(self.channel, len(self._streams)) - 1].name
            self.sample_rate = self._streams[0].sample_rate
            self._unread: list[list[Audio]] = [[] for _ in self._streams]
            self.record(_SETTLE_S)
            self._early_dropouts = max(stream.dropouts for stream in self._streams)
            self._closing = self._closing.pop_all()

    def _open_portaudio(self, name: str | None, wanted: int, search: bool) -> None:
        device = self.device = find_audio_device(name, "input")
        device.require_channel(wanted)
        # A sound server behind ALSA claims dozens of channels, and mixes them all from two.
        mixed = device.host_api == "ALSA" and "hw:" not in device.name
        last = max(wanted, min(device.channels, 2 if mixed else _SEARCHED_CHANNELS))
        stream = PortAudioStream(device, channels=range(1, last + 1) if search else [wanted])
        self._streams.append(self._closing.enter_context(stream))

    def _open_jack(self, name: str | None, wanted: int, search: bool) -> None:
        def connect(channel: int) -> int:
            stream = open_jack("chordwire-listen", self._closing)
            stream.listen_to(name, channel)
            self._streams.append(stream)
            return len(stream.audio_ports(name, sources=True))

        ports = connect(wanted)
        if search:
            for channel in range(1, max(wanted, min(ports, _SEARCHED_CHANNELS)) + 1):
                if channel != wanted:
                    connect(channel)
            self._streams.insert(wanted - 1, self._streams.pop(0))

    @property
    def latency_s(self) -> float:
        """From the socket to us, as far as the driver can say."""
        return self._streams[0].latency_s

    @property
    def dropouts(self) -> int:
        """How often the driver has lost audio since it settled."""
        return max(stream.dropouts for stream in self._streams) - self._early_dropouts

    def record(self, seconds: float) -> Audio:
        """Return [frames, channels] that follow on from the last recording without a gap."""
        frames = round(seconds * self.sample_rate)
        while True:
            for stream, unread in zip(self._streams, self._unread, strict=True):
                if (block := stream.read()) is not None:
                    unread.append(block)
            if all(sum(map(len, unread)) >= frames for unread in self._unread):
                break
            time.sleep(_POLL_S)
        heard = [np.concatenate(unread) for unread in self._unread]
        self._unread = [[audio[frames:]] for audio in heard]
        audio = np.nan_to_num(np.hstack([audio[:frames] for audio in heard]))
        return np.clip(audio, -_LOUDEST_SAMPLE, _LOUDEST_SAMPLE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()
