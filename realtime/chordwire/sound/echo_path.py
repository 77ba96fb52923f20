"""Learns how our sound gets from the speakers to the microphone, and predicts its echo.

The prediction is a partitioned convolution, which adds no delay. The usual adaptive filter on the
same short blocks cannot tell a chord's partials from a singer's, so the response is instead fitted
to the last 128 ms, by weighted least squares: frequencies where the singer is loud count less.
"""

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Floats, Ints, fft, kernel
from chordwire.kernel.reductions import max_of, sum_of
from chordwire.music.rates import HOP_SAMPLES

Complexes = NDArray[np.complex64]

# 380 ms: the buffers of a slow sound system, and a room after them.
PARTITIONS = 38
TAPS = PARTITIONS * HOP_SAMPLES
FIT_SAMPLES = 2048
FFT_SIZE = 8192
FIT_HOPS = 6
HOP_BINS = HOP_SAMPLES + 1
FIT_BINS = FIT_SAMPLES // 2 + 1
PAST_FITS = PARTITIONS // FIT_HOPS + 2

# How wrong the response is taken to be, as a power gain: this share of the echo already found,
# and this share of all that is unexplained, most of which is the singer.
DOUBT_OF_ECHO = 0.6
DOUBT_OF_REST = 0.06
# As in a Kalman filter, doubt shrinks at each frequency that a fit hears clearly, by less than
# all that it learns since fits overlap. It returns over some 15 s, as things move in the room.
DOUBT_SETTLING = 0.4
DOUBT_RETURN = 0.004
# Memory of those powers, and of the singer's spectrum, from one fit to the next.
POWER_MEMORY = 0.94
SINGER_MEMORY = 0.5
# Frequencies this far under the playback's strongest hold nothing to learn from.
FAINTEST_PARTIAL = 1e-4
TINY = 1e-12

# Places in `powers`.
_PLAYED, _ECHOED, _LEFT = range(3)
# Rows of `past` after the playback's spectra: the share of doubt left, the singer, and scratch.
_UNSURE, _SINGER, _WEIGHTS = range(PAST_FITS, PAST_FITS + 3)


def late_window(size: int) -> Floats:
    """Return a window that rises slowly and falls in its last eighth, to favour the present."""
    fall = size // 8
    rise = size - fall
    return np.concatenate([np.hanning(2 * rise)[:rise], np.hanning(2 * fall)[fall:]], dtype="f4")


