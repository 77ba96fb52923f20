"""The memory that an engine shares with its plugin, as `plugin/protocol.hpp` lays it out."""

import ctypes
import mmap
import threading
from ctypes import c_char, c_double, c_float, c_int32, c_uint8, c_uint16, c_uint32, c_uint64
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.errors import ChordwireError

MAGIC = b"CHRDWIRE"
VERSION = 2

CHANNELS = 2
RING_FRAMES = 1 << 18
RING_BLOCKS = 1 << 13
RING_EVENTS = 1 << 12
OWN_BYTES = 1 << 23


class State(IntEnum):
    """What the engine says of itself."""

    STARTING = 0
    LISTENING = 1
    REFUSES_PRESET = 2
    REFUSES_RATE = 3
    REFUSES_RANGE = 4


class Greeting(ctypes.Structure):
    """The part that is the same in every version."""

    _fields_ = (("magic", c_char * 8), ("plugin_version", c_uint32), ("engine_version", c_uint32))


class Controls(ctypes.Structure):
    """The host's parameters, by their symbols. A choice is its place in the host's list."""

    _fields_ = tuple(
        (symbol, c_int32)
        for symbol in (
            *("preset", "style", "chords", "sensitivity", "response", "key", "transpose", "delay"),
            *("take_own", "bypass", "status", "freewheel", "bend", "bend_range", "mpe"),
            *("expression", "scale", "scale_root", "lowest_note", "highest_note", "speech", "song"),
            *("pattern", "timing", "richness", "brightness", "change_rate", "hold"),
            *("chords_db", "bass_db", "drums_db"),
            *("level", "note_heard", "chord_heard", "key_heard", "bar_heard"),
        )
    )


class ReadOuts(NamedTuple):
    """What the engine hears, as the values of the plugin's outputs. 0 stands for nothing."""

    note: int = 0
    chord: int = 0
    key: int = 0
    bar: int = 0


class Transport(ctypes.Structure):
    """Where the host is at a block's first frame. A tempo of 0 says that it does not tell."""

    _fields_ = (
        ("bar", c_double),
        ("quarters_into_bar", c_double),
        ("quarters_per_minute", c_double),
        ("numerator", c_uint16),
        ("denominator", c_uint16),
        ("playing", c_uint32),
    )


class Block(ctypes.Structure):
    """One run of audio. Frames are counted from the plugin's creation."""

    _fields_ = (
        ("frame", c_uint64),
        ("frames", c_uint32),
        ("epoch", c_uint32),
        ("sample_rate", c_uint32),
        ("offline", c_uint32),
        ("delay_frames", c_uint32),
        ("lead_frames", c_uint32),
        ("controls", Controls),
        ("transport", Transport),
    )


class _Event(ctypes.Structure):
    _fields_ = (
        ("due_frame", c_uint64),
        ("epoch", c_uint32),
        ("size", c_uint8),
        ("data", c_uint8 * 3),
    )


class _Shared(ctypes.Structure):
    _fields_ = (
        ("greeting", Greeting),
        ("epoch", c_uint64),
        ("blocks_written", c_uint64),
        ("events_read", c_uint64),
        ("engine_state", c_uint64),
        ("blocks_read", c_uint64),
        ("events_written", c_uint64),
        ("own_edition", c_uint64),
        ("own_size", c_uint64),
        ("read_outs", c_uint64 * len(ReadOuts._fields)),
        ("blocks", Block * RING_BLOCKS),
        ("events", _Event * RING_EVENTS),
        ("audio", c_float * (RING_FRAMES * CHANNELS)),
        ("own", c_uint8 * OWN_BYTES),
    )


class Link:
    """The engine's end of the rings. Use it from one thread."""

    def __init__(self, memory: mmap.mmap) -> None:
        if memory[: len(MAGIC)] != MAGIC:
            raise ChordwireError("the standard input is not the memory of a Chordwire plugin")
        greeting = Greeting.from_buffer(memory)
        greeting.engine_version = VERSION
        if greeting.plugin_version != VERSION:
            raise ChordwireError(
                f"the plugin speaks protocol {greeting.plugin_version} and this engine protocol "
                f"{VERSION}: build the plugin from this release and run `chordwire plugin install`"
            )
        self._shared = _Shared.from_buffer(memory)
        self._audio = np.ctypeslib.as_array(self._shared.audio).reshape(RING_FRAMES, CHANNELS)
        self._barrier = threading.Lock()
        self._barrier.acquire()
        # What an earlier engine left unheard may be what ended it.
        self._shared.blocks_read = self._shared.blocks_written

    def report(self, state: State) -> None:
        """Set what the plugin's status output shows."""
        self._shared.engine_state = state

    def show(self, read_outs: ReadOuts) -> None:
        """Set the outputs that show what is heard."""
        self._shared.read_outs[:] = read_outs

    def next_block(self) -> Block | None:
        """Return the oldest block that the plugin still cares about. It stays until `finish`."""
        shared = self._shared
        while shared.blocks_read < shared.blocks_written:
            self._order_memory()
            block = Block.from_buffer_copy(shared.blocks[shared.blocks_read % RING_BLOCKS])
            if block.epoch == shared.epoch:
                return block
            self.finish()
        return None

    def audio(self, block: Block) -> NDArray[np.float32]:
        """Return the block's samples, as [frames, channels], valid until `finish`."""
        start = block.frame % RING_FRAMES
        audio = self._audio[start : start + block.frames]
        if len(audio) < block.frames:
            return np.concatenate((audio, self._audio[: block.frames - len(audio)]))
        return audio

    def send(self, block: Block, due_frame: int, data: list[int]) -> None:
        """Pass on a MIDI message of up to three bytes, which `block` brought about."""
        shared = self._shared
        if shared.events_written - shared.events_read >= RING_EVENTS:
            raise ChordwireError("the host has stopped taking MIDI from the plugin")
        event = _Event(due_frame, block.epoch, len(data), tuple(data))
        shared.events[shared.events_written % RING_EVENTS] = event
        self._order_memory()
        shared.events_written += 1

    def finish(self) -> None:
        """Say that the oldest block has been heard and all its events have been sent."""
        self._order_memory()
        self._shared.blocks_read += 1

    def read_own(self) -> bytes:
        """Return the text that the project holds for the engine."""
        return bytes(memoryview(self._shared.own)[: self._shared.own_size])

    def write_own(self, text: bytes) -> None:
        """Give the plugin text to save with the project."""
        if len(text) > OWN_BYTES:
            raise ChordwireError(
                f"a project holds at most {OWN_BYTES >> 20} MB of own presets and song"
            )
        self._shared.own_edition += 1
        self._order_memory()
        ctypes.memmove(self._shared.own, text, len(text))
        self._shared.own_size = len(text)
        self._order_memory()
        self._shared.own_edition += 1

    def _order_memory(self) -> None:
        """Keep ARM from reordering accesses across this call. Python has no barrier but locks."""
        self._barrier.release()
        self._barrier.acquire()
