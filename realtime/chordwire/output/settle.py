"""From notes as they went out live to the same music as a file should hold it."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from chordwire.music.names import HIGHEST_NOTE
from chordwire.music.note import SHORTEST_NOTE_S, Expression, Kind, Note, NoteEvent, in_order
from chordwire.music.parts import Part
from chordwire.output.channels import Channels
from chordwire.output.decoder import NOTE_MESSAGES, MidiDecoder
from chordwire.output.encoder import MidiEncoder
from chordwire.output.events import Event

# Far beyond the engine's latency, so that no event still to come is dated this far back.
FINAL_AFTER_S = 1.0


@dataclass(slots=True)
class PlayedNote:
    """A whole note at its settled pitch. `bends` holds (time, pitch heard)."""

    onset_s: float
    offset_s: float
    note: int
    velocity: int
    part: Part
    pitch: float
    bends: list[tuple[float, float]] = field(default_factory=list)
    program: int | None = None
    expressions: list[tuple[float, Expression]] = field(default_factory=list)

    def events(self) -> list[NoteEvent]:
        """Return the note's life, in which a bend returns to rest as the note ends."""
        note = Note(self.part, self.note, self.velocity, self.program)
        opening = [None, *(pitch for time_s, pitch in self.bends if time_s <= self.onset_s)][-1]
        first = self.expressions[0][1] if self.expressions else None
        return [
            NoteEvent(self.onset_s, Kind.ON, note, self.pitch, opening, expression=first),
            *(
                NoteEvent(time_s, Kind.EXPRESSION, note, expression=expression)
                for time_s, expression in self.expressions[1:]
                if self.onset_s < time_s < self.offset_s
            ),
            *(note.bend(*bend) for bend in self.bends if self.onset_s < bend[0] < self.offset_s),
            note.off(self.offset_s, self.pitch),
            *[NoteEvent(self.offset_s, Kind.REST, note)] * bool(self.bends),
        ]


class Settler:
    """Settles a stream of any length, and keeps only the notes that could still change.

    The MIDI that comes out uses `channels`.
    """

    def __init__(self, channels: Channels | None = None) -> None:
        self._channels, self._encoder = channels, MidiEncoder(channels)
        self._sounding: dict[Note, PlayedNote] = {}
        self._ended: list[PlayedNote] = []
        self._waiting: list[NoteEvent] = []
        self._last_s = 0.0

    def add(self, events: Iterable[NoteEvent]) -> None:
        """Take events in the order of their arrival."""
        for event in events:
            time_s, note, pitch = event.time_s, event.note, event.pitch
            self._last_s = max(self._last_s, time_s)
            if event.kind is Kind.ON:
                at_s, heard = max(time_s, 0.0), note.number if pitch is None else pitch
                bends = [] if event.bent_to is None else [(at_s, event.bent_to)]
                played = PlayedNote(at_s, at_s, note.number, note.velocity, note.part, heard, bends)
                played.program = note.program
                self._sounding[note] = played
            elif event.kind is Kind.BEND and note in self._sounding and pitch is not None:
                self._sounding[note].bends.append((time_s, pitch))
            elif event.kind is Kind.OFF and note in self._sounding:
                played = self._sounding.pop(note)
                if pitch is not None:
                    played.pitch, played.note = pitch, min(max(round(pitch), 0), HIGHEST_NOTE)
                self._finish(played, time_s)
            if event.expression and note in self._sounding:
                self._sounding[note].expressions.append((time_s, event.expression))

    def take(self, known_s: float = math.inf) -> tuple[list[Event], list[PlayedNote]]:
        """Return the next events in order of time, and the notes that are now final.

        No event added later may be earlier than `known_s`. Left out, it ends the stream.
        """
        final = self.final_notes(known_s)
        horizon_s = min([self._horizon_s(known_s), *(note.onset_s for note in self._ended)])
        events = in_order(self._waiting + [event for note in final for event in note.events()])
        self._waiting = [event for event in events if event.time_s >= horizon_s]
        due = events[: len(events) - len(self._waiting)]
        bending = any(event.note.part.bend_range for event in due)
        sent = (self._encoder.announce(0.0) if bending else []) + self._encoder.encode(due)
        if known_s == math.inf and sent:
            sent += self._encoder.centre(sent[-1].time)
        return sent, final

    def final_notes(self, known_s: float = math.inf) -> list[PlayedNote]:
        """Return the notes alone, for a caller that never needs the MIDI of `take`."""
        if known_s == math.inf:
            for note in self._sounding.values():
                self._finish(note, self._last_s)
            self._sounding.clear()
        horizon_s, notes = self._horizon_s(known_s), _without_overlaps(self._ended)
        self._ended = [note for note in notes if note.offset_s >= horizon_s]
        return [note for note in notes if note.offset_s < horizon_s]

    def _horizon_s(self, known_s: float) -> float:
        """Return the time before which no note can change."""
        horizon_s = min([known_s, *(note.onset_s for note in self._sounding.values())])
        return horizon_s - SHORTEST_NOTE_S

    def preview(self, now_s: float) -> list[Event]:
        """Return what `take` would give if the stream ended at `now_s`, and change nothing."""
        ending = copy.copy(self)
        # Ending a note changes its fields, but not the list of its bends.
        ending._sounding = {key: copy.copy(note) for key, note in self._sounding.items()}
        ending._ended = [copy.copy(note) for note in self._ended]
        ending._encoder = copy.deepcopy(self._encoder)
        ending._last_s = max(self._last_s, now_s)
        return ending.take()[0]

    def _finish(self, note: PlayedNote, time: float) -> None:
        note.offset_s = max(time, note.onset_s + SHORTEST_NOTE_S)
        _narrow_scoop(note, (self._channels or note.part).bend_range)
        self._ended.append(note)


def settle(events: Iterable[Event]) -> list[Event]:
    """Return the events in order of time, with settled notes and bends relative to them."""
    events, settler = list(events), Settler()
    settler.add(MidiDecoder().decode(events))
    # What sets a synth up before the first note belongs at the very start.
    first = next((i for i, event in enumerate(events) if event.message.type == "note_on"), 0)
    others = [
        Event(time if index > first else 0.0, message)
        for index, (time, message, _) in enumerate(events)
        if message.type not in NOTE_MESSAGES
    ]
    return sorted(others + settler.take()[0], key=lambda event: event.time)


def _narrow_scoop(note: PlayedNote, reach: int) -> None:
    """Hold the way into a note at the wheel's end, where a key of its own would take it over."""
    near = (index for index, (_, pitch) in enumerate(note.bends) if abs(pitch - note.note) <= reach)
    if arrival := next(near, 0):
        note.bends = [
            (time_s, note.note + math.copysign(reach, pitch - note.note))
            for time_s, pitch in note.bends[:arrival]
        ] + note.bends[arrival:]


def _without_overlaps(notes: list[PlayedNote]) -> list[PlayedNote]:
    """Sort by onset, and end each note before its key is struck again.

    Two notes that start together on one key become one.
    """
    kept = []
    on_key: dict[tuple[Part, int], PlayedNote] = {}
    for note in sorted(notes, key=lambda note: (note.onset_s, note.note)):
        if before := on_key.get((note.part, note.note)):
            if note.onset_s - before.onset_s < SHORTEST_NOTE_S:
                before.offset_s = max(before.offset_s, note.offset_s)
                continue
            before.offset_s = min(before.offset_s, note.onset_s)
        on_key[note.part, note.note] = note
        kept.append(note)
    return kept
