"""From events as they went out live to the same music with hindsight, as a file should hold it."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import mido

from chordwire.music.names import HIGHEST_NOTE
from chordwire.output.channels import DATA_ENTRY, PARAMETER_LOW, PITCH_BEND_RANGE, bend_message
from chordwire.output.events import BEND_RANGE_SEMITONES, Event

# Far beyond the engine's latency, so that no event still to come is dated this far back.
FINAL_AFTER_S = 1.0
# Short enough to be inaudible, and long enough to last a tick in any file that we write.
_SHORTEST_NOTE_S = 0.005


@dataclass(slots=True)
class PlayedNote:
    """A whole note at its settled pitch. `bends` holds (time, pitch heard)."""

    onset_s: float
    offset_s: float
    note: int
    velocity: int
    channel: int
    pitch: float
    bend_range: int = BEND_RANGE_SEMITONES
    bends: list[tuple[float, float]] = field(default_factory=list)
    # A channel has one wheel, so a note's bends stop when the next note on it starts.
    wheel_until_s: float = math.inf


@dataclass(frozen=True)
class Grid:
    """Lines `step_s` apart, of which one is at `origin_s`."""

    step_s: float
    origin_s: float = 0.0

    def quantize(self, note: PlayedNote) -> None:
        """Move a note's start and end to the nearest lines. Its bends stretch with it."""
        earliest = math.ceil(-self.origin_s / self.step_s)
        first = max(round((note.onset_s - self.origin_s) / self.step_s), earliest)
        last = max(round((note.offset_s - self.origin_s) / self.step_s), first + 1)
        onset_s, offset_s = (self.origin_s + line * self.step_s for line in (first, last))
        stretch = (offset_s - onset_s) / (note.offset_s - note.onset_s)
        note.bends = [(onset_s + (at - note.onset_s) * stretch, to) for at, to in note.bends]
        note.onset_s, note.offset_s = onset_s, offset_s


class Settler:
    """Settles a stream of any length, and keeps only the notes that could still change.

    `one_note` keeps a melody from becoming chords on the grid: of the notes that fall on one line,
    the longest stays. `bend_range` holds until the events announce another.
    """

    def __init__(
        self,
        *,
        grid: Grid | None = None,
        one_note: bool = False,
        bend_range: int = BEND_RANGE_SEMITONES,
    ) -> None:
        self._grid, self._one_note = grid, one_note
        self._last_length_s = 0.0  # of the latest note that was quantized, as it was played
        self._ranges = [bend_range] * 16
        self._parameters: dict[int, int] = {}
        self._sounding: dict[tuple[int, int], PlayedNote] = {}
        self._newest: dict[int, PlayedNote] = {}
        self._opening_bends: dict[int, float] = {}
        self._ended: list[PlayedNote] = []
        self._waiting: list[Event] = []
        self._begun = False
        self._last_s = 0.0

    def add(self, events: Iterable[Event]) -> None:
        """Take events in the order of their arrival."""
        for time, message, pitch in events:
            self._last_s = max(self._last_s, time)
            if message.type == "pitchwheel":
                self._bend(time, message.channel, pitch)
            elif message.type in ("note_on", "note_off"):
                self._end(time, message, pitch if message.type == "note_off" else None)
                if message.type == "note_on" and message.velocity:
                    self._start(time, message, pitch)
            else:
                self._follow_bend_range(message)
                self._waiting.append(Event(time if self._begun else 0.0, message))

    def take(self, known_s: float = math.inf) -> tuple[list[Event], list[PlayedNote]]:
        """Return the next events in order of time, and the notes that are now final.

        No event added later may be earlier than `known_s`. Left out, it ends the stream.
        """
        if known_s == math.inf:
            for note in self._sounding.values():
                self._finish(note, self._last_s)
            self._sounding.clear()
        horizon_s = min([known_s, *(note.onset_s for note in self._sounding.values())])
        horizon_s -= _SHORTEST_NOTE_S + (self._grid.step_s if self._grid else 0)
        notes = _without_overlaps(self._ended)
        final = [note for note in notes if note.offset_s < horizon_s]
        self._ended = [note for note in notes if note.offset_s >= horizon_s]
        horizon_s = min([horizon_s, *(note.onset_s for note in self._ended)])
        for note in final:
            self._waiting += _note_events(note)
        events = sorted(self._waiting, key=_place_in_file)
        self._waiting = [event for event in events if event.time >= horizon_s]
        return events[: len(events) - len(self._waiting)], final

    def preview(self, now_s: float) -> list[Event]:
        """Return what `take` would give if the stream ended at `now_s`, and change nothing."""
        ending = copy.copy(self)
        # Ending a note changes its fields, but not the list of its bends.
        ending._sounding = {key: copy.copy(note) for key, note in self._sounding.items()}
        ending._ended = [copy.copy(note) for note in self._ended]
        ending._newest, ending._waiting = {}, self._waiting.copy()
        ending._last_s = max(self._last_s, now_s)
        return ending.take()[0]

    def _follow_bend_range(self, message: mido.Message) -> None:
        if message.is_cc(PARAMETER_LOW):
            self._parameters[message.channel] = message.value
        elif (
            message.is_cc(DATA_ENTRY) and self._parameters.get(message.channel) == PITCH_BEND_RANGE
        ):
            self._ranges[message.channel] = message.value

    def _bend(self, time: float, channel: int, pitch: float | None) -> None:
        """A bend that arrives just before a note-on, with its time, belongs to that note."""
        if pitch is None:
            self._opening_bends.pop(channel, None)
        elif channel in self._newest:
            self._newest[channel].bends.append((time, pitch))
        else:
            self._opening_bends[channel] = pitch

    def _start(self, time: float, message: mido.Message, pitch: float | None) -> None:
        channel, onset_s = message.channel, max(time, 0.0)
        heard = message.note if pitch is None else pitch
        note = PlayedNote(onset_s, onset_s, message.note, message.velocity, channel, heard)
        note.bend_range = self._ranges[channel]
        before = self._newest.get(channel)
        if channel in self._opening_bends:
            note.bends.append((onset_s, self._opening_bends.pop(channel)))
        elif before and before.bends and before.bends[-1][0] == time:
            note.bends.append(before.bends.pop())
        self._sounding[channel, message.note] = self._newest[channel] = note
        self._begun = True

    def _end(self, time: float, message: mido.Message, pitch: float | None) -> None:
        if note := self._sounding.pop((message.channel, message.note), None):
            if pitch is not None:
                note.pitch, note.note = pitch, min(max(round(pitch), 0), HIGHEST_NOTE)
            self._finish(note, time)

    def _finish(self, note: PlayedNote, time: float) -> None:
        note.offset_s = max(time, note.onset_s + _SHORTEST_NOTE_S)
        if self._newest.get(note.channel) is note:
            del self._newest[note.channel]
        if self._grid:
            length_s = note.offset_s - note.onset_s
            self._grid.quantize(note)
            if self._one_note and self._ended and self._ended[-1].onset_s == note.onset_s:
                if length_s <= self._last_length_s:
                    return
                self._ended.pop()
            self._last_length_s = length_s
        self._ended.append(note)


