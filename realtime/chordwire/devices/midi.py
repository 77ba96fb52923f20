"""MIDI ports as the worker thread sees them, whatever drives them."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Self

import mido

from chordwire.music.midi import BRIGHTNESS, EXPRESSION, SUSTAIN_PEDAL
from chordwire.music.names import HIGHEST_NOTE
from chordwire.output.events import Event

# The name of our client and of our own output, as a DAW lists them.
PORT_NAME = "Chordwire"
# Asked for in place of a port's name, this makes a port of our own for others to connect to.
VIRTUAL = "virtual"
# Time for a DAW to notice a port that has just appeared.
PORT_SETTLE_S = 1.0
# A synth that is left with its expression down stays quiet for whoever plays it next.
_AT_REST = {SUSTAIN_PEDAL: 0, EXPRESSION: 127, BRIGHTNESS: 64}
# A 5-pin cable takes this long over a channel's note-offs, and a driver drops what it cannot queue.
_CHANNEL_CLEARED_S = 0.13


def is_virtual(wanted: str) -> bool:
    """Say whether `wanted` asks for a port of our own."""
    return wanted.strip().casefold() == VIRTUAL


def parse_message(data: bytes | list[int]) -> mido.Message | None:
    """Return the message, or None for bytes that are not one, which loose cables do send."""
    try:
        return mido.Message.from_bytes(data)
    except (ValueError, IndexError):
        return None


class MidiInput(ABC):
    """A port that is polled."""

    name: str

    @abstractmethod
    def receive(self, now_s: float) -> list[Event]:
        """Return what has arrived, timed on the clock that reads `now_s`."""


class MidiOutput(ABC):
    """A port that remembers what it left sounding, so that closing it always ends every note.

    It sends each note-off by itself, because synthesizers are free to ignore All Notes Off.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._undo: dict[tuple[str, int, int], mido.Message] = {}
        self._time_s = 0.0

    @property
    def delay_s(self) -> float:
        """How long after the time given to `send` a message leaves; 0 if it goes at once."""
        return 0.0

    def send(self, message: mido.Message, time_s: float = 0.0) -> None:
        """Send `message`, which the engine decided on at `time_s` on the stream's clock."""
        self._time_s = time_s
        self._write(message.bytes(), time_s)
        match message.type:
            case "note_on" if message.velocity:
                off = mido.Message("note_off", channel=message.channel, note=message.note)
                self._undo["note", message.channel, message.note] = off
            case "note_on" | "note_off":
                self._undo.pop(("note", message.channel, message.note), None)
            case "pitchwheel" if not message.pitch:
                self._undo.pop(("wheel", message.channel, 0), None)
            case "pitchwheel" if ("wheel", message.channel, 0) not in self._undo:
                self._undo["wheel", message.channel, 0] = message.copy(pitch=0)
            case "control_change" if message.control in _AT_REST:
                self._rest_at(message, message.control, _AT_REST[message.control])
            case "aftertouch":
                self._rest_at(message, -1, 0)
            case "start" | "continue":
                self._undo["clock", 0, 0] = mido.Message("stop")
            case "stop":
                self._undo.pop(("clock", 0, 0), None)

    def _rest_at(self, message: mido.Message, number: int, value: int) -> None:
        key = "pedals", message.channel, number
        if message.value == value:
            self._undo.pop(key, None)
        elif key not in self._undo:
            self._undo[key] = message.copy(value=value)

    def silence(self) -> None:
        """Stop the clock, end every note, put the controllers at rest, and centre the bends."""
        undo, self._undo = self._undo, {}
        for key in sorted(undo):
            self._write(undo[key].bytes(), self._time_s)

    def clear(self, channels: Iterable[int]) -> None:
        """Do for `channels` what `silence` would have, had we sent all that they can hold."""
        for channel in channels:
            messages = [mido.Message("note_off", note=note) for note in range(HIGHEST_NOTE + 1)]
            messages += (
                mido.Message("control_change", control=c, value=v) for c, v in _AT_REST.items()
            )
            for message in (*messages, mido.Message("aftertouch"), mido.Message("pitchwheel")):
                self.send(message.copy(channel=channel), self._time_s)
            time.sleep(_CHANNEL_CLEARED_S)

    @abstractmethod
    def close(self) -> None:
        """Silence the port and let go of it. Safe to call twice."""

    @abstractmethod
    def _write(self, data: list[int], time_s: float) -> None:
        """Hand the bytes to the driver."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
