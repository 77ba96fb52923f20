"""Names as print has them, with real sharps and flats."""

import re

from chordwire.music.chords import Chord
from chordwire.music.keys import Key

# After a note's letter, or before a degree's number.
_FLAT = re.compile(r"(?<=\b[A-G])b(?=m|dim|aug|sus|add|\W|\d|$)|b(?=\d)")


def with_signs(name: str) -> str:
    """Return "B♭m7♭5" for "Bbm7b5", and likewise for a note or a key."""
    return _FLAT.sub("♭", name).replace("#", "♯")


def chord_name(chord: Chord, key: Key | None) -> str:
    """Return the name on a chart in `key`."""
    return with_signs(chord.symbol_in(key))
