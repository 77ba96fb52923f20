"""Finding a device or port by what a person typed or saved."""

import re
import sys
import unicodedata
from collections.abc import Sequence

from chordwire.errors import ChordwireError

# Numbers that change with the order of plugging in: ALSA's `128:0` and `(hw:1,0)`.
_ALSA_NUMBERS = re.compile(r" \d+:\d+$| \(hw:\d+,\d+\)")
# Windows ends a port's name with its index, and puts `2- ` before a device seen on another socket.
_WINDOWS_NUMBERS = re.compile(r" \d+$|\b\d+- ")
# Curly quotes, hyphens and dashes.
_AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")


def stable_name(name: str) -> str:
    """Return `name` without the numbers that the system may hand out differently next time."""
    return (_WINDOWS_NUMBERS if sys.platform == "win32" else _ALSA_NUMBERS).sub("", name)


def _folded(name: str) -> str:
    """Systems and editors spell accents, spaces and punctuation otherwise than a keyboard does."""
    return " ".join(unicodedata.normalize("NFKC", name).translate(_AS_TYPED).casefold().split())


def closest_names(wanted: str, names: Sequence[str]) -> list[int]:
    """Return the places of the names that fit `wanted` best: whole names before parts."""
    typed = _folded(wanted)
    folded = [_folded(name) for name in names]
    stable = [stable_name(name) for name in folded]
    for fits in (
        [name == typed for name in folded],
        [name == typed for name in stable],
        [name == stable_name(typed) for name in stable],
        [typed in name for name in folded],
        [stable_name(typed) in name for name in stable],
    ):
        if typed and any(fits):
            return [place for place, fit in enumerate(fits) if fit]
    return []


def choose_name(wanted: str, names: Sequence[str], kind: str) -> int:
    """Return the place of the one name that fits. `kind` is, for instance, "MIDI output"."""
    places = closest_names(wanted, names)
    if not places:
        raise ChordwireError(f"no {kind} is called {wanted!r}. {listed(names, kind)}")
    if len(places) > 1:
        rivals = ", ".join(repr(names[place]) for place in places)
        raise ChordwireError(f"{wanted!r} fits more than one {kind}: {rivals}. Type more of it")
    return places[0]


def listed(names: Sequence[str], kind: str) -> str:
    """Return a sentence that says what there is to choose from."""
    return f"Choose from: {', '.join(map(repr, names))}" if names else f"There is no {kind} now"
