"""What runs in JACK's real-time thread: one compiled function that only moves data.

It never takes the GIL, allocates or waits. Everything goes to and from the worker through JACK's
lock-free ring buffers. Import this module only once the `jack` module has loaded.
"""

import ctypes
from typing import Any

import jack
import llvmlite.binding
import numba
import numpy as np
from numba import types

from chordwire.kernel import kernel
from chordwire.kernel.compiler import c_callback

# JACK-Client binds neither the latency calls nor a way to take a function's address.
LIBJACK = ctypes.CDLL(jack._libname)

MIDI_INPUTS = 2
# A longer leap of the frame clock is a new driver or the machine's sleep, not a missed cycle.
_LONGEST_GAP_FRAMES = 2**17
# Lateness puts our count a cycle or two ahead. More than this is a clock that has stood still.
_MOST_LEAD_CYCLES = 8

# One cycle: our frame count and the transport, which is a `jack_position_t` from byte 16 on.
CYCLE = np.dtype(
    {
        "names": [
            *("position", "frames", "rolling", "song_frame", "valid", "bar", "beat", "tick"),
            *("beats_per_bar", "beat_type", "ticks_per_beat", "bpm", "bbt_offset"),
        ],
        "formats": ["i8", "i4", "i4", "u4", "i4", "i4", "i4", "i4", "f4", "f4", "f8", "f8", "u4"],
        "offsets": [0, 8, 12, 36, 40, 44, 48, 52, 64, 68, 72, 80, 104],
        "itemsize": 152,
    }
)
_TRANSPORT_OFFSET = 16
# A MIDI message of up to three bytes, and its place in our frame count.
MESSAGE = np.dtype([("position", "i8"), ("size", "i4"), ("data", "u1", 4)])
_DATA_OFFSET = 12
_JACK_MIDI_EVENT = np.dtype([("offset", "u4"), ("size", "uintp"), ("data", "uintp")], align=True)
_SCRATCH_BYTES = CYCLE.itemsize + MESSAGE.itemsize + _JACK_MIDI_EVENT.itemsize
_CYCLE_BYTES, _MESSAGE_BYTES = CYCLE.itemsize, MESSAGE.itemsize

# The addresses that the callback works with. A port that is 0 is not in use.
WIRING = np.dtype(
    [
        ("scratch", "u1", _SCRATCH_BYTES),
        *((name, "uintp") for name in ("client", "audio_in", "sound_out", "midi_out")),
        *((name, "uintp") for name in ("chords_in", "sound_left", "sound_right")),
        *((name, "uintp") for name in ("cycles", "audio", "outgoing", "sound", "own_address")),
        ("midi_in", "uintp", MIDI_INPUTS),
        ("incoming", "uintp", MIDI_INPUTS),
        *((name, "i8") for name in ("sound_frames", "position", "clock", "period")),
    ]
)


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    """Call libjack by a symbol's name, since Numba cannot cache code that holds an address."""
    llvmlite.binding.add_symbol(name, ctypes.cast(getattr(LIBJACK, name), ctypes.c_void_p).value)
    return types.ExternalFunction(name, result(*arguments))


_AT, _SIZE, _FRAMES, _INT = types.voidptr, types.uintp, types.uint32, types.int32
_port_buffer = _bind("jack_port_get_buffer", _AT, _AT, _FRAMES)
_cycle_start = _bind("jack_last_frame_time", _FRAMES, _AT)
_query_transport = _bind("jack_transport_query", _INT, _AT, _AT)
_room = _bind("jack_ringbuffer_write_space", _SIZE, _AT)
_write = _bind("jack_ringbuffer_write", _SIZE, _AT, _AT, _SIZE)
_peek = _bind("jack_ringbuffer_peek", _SIZE, _AT, _AT, _SIZE)
_advance = _bind("jack_ringbuffer_read_advance", types.void, _AT, _SIZE)
_count_midi = _bind("jack_midi_get_event_count", _FRAMES, _AT)
_get_midi = _bind("jack_midi_event_get", _INT, _AT, _AT, _FRAMES)
_clear_midi = _bind("jack_midi_clear_buffer", types.void, _AT)
_write_midi = _bind("jack_midi_event_write", _INT, _AT, _FRAMES, _AT, _SIZE)
_ROLLING = jack.ROLLING


