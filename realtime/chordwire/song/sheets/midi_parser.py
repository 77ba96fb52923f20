"""The messages of a standard MIDI file, in the order in which they play.

mido decodes each message. Its own walk over a file refuses unknown chunks and odd key signatures,
which players skip, and loses time or notes after an unknown meta message or a sysex.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from operator import itemgetter
from typing import NamedTuple

import mido
from mido.midifiles import midifiles

from chordwire.music.midi import WHEEL_STEPS

# Five hours of busy piano, with its pedalling.
MOST_MESSAGES = 400_000

_NOTES_CONTROLS_AND_PROGRAMS = (0x8, 0x9, 0xB, 0xC)
_PRESSURE = 0xD  # which has one data byte
_BEND = 0xE


class Parsed(NamedTuple):
    """Bends can be many times the other messages, so they are kept apart as plain numbers."""

    division: int  # a negative one counts in timecode
    track_count: int
    messages: list[tuple[int, int, mido.Message]]  # tick, track and message
    bends: list[tuple[int, int, int]]  # tick, channel and the wheel's steps from rest


def parse_midi(content: bytes) -> Parsed:
    """Return all but pressure, or raise ValueError."""
    if not content.startswith(b"MThd") or len(content) < 14:
        raise ValueError("this is not a standard MIDI file")
    file = BytesIO(content)
    file_type, track_count, division = struct.unpack_from(">HHh", content, 8)
    if division <= 0 and division & 0xFF == 0:
        raise ValueError("the MIDI file is damaged: its ticks have no length")
    timed: list[tuple[int, int, mido.Message]] = []
    bends: list[tuple[int, int, int]] = []
    for track in range(track_count):
        # Tracks play together, but in type 2 one after another.
        start = timed[-1][0] if timed and file_type == 2 else 0
        try:
            for tick, message in _next_track(file, start, bends):
                timed.append((tick, track, message))
                if len(timed) > MOST_MESSAGES:
                    raise OverflowError
        except (EOFError, OSError, ValueError):
            raise ValueError(f"the MIDI file is cut off or damaged in track {track + 1}") from None
        except OverflowError:
            raise ValueError(f"it holds over the limit of {MOST_MESSAGES} messages") from None
    by_tick = itemgetter(0)
    return Parsed(division, track_count, sorted(timed, key=by_tick), sorted(bends, key=by_tick))


def _next_track(
    file: BytesIO, tick: int, bends: list[tuple[int, int, int]]
) -> Iterator[tuple[int, mido.Message]]:
    while (header := midifiles.read_chunk_header(file))[0] != b"MTrk":
        file.read(header[1])
    chunk, running = BytesIO(file.read(header[1])), 0
    while chunk.tell() < header[1]:
        tick += midifiles.read_variable_int(chunk)
        status = midifiles.read_byte(chunk)
        if status == 0xFF:
            with suppress(IndexError, KeyError, ValueError, mido.KeySignatureError):
                yield tick, (meta := midifiles.read_meta_message(chunk, 0))
                if meta.type == "end_of_track":
                    return
        elif status >= 0xF0:
            yield tick, midifiles.read_sysex(chunk, 0, clip=True)
        else:
            running, data = (status, []) if status & 0x80 else (running, [status])
            if running >> 4 in _NOTES_CONTROLS_AND_PROGRAMS or not running:
                yield tick, midifiles.read_message(chunk, running, data, 0, clip=True)
                continue
            data += chunk.read((1 if running >> 4 == _PRESSURE else 2) - len(data))
            if running >> 4 == _BEND:
                low, high = data
                bends.append((tick, running & 0xF, (high << 7) + low - WHEEL_STEPS))
