"""A native JACK client: audio, MIDI and the transport, all on the server's frame clock."""

import ctypes
import errno
import math
import struct
import time
from typing import Any, NamedTuple

import jack
import numpy as np

from chordwire.devices.jack_cycle import CYCLE, LIBJACK, MESSAGE, WIRING, run_cycle
from chordwire.devices.jack_server import JackConnection
from chordwire.devices.midi import MidiInput, MidiOutput, is_virtual, parse_message
from chordwire.devices.names import choose_name, closest_names, listed
from chordwire.devices.stream import RING_FRAMES, AudioStream, DeviceLostError, SoundLoop
from chordwire.errors import ChordwireError
from chordwire.kernel import Floats
from chordwire.output.events import Event

# The least time that the worker gets for a hop. Rounded up to whole periods, it is the MIDI delay.
_WORK_S = 0.004
_SHORTEST_USUAL_PERIOD = 64
_QUEUED_MESSAGES = 8192
# How long closing waits for the last note-offs to leave a server that is running but held up.
_LEAVING_S = 1.5
_PACKED_MESSAGE = struct.Struct("=qi4s")
_HAS_BARS = 0x10  # JackPositionBBT
_HAS_BAR_OFFSET = 0x40  # JackBBTFrameOffset
_CAPTURE = 0  # JackCaptureLatency
_LatencyCallback = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p)


class Transport(NamedTuple):
    """JACK's transport at `time_s`. Only a timebase master, such as a DAW, gives the metre."""

    time_s: float
    rolling: bool
    song_s: float
    # From the top of the song, and a minute, in the note value of the metre's lower number.
    counts: float | None = None
    counts_per_minute: float = 0.0
    counts_per_bar: int = 4
    count_value: int = 4


def _address(owner: Any) -> int:
    return int(jack._ffi.cast("uintptr_t", owner._ptr))


def _latency(port: Any, mode: int) -> list[int]:
    frames = (ctypes.c_uint32 * 2)()
    LIBJACK.jack_port_get_latency_range(ctypes.c_void_p(_address(port)), mode, frames)
    return list(frames)


