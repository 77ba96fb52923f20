"""Causal log-frequency power spectra, through three windows that all end at the newest sample.

The long window tells low pitches apart and the short one tells when. Each rises slowly and falls
quickly, so that the newest sound counts early (Mauler and Martin, "A low delay, variable
resolution, perfect reconstruction spectral analysis-synthesis system", 2007).
"""

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Floats, fft, kernel
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.spectrum.axis import BIN_COUNT, BIN_HZ, BINS_PER_SEMITONE

# Rows of `Analyser.power`. NOVEL is the part of the middle window that steady partials do not
# predict (Bello et al., "On the use of phase and energy for musical onset detection", 2004).
LONG, MIDDLE, SHORT, NOVEL = range(4)
SPECTRUM_COUNT = 4

# For LONG, MIDDLE and SHORT, in samples: 128, 56 and 20 ms.
_LENGTHS = (2048, 896, 320)
_FALLS = (320, 128, 64)
_FFT_SIZES = (4096, 1024, 512)

_BIN_WIDTH = np.float32(2 ** (1 / (12 * BINS_PER_SEMITONE)) - 1)
_CENTRES = (BIN_HZ / ANALYSIS_RATE_HZ).astype(np.float32)  # cycles a sample
# A 13 Hz high-pass: an offset would leak through the windows into the bass.
_DC_POLE = np.float32(0.995)
# Far below 24-bit noise, and it keeps denormal numbers out of every later stage.
_SILENT_POWER = np.float32(1e-18)

# Partials past the sixth are weak or stretched. Below 100 Hz the middle window blurs them together.
_TUNER_PARTIALS = 6
_LOWEST_MIDDLE_WINDOW_HZ = 100.0
_TUNER_REACH = 0.035  # as a share of the frequency: 60 cents


def _windows() -> Floats:
    """Return the windows, scaled so that a sine of amplitude 1 peaks at a power of 1."""
    windows = np.zeros((len(_LENGTHS), max(_LENGTHS)), np.float32)
    for window, length, fall in zip(windows, _LENGTHS, _FALLS, strict=True):
        rise = length - fall
        window[:length] = np.concatenate([np.hanning(2 * rise)[:rise], np.hanning(2 * fall)[fall:]])
        window *= 2 / window.sum()
    return windows


@kernel
def _take_in(hop: Floats, recent: Floats, offset_filter: Floats) -> None:
    kept = len(recent) - len(hop)
    older, newer = recent[:kept], recent[len(hop) :]
    for index in range(kept):
        older[index] = newer[index]
    last_in, last_out = offset_filter[0], offset_filter[1]
    for index in range(len(hop)):
        last_out = hop[index] - last_in + _DC_POLE * last_out
        last_in = hop[index]
        recent[kept + index] = last_out
    offset_filter[0] = last_in
    offset_filter[1] = last_out if last_out * last_out > _SILENT_POWER else 0.0


@kernel
def _unpredicted_power(now: NDArray[np.complex64], past: Floats, linear: Floats) -> None:
    """Carry each bin on at its last rate of turning, and keep the power of what that misses."""
    last_re, last_im, turn_re, turn_im = past[0], past[1], past[2], past[3]
    for index in range(len(now)):
        re, im, old_re, old_im = now[index].real, now[index].imag, last_re[index], last_im[index]
        miss_re = re - (old_re * turn_re[index] - old_im * turn_im[index])
        miss_im = im - (old_re * turn_im[index] + old_im * turn_re[index])
        linear[index] = miss_re * miss_re + miss_im * miss_im
        step_re, step_im = re * old_re + im * old_im, im * old_re - re * old_im
        size = np.sqrt(step_re * step_re + step_im * step_im) + _SILENT_POWER
        turn_re[index], turn_im[index] = step_re / size, step_im / size
        last_re[index], last_im[index] = re, im


@kernel
def _to_log_frequency(linear: Floats, fft_size: int, tuning_ratio: float, power: Floats) -> None:
    """Sum under triangles. Where bins are closer than the FFT's, that is plain interpolation."""
    one = np.float32(1.0)
    scale = np.float32(fft_size * tuning_ratio)
    for target in range(len(power)):
        centre = _CENTRES[target] * scale
        reach = centre * _BIN_WIDTH
        total = _SILENT_POWER
        if reach <= one:
            below = np.uint32(centre)
            share = centre - np.float32(below)
            total += linear[below] * (one - share) + linear[below + 1] * share
        else:
            slope = one / reach
            for source in range(np.uint32(centre - reach + one), np.uint32(centre + reach + one)):
                total += linear[source] * (one - abs(np.float32(source) - centre) * slope)
        power[target] = total


