"""A small CLAP host, so that a test decides when each block runs. Layouts follow CLAP 1.1."""

import ctypes
import os
from ctypes import (
    CFUNCTYPE,
    POINTER,
    byref,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int16,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)

import mido
import numpy as np

PARAMETER_EVENT, MIDI_EVENT = 5, 10
HAS_TEMPO_BEATS_AND_METRE, IS_PLAYING = 0b1011, 0b10000
TICKS_PER_QUARTER = 1 << 31


def structure(**fields):
    return type("Clap", (ctypes.Structure,), {"_fields_": list(fields.items())})


def method(result, *arguments):
    return CFUNCTYPE(result, c_void_p, *arguments)


def view(kind, address):
    assert address
    return kind.from_address(address)


Version = c_uint32 * 3
Entry = structure(
    version=Version,
    init=CFUNCTYPE(c_bool, c_char_p),
    deinit=CFUNCTYPE(None),
    factory=CFUNCTYPE(c_void_p, c_char_p),
)
Factory = structure(count=c_void_p, describe=c_void_p, create=method(c_void_p, c_void_p, c_char_p))
Host = structure(
    version=Version,
    data=c_void_p,
    names=c_char_p * 4,
    extension=method(c_void_p, c_char_p),
    requests=method(None) * 3,
)
Plugin = structure(
    description=c_void_p,
    data=c_void_p,
    init=method(c_bool),
    destroy=method(None),
    activate=method(c_bool, c_double, c_uint32, c_uint32),
    deactivate=method(None),
    start_processing=method(c_bool),
    stop_processing=method(None),
    reset=method(None),
    process=method(c_int32, c_void_p),
    extension=method(c_void_p, c_char_p),
)
Parameters = structure(
    count=method(c_uint32),
    info=method(c_bool, c_uint32, c_void_p),
    value=method(c_bool, c_uint32, c_void_p),
    to_text=method(c_bool, c_uint32, c_double, c_char_p, c_uint32),
    from_text=method(c_bool, c_uint32, c_char_p, c_void_p),
    flush=method(None, c_void_p, c_void_p),
)
ParameterInfo = structure(
    id=c_uint32,
    flags=c_uint32,
    cookie=c_void_p,
    name=c_char * 256,
    module=c_char * 1024,
    lowest=c_double,
    highest=c_double,
    default=c_double,
)
Layouts = structure(count=c_void_p, get=c_void_p, select=method(c_bool, c_uint32))
Latency = structure(get=method(c_uint32))
Render = structure(needs_real_time=method(c_bool), set=method(c_bool, c_int32))
State = structure(save=method(c_bool, c_void_p), load=method(c_bool, c_void_p))
Transfer = method(c_int64, c_void_p, c_uint64)
Stream = structure(context=c_void_p, transfer=Transfer)
Header = structure(size=c_uint32, time=c_uint32, space=c_uint16, type=c_uint16, flags=c_uint32)
MidiEvent = structure(header=Header, port=c_uint16, data=c_uint8 * 3)
ParameterEvent = structure(
    header=Header, id=c_uint32, cookie=c_void_p, note=c_int32, key=c_int16 * 3, value=c_double
)
Transport = structure(
    header=Header,
    flags=c_uint32,
    position=c_int64,
    seconds=c_int64,
    tempo=c_double,
    tempo_step=c_double,
    loop=c_int64 * 4,
    bar_start=c_int64,
    bar=c_int32,
    numerator=c_uint16,
    denominator=c_uint16,
)
Count, Get, Push = method(c_uint32), method(c_void_p, c_uint32), method(c_bool, c_void_p)
InputEvents = structure(context=c_void_p, count=Count, get=Get)
OutputEvents = structure(context=c_void_p, push=Push)
Audio = structure(
    floats=POINTER(c_void_p), doubles=c_void_p, channels=c_uint32, latency=c_uint32, mask=c_uint64
)
Process = structure(
    steady_time=c_int64,
    frames=c_uint32,
    transport=POINTER(Transport),
    inputs=POINTER(Audio),
    outputs=POINTER(Audio),
    input_count=c_uint32,
    output_count=c_uint32,
    input_events=POINTER(InputEvents),
    output_events=POINTER(OutputEvents),
)


def rolling(quarters, tempo, numerator=4, denominator=4):
    """Return a playing transport at a position in quarter notes."""
    bar, into_bar = divmod(quarters, 4 * numerator / denominator)
    return Transport(
        flags=HAS_TEMPO_BEATS_AND_METRE | IS_PLAYING,
        position=round(quarters * TICKS_PER_QUARTER),
        tempo=tempo,
        bar_start=round((quarters - into_bar) * TICKS_PER_QUARTER),
        bar=int(bar),
        numerator=numerator,
        denominator=denominator,
    )


