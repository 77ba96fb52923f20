"""The hidden states of the chord filter: a key, and a chord named by its degree in that key.

Beliefs are arrays of shape `SHAPE`, indexed by mode, tonic and degree chord. Naming chords by
degree ties all twelve keys to one table. The filter tells four families of chord apart; which of a
family's kinds to play is settled afterwards, as that hardly bears on the chords to come.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Floats
from chordwire.music.chords import KINDS, Chord
from chordwire.music.keys import BLUES, DORIAN, MIXOLYDIAN, Key

FAMILIES = ("major", "minor", "dominant", "diminished")
MAJOR, MINOR, DOMINANT, DIMINISHED = range(len(FAMILIES))
CHORDS = 12 * len(FAMILIES)  # family * 12 + semitones from the tonic to the root
# Each mode, on C. Styles are counted in the first two, and `chords.modes` derives the others.
MODES = (Key(0), Key(0, True), DORIAN, MIXOLYDIAN, BLUES)
COUNTED_MODES = 2
SHAPE = (len(MODES), 12, CHORDS)
ALL_KEYS = tuple(mode.transposed(tonic) for mode in MODES for tonic in range(12))

_Index = TypeVar("_Index", int, NDArray[np.int64])
_FIFTH = 7
_TONICS, _CHORDS = np.indices(SHAPE[1:])
# For each tonic and each chord named from C, the same chord named from that tonic.
_FROM_TONIC = _CHORDS - _CHORDS % 12 + (_CHORDS - _TONICS) % 12


def family(chord: Chord, key: Key) -> int:
    """Return the family of `chord`. One without a third stands for the triad of the scale."""
    tones = set(chord.intervals)
    if 4 in tones:
        return DOMINANT if tones & {8, 10} else MAJOR
    if 3 in tones:
        return DIMINISHED if 6 in tones else MINOR
    root = chord.root or 0
    is_minor = (root + 3) % 12 in key.scale and (root + 4) % 12 not in key.scale
    return MINOR if is_minor and (root - key.tonic) % 12 != _FIFTH else MAJOR


def degree_chord(chord: Chord, key: Key) -> int:
    """Return the index of `chord` among the `CHORDS` of `key`."""
    return family(chord, key) * 12 + ((chord.root or 0) - key.tonic) % 12


def named_from_c(tonic: _Index, chord: _Index) -> _Index:
    """Return the index that a degree chord on `tonic` has as a degree chord on C."""
    named: _Index = chord - chord % 12 + (chord + tonic) % 12
    return named


def from_c(belief: Floats) -> Floats:
    """Re-index the last two axes, tonic and degree chord, as tonic and chord named from C."""
    return belief[..., _TONICS, _FROM_TONIC]


def likeliest_key(belief: Floats) -> Key:
    """Return the key that holds most of `belief`."""
    return ALL_KEYS[int(belief.sum(axis=2).argmax())]


def mode_of(key: Key) -> int:
    """Return the index of the key's mode in `MODES`."""
    return MODES.index(key._replace(tonic=0))


# Which pitch classes each kind sounds on a root of C.
KIND_TONES = np.array(
    [[tone in Chord(0, kind).pitch_classes for tone in range(12)] for kind in KINDS], np.float32
)