def settle(events: Iterable[Event]) -> list[Event]:
    """Return the events in order of time, with settled notes and bends relative to them."""
    settler = Settler()
    settler.add(events)
    return settler.take()[0]


def _without_overlaps(notes: list[PlayedNote]) -> list[PlayedNote]:
    """Sort by onset, and end each note before its key is struck again.

    Two notes that start together on one key become one.
    """
    kept = []
    on_key: dict[tuple[int, int], PlayedNote] = {}
    on_channel: dict[int, PlayedNote] = {}
    for note in sorted(notes, key=lambda note: (note.onset_s, note.note)):
        if before := on_key.get((note.channel, note.note)):
            if note.onset_s - before.onset_s < _SHORTEST_NOTE_S:
                before.offset_s = max(before.offset_s, note.offset_s)
                continue
            before.offset_s = min(before.offset_s, note.onset_s)
        if before := on_channel.get(note.channel):
            before.wheel_until_s = min(before.wheel_until_s, note.onset_s)
        on_key[note.channel, note.note] = on_channel[note.channel] = note
        kept.append(note)
    return kept


def _note_events(note: PlayedNote) -> list[Event]:
    channel = note.channel
    on = mido.Message("note_on", channel=channel, note=note.note, velocity=note.velocity)
    off = mido.Message("note_off", channel=channel, note=note.note)
    until_s = min(note.offset_s, note.wheel_until_s)
    bends = [
        Event(at, bend_message(channel, pitch - note.note, note.bend_range), pitch)
        for time, pitch in note.bends
        if (at := max(time, note.onset_s)) < until_s
    ]
    if bends:
        bends.append(Event(until_s, bend_message(channel, 0, note.bend_range)))
    return [*bends, Event(note.onset_s, on, note.pitch), Event(note.offset_s, off, note.pitch)]


def _place_in_file(event: Event) -> tuple[float, int, int, int]:
    """At one instant: controls, ends of notes, the wheel's return, its next bend, starts."""
    time, message, pitch = event
    if message.type == "pitchwheel":
        return time, 2 if pitch is None else 3, message.channel, 0
    if message.type in ("note_on", "note_off"):
        return time, 4 if message.type == "note_on" else 1, message.channel, message.note
    return time, 0, 0, 0
