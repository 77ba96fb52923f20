"""Keys, and how a note is spelt in one."""

import re
from typing import NamedTuple

from chordwire.errors import ChordwireError

_LETTERS = "FCGDAEB"  # the line of fifths, from F at -1 to B at 5
_MINOR_TO_RELATIVE_MAJOR = 3
_KEY_TEXT = re.compile(r"([a-g])[ -]?(#|♯|sharp|b|♭|flat)?[ :_-]*(major|maj|minor|min|m)?", re.I)


def _spell(pitch_class: int, flattest: int) -> str:
    """Name a pitch class within the twelve fifths that start `flattest` fifths above C."""
    fifths = flattest + (7 * pitch_class - flattest) % 12
    sharps, letter = divmod(fifths + 1, 7)
    if abs(sharps) > 1 or (sharps, _LETTERS[letter]) in ((-1, "F"), (-1, "C"), (1, "E"), (1, "B")):
        return _spell(pitch_class, -6 if sharps < 0 else -1)  # charts write B for C flat
    return _LETTERS[letter] + {-1: "b", 0: "", 1: "#"}[sharps]


class Key(NamedTuple):
    """A tonic pitch class (0 is C) and a mode."""

    tonic: int
    minor: bool = False

    @property
    def sharps(self) -> int:
        """The key signature, from -5 (five flats) to 6."""
        return (7 * (self.tonic + _MINOR_TO_RELATIVE_MAJOR * self.minor) + 5) % 12 - 5

    @property
    def scale(self) -> tuple[int, ...]:
        """The pitch classes of the major or natural minor scale, from the tonic up."""
        steps = (0, 2, 3, 5, 7, 8, 10) if self.minor else (0, 2, 4, 5, 7, 9, 11)
        return tuple((self.tonic + step) % 12 for step in steps)

    @property
    def name(self) -> str:
        """Such as "Bb major" or "F# minor"."""
        return f"{note_name(self.tonic, self)} {'minor' if self.minor else 'major'}"


def note_name(pitch_class: int, key: Key | None = None) -> str:
    """Spell a pitch class as a chart in `key` would: Db in A flat major, C# in A major."""
    if key is None:
        return _spell(pitch_class, -4)
    # Major keys borrow flat degrees down to the second; minor keys need their leading note.
    return _spell(pitch_class, key.sharps - (2 if key.minor else 5))


def note_with_octave(note: int, key: Key | None) -> str:
    """Spell a MIDI number for `key`; 60 is C4."""
    return f"{note_name(note % 12, key)}{note // 12 - 1}"


KEYS = tuple(Key(tonic, minor) for minor in (False, True) for tonic in range(12))


def parse_key(text: str) -> Key:
    """Read a key as musicians type it: "C", "Bb", "f#m", "E flat major", "A minor"."""
    match = _KEY_TEXT.fullmatch(text.strip())
    if not match:
        raise ChordwireError(f"{text!r} is not a key: write it like C, Bb, F#m or 'A minor'")
    letter, accidental, mode = match.groups("")
    shift = (accidental.lower() in ("#", "♯", "sharp")) - (accidental.lower() in ("b", "♭", "flat"))
    minor = mode == "m" or mode.lower().startswith("min")
    return Key((7 * (_LETTERS.index(letter.upper()) - 1) + shift) % 12, minor)
