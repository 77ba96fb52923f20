"""Turns the note filter's decisions into MIDI, with velocity, fine pitch and bend."""

import statistics
from collections import deque
from dataclasses import dataclass, field

import mido

from chordwire.evidence.listener import Listener
from chordwire.evidence.network import DETUNE, LEVEL, LEVEL_UNIT_DB
from chordwire.kernel import Floats
from chordwire.music.pitch import LOWEST_PITCH, hz_to_pitch, pitch_to_hz
from chordwire.music.rates import HOP_S
from chordwire.notes.instrument import InstrumentSettings
from chordwire.notes.tuner import Tuner
from chordwire.notes.velocity import db_to_velocity, treble_lift_db
from chordwire.output.events import BEND_RANGE_SEMITONES, Event

_FULL_BEND_STEPS = 8192
# A bend stays at rest within these distances of the note. The first estimate is the roughest.
_FIRST_REST_SEMITONES = 0.25
_REST_SEMITONES = 0.08
# Smaller moves are inaudible, and would only crowd the MIDI cable.
_LEAST_BEND_SEMITONES = 0.03
# The share of each new estimate in the bend: a 14 ms time constant, which passes a vibrato.
_BEND_SHARE = 0.5
# A synth's release should not swoop, so the bend is centred this long after the last note.
_RELEASE_S = 0.25
# Without bend, pitch is needed only for the tuner and the settled note.
_UNBENT_HOPS = 8
# The settled pitch is the median of at most this many estimates, the latest.
_SETTLING_ESTIMATES = 400
# Keeps a note's end after its start in any file's ticks.
_SHORTEST_NOTE_S = HOP_S / 2


@dataclass
class _Note:
    number: int
    onset_s: float
    pitch: float
    bend: float = 0.0
    estimates: deque[float] = field(default_factory=lambda: deque(maxlen=_SETTLING_ESTIMATES))


class NoteTracker:
    """Holds the notes that sound, and appends their messages to `events`."""

    def __init__(
        self,
        listener: Listener,
        evidence: Floats,
        tuner: Tuner,
        settings: InstrumentSettings,
        *,
        bends: bool,
    ) -> None:
        self.events: list[Event] = []
        self._listener, self._evidence, self._tuner = listener, evidence, tuner
        self._one_note, self._bends = settings.one_note, bends
        self._treble_db = settings.treble_velocity_db
        self._notes: dict[int, _Note] = {}
        # By key, or with one voice all under None: nothing there may be dated earlier.
        self._ended_s: dict[int | None, float] = {}
        self._first_s = 0.0
        self._wheel = 0.0  # one voice's bend, which outlasts its note
        self._hops = 0

    @property
    def pitch(self) -> float | None:
        """The fractional MIDI pitch of the latest note that still sounds."""
        return next(reversed(self._notes.values())).pitch if self._notes else None

    def start(self, key: int, time_s: float) -> None:
        """Start a note, after its bend."""
        time_s = max(time_s, self._ended_s.get(None if self._one_note else key, self._first_s))
        note = self._notes[key] = _Note(key + LOWEST_PITCH, time_s, self._estimate(key))
        if self._bends and self._one_note:
            off_key = note.pitch - note.number
            note.bend = off_key if abs(off_key) > _FIRST_REST_SEMITONES else 0.0
            if note.bend != self._wheel:
                self._send_bend(time_s, note.bend, note.pitch)
        level_db = self._listener.scene.reference_db + LEVEL_UNIT_DB * self._evidence[key, LEVEL]
        level_db += treble_lift_db(note.number, self._treble_db)
        velocity = db_to_velocity(float(level_db))
        message = mido.Message("note_on", skip_checks=True, note=note.number, velocity=velocity)
        self.events.append(Event(time_s, message, note.pitch))

    def end(self, key: int, time_s: float) -> None:
        """End a note, with its settled pitch."""
        note = self._notes.pop(key)
        time_s = max(time_s, note.onset_s + _SHORTEST_NOTE_S)
        self._ended_s[None if self._one_note else key] = time_s
        settled = statistics.median(note.estimates or [note.pitch])
        message = mido.Message("note_off", skip_checks=True, note=note.number)
        self.events.append(Event(time_s, message, settled))

    def follow(self, now_s: float) -> None:
        """Bend the notes that sound, and show them to the tuner. Call it once a hop."""
        self._hops += 1
        hops = 1 if self._bends else _UNBENT_HOPS
        if self._hops % hops:
            return
        if not self._notes:
            self._tuner.rest(hops * HOP_S)
            if self._wheel and self._one_note and now_s > self._ended_s[None] + _RELEASE_S:
                self._send_bend(now_s, 0.0, None)
        elif self._listener.scene.is_cut_off:
            return
        for key, note in self._notes.items():
            estimate = self._estimate(key)
            note.estimates.append(estimate)
            self._tuner.hear(estimate, hops * HOP_S / len(self._notes))
            note.pitch += (estimate - note.pitch) * (_BEND_SHARE if self._bends else 1)
            if self._bends:
                self._bend(note, now_s)

    def silence(self, now_s: float) -> None:
        """End every note, and centre the bend."""
        for key in list(self._notes):
            self.end(key, now_s)
        if self._wheel:
            self._send_bend(max(now_s, *self._ended_s.values()), 0.0, None)

    def take_over(self, other: "NoteTracker", now_s: float) -> None:
        """End the notes of another preset's tracker, and date none of our own before those ends."""
        other.silence(now_s)
        self.events = other.events
        self._first_s = max([now_s, *other._ended_s.values()])

    def _estimate(self, key: int) -> float:
        """The evidence says which partials are the note's; their peaks say just where it is."""
        detune = float(self._evidence[key, DETUNE])
        detune = min(max(detune, -BEND_RANGE_SEMITONES), BEND_RANGE_SEMITONES)
        guess = key + LOWEST_PITCH + self._tuner.semitones + detune
        if len(self._notes) > (key in self._notes):  # in a chord, the peaks may be another note's
            return guess
        return hz_to_pitch(self._listener.analyser.refine_hz(pitch_to_hz(guess)))

    def _bend(self, note: _Note, now_s: float) -> None:
        off_key = note.pitch - note.number
        off_key = min(max(off_key, -BEND_RANGE_SEMITONES), BEND_RANGE_SEMITONES)
        if abs(off_key - note.bend) > (_LEAST_BEND_SEMITONES if note.bend else _REST_SEMITONES):
            note.bend = off_key
            self._send_bend(now_s, off_key, note.number + off_key)

    def _send_bend(self, time_s: float, semitones: float, pitch: float | None) -> None:
        self._wheel = semitones
        steps = round(semitones / BEND_RANGE_SEMITONES * _FULL_BEND_STEPS)
        steps = min(max(steps, -_FULL_BEND_STEPS), _FULL_BEND_STEPS - 1)
        message = mido.Message("pitchwheel", skip_checks=True, pitch=steps)
        self.events.append(Event(time_s, message, pitch))
