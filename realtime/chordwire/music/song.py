"""A song as a band plays it: bars, chords and perhaps a melody, with its repeats played out."""

import bisect
import functools
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.music.chords import Chord
from chordwire.music.keys import Key
from chordwire.music.meter import Meter


class WrittenChord(NamedTuple):
    """A chord label, in the time unit of whatever holds it."""

    start: float
    length: float
    chord: Chord


class Section(NamedTuple):
    """A passage from `bar`, counted from 0, up to the next. One at a double bar has no name."""

    bar: int
    name: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Song:
    """Times are in beats, and 6/8 has two to a bar. Beat 0 is a downbeat, so a pickup is later.

    `bars` holds the downbeats and `end` is the last bar's end. Where `chords` leaves a gap, the
    harmony is open. `keys` gives each key with its first beat. `melody` has rows of start, length
    and MIDI pitch, one note at a time, and none in a chart. `meter` is the commonest one. `words`
    are those that start in each bar, and `warnings` say what a reader had to leave out or guess.
    """

    title: str
    bars: NDArray[np.float64]
    end: float
    chords: tuple[WrittenChord, ...]
    keys: tuple[tuple[float, Key], ...]
    meter: Meter = field(default_factory=Meter)
    bpm: float | None = None
    melody: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 3)))
    sections: tuple[Section, ...] = ()
    words: tuple[str, ...] = ()
    stamps: tuple[tuple[int, int], ...] = ()  # bars, with the second at which a recording has them
    is_loop: bool = False  # a progression that goes round until it is stopped
    tuning_semitones: float = 0.0  # how far above the chords a melody that was sung lies
    warnings: tuple[str, ...] = ()

    @property
    def beats_per_bar(self) -> int:
        return self.meter.beats_per_bar

    @property
    def compound(self) -> bool:
        return self.meter.compound

    @functools.cached_property
    def bar_lines(self) -> list[float]:
        """Each bar's start, and then the end."""
        return [*self.bars.tolist(), self.end]

    @functools.cached_property
    def key(self) -> Key:
        """The key of the most bars."""
        return Counter(map(self.key_at, self.bars.tolist())).most_common(1)[0][0]

    def key_at(self, beat: float) -> Key:
        return self.keys[max(bisect.bisect_right(self.keys, beat, key=lambda k: k[0]) - 1, 0)][1]

    def bar_at(self, beat: float) -> int:
        """Return the bar that holds `beat`, from 0; beyond the ends, the first or the last."""
        return bisect.bisect_right(self.bar_lines, beat, 1, len(self.bars)) - 1

    def chord_at(self, beat: float) -> Chord | None:
        """Return the chord that is written at `beat`, or None where the song leaves it open."""
        index = bisect.bisect_right(self.chords, beat, key=lambda span: span.start) - 1
        span = self.chords[index] if index >= 0 else None
        return span.chord if span and beat < span.start + span.length else None


class SongPlace(NamedTuple):
    """Where the band is in a song, for a cursor on its chart."""

    bar: int  # counted from 0
    beat: float  # from the song's start, and below 0 in a count-in
    section: str
    state: str  # "waiting", "counting", "playing" or "ended"
    semitones: int  # how far above the written key it is played
    loop: tuple[int, int] | None = None  # the first bar that loops, and the one after the last
