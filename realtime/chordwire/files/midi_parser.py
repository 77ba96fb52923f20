"""The messages in a standard MIDI file, after the Standard MIDI Files 1.0 specification.

mido refuses a whole file for one odd key signature or an unknown chunk, which players skip, and
takes many seconds over a long take. This keeps only the messages that decide which notes sound.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

NOTE_OFF = 0x80
NOTE_ON = 0x90
CONTROL_CHANGE = 0xB0
SYSEX = 0xF0
META = 0xFF

TRACK_NAME = 0x03
END_OF_TRACK = 0x2F
TEMPO = 0x51
TIME_SIGNATURE = 0x58
KEY_SIGNATURE = 0x59

# Five hours of busy piano, with its pedalling.
MOST_MESSAGES = 400_000

_SYSEX_ESCAPE = 0xF7
_ONE_DATA_BYTE = (0xC0, 0xD0)
_LONGEST_NUMBER_BYTES = 4
_CUT_OFF = "the MIDI file is cut off"


class Message(NamedTuple):
    """`data` is what follows the status byte, less any length. A meta message's type leads it."""

    tick: int
    track: int
    status: int
    data: bytes


class Parsed(NamedTuple):
    """Messages in the order in which they play. A negative `division` counts in timecode."""

    division: int
    track_count: int
    messages: list[Message]


def parse_midi(content: bytes) -> Parsed:
    """Return a file's messages, or raise ValueError with the cause."""
    if not content.startswith(b"MThd"):
        raise ValueError("this is not a standard MIDI file")
    if len(content) < 14:
        raise ValueError(_CUT_OFF)
    file_type, track_count, division = struct.unpack_from(">HHh", content, 8)
    if division <= 0 and division & 0xFF == 0:
        raise ValueError("the MIDI file is damaged: its ticks have no length")
    messages: list[Message] = []
    chunks = _track_chunks(content)
    for track in range(track_count):
        # Tracks play together, but in type 2 one after another.
        start = messages[-1].tick if messages and file_type == 2 else 0
        try:
            _read_track(next(chunks), track, start, messages)
        except (StopIteration, IndexError):
            raise ValueError(f"{_CUT_OFF} or damaged in track {track + 1}") from None
    messages.sort(key=lambda message: message.tick)
    return Parsed(division, track_count, messages)


def _track_chunks(content: bytes) -> Iterator[bytes]:
    start = 0
    while start + 8 <= len(content):
        name, length = struct.unpack_from(">4sI", content, start)
        start += 8 + length
        if name == b"MTrk" and start <= len(content):
            yield content[start - length : start]


def _read_track(chunk: bytes, track: int, tick: int, messages: list[Message]) -> None:
    """Raises IndexError where the bytes are not messages."""
    at = running = 0
    while at < len(chunk):
        ticks, at = _number(chunk, at)
        tick += ticks
        status = running
        if chunk[at] & 0x80:
            status, at = chunk[at], at + 1
        if NOTE_OFF <= status < SYSEX:
            # The specification ends running status at a meta message or sysex; some files do not.
            running, kind = status, status & 0xF0
            start, at = at, at + (1 if kind in _ONE_DATA_BYTE else 2)
            if kind not in (NOTE_OFF, NOTE_ON, CONTROL_CHANGE):
                continue
            data = bytes((min(chunk[start], 127), min(chunk[start + 1], 127)))
        elif status in (META, SYSEX, _SYSEX_ESCAPE):
            meta_type = chunk[at : at + (status == META)]
            length, start = _number(chunk, at + len(meta_type))
            at = start + length
            data = meta_type + chunk[start:at]
        else:
            raise IndexError
        messages.append(Message(tick, track, status, data))
        if len(messages) > MOST_MESSAGES:
            raise ValueError(f"it holds over the limit of {MOST_MESSAGES} notes' starts and ends")
        if status == META and data[0] == END_OF_TRACK:
            break
    if at > len(chunk):
        raise IndexError


def _number(chunk: bytes, at: int) -> tuple[int, int]:
    """Read a variable-length quantity, and return it with the place after it."""
    if chunk[at] < 0x80:
        return chunk[at], at + 1
    value = 0
    for end in range(at, at + _LONGEST_NUMBER_BYTES):
        value = value << 7 | chunk[end] & 0x7F
        if chunk[end] < 0x80:
            return value, end + 1
    raise IndexError
