"""What each pitch looks at in the scene.

Every pitch looks at the same places relative to itself, so one model serves them all (harmonic
stacking: Bittner et al., "Deep salience representations for F0 estimation", 2017). Stored evidence
weights depend on this list and its order.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from chordwire.evidence.scene import NOTHING, OVERALL, RISE, SALIENCE
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.spectrum.analyser import LONG, MIDDLE, NOVEL, SHORT
from chordwire.spectrum.axis import BIN_COUNT, BINS_PER_SEMITONE, LOWEST_SEMITONE


def _around(ratios: Iterable[float], bins: Iterable[int] = (0,)) -> list[int]:
    """Return the distances in bins to each frequency ratio, and to `bins` either side of it."""
    return [round(12 * BINS_PER_SEMITONE * math.log2(r)) + b for r in ratios for b in bins]


# Where a lower note, of which this pitch is only a partial, would show itself.
_RIVALS = _around((1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 4 / 3, 3 / 2, 5 / 3, 5 / 2, 7 / 2))

_CHANGE = _around(range(1, 9), (-2, 0, 2)) + _around(range(9, 13)) + _RIVALS
_TIMING = _around((1 / 2, 1, 3 / 2, 2, 5 / 2, 3, 4, 6, 8))
_SPECTRUM_TAPS = {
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
_SALIENCE_TAPS = {
    SALIENCE: (*_RELATIVES, -36, -31, -4, -3, 3, 4, 5, 24),
    RISE + SALIENCE: _RELATIVES,
}


def _tap_table() -> NDArray[np.uint16]:
    keys = np.arange(PITCH_COUNT)[:, None]
    own_bins = (keys + LOWEST_PITCH - LOWEST_SEMITONE) * BINS_PER_SEMITONE + 1
    columns = []
    for own, size, taps in (
        (own_bins, BIN_COUNT, _SPECTRUM_TAPS),
        (keys, PITCH_COUNT, _SALIENCE_TAPS),
    ):
        for start, distances in taps.items():
            places = own + np.array(distances)
            columns.append(np.where((places >= 0) & (places < size), start + places, NOTHING))
    columns.append(np.tile(np.arange(OVERALL, NOTHING), (PITCH_COUNT, 1)))
    return np.hstack(columns).astype(np.uint16)


# TAPS[key] lists places in the scene; key 0 is the lowest pitch.
TAPS = _tap_table()
TAP_COUNT = TAPS.shape[1]
