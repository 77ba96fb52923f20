"""Harmonic atoms: which pitch dominates a frame, and which bins belong to a pitch.

After Gribonval and Bacry's harmonic matching pursuit (2003), adapted to magnitude spectra.
"""

from typing import NamedTuple

import numpy as np

from chordwire.kernel import Flags, Floats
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
# The poster's plain sum favours a chord's common subharmonic, which has no fundamental of its own.
_MOST_STRENGTH_OVER_FUNDAMENTAL = 6.0

# The long window spreads a partial over 30 Hz a side; the axis, and vibrato, over half a semitone.
_LOBE_HZ = 30.0
_LOBE_SHARE = 0.03
# Stiff strings stretch partial k by sqrt(1 + B k^2). This B covers a piano's middle octaves.
_STIFFNESS = 6e-4


class Dominant(NamedTuple):
    """For each frame, the fractional MIDI pitch of the strongest harmonic atom and its strength."""

    pitches: Floats
    strengths: Floats


def dominant_pitches(frames: Floats, *, low_pitch: int, high_pitch: int) -> Dominant:
    """Sum the peaks at each candidate pitch's partials, and keep each frame's best."""
    peaks = _peaks(frames)
    steps = np.flatnonzero(
        np.abs(_STEP_PITCHES - (low_pitch + high_pitch) / 2) < (high_pitch - low_pitch + 1) / 2
    )
    strengths = np.zeros((len(frames), len(steps)), np.float32)
    for partial, offset in zip(_PARTIALS, _PARTIAL_STEPS, strict=True):
        strengths += peaks[:, steps[0] + offset : steps[-1] + offset + 1] / np.sqrt(partial)
    strengths = np.minimum(strengths, _MOST_STRENGTH_OVER_FUNDAMENTAL * peaks[:, steps])
    best = strengths.argmax(axis=1)
    return Dominant(_STEP_PITCHES[steps[best]].astype(np.float32), strengths.max(axis=1))


def comb(pitch: float) -> Flags:
    """Return the bins under the partials of `pitch`, with their sidelobes."""
    fundamental_hz = 440 * 2 ** ((pitch - 69) / 12)
    partials = np.arange(1, BIN_HZ[-1] / fundamental_hz + 2)[:, None]
    exact_hz = partials * fundamental_hz
    lobe_hz = np.maximum(_LOBE_HZ, _LOBE_SHARE * exact_hz)
    stretched_hz = exact_hz * np.sqrt(1 + _STIFFNESS * partials**2)
    under = (exact_hz - lobe_hz <= BIN_HZ) & (stretched_hz + lobe_hz >= BIN_HZ)
    return np.asarray(under.any(axis=0))


def _peaks(frames: Floats) -> Floats:
    """Place each local maximum between bins by a parabola, and spread it over its reach."""
    below, here, above = frames[:, :-2], frames[:, 1:-1], frames[:, 2:]
    rows, columns = np.nonzero((here > below) & (here >= above))
    height = here[rows, columns]
    rise, fall = height - below[rows, columns], height - above[rows, columns]
    places = (columns + 1 + (rise - fall) / (rise + fall) / 2) * _STEPS_PER_BIN
    peaks = np.zeros((len(frames), len(_STEP_PITCHES) + _PARTIAL_STEPS[-1]), np.float32)
    for offset in range(-_REACH_STEPS, _REACH_STEPS + 1):
        steps = np.maximum(np.rint(places).astype(int) + offset, 0)
        tapered = height * (1 - ((steps - places) / _REACH_STEPS) ** 2)
        peaks[rows, steps] = np.maximum(peaks[rows, steps], tapered)
    return peaks