@kernel
def follow_clock(last: int, period: int, clock: int) -> tuple[int, int]:
    """Return the frames since the cycle at `last`, and the time to pass as `last` next.

    This follows JACK's 32-bit clock through its wrap and over cycles that we missed. A late
    client reads the next cycle's time twice, and the lead that this gives is taken off a later gap.
    """
    due = last + period
    missed = (clock - due + 2**31) % 2**32 - 2**31
    if not period or not -_MOST_LEAD_CYCLES * period <= missed <= _LONGEST_GAP_FRAMES:
        return period, clock
    return period + max(missed, 0), due + max(missed, 0)


def _run_cycle(frames: int, wiring_at: Any) -> int:
    wiring = numba.carray(wiring_at, 1, WIRING)[0]
    scratch = wiring.own_address
    cycle_at = scratch
    message_at = scratch + np.uintp(_CYCLE_BYTES)
    event_at = scratch + np.uintp(_CYCLE_BYTES + _MESSAGE_BYTES)
    cycle = numba.carray(cycle_at, 1, CYCLE)[0]
    message = numba.carray(message_at, 1, MESSAGE)[0]
    event = numba.carray(event_at, 1, _JACK_MIDI_EVENT)[0]

    clock = int(np.int64(_cycle_start(wiring.client)))
    elapsed, wiring.clock = follow_clock(wiring.clock, wiring.period, clock)
    position = wiring.position + elapsed
    wiring.position, wiring.period = position, frames

    for port in range(MIDI_INPUTS):
        if not wiring.midi_in[port]:
            continue
        arrived = _port_buffer(wiring.midi_in[port], frames)
        for index in range(_count_midi(arrived)):
            if _get_midi(event_at, arrived, index) or event.size > 3:
                continue
            data_at = event.data
            data = numba.carray(data_at, 3, np.uint8)
            message.position, message.size = position + event.offset, event.size
            for byte in range(message.size):
                message.data[byte] = data[byte]
            if _room(wiring.incoming[port]) >= _MESSAGE_BYTES:
                _write(wiring.incoming[port], message_at, _MESSAGE_BYTES)

    audio_bytes = 4 * frames
    if _room(wiring.audio) >= 2 * audio_bytes and _room(wiring.cycles) >= _CYCLE_BYTES:
        _write(wiring.audio, _port_buffer(wiring.audio_in, frames), audio_bytes)
        if wiring.chords_in:
            _write(wiring.audio, _port_buffer(wiring.chords_in, frames), audio_bytes)
        state = _query_transport(wiring.client, scratch + np.uintp(_TRANSPORT_OFFSET))
        cycle.position, cycle.frames, cycle.rolling = position, frames, state == _ROLLING
        _write(wiring.cycles, cycle_at, _CYCLE_BYTES)

    if wiring.sound_out:
        sound_at = wiring.sound
        sound = numba.carray(sound_at, 2 * wiring.sound_frames, np.float32)
        mono = numba.carray(_port_buffer(wiring.sound_out, frames), frames, np.float32)
        left = numba.carray(_port_buffer(wiring.sound_left, frames), frames, np.float32)
        right = numba.carray(_port_buffer(wiring.sound_right, frames), frames, np.float32)
        for frame in range(frames):
            place = 2 * ((position + frame) % wiring.sound_frames)
            left[frame], right[frame] = sound[place], sound[place + 1]
            mono[frame] = (left[frame] + right[frame]) / 2

    leaving = _port_buffer(wiring.midi_out, frames)
    _clear_midi(leaving)
    offset = 0
    while _peek(wiring.outgoing, message_at, _MESSAGE_BYTES) == _MESSAGE_BYTES:
        # JACK wants offsets in order. What is late goes first; what does not fit waits its turn.
        offset = max(offset, message.position - position)
        data_at = scratch + np.uintp(_CYCLE_BYTES + _DATA_OFFSET)
        if offset >= frames or _write_midi(leaving, offset, data_at, message.size):
            break
        _advance(wiring.outgoing, _MESSAGE_BYTES)
    return 0


_ADDRESSES = dict.fromkeys(("cycle_at", "message_at", "event_at", "data_at", "sound_at"), _AT)
run_cycle = c_callback(_run_cycle, _INT(_FRAMES, _AT), _ADDRESSES)