class EchoPath:
    """The last `FFT_SIZE` samples of `playback`, `mic` and predicted `echo`, and the response."""

    def __init__(self) -> None:
        self._signals = np.zeros((3, FFT_SIZE), np.float32)
        self.playback, self.mic, self.echo = self._signals
        self._response = np.zeros(FFT_SIZE, np.float32)
        self._partitions = np.zeros((PARTITIONS, HOP_BINS), np.complex64)
        self._blocks = np.zeros((PARTITIONS + 1, HOP_BINS), np.complex64)
        self._spectra = np.zeros((3, FFT_SIZE // 2 + 1), np.complex64)
        self._fit_spectra = np.zeros((2, FIT_BINS), np.complex64)
        self._past = np.zeros((PAST_FITS + 3, FIT_BINS), np.float32)
        self._past[_UNSURE] = 1
        self._work = np.zeros((2, FFT_SIZE), np.float32)
        self._powers = np.zeros(3, np.float32)
        self._window = late_window(FIT_SAMPLES)
        self._axes = np.zeros(1, np.int32)
        self._hops = 0

    @property
    def gain(self) -> float:
        """The power of the echo found so far, over that of the playback."""
        return float(self._powers[_ECHOED] / (self._powers[_PLAYED] + TINY))

    def predict(self, mic_hop: Floats, playback_hop: Floats) -> None:
        """Append one hop to `mic` and `playback`, and its predicted echo to `echo`."""
        _predict(
            mic_hop,
            playback_hop,
            self._signals,
            self._partitions,
            self._blocks,
            self._hops % PARTITIONS,
            self._work[0],
            self._axes,
        )
        self._hops += 1

    @property
    def is_due(self) -> bool:
        """Whether enough new sound has come for `fit`."""
        return self._hops % FIT_HOPS == 0

    def fit(self, profile: Floats, alone: bool) -> None:
        """Improve the response, whose energy is expected in each partition as in `profile`.

        `alone` says that the microphone holds nothing but echo, so that all of it can be trusted.
        """
        _fit(
            self._signals,
            profile,
            1.0 if alone else DOUBT_OF_REST,
            self._window,
            self._powers,
            self._past,
            self._response,
            self._partitions,
            self._spectra,
            self._fit_spectra,
            self._work,
            self._axes,
        )


@kernel
def _forward(signal: Floats, spectrum: Complexes, axes: Ints) -> None:
    fft.r2c(signal, spectrum, axes, True, np.float32(1), 1)


@kernel
def _backward(spectrum: Complexes, signal: Floats, axes: Ints) -> None:
    fft.c2r(spectrum, signal, axes, False, np.float32(1 / len(signal)), 1)


@kernel
def _predict(
    mic_hop: Floats,
    playback_hop: Floats,
    signals: Floats,
    partitions: Complexes,
    blocks: Complexes,
    newest: int,
    work: Floats,
    axes: Ints,
) -> None:
    kept = FFT_SIZE - HOP_SAMPLES
    for row in range(len(signals)):
        older, newer = signals[row], signals[row, HOP_SAMPLES:]
        for index in range(kept):
            older[index] = newer[index]
    for index in range(HOP_SAMPLES):
        signals[0, kept + index], signals[1, kept + index] = playback_hop[index], mic_hop[index]
    _forward(signals[0, kept - HOP_SAMPLES :], blocks[newest], axes)
    total = blocks[PARTITIONS]
    total[:] = 0
    for delay in range(PARTITIONS):
        partition, block = partitions[delay], blocks[(newest - delay) % PARTITIONS]
        for index in range(HOP_BINS):
            total[index] += partition[index] * block[index]
    _backward(total, work[: 2 * HOP_SAMPLES], axes)
    for index in range(HOP_SAMPLES):
        signals[2, kept + index] = work[HOP_SAMPLES + index]


@kernel
def _latest_spectrum(
    signal: Floats, window: Floats, spectrum: Complexes, work: Floats, axes: Ints
) -> None:
    latest = signal[-FIT_SAMPLES:]
    for index in range(FIT_SAMPLES):
        work[index] = window[index] * latest[index]
    _forward(work[:FIT_SAMPLES], spectrum, axes)


@kernel
def _convolve(
    first: Complexes, second: Complexes, product: Complexes, out: Floats, axes: Ints
) -> None:
    for index in range(len(product)):
        product[index] = first[index] * second[index]
    _backward(product, out, axes)


@kernel
def _power(value: complex) -> float:
    return value.real**2 + value.imag**2


@kernel
def _fit(
    signals: Floats,
    profile: Floats,
    doubt_of_rest: float,
    window: Floats,
    powers: Floats,
    past: Floats,
    response: Floats,
    partitions: Complexes,
    spectra: Complexes,
    fit_spectra: Complexes,
    work: Floats,
    axes: Ints,
) -> None:
    """Take one preconditioned gradient step, of the length that leaves the least weighted error."""
    played, known, scratch = spectra[0], spectra[1], spectra[2]
    error, other = fit_spectra[0], fit_spectra[1]
    unsure, singer, weights = past[_UNSURE], past[_SINGER], past[_WEIGHTS]
    sound, step = work[0], work[1]
    start = FFT_SIZE - FIT_SAMPLES

    # The spectrum of the playback whose echo is arriving now.
    _latest_spectrum(signals[0], window, other, step, axes)
    for age in range(PAST_FITS - 1, -1, -1):
        for index in range(FIT_BINS):
            past[age, index] = past[age - 1, index] if age else _power(other[index])
    weights[:] = 0
    for delay in range(PARTITIONS):
        then = past[(delay + FIT_HOPS // 2) // FIT_HOPS]
        for index in range(FIT_BINS):
            weights[index] += profile[delay] * then[index]
    strongest = max_of(weights)
    if strongest < TINY:
        return

    # What the present response leaves unexplained.
    _forward(signals[0], played, axes)
    _convolve(played, known, scratch, sound, axes)
    echoed = left = energy = 0.0
    for index in range(FIT_SAMPLES):
        echoed += (window[index] * sound[start + index]) ** 2
        sound[start + index] = signals[1, start + index] - sound[start + index]
        left += (window[index] * sound[start + index]) ** 2
        energy += window[index] ** 2
    _latest_spectrum(sound, window, error, step, axes)
    powers[_PLAYED] = POWER_MEMORY * powers[_PLAYED] + sum_of(weights) * 2 / FIT_SAMPLES
    powers[_ECHOED] = POWER_MEMORY * powers[_ECHOED] + echoed
    powers[_LEFT] = POWER_MEMORY * powers[_LEFT] + left
    doubt = (DOUBT_OF_ECHO * powers[_ECHOED] + doubt_of_rest * powers[_LEFT]) / powers[_PLAYED]

    # The direction: weighted error correlated with the playback, shaped by the profile.
    for index in range(FIT_BINS):
        around = _power(error[max(index - 1, 0)]) + _power(error[min(index + 1, FIT_BINS - 1)])
        singer[index] = max(SINGER_MEMORY * singer[index], (around + _power(error[index])) / 3)
        own = doubt * unsure[index]
        trust = own / (own * (weights[index] + FAINTEST_PARTIAL * strongest) + singer[index] + TINY)
        unsure[index] *= 1 - DOUBT_SETTLING * trust * weights[index]
        unsure[index] += DOUBT_RETURN * (1 - unsure[index])
        weights[index] = trust * energy
        other[index] = weights[index] * error[index]
    _backward(other, sound[start:], axes)
    for index in range(FFT_SIZE):
        sound[index] = sound[index] * window[index - start] if index >= start else 0
    _forward(sound, scratch, axes)
    for index in range(len(scratch)):
        scratch[index] *= played[index].conjugate()
    _backward(scratch, step, axes)
    for tap in range(FFT_SIZE):
        step[tap] = step[tap] * profile[tap // HOP_SAMPLES] / HOP_SAMPLES if tap < TAPS else 0

    # Its length.
    _forward(step, scratch, axes)
    _convolve(played, scratch, played, sound, axes)
    _latest_spectrum(sound, window, other, sound, axes)
    gained = spent = 0.0
    for index in range(FIT_BINS):
        gained += weights[index] * (other[index] * error[index].conjugate()).real
        spent += weights[index] * _power(other[index])
    if not 0 < gained < np.inf:
        return
    length = np.float32(min(gained / spent, 1.0))
    for index in range(len(known)):
        known[index] += length * scratch[index]
    sound[HOP_SAMPLES : 2 * HOP_SAMPLES] = 0
    for delay in range(PARTITIONS):
        for index in range(HOP_SAMPLES):
            tap = delay * HOP_SAMPLES + index
            response[tap] += length * step[tap]
            sound[index] = response[tap]
        _forward(sound[: 2 * HOP_SAMPLES], partitions[delay], axes)
