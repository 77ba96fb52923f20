"""What every reader returns: a piece as it is played, timed in quarter notes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.errors import ChordwireError
from chordwire.kernel import Doubles
from chordwire.music.chords import Chord
from chordwire.music.keys import Key
from chordwire.music.meter import Meter

NOTE = np.dtype(
    [("start", "f8"), ("length", "f8"), ("pitch", "i2"), ("velocity", "i2"), ("part", "i2")]
)
Notes = NDArray[np.void]

# Far below any written note value, and far above the rounding of tuplets.
SAME_TIME_QUARTERS = 1e-3
DEFAULT_VELOCITY = 80

# A symphony's movement has a few hundred bars and some 20,000 notes.
MAX_BARS = 10_000
MAX_NOTES = 100_000
MAX_QUARTERS = 40_000
MAX_METER_NUMBER = 128
# Quarter notes a minute. A mark outside this range is a slip, or stands for a pause.
SLOWEST_TEMPO, FASTEST_TEMPO = 4, 2000


COMMON_TIME = Meter(4, 4)


def checked_meter(numerator: int, denominator: int) -> Meter:
    """Return the meter, unless no music could be written in it."""
    if not (0 < numerator <= MAX_METER_NUMBER and 0 < denominator <= MAX_METER_NUMBER):
        raise ChordwireError(f"the time signature {numerator}/{denominator} is out of range")
    # Songbooks use cut time and 4/4 for the same tunes, so both count four beats.
    return COMMON_TIME if (numerator, denominator) == (2, 2) else Meter(numerator, denominator)


def check_size(*, bars: int = 0, notes: int = 0, quarters: float = 0) -> None:
    """Refuse a piece that is past one of the limits."""
    for count, limit, unit in (
        (bars, MAX_BARS, "bars"),
        (notes, MAX_NOTES, "notes"),
        (quarters, MAX_QUARTERS, "quarter notes of music"),
    ):
        if not count <= limit:
            raise ChordwireError(f"it holds more than {limit:,} {unit}: split it into pieces")


class WrittenChord(NamedTuple):
    """A chord label, in the time unit of whatever holds it."""

    start: float
    length: float
    chord: Chord


class Remark(NamedTuple):
    """Something that the user should know about a file, or about a tune in a book."""

    source: str
    reason: str

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"


@dataclass(frozen=True)
class Piece:
    """One tune or score with its repeats played out. Time 0 is a downbeat.

    `bar_lines` holds each bar's start and then the last bar's end; `meters` and `written_keys`
    have one entry a bar. `tempos` has rows of start and quarter notes a minute. `performed` is
    true of MIDI, whose chords are played in a part and not written as symbols.
    """

    title: str
    notes: Notes
    parts: tuple[str, ...]
    chords: tuple[WrittenChord, ...]
    bar_lines: Doubles
    meters: tuple[Meter, ...]
    written_keys: tuple[Key | None, ...]
    tempos: Doubles
    warnings: tuple[str, ...] = ()
    performed: bool = False


def key_of_signature(sharps: int, mode: str | None) -> Key:
    """Return the key for a signature and a mode; a church mode counts by its third."""
    modes = ("lydian", "major", "mixolydian", "dorian", "minor", "phrygian", "locrian")
    name = "minor" if mode == "aeolian" else mode
    fifths_above_major = modes.index(name) - 1 if name in modes else 0
    return Key(7 * (sharps + fifths_above_major) % 12, fifths_above_major >= 2)
