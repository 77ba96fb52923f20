"""Notes as the engine carries them. MIDI is made from these once, in `output.encoder`.

As with CLAP's `note_id`, every event names its note, so two notes may share a key and each may
bend by itself. A sung C that starts flat lives like this:

    0.50 s  ON    pitch 59.3, bent_to 59.3    the note's number is 59
    0.52 s  BEND  pitch 59.8
    1.00 s  OFF   pitch 60.1                  where it settled
    1.25 s  REST                              its release is over, so its bend may return
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

from chordwire.music.parts import Part

# Short enough to be inaudible, and long enough to last a tick in any file that we write.
SHORTEST_NOTE_S = 0.005


class Kind(IntEnum):
    """In the order in which events of one instant are played."""

    OFF = 0
    REST = 1
    ON = 2
    BEND = 3
    EXPRESSION = 4


class Expression(NamedTuple):
    """How a held note sounds just now, each from 0 to 1."""

    loudness: float
    brightness: float


@dataclass(frozen=True, eq=False, slots=True)
class Note:
    """One note, equal only to itself. `number` is the MIDI key on which it starts.

    `program` is the General MIDI sound that it asks for, counted from 0.
    """

    part: Part
    number: int
    velocity: int
    program: int | None = None

    def on(self, time_s: float, pitch: float | None = None) -> "NoteEvent":
        return NoteEvent(time_s, Kind.ON, self, pitch)

    def bend(self, time_s: float, pitch: float) -> "NoteEvent":
        return NoteEvent(time_s, Kind.BEND, self, pitch)

    def off(self, time_s: float, pitch: float | None = None) -> "NoteEvent":
        return NoteEvent(time_s, Kind.OFF, self, pitch)

    def __deepcopy__(self, _: object) -> Self:
        return self


class NoteEvent(NamedTuple):
    """What happens to a note. Pitches are fractional MIDI numbers against A = 440 Hz."""

    time_s: float
    kind: Kind
    note: Note
    pitch: float | None = None  # the best estimate so far, where the note was heard
    bent_to: float | None = None  # where a note that starts bent starts
    tuning_semitones: float = 0.0  # the player's A4 above 440 Hz
    expression: Expression | None = None  # as a note starts, and when it changes


def in_order(events: list[NoteEvent]) -> list[NoteEvent]:
    """Return `events` in order of time, and at one instant with ends before starts."""
    return sorted(events, key=lambda e: (e.time_s, e.kind, e.note.part.channel, e.note.number))
