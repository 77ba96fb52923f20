"""Turns the note filter's decisions into notes, with velocity, fine pitch and bend."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Protocol

from chordwire.evidence.outputs import DETUNE, LEVEL, LEVEL_UNIT_DB
from chordwire.kernel import Floats
from chordwire.music.note import SHORTEST_NOTE_S, Kind, Note, NoteEvent
from chordwire.music.parts import MELODY
from chordwire.music.pitch import LOWEST_PITCH
from chordwire.music.rates import HOP_S
from chordwire.notes.filter import NO_KEY, Changes
from chordwire.notes.instrument import InstrumentSettings
from chordwire.notes.melody import MelodyPrior
from chordwire.notes.tuner import Tuner
from chordwire.notes.velocity import db_to_velocity, treble_lift_db

# A bend stays at rest within these distances of the note. The first estimate is the roughest.
_FIRST_REST_SEMITONES = 0.25
_REST_SEMITONES = 0.08
# A guitarist bends by up to three semitones. With no bend to show it, a tone is the most.
_FARTHEST_SEMITONES = 3.6
_UNBENT_SEMITONES = 2.3
_STRING_LEAP_S = 0.045
# The network places a sound this far from a key at most.
_SURE_DETUNE_SEMITONES = 2.5
# Smaller moves are inaudible, and would only crowd the MIDI cable.
_LEAST_BEND_SEMITONES = 0.03
# The share of each new estimate in the bend: a 14 ms time constant, which passes a vibrato.
_BEND_SHARE = 0.5
# A synth's release should not swoop, so the bend is centred this long after the last note.
_RELEASE_S = 0.25
# Without bend, pitch is needed only for the tuner and the settled note.
_UNBENT_HOPS = 8
# The settled pitch is the median of at most this many estimates, the latest. One voice's is higher,
# since its scoop and its fall both lie under the note.
_SETTLED_QUANTILE = (0.5, 0.62)
_SETTLING_ESTIMATES = 400


class Sound(Protocol):
    """What the tracker asks of the present hop, as `FrontEnd` gives it."""

    @property
    def reference_db(self) -> float: ...
    @property
    def is_cut_off(self) -> bool: ...
    def refine(self, pitch: float) -> float: ...


@dataclass
class _Sounding:
    record: Note
    onset_s: float
    pitch: float
    home: float  # the pitch at which it is not bent
    bend: float = 0.0
    far_s: float = 0.0  # how long it has been over a tone from its key
    estimates: deque[tuple[float, float]] = field(
        default_factory=lambda: deque(maxlen=_SETTLING_ESTIMATES)
    )


class NoteTracker:
    """Holds the notes that sound, and appends their events to `events`."""

    def __init__(
        self,
        front_end: Sound,
        evidence: Floats,
        tuner: Tuner,
        settings: InstrumentSettings,
        *,
        bend: bool | None,
        melody: MelodyPrior | None = None,
    ) -> None:
        self.events: list[NoteEvent] = []
        self._melody = melody
        self._front_end, self._evidence, self._tuner = front_end, evidence, tuner
        self._one_note = settings.one_note
        # A string that sounds alone may bend the one wheel that a chord would have to share.
        self._alone = bend is None and settings.bend_alone and not settings.one_note
        self._bends = self._alone or (settings.one_note if bend is None else bend)
        self._farthest_semitones = _FARTHEST_SEMITONES if self._bends else _UNBENT_SEMITONES
        # A leap sounds before its onset is sure. For this long it is not taken for a wide bend.
        self._leap_s = settings.onset_window_ms / 1000 if settings.one_note else _STRING_LEAP_S
        self._treble_db = settings.treble_velocity_db
        self._notes: dict[int, _Sounding] = {}
        # By key, or with one voice all under None: nothing there may be dated earlier.
        self._ended_s: dict[int | None, float] = {}
        self._first_s = self._rest_s = 0.0
        self._bent: Note | None = None  # one voice's bend outlasts its note
        self._hops = 0

    @property
    def pitch(self) -> float | None:
        """The fractional MIDI pitch of the latest note that still sounds."""
        return next(reversed(self._notes.values())).pitch if self._notes else None

    def step(self, changes: Changes, earliest_s: float, now_s: float) -> None:
        """Take in what `NoteFilter.step` returned, and date none before `earliest_s`."""
        for from_key, to_key, time_s in changes:
            if from_key == NO_KEY:
                self._start(int(to_key), max(time_s, earliest_s))
            elif to_key == NO_KEY:
                self._end(int(from_key), max(time_s, earliest_s))
            else:  # the note's sound has moved to another key
                moved = {int(from_key): int(to_key)}
                self._notes = {moved.get(key, key): note for key, note in self._notes.items()}
        self._follow(now_s)

    def drain(self) -> list[NoteEvent]:
        """Return the events so far, and forget them."""
        events, self.events = self.events, []
        return events

    def _start(self, key: int, time_s: float, velocity: int | None = None) -> None:
        """Start a note."""
        time_s = max(time_s, self._ended_s.get(None if self._one_note else key, self._first_s))
        number, pitch = key + LOWEST_PITCH, self._estimate(key)
        level_db = self._front_end.reference_db + LEVEL_UNIT_DB * self._evidence[key, LEVEL]
        level_db += treble_lift_db(number, self._treble_db)
        record = Note(MELODY, number, velocity or db_to_velocity(float(level_db)))
        note = self._notes[key] = _Sounding(record, time_s, pitch, number)
        if self._alone:
            note.home, self._bent = number + self._tuner.semitones, None
        elif self._bends and self._one_note:
            note.bend = pitch - number if abs(pitch - number) > _FIRST_REST_SEMITONES else 0.0
            self._bent = record if note.bend else None
        self._emit(time_s, Kind.ON, record, pitch, pitch if note.bend else None)

    def _end(self, key: int, time_s: float) -> None:
        """End a note, with its settled pitch."""
        note = self._notes.pop(key)
        time_s = max(time_s, note.onset_s + SHORTEST_NOTE_S)
        self._ended_s[None if self._one_note else key] = time_s
        self._emit(time_s, Kind.OFF, note.record, settled := self._settled(note, time_s))
        if self._melody:
            self._melody.hear(settled, time_s - note.onset_s, self._tuner.semitones)
        self._rest_s = time_s + _RELEASE_S

    def _follow(self, now_s: float) -> None:
        """Bend the notes that sound, and show them to the tuner."""
        self._hops += 1
        bends = self._bends and not (self._alone and len(self._notes) > 1)
        hops = 1 if bends else _UNBENT_HOPS
        if self._hops % hops:
            return
        if not self._notes:
            self._tuner.rest(hops * HOP_S)
            if self._bent and (self._one_note or self._alone) and now_s > self._rest_s:
                self._rest(now_s)
        elif self._front_end.is_cut_off:
            return
        for key, note in list(self._notes.items()):
            estimate = self._estimate(key)
            note.estimates.append((now_s, estimate))
            self._tuner.hear(estimate, hops * HOP_S / len(self._notes))
            note.pitch += (estimate - note.pitch) * (_BEND_SHARE if bends else 1)
            apart = abs(note.pitch - note.record.number)
            note.far_s = (note.far_s + hops * HOP_S) * (apart > _UNBENT_SEMITONES)
            if 0 < note.far_s < self._leap_s:
                continue
            if apart > self._farthest_semitones:
                self._take_over(key, now_s)
            elif bends:
                self._bend(note, now_s)

    def silence(self, now_s: float) -> None:
        """End every note, and centre the bend."""
        for key in list(self._notes):
            self._end(key, now_s)
        self._rest(max([now_s, *self._ended_s.values()]))

    def take_over(self, other: "NoteTracker", now_s: float) -> None:
        """End the notes of another preset's tracker, and date none of our own before those ends."""
        other.silence(now_s)
        self.events = other.events
        self._first_s = max([now_s, *other._ended_s.values()])

    def _estimate(self, key: int) -> float:
        """The evidence says which partials are the note's; their peaks say just where it is."""
        detune: float = self._evidence.item(key, DETUNE)
        if abs(detune) > _SURE_DETUNE_SEMITONES:
            detune = math.copysign(_SURE_DETUNE_SEMITONES, detune)
        guess = key + LOWEST_PITCH + self._tuner.semitones + detune
        if len(self._notes) > (key in self._notes):  # in a chord, the peaks may be another note's
            return guess
        return self._front_end.refine(guess)

    def _settled(self, note: _Sounding, end_s: float) -> float:
        """A voice means the pitch that it comes to. A string is written where it was struck."""
        # An end is dated back, and by the time that it is known the next note's pitch sounds.
        own_s = max(end_s, note.estimates[0][0]) if note.estimates else end_s
        estimates = [pitch for time_s, pitch in note.estimates if time_s <= own_s] or [note.pitch]
        if not self._one_note:
            own = note.record.number + self._tuner.semitones
            estimates = [each for each in estimates if abs(each - own) < 0.5] or [own]
        return sorted(estimates)[int(len(estimates) * _SETTLED_QUANTILE[self._one_note])]

    def _take_over(self, key: int, now_s: float) -> None:
        """A sound that has glided too far from its note becomes a new one."""
        note = self._notes[key]
        if abs(key + LOWEST_PITCH - note.record.number) > 1:
            self._end(key, now_s)
            self._start(key, now_s, note.record.velocity)

    def _bend(self, note: _Sounding, now_s: float) -> None:
        off_key = note.pitch - note.home
        rest = _FIRST_REST_SEMITONES if self._alone else _REST_SEMITONES
        if abs(off_key - note.bend) > (_LEAST_BEND_SEMITONES if note.bend else rest):
            note.bend, self._bent = off_key, note.record
            self._emit(now_s, Kind.BEND, note.record, note.record.number + off_key)

    def _rest(self, time_s: float) -> None:
        if self._bent:
            self._emit(time_s, Kind.REST, self._bent, None)
        self._bent = None

    def _emit(
        self,
        time_s: float,
        kind: Kind,
        note: Note,
        pitch: float | None,
        bent_to: float | None = None,
    ) -> None:
        self.events.append(NoteEvent(time_s, kind, note, pitch, bent_to, self._tuner.semitones))
