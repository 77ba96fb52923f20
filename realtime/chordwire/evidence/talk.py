"""The features by which a small network tells talk from music.

In speech the harmonics glide all the time and rest on no pitch, and syllables come quickly. So each
feature frame's fine structure is compared with earlier ones, in place and shifted in pitch (after
Sonnleitner et al., "A simple and effective spectral feature for speech detection", 2012).
"""

import numpy as np

from chordwire.evidence.frame import ENVELOPE, ENVELOPE_BANDS, OVERALL, PERIODICITY
from chordwire.kernel import Floats, kernel
from chordwire.music.rates import HOP_S
from chordwire.spectrum.analyser import MIDDLE
from chordwire.spectrum.axis import BIN_COUNT
from chordwire.spectrum.periodicity import RECENT

# The network steps once in this many hops.
STEP_HOPS = 2

# From 100 Hz to 4 kHz. The fine structure is a bin's level over that of its neighbours.
_LOW_BIN, _BINS = 70, 192
_NEIGHBOUR_BINS = 4
# In steps, with the most bins by which each is shifted.
_LAGS = np.array([(1, 4), (3, 4), (6, 4), (12, 2), (24, 1)])
_PAST_STEPS = int(_LAGS[:, 0].max()) + 1
# A tune comes back to the pitches of the last two seconds or so.
_MEAN_SHARE = np.float32(0.01)
_MEAN_SHIFTS = 2
_MARGIN = int(_LAGS[:, 1].max())
_COMPARISONS = int((2 * _LAGS[:, 1] + 1).sum()) + 2 * _MEAN_SHIFTS + 1
_LEVELS = PERIODICITY - OVERALL - 1  # all but the level against full scale
# A few quick sung syllables look like talk, and real talk goes on. So the belief in it follows
# the network over about a syllable, and falls sooner than it rises.
_RISE_SHARE, _FALL_SHARE = STEP_HOPS * HOP_S / 0.3, STEP_HOPS * HOP_S / 0.2
FEATURE_COUNT = _COMPARISONS + _LEVELS + 2 * ENVELOPE_BANDS + 3
# The largest and the mean salience: the only features that depend on the preset's dictionary.
SALIENCES = slice(_COMPARISONS + _LEVELS - 3, _COMPARISONS + _LEVELS - 1)


@kernel
def believe(heard_log_odds: float, belief: Floats) -> None:
    """Move the log-odds of talk in `belief` towards what the network has just said."""
    apart = heard_log_odds - belief[0]
    belief[0] += apart * (_RISE_SHARE if apart > 0 else _FALL_SHARE)


def new_history() -> Floats:
    """Return the state of `describe`: the fine structure of the last steps, and then its mean."""
    return np.zeros((_PAST_STEPS + 1, _BINS + 2 * _MARGIN), np.float32)


@kernel
def _compare(now: Floats, then: Floats, reach: int, features: Floats, first: int) -> int:
    for shift in range(2 * reach + 1):
        total, start = np.float32(0), np.uint32(_MARGIN - reach + shift)
        for index in range(np.uint32(_BINS)):
            total += now[index] * then[start + index]
        features[first + shift] = total
    return first + 2 * reach + 1


@kernel
def describe(frame: Floats, step: int, history: Floats, features: Floats) -> None:
    """Fill `features` for the `step`th frame that is described."""
    levels, now = (
        frame[MIDDLE * BIN_COUNT + _LOW_BIN - _NEIGHBOUR_BINS :],
        history[step % _PAST_STEPS],
    )
    now, mean, energy = now[_MARGIN:], history[_PAST_STEPS], np.float32(0)
    for index in range(_BINS):
        around = np.float32(0)
        for near in range(2 * _NEIGHBOUR_BINS + 1):
            around += levels[index + near]
        level = levels[index + _NEIGHBOUR_BINS]
        now[index] = level * level * (level - around / np.float32(2 * _NEIGHBOUR_BINS + 1))
        energy += now[index] * now[index]
    size, count = np.sqrt(energy), 0
    for index in range(_BINS):
        now[index] /= size + np.float32(0.02)
    for row in range(len(_LAGS)):
        then = history[(step - _LAGS[row, 0]) % _PAST_STEPS]
        count = _compare(now, then, _LAGS[row, 1], features, count)
    count = _compare(now, mean, _MEAN_SHIFTS, features, count)
    for index in range(_BINS):
        # The offset keeps a long silence from decaying into denormal numbers.
        mean[_MARGIN + index] += _MEAN_SHARE * (2 * now[index] - mean[_MARGIN + index]) + 1e-20
    for start, size_of in ((OVERALL, _LEVELS), (ENVELOPE, 2 * ENVELOPE_BANDS)):
        for index in range(size_of):
            features[count + index] = frame[start + index]
        count += size_of
    # Of the multiples of a period, the shortest is the pitch.
    periodicity, best, clarity = frame[PERIODICITY + RECENT * BIN_COUNT :], 0, np.float32(0)
    for index in range(_LOW_BIN // 2, _LOW_BIN + _BINS):
        if periodicity[index] >= np.float32(0.92) * clarity:
            best, clarity = index, max(periodicity[index], clarity)
    features[count], features[count + 1], features[count + 2] = size, clarity, best / BIN_COUNT
