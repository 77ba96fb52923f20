"""A synth that only keeps track, and short ways to write events."""

from dataclasses import replace

import mido

from chordwire import Event
from chordwire.music.note import Kind, Note, NoteEvent
from chordwire.music.parts import MELODY, PARTS
from chordwire.output.decoder import MidiDecoder


def on(time, note, pitch=None, *, channel=0, velocity=80):
    return Event(
        time, mido.Message("note_on", channel=channel, note=note, velocity=velocity), pitch
    )


def off(time, note, pitch=None, *, channel=0):
    return Event(time, mido.Message("note_off", channel=channel, note=note), pitch)


def bend(time, note, semitones):
    """Return a bend of `note` as the transcriber sends it."""
    wheel = min(round(semitones * 4096), 8191)
    return Event(time, mido.Message("pitchwheel", pitch=wheel), note + semitones)


def records(events):
    """Return MIDI events on the default channels as the engine's records."""
    decoded = MidiDecoder().decode(list(events))
    notes = {e.note: replace(e.note, part=PARTS[e.note.part.channel]) for e in decoded}
    return [event._replace(note=notes[event.note]) for event in decoded]


class Player:
    """Writes records by key number, so that a test need not keep each note."""

    def __init__(self):
        self._notes = {}

    def on(self, time_s, number, pitch=None, *, part=MELODY, **more):
        self._notes[part, number] = Note(part, number, 80)
        return NoteEvent(time_s, Kind.ON, self._notes[part, number], pitch, **more)

    def off(self, time_s, number, pitch=None, *, part=MELODY, **more):
        return NoteEvent(time_s, Kind.OFF, self._notes.pop((part, number)), pitch, **more)

    def bend(self, time_s, number, semitones):
        return self._notes[MELODY, number].bend(time_s, number + semitones)

    def holds(self, number, part=MELODY):
        return (part, number) in self._notes


def struck(events, channel=None):
    """Return the numbers of the notes that start, on one channel or on all."""
    starts = (event.message for event in events if event.message.type == "note_on")
    return [message.note for message in starts if channel in (None, message.channel)]


class Synth:
    """Follows keys, wheels and bend ranges, and fails on a doubled start or a stray end."""

    def __init__(self, events=()):
        self.keys = set()
        self.wheels = [0] * 16
        self.ranges = [2] * 16
        self.zone = 0
        self._parameters = {}
        self.play(events)

    def play(self, events):
        for _, message, _ in events:
            mido.Message.from_bytes(message.bytes())  # some are built without checks
            if message.type == "note_on":
                assert (message.channel, message.note) not in self.keys, f"{message} is doubled"
                self.keys.add((message.channel, message.note))
            elif message.type == "note_off":
                self.keys.remove((message.channel, message.note))
            elif message.type == "pitchwheel":
                self.wheels[message.channel] = message.pitch
            elif message.is_cc(100):
                self._parameters[message.channel] = message.value
            elif message.is_cc(6) and self._parameters[message.channel] == 0:
                self.ranges[message.channel] = message.value
            elif message.is_cc(6) and self._parameters[message.channel] == 6:
                self.zone = message.value
        return self

    @property
    def pitches(self):
        """What sounds, bends included, to a tenth of a semitone."""
        bent = (note + self.wheels[ch] / 8192 * self.ranges[ch] for ch, note in self.keys)
        return sorted(round(pitch, 1) for pitch in bent)

    @property
    def at_rest(self):
        return not self.keys and not any(self.wheels)
