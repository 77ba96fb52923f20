"""How well the newest sound repeats at each pitch's period. It names a pitch before a spectrum can.

The normalised square difference function of McLeod and Wyvill, "A smarter way to find pitch", 2005,
on the axis of `spectrum.axis`. It is 1 for a sound that repeats exactly, and near 0 for noise.
"""

import numpy as np

from chordwire.kernel import Floats, kernel
from chordwire.kernel.arrays import aligned
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_SAMPLES
from chordwire.spectrum.axis import BIN_COUNT, BIN_HZ, BINS_PER_SEMITONE

# Rows of `Periodicity.values`: the last hop alone, the last 25 ms or so, and the last hop with its
# treble lifted, where a new note stands out from those that ring.
LATEST, RECENT, TREBLE = range(3)
PERIODICITY_COUNT = 3

_LAGS = 528  # down to B0
_MEMORY = np.float32(0.6)  # of RECENT, from hop to hop
_SAMPLES_AT_ONCE = 8
_EMPHASIS = np.float32(0.95)
_PERIODS = (ANALYSIS_RATE_HZ / BIN_HZ).astype(np.float32)  # samples
_HALF_BIN = np.float32(2 ** (1 / (24 * BINS_PER_SEMITONE)) - 1)
_SILENT_ENERGY = np.float32(1e-14)


@kernel
def _correlate(backwards: Floats, products: Floats) -> None:
    """`backwards` starts at the newest sample."""
    products[:] = 0
    for start in range(0, HOP_SAMPLES, _SAMPLES_AT_ONCE):
        part = backwards[start:]
        a, b, c, d = part[0], part[1], part[2], part[3]
        e, f, g, h = part[4], part[5], part[6], part[7]
        for lag in range(len(products)):
            early = a * part[lag] + b * part[lag + 1] + c * part[lag + 2] + d * part[lag + 3]
            late = e * part[lag + 4] + f * part[lag + 5] + g * part[lag + 6] + h * part[lag + 7]
            products[lag] += early + late


@kernel
def _lift(backwards: Floats, products: Floats, lifted: Floats) -> None:
    """The products of the emphasised sound follow from the plain ones, but for their two ends."""
    newest, oldest, older = backwards[0], backwards[HOP_SAMPLES], backwards[HOP_SAMPLES:]
    for lag in range(1, _LAGS):
        shifted = products[lag] - newest * backwards[lag] + oldest * older[lag]
        before = products[lag - 1] - newest * backwards[lag - 1] + oldest * older[lag - 1]
        across = products[lag + 1] + before - _EMPHASIS * shifted
        lifted[lag] = products[lag] - _EMPHASIS * across


@kernel
def _to_log_frequency(ratios: Floats, tuning_ratio: float, values: Floats) -> None:
    """Interpolate by Catmull-Rom, and keep a sharp peak that falls between two wide bins."""
    one, half, scale = np.float32(1), np.float32(0.5), np.float32(1 / tuning_ratio)
    for target in range(BIN_COUNT):
        period = _PERIODS[target] * scale
        heard = np.float32(2 <= period < _LAGS - 8)
        period = period if heard else np.float32(2)
        whole, reach = np.uint32(period), period * _HALF_BIN
        x = period - np.float32(whole)
        y = one - x
        a, d = -half * x * y * y, -half * x * x * y
        b, c = y - (a + a) + d, x - (d + d) + a
        first, last = np.uint32(period - reach + one), np.uint32(period + reach + one)
        for row in range(PERIODICITY_COUNT):
            value = a * ratios[row, np.uint32(whole - 1)] + b * ratios[row, whole]
            value += c * ratios[row, whole + 1] + d * ratios[row, whole + 2]
            if reach > half:
                for lag in range(first, last):
                    value = max(value, ratios[row, lag])
            values[row, target] = heard * max(min(value, one), -one)


@kernel
def measure_periodicity(recent: Floats, tuning_ratio: float, state: tuple[Floats, ...]) -> None:
    """Step a `Periodicity`, given the sound up to the newest sample."""
    signals, sums, ratios, values = state
    backwards, last = signals[0], len(recent) - 1
    plain = lifted = np.float32(0)
    for index in range(len(backwards)):
        sample = backwards[index] = recent[np.uint32(last - index)]
        rise = sample - _EMPHASIS * recent[np.uint32(last - index - 1)]
        signals[1, index], signals[2, index] = plain, lifted  # the squares of all newer samples
        plain, lifted = plain + sample * sample, lifted + rise * rise
    products, kept_products, kept_energies = sums[0], sums[1], sums[2]
    _correlate(backwards, products)
    _lift(backwards, products, ratios[TREBLE])
    half, plain, lifted = np.float32(0.5), signals[1, HOP_SAMPLES], signals[2, HOP_SAMPLES]
    for lag in range(_LAGS):
        earlier = signals[2, lag + HOP_SAMPLES] - signals[2, lag]
        ratios[TREBLE, lag] /= half * (lifted + earlier) + _SILENT_ENERGY
    for lag in range(_LAGS):
        energy = half * (plain + (signals[1, lag + HOP_SAMPLES] - signals[1, lag])) + _SILENT_ENERGY
        ratios[LATEST, lag] = products[lag] / energy
        kept_energies[lag] = _MEMORY * kept_energies[lag] + energy
    for lag in range(_LAGS):
        # The offset keeps a long silence from decaying into denormal numbers.
        kept_products[lag] = _MEMORY * kept_products[lag] + products[lag] + np.float32(1e-20)
        ratios[RECENT, lag] = kept_products[lag] / kept_energies[lag]
    _to_log_frequency(ratios, tuning_ratio, values)


class Periodicity:
    """Holds the state of `measure_periodicity`. `values` is [row, bin], from -1 to 1."""

    def __init__(self) -> None:
        self.values = np.zeros((PERIODICITY_COUNT, BIN_COUNT), np.float32)
        signals, sums = aligned((3, _LAGS + HOP_SAMPLES + 32)), aligned((3, _LAGS + 16))
        self.state = (signals, sums, aligned((PERIODICITY_COUNT, _LAGS)), self.values)
