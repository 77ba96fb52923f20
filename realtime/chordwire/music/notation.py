"""Music as it is written: bars, note values and the spelling of pitches.

The rules for splitting and spelling follow Gould, "Behind Bars" (2011). Time is counted in ticks,
twelve to the beat, which holds sixteenths and their triplets.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from chordwire.music.chords import Chord
from chordwire.music.keys import Key, note_name
from chordwire.music.meter import Meter

BEAT_TICKS = 12
HALF_BEAT_TICKS = BEAT_TICKS // 2
THIRD_BEAT_TICKS = BEAT_TICKS // 3
QUARTER_BEAT_TICKS = BEAT_TICKS // 4

Clef = Literal[
    "treble", "tenor", "bass", "double bass"
]  # tenor and double bass sound an octave down

_LETTERS = "FCGDAEB"  # the line of fifths, from F at -1 to B at 5
# A chord tone's place on the line of fifths, from its root, by its semitones above that.
_CHORD_FIFTHS = {0: 0, 2: 2, 3: -3, 4: 4, 5: -1, 6: -6, 7: 1, 8: 8, 9: 3, 10: -2, 11: 5}
# Fb and B#. Beyond them lie the double accidentals, which a lead sheet avoids.
_FLATTEST, _SHARPEST = -8, 12


class Bar(NamedTuple):
    """`start` is the tick of its first beat. `meter` is the song's, in an odd bar too."""

    start: int
    beats: int
    meter: Meter
    key: Key

    @property
    def end(self) -> int:
        return self.start + BEAT_TICKS * self.beats

    @property
    def signature(self) -> Meter:
        return self.meter.of_beats(self.beats)


class WrittenNote(NamedTuple):
    """One stem, with the MIDI numbers on it from the lowest. With none, it is a rest."""

    start: int
    end: int
    pitches: tuple[int, ...] = ()


class Staff(NamedTuple):
    """One voice. Its notes are in order and do not overlap."""

    clef: Clef
    notes: list[WrittenNote]


@dataclass(frozen=True)
class LeadSheet:
    """A page of music. It begins at the tick `start`: inside the first bar, for a pickup."""

    title: str
    instrument: str
    program: int  # General MIDI, from 0
    bpm: float
    swing: bool
    start: int
    bars: list[Bar]
    staves: list[Staff]
    chords: dict[int, Chord]  # by the tick on which each starts


class Spelling(NamedTuple):
    """A letter, its sharps or minus its flats, and its octave. Middle C is in octave 4."""

    letter: str
    alter: int
    octave: int = 4


def spelled_root(chord: Chord, key: Key) -> Spelling:
    """Return the root as `Chord.symbol_in` writes it."""
    name = note_name(chord.root or 0, key)
    return Spelling(name[0], name.count("#") - name.count("b"))


def signature_alter(letter: str, key: Key) -> int:
    """Return what the key signature does to a letter."""
    return (key.sharps + 6 - _LETTERS.index(letter)) // 7


def spell(pitch: int, key: Key, chord: Chord | None = None, towards: int | None = None) -> Spelling:
    """Spell by the key; else by the chord; else as leaning on the next note, `towards`."""

    def from_fifths(flattest: int) -> int:
        return flattest + (7 * pitch - flattest) % 12

    # A minor key raises its sixth and seventh, and a major key borrows its flat third and seventh.
    fifths = from_fifths(key.sharps - (2 if key.minor else 3))
    if not -1 <= fifths - key.sharps <= 5:
        better = fifths
        if chord and chord.root is not None and pitch % 12 in chord.pitch_classes:
            root = spelled_root(chord, key)
            better = _LETTERS.index(root.letter) - 1 + 7 * root.alter
            better += _CHORD_FIFTHS[(pitch - chord.root) % 12]
        elif towards == pitch + 1:
            better = from_fifths(key.sharps + 1)
        elif towards == pitch - 1 and not key.minor:
            better = from_fifths(key.sharps - 5)
        fifths = better if _FLATTEST <= better <= _SHARPEST else fifths
        # Outside the key, only a minor key's leading note is worth an E# or a B#.
        if not (key.minor and (pitch + 1) % 12 == key.tonic):
            fifths += 12 * (fifths < _FLATTEST + 2) - 12 * (fifths > _SHARPEST - 2)
    fifths += 12 * (fifths < _FLATTEST) - 12 * (fifths > _SHARPEST)
    alter, letter = divmod(fifths + 1, 7)
    return Spelling(_LETTERS[letter], alter, (pitch - alter) // 12 - 1)


def triplet_beats(notes: Collection[WrittenNote]) -> set[int]:
    """Return the beats of simple time that these notes divide in three."""
    edges = (tick for note in notes for tick in (note.start, note.end))
    return {tick // BEAT_TICKS for tick in edges if tick % QUARTER_BEAT_TICKS}


def tied_values(note: WrittenNote, bar: Bar, triplets: Collection[int]) -> Iterator[WrittenNote]:
    """Split the part of a note or rest that lies in `bar` into values that show the beats."""
    start, end = max(note.start, bar.start), min(note.end, bar.end)
    while start < end:
        stop = next(
            stop
            for stop in range(end, start, -1)
            if _is_one_value(start, stop, bar, triplets, is_rest=not note.pitches)
        )
        yield WrittenNote(start, stop, note.pitches)
        start = stop


def _is_one_value(
    start: int, end: int, bar: Bar, triplets: Collection[int], *, is_rest: bool
) -> bool:
    beat, offset = divmod(start, BEAT_TICKS)
    length, beats, first = end - start, bar.beats, start - bar.start
    in_three = bar.meter.compound or beat in triplets
    if offset + length <= BEAT_TICKS:
        if in_three:
            return (
                length in (2, BEAT_TICKS) or (length in (4, 6, 8) and not offset % 4) or length == 4
            )
        return not length % QUARTER_BEAT_TICKS
    if beat in triplets or (end % BEAT_TICKS and end // BEAT_TICKS in triplets):
        return False
    middle = beats * HALF_BEAT_TICKS
    hides_middle = beats % 2 == 0 and beats > 2 and 0 < first < middle < first + length
    if not offset and not length % BEAT_TICKS:
        whole_beats = (2, 4) if bar.meter.compound else (2, 3, 4)
        return length // BEAT_TICKS in whole_beats and not (
            is_rest and (hides_middle or beats == 3)
        )
    # A quarter or a dotted quarter, on a beat or half way through one.
    return not (in_three or is_rest or hides_middle or offset % HALF_BEAT_TICKS) and length in (
        BEAT_TICKS,
        BEAT_TICKS + HALF_BEAT_TICKS,
    )
