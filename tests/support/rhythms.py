"""Melodies in beats, performed by a singer whose tempo wanders."""

from fractions import Fraction
from typing import NamedTuple

import mido
import numpy as np

from chordwire import Event
from chordwire.beat.clock import BeatClock
from chordwire.music.names import parse_note
from chordwire.offline import demo

WINDOW_S = 0.07
STEP_S = 0.01


class Performance(NamedTuple):
    notes: np.ndarray  # onset_s, offset_s, pitch
    beats_s: np.ndarray  # from the first downbeat


def perform(melody, bpm, *, seed=0, wander=0.08, jitter_s=0.012, slips=0.0):
    """Time `melody` (beat, length, pitch). `slips` is the share of notes lost, and split."""
    rng = np.random.default_rng(seed)
    start_s, phase, phrase_beats = rng.uniform((0.5, 0, 12), (3, 2 * np.pi, 38))
    turn = 2 * np.pi / phrase_beats

    def seconds(beats):
        return start_s + (beats + wander / turn * np.sin(phase + turn * beats)) * 60 / bpm

    beats, lengths, pitches = np.array(melody, float).T
    onsets = np.maximum.accumulate(seconds(beats) + rng.normal(0, jitter_s, len(beats)))
    notes = np.column_stack([onsets, seconds(beats + 0.95 * lengths), pitches])
    halves = notes[rng.random(len(notes)) < slips]
    halves[:, 0] += rng.uniform(0.2, 0.8, len(halves)) * (halves[:, 1] - halves[:, 0])
    notes = np.vstack([notes[rng.random(len(notes)) >= slips], halves])
    notes = notes[notes[:, 0].argsort()]
    limits = np.append(notes[1:, 0], np.inf)
    notes[:, 1] = np.minimum(np.maximum(notes[:, 1], notes[:, 0] + 0.03), limits)
    return Performance(notes, seconds(np.arange(np.ceil(beats[-1] + lengths[-1]) + 1)))


def events_of(notes):
    """Return the events of rows of onset, offset and pitch, one note at a time."""
    return [
        Event(float(time), mido.Message(kind, note=round(pitch)), float(pitch))
        for onset, offset, pitch in notes
        for time, kind in ((onset, "note_on"), (offset, "note_off"))
    ]


def as_it_unfolds(notes):
    """Yield the time every 10 ms, with the events that have happened since."""
    events = events_of(notes)[::-1]
    for step in range(round(notes[-1][1] / STEP_S) + 2):
        due = []
        while events and events[-1].time <= step * STEP_S:
            due.append(events.pop())
        yield step * STEP_S, due


def live_beats(notes, beats_per_bar=None):
    """Return when a tracking clock passes each beat, and that beat's place in its bar."""
    clock, beats = BeatClock(beats_per_bar=beats_per_bar), [(-np.inf, 0)]
    for now_s, events in as_it_unfolds(notes):
        for event in events:
            if event.message.type == "note_on":
                clock.hear(event.time, event.pitch)
            else:
                clock.release(event.time)
        position = clock.position(now_s)
        beat, past = divmod(position.beat, 1)
        if position.playing and past < 0.2 and now_s - beats[-1][0] > 30 / position.bpm:
            beats.append((now_s, beat % position.beats_per_bar))
    return np.array(beats[1:]).reshape(-1, 2).T


def chord_changes(harmonizer, notes):
    """Return the times at which a harmonizer moves to a new chord."""
    times_s = []
    for now_s, events in as_it_unfolds(notes):
        before = harmonizer.chord
        harmonizer.process(events, now_s)
        if harmonizer.chord not in (before, "N"):
            times_s.append(now_s)
    return np.array(times_s)


def tune(text, pickup=0.0):
    """Read words such as "G4:1.5", a note and its beats, into rows of beat, length and pitch."""
    rows, beat = [], pickup
    for name, _, beats in (word.partition(":") for word in text.split()):
        length = float(Fraction(beats or 1))
        rows.append((beat, length, parse_note(name)))
        beat += length
    return rows


# Traditional tunes, each with its beats in a bar. Beat 0 is a downbeat.
LANG_SYNE = (tune(2 * f"{demo.VERSE} ", pickup=3), 4)
GRACE = (
    tune(
        2
        * """D4 G4:2 B4:1/2 G4:1/2 B4:2 A4 G4:2 E4 D4:2 D4 G4:2 B4:1/2 G4:1/2 B4:2 A4 D5:5
        B4 D5:2 B4:1/2 G4:1/2 B4:2 A4 G4:2 E4 D4:2 D4 G4:2 B4:1/2 G4:1/2 B4:2 A4 G4:5 """,
        pickup=2,
    ),
    3,
)
WEASEL = (
    tune(
        2
        * """G4:1/3 C5:2/3 C5:1/3 D5:2/3 D5:1/3 E5:1/3 G5:1/3 E5:1/3 C5:2/3 G4:1/3 C5:2/3 C5:1/3
        D5:2/3 D5:1/3 E5 C5:2/3 G4:1/3 C5:2/3 C5:1/3 D5:2/3 D5:1/3 E5:1/3 G5:1/3 E5:1/3 C5
        A5 D5:2/3 F5:1/3 E5 C5:2/3 """,
        pickup=5 / 3,
    ),
    2,
)
