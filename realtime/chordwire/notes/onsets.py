"""Picks the onsets from a stretch of hindsight evidence, with both sides of each in view."""

from typing import NamedTuple

import numpy as np

from chordwire.evidence.outputs import DETUNE, ONSET, ONSET_PEAK_HALF_WIDTH_S, SOUNDING
from chordwire.kernel import Floats
from chordwire.music.rates import HOP_S

# No two onsets of a key, or of one voice, come within this many hops.
REACH_HOPS = 4
# An onset's chances are summed over this many hops each way, since its time is never sure.
_SUMMED_HOPS = 3
_PEAK_AREA = ONSET_PEAK_HALF_WIDTH_S / HOP_S
# Two keys that place their sounds closer than this have heard one note.
_SAME_PITCH_SEMITONES = 0.55
# A note shows in these hops after its onset's peak.
_SHOWING_HOPS = slice(1, 6)


class Onset(NamedTuple):
    """`hop` is fractional."""

    hop: float
    key: int
    probability: float


def _shifted(values: Floats, reach: int, axis: int) -> list[Floats]:
    widths = [(reach, reach) if each == axis else (0, 0) for each in range(values.ndim)]
    padded, length = np.pad(values, widths), values.shape[axis]
    return [padded[(slice(None),) * axis + (slice(s, s + length),)] for s in range(2 * reach + 1)]


def pick_onsets(evidence: Floats, least: float, *, one_note: bool) -> list[Onset]:
    """Return the onsets in [hop, key, output] that are likelier than `least`, in order."""
    chances = 1 / (1 + np.exp(-np.maximum(evidence[:, :, ONSET], -30)))
    below, own, above = _shifted(np.sum(_shifted(chances, _SUMMED_HOPS, 0), 0) / _PEAK_AREA, 1, 1)
    sharp = sum(_shifted(chances, 1, 0)) + chances  # places a peak more finely than `own`
    if one_note:
        pooled = (below + own + above) * (own == own.max(axis=1, keepdims=True))
        sharp = sharp.sum(axis=1, keepdims=True)
    else:
        # A string between two keys lights up both, and belongs to the likelier.
        same = np.abs(1 + np.diff(evidence[:, :, DETUNE])) < _SAME_PITCH_SEMITONES
        lower, upper = (
            below * np.pad(same, ((0, 0), (1, 0))),
            above * np.pad(same, ((0, 0), (0, 1))),
        )
        pooled = (lower + own + upper) * (own >= lower) * (own > upper)
    around = _shifted(sharp, REACH_HOPS, 0)
    peaks = (sharp > np.max(around[:REACH_HOPS], 0)) & (sharp >= np.max(around[REACH_HOPS:], 0))
    onsets = []
    for hop, key in np.argwhere(peaks & (pooled > least)).tolist():
        hops = np.arange(max(hop - 2, 0), min(hop + 3, len(chances)))
        keys = slice(max(key - one_note, 0), key + one_note + 1)
        centre = np.average(hops, weights=chances[hops, keys].sum(axis=1))
        if evidence[hop:][_SHOWING_HOPS, keys, SOUNDING].max(initial=-np.inf) > -2:
            onsets.append(Onset(float(centre), key, min(float(pooled[hop, key]), 1.0)))
    return onsets
