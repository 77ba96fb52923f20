"""Comping: a chord's notes for one stroke, as a keyboard player or a guitarist takes them."""

from chordwire.music.chords import NO_CHORD, Chord
from chordwire.voicing.leading import Voicing, voice

GUITAR_PROGRAMS = range(24, 32)
# A guitarist adds the bass note from the A string up, and leaves what is lower to the bassist.
LOWEST_STRING = 45
# A hand strums down on the beat and up between beats, where it catches fewer strings, more softly.
UPSTROKE_STRINGS = 3
UPSTROKE_GAIN = 0.88
# The ear follows the top voice, so players bring it out.
INNER_VOICE_GAIN = 0.92


class Comper:
    """`chord` is the one that was last played."""

    def __init__(self) -> None:
        self.chord = NO_CHORD
        self._voicing: Voicing | None = None

    def notes(
        self, role: str, chord: Chord, melody_pitch: float | None, is_guitar: bool, on_beat: bool
    ) -> list[tuple[int, float]]:
        """Return one of the chord part's voices as notes and gains, in the order of a strum."""
        if chord != self.chord:
            self.chord, self._voicing = chord, voice(chord, self._voicing, melody_pitch)
        assert self._voicing
        voices = self._voicing.voices
        single = {"low": voices[0], "middle": voices[len(voices) // 2], "high": voices[-1]}
        if role in single:
            return [(single[role], 1.0)]
        if is_guitar and not on_beat:
            return [(note, UPSTROKE_GAIN) for note in reversed(voices[-UPSTROKE_STRINGS:])]
        lowest = LOWEST_STRING + (self._voicing.root - LOWEST_STRING) % 12
        if is_guitar and lowest < voices[0] - 2:  # a second down there would be mud
            voices = (lowest, *voices)
        if role == "top":
            voices = voices[-2:]
        return [(note, 1.0 if note == voices[-1] else INNER_VOICE_GAIN) for note in voices]
