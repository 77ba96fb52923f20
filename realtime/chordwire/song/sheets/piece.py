"""What every reader returns: a piece as it is played, timed in quarter notes."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chordwire.errors import ChordwireError
from chordwire.kernel import Doubles
from chordwire.music.keys import Key
from chordwire.music.meter import Meter
from chordwire.music.song import Section, WrittenChord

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
# How many fifths a mode's tonic lies above that of the major key with the same signature.
MODE_FIFTHS = {
    "lyd": -1, "maj": 0, "ion": 0, "mix": 1, "dor": 2, "min": 3, "aeo": 3, "phr": 4, "loc": 5,
}  # fmt: skip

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
    true of MIDI, whose chords are played in a part and not written as symbols. `words` has an
    entry for each bar, or none.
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
    sections: tuple[Section, ...] = ()
    words: tuple[str, ...] = ()
    stamps: tuple[tuple[int, int], ...] = ()  # as in `Song`


def without_basses(chords: tuple[WrittenChord, ...]) -> tuple[WrittenChord, ...]:
    """Return the chords as the chord model labels them."""
    return tuple(span._replace(chord=span.chord._replace(bass=None)) for span in chords)


def text_lines(data: bytes) -> list[str]:
    """Return the lines of a text file. Latin-1 spoils only the accents of titles and words."""
    if b"\0" in data:
        raise ChordwireError("it is not UTF-8 text: save it as UTF-8")
    return re.split(r"\r\n|\r|\n", data.decode("utf-8-sig", errors="replace"))


def key_of_signature(sharps: int, mode: str | None) -> Key:
    """Return the key for a signature and a mode; a church mode counts by its third."""
    fifths_above_major = MODE_FIFTHS.get((mode or "")[:3].lower(), 0)
    return Key(7 * (sharps + fifths_above_major) % 12, fifths_above_major >= 2)
