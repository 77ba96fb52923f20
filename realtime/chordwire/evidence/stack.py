"""The harmonic stack: what each pitch looks at in the feature frame.

Every pitch looks at the same places relative to itself, so one model serves them all (harmonic
stacking: Bittner et al., "Deep salience representations for F0 estimation", 2017).
A preset names the groups that its network reads. Stored weights depend on each group's order, so
add groups, and alter none.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chordwire.evidence import frame
from chordwire.evidence.frame import NOTHING, RISE, SALIENCE
from chordwire.evidence.matrix import LANES
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.spectrum.analyser import LONG, MIDDLE, NOVEL, SHORT
from chordwire.spectrum.axis import BIN_COUNT, BINS_PER_SEMITONE, LOWEST_SEMITONE
from chordwire.spectrum.periodicity import LATEST, RECENT, TREBLE


def _around(ratios: Iterable[float], bins: Iterable[int] = (0,)) -> list[int]:
    """Return the distances in bins to each frequency ratio, and to `bins` either side of it."""
    return [round(12 * BINS_PER_SEMITONE * math.log2(r)) + b for r in ratios for b in bins]


# Where a lower note, of which this pitch is only a partial, would show itself.
_RIVALS = _around((1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 4 / 3, 3 / 2, 5 / 3, 5 / 2, 7 / 2))

_CHANGE = _around(range(1, 9), (-2, 0, 2)) + _around(range(9, 13)) + _RIVALS
_TIMING = _around((1 / 2, 1, 3 / 2, 2, 5 / 2, 3, 4, 6, 8))
_SPECTRA = {
    LONG * BIN_COUNT: _around((1, 2, 3), range(-4, 5))
    + _around(range(4, 13), (-1, 0, 1))
    + _around(range(13, 17), (0, 2))
    + _around((1 / 5, 5 / 4))
    + _RIVALS,
    MIDDLE * BIN_COUNT: _around((1, 2, 3), (-6, -3, -1, 0, 1, 3, 6))
    + _around((4, 5, 6), (-3, -1, 0, 1, 3))
    + _around((7, 8), (-2, 0, 2))
    + _around(range(9, 17))
    + _RIVALS,
    SHORT * BIN_COUNT: _TIMING,
    NOVEL * BIN_COUNT: _CHANGE,
    RISE + LONG * BIN_COUNT: _around(range(1, 7), (-1, 0, 1)) + _around(range(7, 13)) + _RIVALS,
    RISE + MIDDLE * BIN_COUNT: _CHANGE,
    RISE + SHORT * BIN_COUNT: _TIMING,
}

# In semitones: the neighbours, and the notes that share most partials with this one.
_RELATIVES = (-28, -24, -19, -12, -7, -5, -2, -1, 0, 1, 2, 7, 12, 19)
_SALIENCES = {
    SALIENCE: (*_RELATIVES, -36, -31, -4, -3, 3, 4, 5, 24),
    RISE + SALIENCE: _RELATIVES,
}

# A sound repeats at whole multiples of its period too, and those place a high pitch more finely.
_PERIODS = (
    _around((1,), (-6, -3, -2, -1, 0, 1, 2, 3, 6))
    + _around((1 / 2,), (-3, -1, 0, 1, 3))
    + _around((1 / 3, 2), (-1, 0, 1))
    + _around((1 / 4, 2 / 3, 3 / 2, 3))
)
_PERIODICITY = {
    frame.PERIODICITY + LATEST * BIN_COUNT: _PERIODS,
    frame.PERIODICITY + RECENT * BIN_COUNT: _PERIODS,
    frame.PERIODICITY + TREBLE * BIN_COUNT: _around((1, 1 / 2), (-2, -1, 0, 1, 2))
    + _around((1 / 3, 1 / 4, 2, 3)),
}
_HISTORY = {
    frame.SWELL: _around((1, 2, 3), (-3, 0, 3)) + _around(range(4, 13)) + _RIVALS,
    frame.FOREGROUND: _around((1 / 3, 1 / 2, 1, 3 / 2, 2, 3, 4, 5, 6, 7)),
}

_OTHER_KEYS = (-36, -31, -28, -24, -19, -12, -7, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 7, 12, 19)
_CONTEXT = dict.fromkeys((frame.STARTING, frame.HELD), _OTHER_KEYS)

_KEYS = np.arange(PITCH_COUNT)[:, None]
_OWN_BINS = (_KEYS + LOWEST_PITCH - LOWEST_SEMITONE) * BINS_PER_SEMITONE + 1


def _relative(own: NDArray[np.intp], size: int, rows: dict[int, Any]) -> NDArray[np.intp]:
    places = {start: own + np.array(distances) for start, distances in rows.items()}
    return np.hstack([np.where((p >= 0) & (p < size), s + p, NOTHING) for s, p in places.items()])


def _shared(start: int, end: int) -> NDArray[np.intp]:
    return np.tile(np.arange(start, end), (PITCH_COUNT, 1))


# Each is [key, feature], and holds places in the frame. Key 0 is the lowest pitch.
GROUPS = {
    "spectra": _relative(_OWN_BINS, BIN_COUNT, _SPECTRA),
    "saliences": _relative(_KEYS, PITCH_COUNT, _SALIENCES),
    "levels": _shared(frame.OVERALL, frame.PERIODICITY),
    "periodicity": _relative(_OWN_BINS, BIN_COUNT, _PERIODICITY),
    "history": _relative(_OWN_BINS, BIN_COUNT, _HISTORY),
    "envelope": _shared(frame.ENVELOPE, frame.STARTING),
    "context": np.hstack([_relative(_KEYS, PITCH_COUNT, _CONTEXT), _shared(frame.TOTALS, NOTHING)]),
    "repeats": _relative(_KEYS, PITCH_COUNT, {frame.HELD_LATELY: (-12, -1, 0, 1, 12)}),
}


def feature_count(groups: Sequence[str]) -> int:
    """Return how many values a key reads from `groups`."""
    return sum(GROUPS[name].shape[1] for name in groups)


def harmonic_stack(groups: Sequence[str]) -> NDArray[np.uint16]:
    """Return [key, feature] places in the frame, padded with zeros to whole vectors."""
    places = np.hstack([GROUPS[name] for name in groups])
    padding = ((0, 0), (0, -places.shape[1] % LANES))
    return np.ascontiguousarray(np.pad(places, padding, constant_values=NOTHING), np.uint16)
