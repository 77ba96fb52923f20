"""Notices that a melody is not in the key that the user gave."""

import numpy as np

from chordwire.chords.key_filter import KeyBelief
from chordwire.chords.states import ALL_KEYS
from chordwire.music.keys import Key

# A given key is wrong when the notes outside it outweigh those outside the key that is heard by
# this share of the melody, and by this many notes.
WRONG_SHARE = 0.06
WRONG_NOTES = 2.5
# A long note is no surer than one of this length.
SURE_NOTE_S = 0.5
# Live, the judgement follows the last fifty notes or so.
MEMORY = 0.98


def _outside(key: Key) -> list[bool]:
    # Minor keys have their leading note, and a blues its blue third and fifth.
    colours = (3, 6) if key.mode == "blues" else (11,) if key.mode_name == "minor" else ()
    inside = {*key.scale, *((key.tonic + step) % 12 for step in colours)}
    return [pitch_class not in inside for pitch_class in range(12)]


class Misfit:
    """Counts the notes on each pitch class, and the keys that they were heard in."""

    def __init__(self, *, forgets: bool = True) -> None:
        self._memory = MEMORY if forgets else 1.0
        self._classes, self._keys = np.zeros(12), np.zeros(len(ALL_KEYS))

    def hear(self, pitch: float, length_s: float, belief: KeyBelief) -> None:
        """Take a note, with the singer's tuning taken out."""
        likelihoods = belief.intonation.likelihoods(pitch, length_s)
        weight = min(length_s / SURE_NOTE_S, 1) ** 0.5
        self._classes = self._memory * self._classes + weight * likelihoods / likelihoods.sum()
        self._keys = self._memory * self._keys + belief.keys.ravel()

    def notice(self, given: Key) -> str | None:
        """Return what to tell a user who asked for `given`, or None if the melody fits it."""
        heard = ALL_KEYS[int(self._keys.argmax())]
        excess = self._classes[_outside(given)].sum() - self._classes[_outside(heard)].sum()
        if excess < max(WRONG_NOTES, WRONG_SHARE * self._classes.sum()):
            return None
        # Between major and minor, the tune keeps its mode and takes the given key's signature.
        up = (
            given.tonic - heard.tonic
            if given.minor == heard.minor
            else 7 * (given.sharps - heard.sharps)
        )
        return (
            f"the tune does not fit {given.name}: it sounds in {heard.name}. Leave out --key. To "
            f"move tune and chords there, replace it with --transpose {(up + 5) % 12 - 5}"
        )