@kernel
def analyse(
    hop: Floats,
    tuning_ratio: float,
    recent: Floats,
    offset_filter: Floats,
    windows: Floats,
    frames: Floats,
    transform: NDArray[np.complex64],
    axes: NDArray[np.int64],
    past: Floats,
    linear: Floats,
    power: Floats,
) -> None:
    """Step an `Analyser`."""
    _take_in(hop, recent, offset_filter)
    for row in range(len(_LENGTHS)):
        size = _FFT_SIZES[row]
        newest, window, frame = recent[len(recent) - _LENGTHS[row] :], windows[row], frames[row]
        for index in range(len(newest)):
            frame[index] = newest[index] * window[index]
        bins, squares = transform[: size // 2 + 1], linear[row]
        fft.r2c(frame[:size], bins, axes, True, np.float32(1.0), 1)
        for index in range(len(bins)):
            value = bins[index]
            squares[index] = value.real * value.real + value.imag * value.imag
        _to_log_frequency(squares, size, tuning_ratio, power[row])
        if row == MIDDLE:
            _unpredicted_power(bins, past, linear[NOVEL])
            _to_log_frequency(linear[NOVEL], size, tuning_ratio, power[NOVEL])


@kernel
def _refine(linear: Floats, guess_hz: float) -> float:
    row = MIDDLE if guess_hz >= _LOWEST_MIDDLE_WINDOW_HZ else LONG
    squares = linear[row]
    bin_hz = ANALYSIS_RATE_HZ / _FFT_SIZES[row]
    total_hz, total_weight = 0.0, 0.0
    for partial in range(1, _TUNER_PARTIALS + 1):
        centre = partial * guess_hz / bin_hz
        low, high = int(centre * (1 - _TUNER_REACH)), int(centre * (1 + _TUNER_REACH)) + 1
        if low < 1 or high >= _FFT_SIZES[row] // 2:
            continue
        peak = low
        for index in range(low + 1, high + 1):
            peak = index if squares[index] > squares[peak] else peak
        before, top, after = squares[peak - 1], squares[peak], squares[peak + 1]
        if not (top > before > 0 and top > after > 0):
            continue
        rise, fall = np.log(top / before), np.log(top / after)
        place = peak + 0.5 * (rise - fall) / (rise + fall)
        if abs(place / centre - 1) < _TUNER_REACH:
            weight = top * partial * partial  # the inverse of this partial's error variance
            total_hz += weight * place * bin_hz / partial
            total_weight += weight
    return total_hz / total_weight if total_weight > 0 else guess_hz


class Analyser:
    """Computes causal spectra on the axis of `spectrum.axis`. `power` is [spectrum, bin]."""

    def __init__(self) -> None:
        self.power = np.zeros((SPECTRUM_COUNT, BIN_COUNT), np.float32)
        # The highest triangles reach past half the rate, where the rows stay zero.
        self._linear = np.zeros((SPECTRUM_COUNT, max(_FFT_SIZES)), np.float32)
        self.state = (
            np.zeros(max(_LENGTHS), np.float32),
            np.zeros(2, np.float32),
            _windows(),
            np.zeros((len(_LENGTHS), max(_FFT_SIZES)), np.float32),
            np.zeros(max(_FFT_SIZES) // 2 + 1, np.complex64),
            np.zeros(1, np.int64),
            np.zeros((4, _FFT_SIZES[MIDDLE] // 2 + 1), np.float32),
            self._linear,
            self.power,
        )

    def step(self, hop: Floats, tuning_ratio: float = 1.0) -> None:
        """Take in one hop. `tuning_ratio` is the player's A over 440 Hz: the axis moves with it."""
        analyse(hop, tuning_ratio, *self.state)

    def refine_hz(self, guess_hz: float) -> float:
        """Return the fundamental that the partials near those of `guess_hz` agree on.

        Each peak is placed by a parabola through its logarithm (Smith and Serra, "PARSHL", 1987).
        """
        return _refine(self._linear, guess_hz)
