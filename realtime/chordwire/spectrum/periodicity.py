"""How well the newest sound repeats at each pitch's period. It names a pitch before a spectrum can.

The normalised square difference function of McLeod and Wyvill, "A smarter way to find pitch", 2005,
on the axis of `spectrum.axis`. It is 1 for a sound that repeats exactly, and near 0 for noise.
"""

import numpy as np

from chordwire.kernel import Floats, kernel
from chordwire.music.rates import ANALYSIS_RATE_HZ, HOP_SAMPLES
from chordwire.spectrum.axis import BIN_COUNT, BIN_HZ, BINS_PER_SEMITONE

# Rows of `Periodicity.values`: the last hop alone, the last 25 ms or so, and the last hop with its
# treble lifted, where a new note stands out from those that ring.
LATEST, RECENT, TREBLE = range(3)
PERIODICITY_COUNT = 3

_LAGS = 528  # down to B0
_MEMORY = np.float32(0.6)  # of RECENT, from hop to hop
_EMPHASIS = np.float32(0.95)
_PERIODS = (ANALYSIS_RATE_HZ / BIN_HZ).astype(np.float32)  # samples
_HALF_BIN = np.float32(2 ** (1 / (24 * BINS_PER_SEMITONE)) - 1)
_SILENT_ENERGY = np.float32(1e-14)


@kernel
def _correlate(backwards: Floats, squares: Floats, products: Floats, energies: Floats) -> None:
    """`backwards` starts at the newest sample."""
    products[:] = 0
    for start in range(np.uint32(0), np.uint32(HOP_SAMPLES), np.uint32(4)):
        a, b, c, d = (
            backwards[start],
            backwards[start + 1],
            backwards[start + 2],
            backwards[start + 3],
        )
        for lag in range(np.uint32(_LAGS)):
            at = np.uint64(start + lag)
            products[lag] += (
                a * backwards[at]
                + b * backwards[at + np.uint64(1)]
                + c * backwards[at + np.uint64(2)]
                + d * backwards[at + np.uint64(3)]
            )
    total = np.float32(0)
    for index in range(len(backwards)):
        squares[index] = total
        total += backwards[index] * backwards[index]
    for lag in range(_LAGS):
        earlier = squares[lag + HOP_SAMPLES] - squares[lag]
        energies[lag] = np.float32(0.5) * (squares[HOP_SAMPLES] + earlier) + _SILENT_ENERGY


@kernel
def _to_log_frequency(ratios: Floats, tuning_ratio: float, values: Floats) -> None:
    """Interpolate by Catmull-Rom, and keep a sharp peak that falls between two wide bins."""
    half, scale = np.float32(0.5), np.float32(1 / tuning_ratio)
    for target in range(BIN_COUNT):
        period = _PERIODS[target] * scale
        if not 2 <= period < _LAGS - 8:
            values[target] = 0
            continue
        whole = np.uint32(period)
        a, b, c, d = ratios[whole - 1], ratios[whole], ratios[whole + 1], ratios[whole + 2]
        x, reach = period - np.float32(whole), period * _HALF_BIN
        cubic = np.float32(3) * (b - c) + d - a
        square = a + a - np.float32(5) * b + np.float32(4) * c - d
        value = b + half * x * (c - a + x * (square + x * cubic))
        if reach > half:
            for lag in range(np.uint32(period - reach + 1), np.uint32(period + reach + 1)):
                value = max(value, ratios[lag])
        values[target] = max(min(value, np.float32(1)), np.float32(-1))


@kernel
def measure_periodicity(recent: Floats, tuning_ratio: float, state: tuple[Floats, ...]) -> None:
    """Step a `Periodicity`, given the sound up to the newest sample."""
    signals, sums, values = state
    plain, lifted, squares, last = signals[0], signals[1], signals[2], len(recent) - 1
    for index in range(len(plain)):
        plain[index] = recent[last - index]
    for index in range(len(plain) - 1):
        lifted[index] = plain[index] - _EMPHASIS * plain[index + 1]
    products, energies, kept_products, kept_energies = sums[0], sums[1], sums[2], sums[3]
    ratios = sums[4]
    for row in (TREBLE, LATEST):
        _correlate(lifted if row == TREBLE else plain, squares, products, energies)
        for lag in range(_LAGS):
            ratios[lag] = products[lag] / energies[lag]
        _to_log_frequency(ratios, tuning_ratio, values[row])
    for lag in range(_LAGS):
        # The offset keeps a long silence from decaying into denormal numbers.
        kept_products[lag] = _MEMORY * kept_products[lag] + products[lag] + np.float32(1e-20)
        kept_energies[lag] = _MEMORY * kept_energies[lag] + energies[lag]
        ratios[lag] = kept_products[lag] / kept_energies[lag]
    _to_log_frequency(ratios, tuning_ratio, values[RECENT])


class Periodicity:
    """Holds the state of `measure_periodicity`. `values` is [row, bin], from -1 to 1."""

    def __init__(self) -> None:
        self.values = np.zeros((PERIODICITY_COUNT, BIN_COUNT), np.float32)
        signals = np.zeros((3, _LAGS + HOP_SAMPLES + 16), np.float32)
        self.state = (signals, np.zeros((5, _LAGS), np.float32), self.values)
