"""Gathers note events into one line of melody."""

import math
from collections import deque

from chordwire.chords.curve import FLAT, Curve, read_curve
from chordwire.chords.frames import MelodyNote
from chordwire.music.note import Kind, Note, NoteEvent

# Notes that start this close together are one chord, whose top note is the melody.
TOGETHER_S = 0.04
# A note this far under one that is still held accompanies it.
ACCOMPANIMENT_SEMITONES = 12.5
# Anything shorter is a breath, a consonant or a slip of the finger.
SHORTEST_NOTE_S = 0.04
# Well past MIDI's range: such a pitch is an error, as is one that is not a number.
WILDEST_PITCH = 256
# A sounding note's pitch is its curve's mean over this share of its length: past the scoop, and
# soon over whole cycles of a vibrato.
CURVE_SHARE = 0.4
# A curve is kept for 4 s.
MOST_BENDS = 400
_LEAST_S = 1e-3


class Melody:
    """The latest notes, in seconds and as sung. One that still sounds ends at infinity."""

    def __init__(self, most_notes: int | None) -> None:
        self.notes: deque[MelodyNote] = deque(maxlen=most_notes)
        self.ended: MelodyNote | None = None  # by the last event
        self.ended_curve = FLAT
        self._held: Note | None = None
        self._curve: deque[tuple[float, float]] = deque(maxlen=MOST_BENDS)
        self._bent_s = 0.0

    @property
    def sounding(self) -> bool:
        """Whether the last note is still held."""
        return self._held is not None

    def curve(self, note: MelodyNote) -> Curve:
        """Return the curve of the latest note, as far as `note` goes."""
        return read_curve(note, self._curve)

    def clear(self) -> None:
        """Forget the notes."""
        self.notes.clear()
        self._held = None

    def hear(self, event: NoteEvent) -> bool:
        """Take any event, and return whether it adds a note to the melody."""
        time_s, note, pitch = event.time_s, event.note, event.pitch
        self.ended = None
        if not (math.isfinite(time_s) and abs(pitch or 0) < WILDEST_PITCH):
            return False
        if event.kind is Kind.ON:
            return self._start(time_s, note.number if pitch is None else pitch, note)
        if note is self._held and event.kind is Kind.OFF:
            self.end(time_s, pitch)
        elif note is self._held and pitch is not None and time_s >= self._bent_s:
            onset_s, _, mean = self.notes[-1]
            share = (time_s - self._bent_s + _LEAST_S) / (
                CURVE_SHARE * (time_s - onset_s) + _LEAST_S
            )
            self.notes[-1] = MelodyNote(onset_s, math.inf, mean + min(share, 1) * (pitch - mean))
            self._curve.append((time_s, pitch))
            self._bent_s = time_s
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
        self._held, self._bent_s = note, onset_s
        self._curve.clear()
        self._curve.append((onset_s, pitch))
        return True

    def end(self, offset_s: float, settled_pitch: float | None = None) -> None:
        """End the sounding note, if there is one."""
        if not self._held:
            return
        self._held = None
        onset_s, _, pitch = self.notes.pop()
        pitch = pitch if settled_pitch is None else settled_pitch
        if offset_s - onset_s > SHORTEST_NOTE_S:
            self.ended_curve = self.curve(MelodyNote(onset_s, offset_s, pitch))
            self.ended = MelodyNote(onset_s, offset_s, pitch + self.ended_curve.late_semitones)
            self.notes.append(self.ended)

    def in_tune(self, tuning_semitones: float) -> list[MelodyNote]:
        """Return the notes with the singer's tuning taken out."""
        return [
            MelodyNote(onset, offset, pitch - tuning_semitones)
            for onset, offset, pitch in self.notes
        ]
