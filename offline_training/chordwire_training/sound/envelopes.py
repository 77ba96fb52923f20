"""What strings and drums share: a note's start, its envelopes at the knots, and its noise."""

from typing import NamedTuple

import numpy as np
import scipy.fft

from chordwire.kernel import Doubles
from chordwire.sound.patches import BAND_HZ, BANDS, FLOOR_DB, KNOTS_S, PARTIALS, band_shape

# A note starts just before it first comes within 24 dB of its peak.
ONSET_SHARE = 0.06
LEAD_S = 0.0005
# Recordings are faded out over about this share of their length.
FADED_SHARE = 0.15
# Loudness is taken over about as long as the ear sums it.
LOUDNESS_S = 0.25


class Analysis(NamedTuple):
    """One note. `levels_db` is [knot, envelope], with the partials before the bands."""

    hz: Doubles
    phases: Doubles  # in turns of a sine
    levels_db: Doubles


def trimmed(sound: Doubles, rate_hz: int) -> Doubles:
    """Return a recorded note from its onset to where it is faded out."""
    onset = int(np.argmax(np.abs(sound) > ONSET_SHARE * np.abs(sound).max()))
    start = max(onset - round(LEAD_S * rate_hz), 0)
    return sound[start : round((1 - FADED_SHARE) * len(sound))]


def decibels(powers: Doubles) -> Doubles:
    return 10 * np.log10(np.maximum(powers, 1e-20))


def at_knots(powers: Doubles, step_s: float, *, shortest_s: float = 0.0) -> Doubles:
    """Return the mean of `powers` around each knot that they reach, in decibels."""
    knots_s = KNOTS_S[len(powers) * step_s >= KNOTS_S]
    reach_s = np.maximum(np.gradient(KNOTS_S)[: len(knots_s)].clip(max=0.4), shortest_s) / 2
    sums = np.r_[0, np.cumsum(powers)]
    starts = np.rint((knots_s - reach_s) / step_s).astype(int).clip(0, len(powers) - 1)
    ends = np.rint((knots_s + reach_s) / step_s).astype(int).clip(starts + 1, len(powers))
    return decibels((sums[ends] - sums[starts]) / (ends - starts))


def band_levels(sound: Doubles, rate_hz: int) -> Doubles:
    """Return the RMS of each band at the knots that `sound` reaches, as [knot, band] in dB."""
    size = scipy.fft.next_fast_len(len(sound) + rate_hz // 10, real=True)
    spectrum, hz = scipy.fft.rfft(sound, size), scipy.fft.rfftfreq(size, 1 / rate_hz)
    levels = []
    for band in range(BANDS):
        powers = scipy.fft.irfft(spectrum * band_shape(band, hz), size)[: len(sound)] ** 2
        levels.append(at_knots(powers, 1 / rate_hz, shortest_s=2 / BAND_HZ[band]))
    return np.transpose(levels)


def extended(levels_db: Doubles, slowest_db_per_s: float) -> Doubles:
    """Carry envelopes on to the last knot, each at its slope over the recording's second half."""
    known = len(levels_db)
    late = np.flatnonzero(KNOTS_S[:known] > 0.4 * KNOTS_S[known - 1])
    slopes = np.minimum(np.polyfit(KNOTS_S[late], levels_db[late], 1)[0], -slowest_db_per_s)
    tail = levels_db[-1] + np.outer(KNOTS_S[known:] - KNOTS_S[known - 1], slopes)
    tail[-1] = FLOOR_DB
    return np.vstack([levels_db, tail])


def powers_of(levels_db: Doubles) -> Doubles:
    """Return the power of each envelope. A partial's is half of its squared peak."""
    shares: Doubles = np.r_[np.full(PARTIALS, 0.5), np.ones(BANDS)]
    return 10 ** (levels_db / 10) * shares


def weighting(hz: Doubles) -> Doubles:
    """Return the power gain of ITU-R BS.1770's K-weighting, nearly."""
    return (hz**2 / (hz**2 + 38**2)) ** 2 * (1 + 1.5 * hz**4 / (hz**4 + 1700**4))


def loudness_db(note: Analysis) -> float:
    """Return the weighted power of a note's start."""
    power_db = decibels(powers_of(note.levels_db) @ weighting(np.r_[note.hz, BAND_HZ]))
    course_db = np.interp(np.linspace(0, LOUDNESS_S, 500), KNOTS_S, power_db)
    return float(10 * np.log10(np.mean(10 ** (course_db / 10))))