class JackStream(AudioStream):
    """Add the ports that are wanted, then `start`. `audio_in` and `midi_out` always are."""

    def __init__(self, server: JackConnection) -> None:
        self._server, self._client = server, server.client
        super().__init__(f"{self._client.name}:audio_in", self._client.samplerate)
        self.period = self._client.blocksize
        self._links: list[tuple[str, str]] = []
        self._relied_on: list[str] = []
        self._audio_in = self._client.inports.register("audio_in")
        self._sound_out: jack.OwnPort | None = None
        self._inputs: list[_Input] = []
        self._last_cycle: np.void | None = None
        self._active = False
        self._audio = jack.RingBuffer(2 * 4 * RING_FRAMES)
        self._channels = 1
        self._cycles = jack.RingBuffer(CYCLE.itemsize * RING_FRAMES // _SHORTEST_USUAL_PERIOD)
        self._midi_port = self._client.midi_outports.register("midi_out")
        self.midi_out = _Output(self._midi_port.name, self)
        self._wiring = np.zeros(1, WIRING)
        self._wiring["own_address"] = self._wiring.ctypes.data
        self._wire(client=self._client, audio=self._audio, cycles=self._cycles)
        self._wire(audio_in=self._audio_in, midi_out=self._midi_port, outgoing=self.midi_out.ring)
        self._on_latency = _LatencyCallback(self._report_latency)
        server.in_use.append(self)

    def _wire(self, **owners: Any) -> None:
        for field, owner in owners.items():
            self._wiring[field] = _address(owner)

    def _others(self, *, audio: bool, sources: bool, physical: bool = False) -> list[str]:
        ports = self._client.get_ports(
            is_audio=audio,
            is_midi=not audio,
            is_output=sources,
            is_input=not sources,
            is_physical=physical,
        )
        return [port.name for port in ports if not self._client.owns(port)]

    def audio_ports(self, wanted: str | None, *, sources: bool) -> list[str]:
        """Return the ports that have `wanted` in their names, or else the sound card's."""
        names = self._others(audio=True, sources=sources, physical=wanted is None)
        if wanted is None:
            return names
        if places := closest_names(wanted, names):
            return [names[place] for place in places]
        kind = "JACK audio port"
        raise ChordwireError(f"no {kind} is called {wanted!r}. {listed(names, kind)}")

    def listen_to(self, wanted: str | None, channel: int) -> None:
        """Listen to the `channel`th port that fits. With no sound card, wait to be patched."""
        self.name = self._feed(self._audio_in, wanted, channel) or self.name

    def add_chord_input(self, wanted: str | None, channel: int) -> None:
        """Listen likewise on `chords_in`, which `read` gives as a second channel."""
        port = self._client.inports.register("chords_in")
        self._wire(chords_in=port)
        self._channels = 2
        self._feed(port, wanted, channel)

    def _feed(self, port: Any, wanted: str | None, channel: int) -> str | None:
        if not (names := self.audio_ports(wanted, sources=True)):
            return None
        if channel > len(names):
            raise ChordwireError(f"there is no channel {channel}. {listed(names, 'port')}")
        self._link(names[channel - 1], port.name, names[channel - 1])
        return names[channel - 1]

    def add_sound_output(self, wanted: str | None) -> None:
        """Play to the first two ports that fit, or in mono to the only one."""
        own = ("sound_out", "sound_left", "sound_right")
        mono, *pair = map(self._client.outports.register, own)
        speakers = self.audio_ports(wanted, sources=False)[:2]
        ports = [mono] if len(speakers) == 1 else pair
        self._sound_out, self._loop = ports[0], SoundLoop(2)
        self._wire(sound_out=mono, sound_left=pair[0], sound_right=pair[1])
        self._wiring["sound"] = self._loop.samples.ctypes.data
        self._wiring["sound_frames"] = len(self._loop.samples)
        self._links += [(port.name, name) for port, name in zip(ports, speakers, strict=False)]

    def add_midi_input(self, own_name: str, wanted: str) -> MidiInput:
        """Listen to the port that fits, or for "virtual" wait to be patched."""
        port = self._client.midi_inports.register(own_name)
        midi_in = _Input(port.name, self.sample_rate)
        if not is_virtual(wanted):
            names = self._others(audio=False, sources=True)
            midi_in.name = names[choose_name(wanted, names, "MIDI input")]
            self._link(midi_in.name, port.name, midi_in.name)
        self._wiring["midi_in"][0, len(self._inputs)] = _address(port)
        self._wiring["incoming"][0, len(self._inputs)] = _address(midi_in.ring)
        self._inputs.append(midi_in)
        return midi_in

    def send_to(self, wanted: str) -> None:
        """Patch `midi_out` to the port that fits."""
        if not is_virtual(wanted):
            names = self._others(audio=False, sources=False)
            self.midi_out.name = names[choose_name(wanted, names, "MIDI output")]
            self._link(self._midi_port.name, self.midi_out.name, self.midi_out.name)

    def _link(self, source: str, destination: str, relied_on: str) -> None:
        self._links.append((source, destination))
        self._relied_on.append(relied_on)

    @property
    def midi_delay_frames(self) -> int:
        """How long after the frame that decided it each message leaves."""
        return self.period * math.ceil(_WORK_S * self.sample_rate / self.period)

    def start(self) -> None:
        client = ctypes.c_void_p(_address(self._client))
        wiring = ctypes.c_void_p(self._wiring.ctypes.data)
        LIBJACK.jack_set_process_callback(client, ctypes.c_void_p(run_cycle.address), wiring)
        LIBJACK.jack_set_latency_callback(client, self._on_latency, None)
        try:
            self._client.activate()
            self._active = True
            for source, destination in self._links:
                self._patch(source, destination)
        except jack.JackError as error:
            raise ChordwireError(f"JACK refused: {error}") from None

    def _patch(self, source: str, destination: str) -> None:
        try:
            self._client.connect(source, destination)
        except jack.JackErrorCode as error:
            if error.code != errno.EEXIST:  # Otherwise a patchbay was quicker.
                raise

    def _report_latency(self, mode: int, _: object) -> None:
        """Tell the server what we add between `audio_in` and `midi_out`. Not the worker thread."""
        self.period = self._client.blocksize
        known, told = self._audio_in, self._midi_port
        if mode == _CAPTURE:
            self.latency_s = _latency(known, mode)[1] / self.sample_rate
        else:
            known, told = told, known
            if self._sound_out:
                self.output_latency_s = _latency(self._sound_out, mode)[1] / self.sample_rate
        bounds = (bound + self.midi_delay_frames for bound in _latency(known, mode))
        frames = (ctypes.c_uint32 * 2)(*bounds)
        LIBJACK.jack_port_set_latency_range(ctypes.c_void_p(_address(told)), mode, frames)

    def _drain(self) -> Floats | None:
        self._server.check()
        if not (count := self._cycles.read_space // CYCLE.itemsize):
            return None
        cycles = np.frombuffer(self._cycles.read(count * CYCLE.itemsize), CYCLE)
        self._last_cycle = cycles[-1]
        spans = cycles[["position", "frames"]].tolist()
        self.period = spans[-1][1]
        # Cycles that we missed become silence, so that what follows them keeps its place.
        block = np.zeros((sum(spans[-1]) - self.frames, self._channels), np.float32)
        expected = self.frames
        for position, frames in spans:
            self.dropouts += position != expected
            expected = position + frames
            heard = np.frombuffer(self._audio.read(4 * frames * self._channels), np.float32)
            block[position - self.frames : expected - self.frames] = heard.reshape(-1, frames).T
        return block

    @property
    def now_s(self) -> float:
        return self.frames / self.sample_rate  # Stamps make the time between cycles needless.

    def transport(self) -> Transport | None:
        """Return the transport as the last cycle that was read saw it."""
        if (cycle := self._last_cycle) is None:
            return None
        rate = self.sample_rate
        plain = Transport(
            int(cycle["position"]) / rate, bool(cycle["rolling"]), int(cycle["song_frame"]) / rate
        )
        metre = cycle[["beats_per_bar", "beat_type", "ticks_per_beat", "bpm"]].tolist()
        if not (cycle["valid"] & _HAS_BARS and all(1 <= number < math.inf for number in metre)):
            return plain
        per_bar, value, ticks, per_minute = metre
        bar, beat, tick = cycle[["bar", "beat", "tick"]].tolist()
        counts = (bar - 1) * round(per_bar) + beat - 1 + tick / ticks
        if cycle["valid"] & _HAS_BAR_OFFSET:  # The bar and beat are those of an earlier frame.
            counts += int(cycle["bbt_offset"]) / rate * per_minute / 60
        return Transport(*plain[:3], counts, per_minute, round(per_bar), round(value))

    def check(self) -> None:
        """Raise if a port that we were patched to has gone, as on unplugging under PipeWire."""
        if self._client.samplerate != self.sample_rate:  # PipeWire can change it under a client.
            raise DeviceLostError(
                f"the audio server changed its rate to {self._client.samplerate} Hz. Start again"
            )
        for name in self._relied_on:
            try:
                self._client.get_port_by_name(name)
            except jack.JackError:
                raise DeviceLostError(
                    f"the JACK port {name!r} has gone. Bring it back and start again"
                ) from None

    def close(self) -> None:
        self.midi_out.close()
        if self.midi_out.has_sent and self._active and self._server.alive and self._client._ptr:
            self._await_delivery()
        self._server.close()

    def _await_delivery(self) -> None:
        """Stay until a cycle begins after the last message's, so that the clients after us have it.

        Cycles are counted, not timed: a server that is held up runs few of them.
        """
        deadline, last_busy = time.perf_counter() + _LEAVING_S, math.inf
        while time.perf_counter() < deadline:
            waiting, position = self.midi_out.ring.read_space, int(self._wiring["position"][0])
            last_busy = math.inf if waiting else min(last_busy, position)
            if position > last_busy:
                return
            time.sleep(_WORK_S)


class _Input(MidiInput):
    def __init__(self, name: str, sample_rate: int) -> None:
        self.name = name
        self.ring = jack.RingBuffer(MESSAGE.itemsize * _QUEUED_MESSAGES)
        self._sample_rate = sample_rate

    def receive(self, now_s: float) -> list[Event]:
        waiting = self.ring.read_space // MESSAGE.itemsize * MESSAGE.itemsize
        if not waiting:
            return []
        return [
            Event(position / self._sample_rate, message)
            for position, size, data in _PACKED_MESSAGE.iter_unpack(self.ring.read(waiting))
            if (message := parse_message(data[:size])) is not None
        ]


class _Output(MidiOutput):
    def __init__(self, name: str, stream: JackStream) -> None:
        super().__init__(name)
        self.ring = jack.RingBuffer(MESSAGE.itemsize * _QUEUED_MESSAGES)
        self._stream = stream
        self.has_sent = False

    @property
    def delay_s(self) -> float:
        return self._stream.midi_delay_frames / self._stream.sample_rate

    def _write(self, data: list[int], time_s: float) -> None:
        self.has_sent = True
        position = round(time_s * self._stream.sample_rate) + self._stream.midi_delay_frames
        if self.ring.write_space >= MESSAGE.itemsize:  # It fills only when the server has stopped.
            self.ring.write(_PACKED_MESSAGE.pack(position, len(data), bytes(data)))

    def close(self) -> None:
        self.silence()