class ClapInstance:
    """An active instance while in a `with` block. `messages` have the frame as their `time`."""

    def __init__(self, path, *, rate=48_000, block=480, state=None, channels=2):
        self.rate, self.block, self.channels = rate, block, channels
        self.frame = 0
        self.messages = []
        entry = Entry.in_dll(ctypes.CDLL(str(path)), "clap_entry")
        assert entry.init(os.fsencode(path))
        self._host = Host(
            version=(1, 1, 0),
            names=(b"test",) * 4,
            extension=method(c_void_p, c_char_p)(lambda *_: None),
            requests=(method(None)(lambda _: None),) * 3,
        )
        factory = entry.factory(b"clap.plugin-factory")
        self._self = view(Factory, factory).create(factory, byref(self._host), b"chordwire.bridge")
        self._plugin = view(Plugin, self._self)
        assert self._plugin.init(self._self)
        self._parameters = self._extension(Parameters, b"clap.params")
        self.parameters = {}
        for index in range(self._parameters.count(self._self)):
            info = ParameterInfo()
            assert self._parameters.info(self._self, index, byref(info))
            self.parameters[info.name.decode()] = info
        self._no_events = InputEvents(count=Count(lambda _: 0))
        self._output = OutputEvents(push=Push(self._push))
        assert self._extension(Layouts, b"clap.audio-ports-config").select(self._self, channels)
        if state:
            self.load(state)

    def __enter__(self):
        assert self._plugin.activate(self._self, self.rate, 1, self.block)
        assert self._plugin.start_processing(self._self)
        return self

    def __exit__(self, *_):
        self._plugin.stop_processing(self._self)
        self._plugin.deactivate(self._self)
        self._plugin.destroy(self._self)

    @property
    def latency(self):
        return self._extension(Latency, b"clap.latency").get(self._self)

    def reset(self):
        self._plugin.reset(self._self)

    def render_offline(self, offline):
        assert self._extension(Render, b"clap.render").set(self._self, offline)

    def label(self, name, value=None):
        """Return the text that the host shows for a value, or for the present one."""
        number, text = self.parameters[name].id, ctypes.create_string_buffer(128)
        present = c_double()
        assert self._parameters.value(self._self, number, byref(present))
        value = present.value if value is None else value
        assert self._parameters.to_text(self._self, number, value, text, len(text))
        return text.value.decode()

    def set(self, name, text):
        """Type `text` into a parameter."""
        number, value = self.parameters[name].id, c_double()
        assert self._parameters.from_text(self._self, number, text.encode(), byref(value))
        header = Header(size=ctypes.sizeof(ParameterEvent), type=PARAMETER_EVENT)
        event = ParameterEvent(header=header, id=number, value=value)
        events = InputEvents(count=Count(lambda _: 1), get=Get(lambda *_: ctypes.addressof(event)))
        self._parameters.flush(self._self, byref(events), byref(self._output))

    def save(self):
        state = bytearray()

        def write(_, buffer, size):
            size = min(size, 4096)  # A host may take less than it is offered.
            state.extend(ctypes.string_at(buffer, size))
            return size

        stream = Stream(transfer=Transfer(write))
        assert self._extension(State, b"clap.state").save(self._self, byref(stream))
        return bytes(state)

    def load(self, state):
        rest = bytearray(state)

        def read(_, buffer, size):
            piece = bytes(rest[:size])
            del rest[:size]
            ctypes.memmove(buffer, piece, len(piece))
            return len(piece)

        stream = Stream(transfer=Transfer(read))
        assert self._extension(State, b"clap.state").load(self._self, byref(stream))

    def run(self, audio, transport=lambda seconds: None):
        """Process mono or [2, frames] audio in place, block by block, and return the output."""
        audio = np.array(
            np.broadcast_to(audio, (self.channels, np.shape(audio)[-1])), np.float32, order="C"
        )
        for start in range(0, audio.shape[1], self.block):
            block = audio[:, start : start + self.block]
            channels = (c_void_p * 2)(*(channel.ctypes.data for channel in block))
            buffer = ctypes.pointer(Audio(floats=channels, channels=self.channels))
            place = transport(start / self.rate)
            events = ctypes.pointer(self._no_events), ctypes.pointer(self._output)
            place = place and ctypes.pointer(place)
            process = Process(self.frame, block.shape[1], place, buffer, buffer, 1, 1, *events)
            assert self._plugin.process(self._self, byref(process))
            self.frame += block.shape[1]
        return audio

    def _extension(self, kind, name):
        return view(kind, self._plugin.extension(self._self, name))

    def _push(self, _, address):
        event = view(MidiEvent, address)
        if event.header.type == MIDI_EVENT:
            time = self.frame + event.header.time
            self.messages.append(mido.parse(event.data).copy(time=time))
        return True
