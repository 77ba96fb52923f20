"""A sung line as it was meant: its key, and each note as a degree of that key."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chordwire.chords.frames import MelodyNote
from chordwire.chords.key_filter import KeyBelief, KeyFilter, pitch_class_shares
from chordwire.chords.states import ALL_KEYS
from chordwire.kernel import Floats
from chordwire.music.chords import ChordSpan
from chordwire.music.keys import Key
from chordwire.output.settle import PlayedNote

# A note that is held this long and this near a semitone was meant, however rare its degree.
_CLEAR_S, _CLEAR_SEMITONES = 0.3, 0.15
# A tone of the chord is at least as likely as an ordinary degree of the scale.
_CHORD_TONE_SHARE = 0.1


def key_of_line(notes: Sequence[PlayedNote]) -> Key:
    """Return the key that most of a line is in, whatever its tuning."""
    return ALL_KEYS[int(np.sum([belief.keys for belief in _beliefs(notes)], axis=0).argmax())]


def as_meant(notes: Sequence[PlayedNote], spans: Sequence[ChordSpan], key: Key) -> list[PlayedNote]:
    """Give each note the likelier of the two semitones around it, in the singer's tuning.

    The odds are those of the degree and of the singer's error. `key` holds where `spans` name none.
    """
    meant = []
    for note, belief in zip(notes, _beliefs(notes), strict=True):
        pitch, length_s = note.pitch - belief.tuning_semitones, note.offset_s - note.onset_s
        if note.pitch % 1 == 0:  # keyed, edited or already in a scale
            number = note.note
        elif length_s >= _CLEAR_S and abs(pitch - round(pitch)) <= _CLEAR_SEMITONES:
            number = round(pitch)
        else:
            shares = _shares_at(note.onset_s + length_s / 2, spans, key)
            odds, below = shares * belief.intonation.likelihoods(pitch, length_s), math.floor(pitch)
            number = below + int(odds[(below + 1) % 12] > odds[below % 12])
        meant.append(replace(note, note=number))
    return meant


def _beliefs(notes: Sequence[PlayedNote]) -> list[KeyBelief]:
    return KeyFilter().review([MelodyNote(n.onset_s, n.offset_s, n.pitch) for n in notes])


def _shares_at(time_s: float, spans: Sequence[ChordSpan], key: Key) -> Floats:
    if not spans:
        return pitch_class_shares(key)
    span = spans[max(bisect(spans, time_s, key=lambda span: span.start_s) - 1, 0)]
    shares, tones = pitch_class_shares(span.key or key), list(span.chord.pitch_classes)
    shares[tones] = np.maximum(shares[tones], _CHORD_TONE_SHARE)
    return shares
