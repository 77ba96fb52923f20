"""Keys, and how a note is spelt in one."""

import re
from typing import Literal, NamedTuple

from chordwire.errors import ChordwireError
from chordwire.music.scale import MODES

Mode = Literal["", "dorian", "mixolydian", "blues"]

_LETTERS = "FCGDAEB"  # the line of fifths, from F at -1 to B at 5
# Semitones up to the major key that has the same signature. A blues is written as a major key.
_TO_RELATIVE_MAJOR = {"major": 0, "minor": 3, "dorian": 10, "mixolydian": 5, "blues": 0}
# Major keys borrow flat degrees down to the second; minor keys need their leading note.
_FLATTEST_FIFTHS = {"major": 5, "minor": 2, "dorian": 3, "mixolydian": 4, "blues": 5}
_KEY_TEXT = re.compile(
    r"([a-g])[ -]?(#|♯|sharp|b|♭|flat)?[ :_-]*"
    r"(major|maj|ionian|minor|min|m|aeolian|dorian|dor|mixolydian|mixo|mix|blues)?",
    re.I,
)


def _spell(pitch_class: int, flattest: int) -> str:
    """Name a pitch class within the twelve fifths that start `flattest` fifths above C."""
    fifths = flattest + (7 * pitch_class - flattest) % 12
    sharps, letter = divmod(fifths + 1, 7)
    if abs(sharps) > 1 or (sharps, _LETTERS[letter]) in ((-1, "F"), (-1, "C"), (1, "E"), (1, "B")):
        return _spell(pitch_class, -6 if sharps < 0 else -1)  # charts write B for C flat
    return _LETTERS[letter] + {-1: "b", 0: "", 1: "#"}[sharps]


class Key(NamedTuple):
    """A tonic pitch class (0 is C), whether its triad is minor, and any `mode` but those two."""

    tonic: int
    minor: bool = False
    mode: Mode = ""

    @property
    def mode_name(self) -> str:
        """Such as "major" or "dorian"."""
        return self.mode or ("minor" if self.minor else "major")

    @property
    def sharps(self) -> int:
        """The key signature, from -5 (five flats) to 6."""
        return (7 * (self.tonic + _TO_RELATIVE_MAJOR[self.mode_name]) + 5) % 12 - 5

    @property
    def scale(self) -> tuple[int, ...]:
        """Seven pitch classes from the tonic up. Under a blues, a band plays Mixolydian."""
        steps = MODES["mixolydian" if self.mode == "blues" else self.mode_name]
        return tuple((self.tonic + step) % 12 for step in steps)

    @property
    def name(self) -> str:
        """Such as "Bb major" or "D dorian"."""
        return f"{note_name(self.tonic, self)} {self.mode_name}"

    def transposed(self, semitones: int) -> "Key":
        """The same mode, moved up."""
        return self._replace(tonic=(self.tonic + semitones) % 12)


def note_name(pitch_class: int, key: Key | None = None) -> str:
    """Spell a pitch class as a chart in `key` would: Db in A flat major, C# in A major."""
    if key is None:
        return _spell(pitch_class, -4)
    return _spell(pitch_class, key.sharps - _FLATTEST_FIFTHS[key.mode_name])


def note_with_octave(note: int, key: Key | None) -> str:
    """Spell a MIDI number for `key`; 60 is C4."""
    return f"{note_name(note % 12, key)}{note // 12 - 1}"


KEYS = tuple(Key(tonic, minor) for minor in (False, True) for tonic in range(12))
DORIAN, MIXOLYDIAN, BLUES = (
    Key(0, True, "dorian"),
    Key(0, False, "mixolydian"),
    Key(0, False, "blues"),
)
_MODES_BY_START = {
    "min": Key(0, True),
    "aeo": Key(0, True),
    "dor": DORIAN,
    "mix": MIXOLYDIAN,
    "blu": BLUES,
}


def parse_key(text: str) -> Key:
    """Read a key as musicians type it: "C", "Bb", "f#m", "E flat major", "D dorian", "A blues"."""
    match = _KEY_TEXT.fullmatch(text.strip())
    if not match:
        raise ChordwireError(
            f"{text!r} is not a key: write it like C, Bb, F#m, 'A minor', 'D dorian', "
            "'G mixolydian' or 'E blues'"
        )
    letter, accidental, mode = match.groups("")
    shift = (accidental.lower() in ("#", "♯", "sharp")) - (accidental.lower() in ("b", "♭", "flat"))
    tonic = (7 * (_LETTERS.index(letter.upper()) - 1) + shift) % 12
    return _MODES_BY_START.get("min" if mode == "m" else mode[:3].lower(), Key(0)).transposed(tonic)
