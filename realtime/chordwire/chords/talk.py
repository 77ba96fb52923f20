"""Tells singing from talk and stray noises, by a two-state forward filter over the notes."""

import math
from collections.abc import Sequence
from operator import mul

from chordwire.chords.curve import FLAT, Curve
from chordwire.chords.frames import MelodyNote
from chordwire.chords.key_filter import KeyFilter, SungNote
from chordwire.chords.singer import load_singer, talk_features

# The chance, each note, that singing turns into talk or back with no pause.
SWITCH = 0.005
# After a rest of this length, half of what was known is forgotten.
FORGETTING_S = 3.0
# One sour or clipped note must not stop the band, nor one long vowel start it.
STRONGEST_NOTE_NATS = 2.5
# Notes from a keyboard, or as well in tune as an instrument's, are music however short they are.
SURE_INSTRUMENT = 0.95
# What a note that sounds like talk still counts for the key, so that an instrument is recognised.
LEAST_WEIGHT = 0.5
# A whole take loses only the notes that are less likely sung than this.
LEAST_SUNG = 0.1


def _after_rest(singing: float, rest_s: float) -> float:
    kept = (1 - 2 * SWITCH) * math.pow(0.5, min(rest_s / FORGETTING_S, 8) ** 2)
    return 0.5 + kept * (singing - 0.5)


class TalkFilter:
    """Keeps the probability of `singing`, and passes what is sung on to `keys`."""

    def __init__(self) -> None:
        self.keys = KeyFilter()
        self.singing = 0.5
        self._weights = load_singer().settings.singing
        self._ended_s = -math.inf

    def rest_before(self, note: MelodyNote) -> float:
        """Return the silence between the last note that was heard and `note`."""
        return max(note.onset - self._ended_s, 0.0)

    def sung(self, note: MelodyNote) -> SungNote:
        """Return `note` as the key filter takes it, if it comes next."""
        return SungNote(note.pitch, note.offset - note.onset, self.rest_before(note))

    def singing_with(self, note: MelodyNote, curve: Curve = FLAT, pitch_odds: float = 1.0) -> float:
        """Return the probability of singing if `note` comes next, `pitch_odds` times in key."""
        if note.pitch % 1 == 0 or self.keys.exactness > SURE_INSTRUMENT:
            return 1.0
        rest_s = self.rest_before(note)
        features = talk_features(note.offset - note.onset, rest_s, curve.steady_share)
        nats = sum(map(mul, self._weights, features)) + math.log(pitch_odds)
        nats = min(max(nats, -STRONGEST_NOTE_NATS), STRONGEST_NOTE_NATS)
        singing = _after_rest(self.singing, rest_s)
        return singing / (singing + (1 - singing) * math.exp(-nats))

    def hear(self, note: MelodyNote, curve: Curve = FLAT) -> None:
        """Take a note that is over."""
        weight = min(1.0, LEAST_WEIGHT + self.singing_with(note, curve))
        odds = self.keys.hear(
            self.sung(note)._replace(wobble_semitones=curve.wobble_semitones, weight=weight)
        )
        self.singing, self._ended_s = self.singing_with(note, curve, odds), note.offset


def are_sung(notes: Sequence[MelodyNote]) -> list[bool]:
    """Return whether each note of a take is music, by forward-backward."""
    talk, odds, rests_s = TalkFilter(), [], []
    for note in notes:
        rests_s.append(talk.rest_before(note))
        talk.hear(note)
        odds.append(talk.singing)
    for index in range(len(notes) - 1, 0, -1):
        later, rest_s = odds[index], rests_s[index]
        expected, stays = _after_rest(odds[index - 1], rest_s), _after_rest(1, rest_s)
        odds[index - 1] *= stays * later / expected + (1 - stays) * (1 - later) / (1 - expected)
    return [singing > LEAST_SUNG for singing in odds]
