"""Gathers note events into one line of melody."""

import math
import statistics
from collections import deque

from chordwire.chords.frames import MelodyNote
from chordwire.chords.tuning import Tuning
from chordwire.music.note import Kind, Note, NoteEvent

# Notes that start this close together are one chord, whose top note is the melody.
TOGETHER_S = 0.04
# A note this far under one that is still held accompanies it.
ACCOMPANIMENT_SEMITONES = 12.5
# Anything shorter is a breath, a consonant or a slip of the finger.
SHORTEST_NOTE_S = 0.04
# Well past MIDI's range: such a pitch is an error, as is one that is not a number.
WILDEST_PITCH = 256


class Melody:
    """The latest notes, in seconds and as sung. One that still sounds ends at infinity."""

    def __init__(self, most_notes: int | None) -> None:
        self.notes: deque[MelodyNote] = deque(maxlen=most_notes)
        self.tuning = Tuning()
        self._held: Note | None = None

    @property
    def sounding(self) -> bool:
        """Whether the last note is still held."""
        return self._held is not None

    @property
    def usual_length_s(self) -> float:
        """The median length of the notes that have ended, or 0 if none has."""
        lengths_s = [offset - onset for onset, offset, _ in self.notes if offset < math.inf]
        return statistics.median(lengths_s or [0.0])

    def clear(self) -> None:
        """Forget the notes, and keep the tuning."""
        self.notes.clear()
        self._held = None

    def hear(self, event: NoteEvent) -> bool:
        """Take any event, and return whether it adds a note to the melody."""
        time_s, note, pitch = event.time_s, event.note, event.pitch
        if not (math.isfinite(time_s) and abs(pitch or 0) < WILDEST_PITCH):
            return False
        if event.kind is Kind.ON:
            return self._start(time_s, note.number if pitch is None else pitch, note)
        if note is self._held and event.kind is Kind.OFF:
            self.end(time_s, pitch)
        elif note is self._held and pitch is not None:
            self.notes[-1] = self.notes[-1]._replace(pitch=pitch)
        return False

    def _start(self, onset_s: float, pitch: float, note: Note) -> bool:
        if self._held:
            last = self.notes[-1]
            together = onset_s - last.onset <= TOGETHER_S
            if last.pitch - pitch > (0 if together else ACCOMPANIMENT_SEMITONES):
                return False
            self.end(onset_s)
        if self.notes:
            onset_s = max(onset_s, self.notes[-1].onset)
        self.notes.append(MelodyNote(onset_s, math.inf, pitch))
        self._held = note
        return True

    def end(self, offset_s: float, settled_pitch: float | None = None) -> None:
        """End the sounding note, if there is one."""
        if not self._held:
            return
        self._held = None
        onset_s, _, pitch = self.notes.pop()
        pitch = pitch if settled_pitch is None else settled_pitch
        if offset_s - onset_s > SHORTEST_NOTE_S:
            self.notes.append(MelodyNote(onset_s, offset_s, pitch))
            self.tuning.hear(pitch, offset_s - onset_s)

    def in_tune(self, tuning_semitones: float) -> list[MelodyNote]:
        """Return the notes with the singer's tuning taken out."""
        return [
            MelodyNote(onset, offset, pitch - tuning_semitones)
            for onset, offset, pitch in self.notes
        ]
