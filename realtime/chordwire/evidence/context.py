"""Context across keys: what the live network said of every key, put into the next feature frame.

A key can then tell a note of its own from a partial of one that has been heard already.
"""

import numpy as np

from chordwire.evidence.frame import HELD, HELD_LATELY, STARTING, TOTALS
from chordwire.evidence.outputs import ONSET, SOUNDING
from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_S

# An accompaniment comes back to its keys within a bar or two.
_LATELY_KEPT = np.float32(1 - HOP_S / 3.0)
# A stroke's other notes show within about this long of its first.
_STROKE_KEPT = np.float32(1 - HOP_S / 0.1)
# So many notes count as all that there can be.
_MOST_STARTING, _MOST_HELD = np.float32(4), np.float32(8)
# Smaller values are cut to zero, which keeps denormal numbers out.
_LEAST = np.float32(1 / 256)


@kernel
def _chance(log_odds: np.float32) -> np.float32:
    """A logistic curve, near enough, that reaches 0 and 1."""
    x = min(max(log_odds * np.float32(1 / 8), np.float32(-0.5)), np.float32(0.5))
    return np.float32(np.float32(0.5) + np.float32(2) * x * (np.float32(1) - abs(x)))


@kernel
def feed_back(evidence: Floats, keys: Ints, frame: Floats) -> None:
    """Put the new `evidence` of `keys` into `frame`."""
    starting, held = frame[STARTING:HELD], frame[HELD:HELD_LATELY]
    lately, totals = frame[HELD_LATELY:TOTALS], frame[TOTALS:]
    for key in keys:
        starting[key], held[key] = _chance(evidence[key, ONSET]), _chance(evidence[key, SOUNDING])
    starts = notes = np.float32(0)
    for key in range(PITCH_COUNT):
        starts, notes = starts + starting[key], notes + held[key]
        lately[key] *= _LATELY_KEPT * (lately[key] > _LEAST)
        lately[key] = max(lately[key], held[key])
    totals[0] = np.minimum(starts / _MOST_STARTING, 1)
    totals[1] = np.minimum(notes / _MOST_HELD, 1)
    totals[2] = max(totals[2] * _STROKE_KEPT * (totals[2] > _LEAST), totals[0])
