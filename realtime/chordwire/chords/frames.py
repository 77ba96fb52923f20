"""The melody cut into beats, which is all that the submodels see of it."""

import math
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from chordwire.chords.singer import Intonation
from chordwire.kernel import Floats

# A note this close to a beat is on it: more than a performer's error, less than a sixteenth.
ON_BEAT_BEATS = 0.15
# A note counts for this long after its release, so that staccato and legato are heard alike.
RING_BEATS = 0.25
# After this much silence the next note opens a new section, and bars are counted afresh.
SECTION_REST_BARS = 2
# A note that is followed by no other for this long closes a phrase.
CLOSING_BEATS = 1.9
# No melody has more notes than this in a beat and the two notes before it.
RECENT_NOTES = 16


class MelodyNote(NamedTuple):
    """A melody note. `pitch` is a fractional MIDI number in the singer's own tuning."""

    onset: float
    offset: float
    pitch: float


class Place(IntEnum):
    """A beat's place in the bar."""

    DOWNBEAT = 0
    MIDDLE = 1  # the third beat of four
    SECOND_OF_TWO = 2
    WEAK = 3
    UPBEAT = 4


def place_of(beat_in_bar: int, beats_per_bar: int) -> Place:
    """Return the place of a beat, counted from 0."""
    if beat_in_bar == 0:
        return Place.DOWNBEAT
    if beats_per_bar == 2:
        return Place.SECOND_OF_TWO
    if 2 * beat_in_bar == beats_per_bar:
        return Place.MIDDLE
    return Place.UPBEAT if beat_in_bar == beats_per_bar - 1 else Place.WEAK


class Tone(NamedTuple):
    """A note as one beat sees it. Times are in beats from that beat."""

    pitch: float
    onset: float
    offset: float
    share: float  # of the beat
    step: int | None  # semitones from the note before


class BarPlace(NamedTuple):
    """Where a beat lies. A tracked beat has several likely places, and no known bar."""

    places: tuple[tuple[Place, float], ...]  # each with its probability
    beats_per_bar: int
    bar: float | None = None  # bars since the section's first downbeat; negative in a pickup


class Frame(NamedTuple):
    """One beat of melody. Only a whole take tells what comes `after` it, and its `goal`."""

    metre: BarPlace
    before: Tone | None  # the last note struck before this beat, whether or not it still sounds
    tones: tuple[Tone, ...]  # the notes struck in this beat
    after: Tone | None = None  # the first note struck after this beat
    goal: Tone | None = None  # the next note, from this beat on, that closes a phrase
    intonation: Intonation = Intonation()
    length_s: float = 1.0
    heard_beats: float = math.inf  # how far the melody is known, from this beat's start

    def likelihoods(self, tone: Tone) -> Floats:
        """Return how well each pitch class explains `tone`, by how much of it has been heard."""
        beats = min(tone.offset, self.heard_beats) - tone.onset
        return self.intonation.likelihoods(tone.pitch, beats * self.length_s)

    @property
    def struck(self) -> Tone | None:
        """The note struck on the beat."""
        return self.tones[0] if self.tones and self.tones[0].onset < ON_BEAT_BEATS else None

    @property
    def held(self) -> Tone | None:
        """The note tied over the beat."""
        is_held = self.before and self.before.offset > ON_BEAT_BEATS and not self.struck
        return self.before if is_held else None

    @property
    def sounding(self) -> tuple[Tone, ...]:
        """Every note that takes up some of the beat."""
        return (self.before, *self.tones) if self.before and self.before.share else self.tones


def cut_frame(notes: Sequence[MelodyNote], start: float, end: float, metre: BarPlace) -> Frame:
    """Return the beat from `start` to `end`, given the latest notes in the same unit of time."""
    length, following = end - start, 1.0
    tones: list[Tone] = []
    for index in range(len(notes) - 1, -1, -1):
        note = notes[index]
        onset, offset = (note.onset - start) / length, (note.offset - start) / length
        if onset >= 1 - ON_BEAT_BEATS:
            continue
        onset = 0.0 if abs(onset) < ON_BEAT_BEATS else onset
        share = max(0.0, min(offset + RING_BEATS, following) - max(onset, 0.0))
        step = round(note.pitch - notes[index - 1].pitch) if index else None
        tone = Tone(note.pitch, onset, offset, share, step)
        if onset < 0:
            return Frame(metre, tone, tuple(reversed(tones)), length_s=length)
        tones.append(tone)
        following = onset
    return Frame(metre, None, tuple(reversed(tones)), length_s=length)


class Sections:
    """Counts bars from the first downbeat of the present section, for the place in the phrase."""

    def __init__(self) -> None:
        self._first_bar: int | None = None

    def hear(self, bar: float, rest_bars: float) -> None:
        """Take a note that starts at `bar`, after a silence of `rest_bars`."""
        if self._first_bar is None or rest_bars >= SECTION_REST_BARS or bar < self._first_bar - 1:
            # An entry after the second beat of four is a pickup to the next bar.
            self._first_bar = int((bar + 0.7) // 1)

    def bars_in(self, bar: float) -> float | None:
        """Return how far `bar` lies into the section, or None before any note."""
        return None if self._first_bar is None else bar - self._first_bar


def cut_take(
    notes: Sequence[MelodyNote], beats: Sequence[float], numbers: Sequence[int], beats_per_bar: int
) -> list[Frame]:
    """Cut a whole melody at `beats`, whose last item ends the last frame.

    `numbers` gives each beat's number in its bar, from 0.
    """
    frames, sections, bar, heard = [], Sections(), 0, 0
    gaps = [after.onset - note.onset for note, after in pairwise(notes)] + [math.inf]
    goal = 0
    for start, end, number in zip(beats, beats[1:], numbers, strict=False):
        bar += number == 0
        length, bar_length = end - start, (end - start) * beats_per_bar
        place = bar + min(number, beats_per_bar - 1) / beats_per_bar
        bars_in = sections.bars_in(place)
        while heard < len(notes) and (onset := notes[heard].onset) < end - ON_BEAT_BEATS * length:
            rest = onset - notes[heard - 1].offset if heard else 0.0
            sections.hear(place + (onset - start) / bar_length, rest / bar_length)
            if onset < start + ON_BEAT_BEATS * length:
                bars_in = sections.bars_in(place)
            heard += 1
        metre = BarPlace(((place_of(number, beats_per_bar), 1.0),), beats_per_bar, bars_in)
        frame = cut_frame(notes[max(0, heard - RECENT_NOTES) : heard], start, end, metre)
        goal = max(goal, heard - len(frame.tones))
        while goal < len(notes) and gaps[goal] < CLOSING_BEATS * length:
            goal += 1
        after, closing = (_later_tone(notes, index, start, length) for index in (heard, goal))
        frames.append(Frame(metre, frame.before, frame.tones, after, closing, length_s=length))
    return frames


def _later_tone(
    notes: Sequence[MelodyNote], index: int, start: float, length: float
) -> Tone | None:
    if index >= len(notes):
        return None
    onset, offset, pitch = notes[index]
    step = round(pitch - notes[index - 1].pitch) if index else None
    return Tone(pitch, (onset - start) / length, (offset - start) / length, 0.0, step)
