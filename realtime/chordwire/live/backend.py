"""Which devices and ports a run uses, and what it can do without."""

import contextlib
import re
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Self

from chordwire.devices.audio import AudioDevice, find_audio_device
from chordwire.devices.config import Config
from chordwire.devices.jack_opening import open_jack
from chordwire.devices.midi import PORT_NAME, MidiInput, MidiOutput
from chordwire.devices.midi_system import MidiSystem
from chordwire.devices.names import stable_name
from chordwire.devices.portaudio_stream import PortAudioStream
from chordwire.devices.stream import AudioStream, SilentStream
from chordwire.errors import ChordwireError
from chordwire.live.process import exit_if_stuck

if TYPE_CHECKING:
    from chordwire.devices.jack_stream import Transport

# Ports that hand whatever is sent to them straight back.
_LOOPBACK = re.compile(f"loop|iac |midi through|virmidi|{PORT_NAME}", re.IGNORECASE)
# A driver that has not let go by now is deadlocked, as JACK2 can be when two programs quit at once.
_CLOSING_S = 15.0


class Backend(ABC):
    """The devices of one run. Making it checks every name; `open_stream` then claims the card.

    The engine is built in between, since it needs `sample_rate` and may take long to compile.
    """

    sample_rate: int
    input_name: str

    def __init__(self) -> None:
        self.midi_out: MidiOutput | None = None
        self.midi_in: MidiInput | None = None
        self.clock_in: MidiInput | None = None
        self.extra_latency_s = 0.0
        """The part of the round trip that the drivers do not report."""
        self.notices: list[str] = []
        """What was wanted only by default, and had to be left out."""
        self._closing = contextlib.ExitStack()

    @abstractmethod
    def open_stream(self) -> AudioStream:
        """Return the stream, ready to start. It closes with the backend."""

    @abstractmethod
    def check(self) -> None:
        """Raise if a port has gone. This asks the system, so call it seldom."""

    def by_name(self, choices: Config) -> Config:
        """Return `choices` fit for saving, without the numbers that change on replugging."""
        return choices

    def transport(self) -> "Transport | None":
        """Return the host's transport, where the backend has one."""
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with exit_if_stuck(_CLOSING_S):
            self._closing.close()


def open_backend(
    choices: Config, *, sound: bool, sound_required: bool, buffer_s: float | None
) -> Backend:
    """Open what `choices` name. A sound that is not required gives way if it has no speakers."""
    if choices.uses_jack and buffer_s:
        raise ChordwireError("the JACK server sets the buffer: change it there, not by --buffer")
    if choices.chord_channel == (choices.channel or 1):
        raise ChordwireError(
            f"channel {choices.chord_channel} cannot have both the melody and the chords: give "
            "--channel and --chord-channel different numbers"
        )
    backend = _JackBackend() if choices.uses_jack else _SystemBackend(sound_required, buffer_s)
    backend.extra_latency_s = (choices.latency or 0) / 1000
    with contextlib.ExitStack() as on_failure:
        on_failure.enter_context(backend)
        backend.open(choices, sound)
        on_failure.pop_all()
    return backend


class _SystemBackend(Backend):
    """PortAudio and the system's own MIDI."""

    def __init__(self, sound_required: bool, buffer_s: float | None) -> None:
        super().__init__()
        self._sound_required, self._buffer_s = sound_required, buffer_s
        self._source: AudioDevice | None = None
        self._speakers: AudioDevice | None = None
        self._midi: MidiSystem | None = None

    def open(self, choices: Config, sound: bool) -> None:
        self._channels = [choices.channel or 1, *filter(None, [choices.chord_channel])]
        try:
            self._source = find_audio_device(choices.input or None, "input")
        except ChordwireError:
            if choices.input or choices.chord_channel or not choices.midi_in:
                raise
        if self._source:
            self._source.require_channel(max(self._channels))
        if sound:
            try:
                self._speakers = find_audio_device(
                    choices.output or None, "output", beside=self._source
                )
            except ChordwireError as error:
                if self._sound_required or choices.output:
                    raise
                self.notices.append(f"The built-in sound is off: {error}.")
        leader = self._source or self._speakers or SilentStream()
        self.sample_rate, self.input_name = leader.sample_rate, leader.name
        self._open_midi(choices)

    def _open_midi(self, choices: Config) -> None:
        if choices.midi_in or choices.clock:
            midi = self._midi_system()
            self.midi_in = midi.open_input(choices.midi_in) if choices.midi_in else None
            self.clock_in = midi.open_input(choices.clock) if choices.clock else None
        try:
            self.midi_out = self._midi_system().open_output(choices.midi_out)
        except ChordwireError as error:
            if choices.midi_out or not self._speakers:
                raise
            self.notices.append(f"No MIDI is being sent: {error}.")
        if self.midi_in:
            heard = stable_name(self.midi_in.name)
            sent = stable_name(self.midi_out.name) if self.midi_out else ""
            if heard == sent and _LOOPBACK.search(heard):
                raise ChordwireError(
                    f"{heard!r} would bring our own notes back as the melody: use one loopback "
                    "port for --midi-in and another for --midi-out"
                )

    def _midi_system(self) -> MidiSystem:
        self._midi = self._midi or self._closing.enter_context(MidiSystem())
        return self._midi

    def open_stream(self) -> AudioStream:
        try:
            stream = self._stream()
        except ChordwireError as error:
            if self._sound_required or not (self._speakers and self.midi_out):
                raise
            self._speakers = None
            stream = self._stream()
            self.notices.append(f"The built-in sound is off: {error}.")
        return self._closing.enter_context(stream)

    def _stream(self) -> AudioStream:
        if not (self._source or self._speakers):
            return SilentStream(self.sample_rate)
        return PortAudioStream(
            self._source, channels=self._channels, speakers=self._speakers, buffer_s=self._buffer_s
        )

    def by_name(self, choices: Config) -> Config:
        names = {
            option: device.label
            for option, device in (("input", self._source), ("output", self._speakers))
            if device and (getattr(choices, option) or "").strip().isdecimal()
        }
        return choices.model_copy(update=names)

    def check(self) -> None:
        if self._midi:
            self._midi.check()


class _JackBackend(Backend):
    """One native JACK client for everything."""

    def open(self, choices: Config, sound: bool) -> None:
        stream = self._stream = open_jack(PORT_NAME, self._closing)
        stream.listen_to(choices.input or None, choices.channel or 1)
        if choices.chord_channel:
            stream.add_chord_input(choices.input or None, choices.chord_channel)
        if choices.midi_in:
            self.midi_in = stream.add_midi_input("midi_in", choices.midi_in)
        if choices.clock:
            self.clock_in = stream.add_midi_input("clock_in", choices.clock)
        if sound:
            stream.add_sound_output(choices.output or None)
        if choices.midi_out:
            stream.send_to(choices.midi_out)
        self.midi_out = stream.midi_out
        self.sample_rate, self.input_name = stream.sample_rate, stream.name

    def open_stream(self) -> AudioStream:
        return self._stream

    def check(self) -> None:
        self._stream.check()

    def transport(self) -> "Transport | None":
        return self._stream.transport()
