"""Notes from MIDI, for the events that programs hand to the library."""

from collections.abc import Sequence
from itertools import zip_longest

import mido

from chordwire.music.midi import DATA_ENTRY, PARAMETER_LOW
from chordwire.music.note import Note, NoteEvent
from chordwire.music.parts import MELODY
from chordwire.output.channels import PITCH_BEND_RANGE
from chordwire.output.events import Event

NOTE_MESSAGES = ("note_on", "note_off", "pitchwheel")


class MidiDecoder:
    """Each channel becomes a part, whose wheel follows its newest note, as it does on a synth."""

    def __init__(self) -> None:
        self._parts = [MELODY._replace(channel=channel) for channel in range(16)]
        self._parameters: dict[int, int] = {}
        self._sounding: dict[tuple[int, int], Note] = {}
        self._newest: dict[int, Note] = {}

    def decode(self, events: Sequence[Event]) -> list[NoteEvent]:
        """Return what `events` do to notes. A bend counts only with its `pitch`."""
        out, bent_to = [], None
        for (time_s, message, pitch), after in zip_longest(events, events[1:]):
            if message.type == "pitchwheel":
                if after and (after.time, _starts_on(after.message)) == (time_s, message.channel):
                    bent_to = pitch
                elif pitch is not None and (note := self._newest.get(message.channel)):
                    out.append(note.bend(time_s, pitch))
            elif message.type in NOTE_MESSAGES:
                channel, _ = place = message.channel, message.note
                if note := self._sounding.pop(place, None):
                    out.append(note.off(time_s, pitch if message.type == "note_off" else None))
                    if self._newest.get(channel) is note:
                        del self._newest[channel]
                if _starts_on(message) == channel:
                    note = Note(self._parts[channel], message.note, message.velocity)
                    self._sounding[place] = self._newest[channel] = note
                    out.append(note.on(time_s, pitch)._replace(bent_to=bent_to))
                    bent_to = None
            elif message.is_cc(PARAMETER_LOW):
                self._parameters[message.channel] = message.value
            elif message.is_cc(DATA_ENTRY) and message.value:
                channel = message.channel
                if self._parameters.get(channel) == PITCH_BEND_RANGE:
                    self._parts[channel] = self._parts[channel]._replace(bend_range=message.value)
        return out

    def release(self, time_s: float) -> list[NoteEvent]:
        """End every note."""
        ends = [note.off(time_s) for _, note in sorted(self._sounding.items())]
        self._sounding, self._newest = {}, {}
        return ends


def _starts_on(message: mido.Message) -> int | None:
    """Return the channel on which `message` starts a note."""
    return int(message.channel) if message.type == "note_on" and message.velocity else None
