"""Scales, and moving a pitch to the nearest note of one."""

import re
from dataclasses import dataclass

from chordwire.music.names import LETTER, semitones_above_c

MODES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "harmonic minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic minor": (0, 2, 3, 5, 7, 9, 11),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "locrian": (0, 1, 3, 5, 6, 8, 10),
    "major pentatonic": (0, 2, 4, 7, 9),
    "minor pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "whole tone": (0, 2, 4, 6, 8, 10),
    "chromatic": tuple(range(12)),
}
_OTHER_NAMES = {
    "": "major",
    "maj": "major",
    "ionian": "major",
    "m": "minor",
    "min": "minor",
    "aeolian": "minor",
    "natural minor": "minor",
    "pentatonic": "major pentatonic",
}


@dataclass(frozen=True)
class Scale:
    """A set of pitch classes, with C as 0."""

    pitch_classes: frozenset[int]

    def nearest(self, pitch: float) -> int:
        """Return the scale's note nearest to `pitch`, or the lower of two that are as near."""
        octave = range(round(pitch) - 6, round(pitch) + 7)
        notes = (note for note in octave if note % 12 in self.pitch_classes)
        return min(notes, key=lambda note: abs(note - pitch))


CHROMATIC = Scale(frozenset(range(12)))


def parse_scale(text: str) -> Scale:
    """Read "D dorian", "F#m" or a list of notes such as "C D E G A", or raise ValueError."""
    words = re.findall(r"[^\s,:_-]+", text)
    if len(words) > 1 and all(re.fullmatch(LETTER, word) for word in words):
        return Scale(frozenset(semitones_above_c(word) % 12 for word in words))
    if named := re.fullmatch(rf"({LETTER}) ?(.*)", " ".join(words)):
        mode = "major" if named[2] == "M" else named[2].lower()
        if steps := MODES.get(_OTHER_NAMES.get(mode, mode)):
            return Scale(frozenset((semitones_above_c(named[1]) + step) % 12 for step in steps))
    raise ValueError(
        f"{text!r} is not a scale: list its notes, as in 'C D E G A', "
        f"or give a tonic and one of {', '.join(MODES)}"
    )
