"""Note names as musicians type and read them. Middle C is C4, MIDI number 60."""

import re

PITCH_CLASS_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
MIDDLE_C = 60
HIGHEST_NOTE = 127

LETTER = r"[A-Ga-g][#♯b♭]?"
_NATURALS = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}


def semitones_above_c(name: str) -> int:
    """Return the step of a name that matches `LETTER`. Cb is -1 and B# is 12."""
    return _NATURALS[name[0].lower()] + _ACCIDENTALS[name[1:]]


def note_name(note: int) -> str:
    """Return a MIDI number's name with its octave, such as "F#3"."""
    return f"{PITCH_CLASS_NAMES[note % 12]}{note // 12 - 1}"


def parse_note(text: str) -> int:
    """Return the MIDI number for "F#3" or "54", or raise ValueError."""
    note = -1
    if named := re.fullmatch(rf"({LETTER})(-1|\d)", text.strip()):
        note = semitones_above_c(named[1]) + 12 * (int(named[2]) + 1)
    elif text.strip().isdecimal():
        note = int(text)
    if not 0 <= note <= HIGHEST_NOTE:
        raise ValueError(f"{text!r} is not a note: write a name such as F#3, or 0 to 127")
    return note
