"""Bring any sample rate to the analysis rate, a hop at a time and without drift.

A polyphase windowed-sinc filter (Smith, "Digital Audio Resampling Home Page"). Positions are whole
numbers, so the millionth hop is as well placed as the first.
"""

import copy
import math

import numpy as np

from chordwire.errors import ChordwireError
from chordwire.kernel import Floats, kernel
from chordwire.music.rates import ANALYSIS_RATE_HZ, HIGHEST_RATE_HZ, HOP_SAMPLES, LOWEST_RATE_HZ

# Eight zero crossings a side delay the sound by half a millisecond. With this window, what folds
# back below 6 kHz is about 70 dB down.
_ZERO_CROSSINGS = 8
_KAISER_BETA = 7.0
_PASSBAND = 0.95
# Float files may pass full scale, but a sample 24 dB over it is a fault, not sound.
_LOUDEST_SAMPLE = 16.0
# So many such faults in a hop, all whole numbers of up to 24 bits, are integers cast to floats.
_UNSCALED_SAMPLES = 16
_LARGEST_INTEGER = 2.0**23

_NOTHING = np.empty(0, np.float32)


@kernel
def _resample_hop(
    heard: Floats, filled: int, filters: Floats, phase: int, step: int, hop: Floats
) -> int:
    """Return how many samples were whole numbers far over full scale."""
    phases, taps = filters.shape
    faults, unscaled = 0, 0
    for index in range(filled):
        faults += not abs(heard[index]) <= _LOUDEST_SAMPLE  # also true of NaN
    for index in range(filled * (faults > 0)):
        size = abs(heard[index])
        if not size <= _LOUDEST_SAMPLE:
            unscaled += size <= _LARGEST_INTEGER and size % 0.5 == 0  # halves, for a stereo mean
            heard[index] = 0.0
    start, fraction, leap, nudge = 0, phase, step // phases, step % phases
    for index in range(len(hop)):
        total = np.float32(0.0)
        for tap in range(np.uint64(taps)):
            total += heard[np.uint64(start) + tap] * filters[fraction, tap]
        hop[index] = total
        start, fraction = start + leap, fraction + nudge
        if fraction >= phases:
            start, fraction = start + 1, fraction - phases
    used = (phase + len(hop) * step) // phases
    for index in range(filled - used):
        heard[index] = heard[used + index]
    return unscaled if unscaled == faults else 0


class Resampler:
    """Turns blocks of any length into whole hops at the analysis rate, `delay_s` late."""

    def __init__(self, sample_rate: float) -> None:
        if not LOWEST_RATE_HZ <= sample_rate <= HIGHEST_RATE_HZ:
            raise ChordwireError(
                f"a sample rate of {sample_rate:g} Hz cannot be used: "
                f"choose one from {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
            )
        rate_hz = round(sample_rate)
        common = math.gcd(rate_hz, ANALYSIS_RATE_HZ)
        self._phases, self._step = ANALYSIS_RATE_HZ // common, rate_hz // common
        stretch = max(1.0, rate_hz / ANALYSIS_RATE_HZ)
        reach = math.ceil(_ZERO_CROSSINGS * stretch)
        lag = np.arange(1 - reach, reach + 1) - np.arange(self._phases)[:, None] / self._phases
        window = np.i0(_KAISER_BETA * np.sqrt(1 - (lag / reach) ** 2))
        filters = np.sinc(lag * _PASSBAND / stretch) * window
        self._filters = (filters / filters.sum(axis=1, keepdims=True)).astype(np.float32)
        self.delay_s = reach / rate_hz
        self._history = 2 * reach - 1
        longest_hop = math.ceil(HOP_SAMPLES * rate_hz / ANALYSIS_RATE_HZ)
        self._heard = np.zeros(self._history + longest_hop + 1, np.float32)
        self._filled = self._history
        self._phase = 0
        self._needed = self._count_needed()

    def process(self, block: Floats) -> Floats:
        """Return the hops that `block` completes, end to end."""
        end = self._filled + len(block)
        if end < self._needed:
            self._heard[self._filled : end] = block
            self._filled = end
            return _NOTHING
        hops = []
        while len(block) >= (missing := self._needed - self._filled):
            self._heard[self._filled : self._needed] = block[:missing]
            block = block[missing:]
            hops.append(np.empty(HOP_SAMPLES, np.float32))
            unscaled = _resample_hop(
                self._heard, self._needed, self._filters, self._phase, self._step, hops[-1]
            )
            used, self._phase = divmod(self._phase + HOP_SAMPLES * self._step, self._phases)
            self._filled = self._needed - used
            self._needed = self._count_needed()
            if unscaled >= _UNSCALED_SAMPLES:
                raise ChordwireError(
                    "the samples are whole numbers far over full scale, which is -1 to 1: "
                    "divide 16-bit values by 32768"
                )
        self._heard[self._filled : self._filled + len(block)] = block
        self._filled += len(block)
        return hops[0] if len(hops) == 1 else np.concatenate(hops)

    def silent_twin(self) -> "Resampler":
        """Return a resampler that has heard as many samples, all zero, so that its hops line up."""
        twin = copy.copy(self)
        twin._heard = np.zeros_like(self._heard)
        return twin

    def _count_needed(self) -> int:
        """Return how many input samples the buffer must hold before the next hop can be made."""
        return self._history - (self._phase + HOP_SAMPLES * self._step) // -self._phases
