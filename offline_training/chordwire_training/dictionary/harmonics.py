"""Harmonic atoms: which pitch dominates a frame, and which bins belong to a pitch.

After Gribonval and Bacry's harmonic matching pursuit (2003), adapted to magnitude spectra.
"""

from typing import NamedTuple

import numpy as np

from chordwire.kernel import Flags, Floats
from chordwire.music.pitch import pitch_to_hz
from chordwire.spectrum.axis import BIN_COUNT, BIN_HZ, BIN_PITCHES, BINS_PER_SEMITONE

# Candidate pitches lie four to a bin, 8 cents apart.
_STEPS_PER_BIN = 4
_STEPS_PER_SEMITONE = _STEPS_PER_BIN * BINS_PER_SEMITONE
_STEP_PITCHES = BIN_PITCHES[0] + np.arange(BIN_COUNT * _STEPS_PER_BIN) / _STEPS_PER_SEMITONE
# Higher partials lie so close on this axis that any pitch finds a peak near each.
_PARTIALS = np.arange(1, 9)
_PARTIAL_STEPS = np.rint(12 * _STEPS_PER_SEMITONE * np.log2(_PARTIALS)).astype(int)
# A peak counts for less the further it lies from a partial, and for nothing at half a semitone.
_REACH_STEPS = 6
# Most local maxima are ripples in the noise, which would cost time and change nothing.
_FAINTEST_PEAK = 0.02
# The poster's plain sum favours a chord's common subharmonic, which has no fundamental of its own.
_MOST_STRENGTH_OVER_FUNDAMENTAL = 6.0
# A frame's candidates take 7 kB, so long takes go a part at a time.
_BATCH_FRAMES = 1000

# The long window spreads a partial over 30 Hz a side; the axis, and vibrato, over half a semitone.
_LOBE_HZ = 30.0
_LOBE_SHARE = 0.03
# Stiff strings stretch partial k by sqrt(1 + B k^2). This B covers a piano's middle octaves.
_STIFFNESS = 6e-4


class Dominant(NamedTuple):
    """For each frame, the fractional MIDI pitch of the strongest harmonic atom and its strength."""

    pitches: Floats
    strengths: Floats


def dominant_pitches(frames: Floats, span: tuple[int, int]) -> Dominant:
    """Sum the peaks at the partials of each pitch within `span`, and keep each frame's best."""
    low, high = np.searchsorted(_STEP_PITCHES, (span[0] - 0.45, span[1] + 0.45))
    best = Dominant(*np.zeros((2, len(frames)), np.float32))
    for start in range(0, len(frames), _BATCH_FRAMES):
        batch = slice(start, start + _BATCH_FRAMES)
        peaks = _peaks(frames[batch])
        strengths = np.zeros((len(peaks), high - low), np.float32)
        for partial, offset in zip(_PARTIALS.tolist(), _PARTIAL_STEPS, strict=True):
            strengths += peaks[:, low + offset : high + offset] / partial**0.5
        strengths = np.minimum(strengths, _MOST_STRENGTH_OVER_FUNDAMENTAL * peaks[:, low:high])
        best.pitches[batch] = _STEP_PITCHES[low + strengths.argmax(axis=1)]
        best.strengths[batch] = strengths.max(axis=1)
    return best


def comb(pitch: float) -> Flags:
    """Return the bins under the partials of `pitch`, with their sidelobes."""
    fundamental_hz = pitch_to_hz(pitch)
    partials = np.arange(1, BIN_HZ[-1] / fundamental_hz + 2)[:, None]
    exact_hz = partials * fundamental_hz
    lobe_hz = np.maximum(_LOBE_HZ, _LOBE_SHARE * exact_hz)
    stretched_hz = exact_hz * np.sqrt(1 + _STIFFNESS * partials**2)
    under = (exact_hz - lobe_hz <= BIN_HZ) & (stretched_hz + lobe_hz >= BIN_HZ)
    return np.asarray(under.any(axis=0))


def _peaks(frames: Floats) -> Floats:
    """Place each local maximum between bins by a parabola, and spread it over its reach."""
    below, here, above = frames[:, :-2], frames[:, 1:-1], frames[:, 2:]
    rows, columns = np.nonzero(
        (here > below)
        & (here >= above)
        & (here > _FAINTEST_PEAK * frames.max(axis=1, keepdims=True))
    )
    height = here[rows, columns]
    rise, fall = height - below[rows, columns], height - above[rows, columns]
    places = (columns + 1 + (rise - fall) / (rise + fall) / 2) * _STEPS_PER_BIN
    peaks = np.zeros((len(frames), len(_STEP_PITCHES) + _PARTIAL_STEPS[-1]), np.float32)
    for offset in range(-_REACH_STEPS, _REACH_STEPS + 1):
        steps = np.maximum(np.rint(places).astype(int) + offset, 0)
        tapered = height * (1 - ((steps - places) / _REACH_STEPS) ** 2)
        peaks[rows, steps] = np.maximum(peaks[rows, steps], tapered)
    return peaks
