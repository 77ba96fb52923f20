"""From events as they went out live to the same music with hindsight, as a file should hold it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import mido

from chordwire.events import BEND_RANGE_SEMITONES, Event
from chordwire.output.channels import DATA_ENTRY, PARAMETER_LOW, PITCH_BEND_RANGE, bend_message
from chordwire.output.names import HIGHEST_NOTE

# Short enough to be inaudible, and long enough to last a tick in any file that we write.
_SHORTEST_NOTE_S = 0.005


@dataclass
class PlayedNote:
    """A whole note. `bends` holds (time, pitch heard) from its start to its end."""

    onset_s: float
    offset_s: float
    note: int
    velocity: int
    channel: int
    pitch: float
    bend_range: int = BEND_RANGE_SEMITONES
    bends: list[tuple[float, float]] = field(default_factory=list)


def played_notes(events: Iterable[Event]) -> list[PlayedNote]:
    """Pair events, given in the order of their arrival, into notes at their settled pitches.

    The notes come back in order of onset. One that never ended lasts until the last event.
    """
    notes: list[PlayedNote] = []
    sounding: dict[tuple[int, int], PlayedNote] = {}
    latest: dict[int, PlayedNote] = {}
    bent_to: dict[int, float] = {}  # by channel: a bend that waits for its note-on
    parameter: dict[int, int] = {}
    ranges: dict[int, int] = {}
    end_s = 0.0
    for time, message, pitch in events:
        end_s = max(end_s, time)
        channel = getattr(message, "channel", 0)
        if message.is_cc(PARAMETER_LOW):
            parameter[channel] = message.value
        elif message.is_cc(DATA_ENTRY) and parameter.get(channel) == PITCH_BEND_RANGE:
            ranges[channel] = message.value
        elif message.type == "pitchwheel" and pitch is not None:
            if channel in latest:
                latest[channel].bends.append((time, pitch))
            else:
                bent_to[channel] = pitch
        elif message.type in ("note_on", "note_off"):
            if ended := sounding.pop((channel, message.note), None):
                ended.offset_s = time
                if message.type == "note_off" and pitch is not None:
                    ended.pitch = pitch
                    ended.note = min(max(round(pitch), 0), HIGHEST_NOTE)
                if latest.get(channel) is ended:
                    del latest[channel]
            if message.type == "note_on" and message.velocity:
                heard = message.note if pitch is None else pitch
                started = PlayedNote(time, time, message.note, message.velocity, channel, heard)
                started.bend_range = ranges.get(channel, BEND_RANGE_SEMITONES)
                if channel in bent_to:
                    started.bends.append((time, bent_to.pop(channel)))
                notes.append(started)
                sounding[channel, message.note] = latest[channel] = started
    for note in sounding.values():
        note.offset_s = max(end_s, note.onset_s + _SHORTEST_NOTE_S)
    return without_overlaps(notes)


def without_overlaps(notes: Iterable[PlayedNote]) -> list[PlayedNote]:
    """Sort by onset and end each note before its key is struck again, since MIDI has one of each.

    Two notes that start together on one key become one.
    """
    kept: list[PlayedNote] = []
    last: dict[tuple[int, int], PlayedNote] = {}
    for note in sorted(notes, key=lambda note: note.onset_s):
        note.onset_s = max(note.onset_s, 0.0)
        note.offset_s = max(note.offset_s, note.onset_s + _SHORTEST_NOTE_S)
        if before := last.get((note.channel, note.note)):
            if note.onset_s - before.onset_s < _SHORTEST_NOTE_S:
                before.offset_s = max(before.offset_s, note.offset_s)
                continue
            before.offset_s = min(before.offset_s, note.onset_s)
        last[note.channel, note.note] = note
        kept.append(note)
    return kept


def quantized(notes: list[PlayedNote], step_s: float) -> list[PlayedNote]:
    """Move starts and ends to the nearest multiple of `step_s`. Bends stretch with their note."""
    for note in notes:
        onset_s = round(note.onset_s / step_s) * step_s
        offset_s = max(round(note.offset_s / step_s) * step_s, onset_s + step_s)
        stretch = (offset_s - onset_s) / (note.offset_s - note.onset_s)
        note.bends = [(onset_s + (at - note.onset_s) * stretch, to) for at, to in note.bends]
        note.onset_s, note.offset_s = onset_s, offset_s
    return without_overlaps(notes)


def settle(events: Iterable[Event], *, step_s: float | None = None) -> list[Event]:
    """Return the events in order of time, with settled notes and bends relative to them.

    `step_s` quantizes the notes to that grid.
    """
    events = list(events)
    notes = played_notes(events)
    if step_s:
        notes = quantized(notes, step_s)
    settled = []
    begun = False
    for event in events:
        begun = begun or event.message.type == "note_on"
        if event.message.type not in ("note_on", "note_off", "pitchwheel"):
            settled.append(event if begun else event._replace(time=0.0))
    next_onset_s: dict[int, float] = {}
    by_note = []
    for note in reversed(notes):
        by_note.append(_note_events(note, next_onset_s.get(note.channel, note.offset_s)))
        next_onset_s[note.channel] = note.onset_s
    for note_events in reversed(by_note):
        settled += note_events
    # The sort is stable, so at one instant a note's end and rest come before the next one's start.
    return sorted(settled, key=lambda event: event.time)


def _note_events(note: PlayedNote, next_onset_s: float) -> list[Event]:
    """A channel has one wheel, so a note's bends stop when the next note on it starts."""
    channel = note.channel
    wheel_until_s = min(note.offset_s, next_onset_s)
    events = []
    for time, pitch in note.bends:
        if time < wheel_until_s:
            message = bend_message(channel, pitch - note.note, note.bend_range)
            events.append(Event(max(time, note.onset_s), message, pitch))
    bent = bool(events)
    on = mido.Message("note_on", channel=channel, note=note.note, velocity=note.velocity)
    off = mido.Message("note_off", channel=channel, note=note.note)
    events += [Event(note.onset_s, on, note.pitch), Event(note.offset_s, off, note.pitch)]
    if bent:
        events.append(Event(wheel_until_s, bend_message(channel, 0, note.bend_range)))
    return events
