"""The feature frame: one hop's spectra, periodicity and saliences, scaled for the networks.

Every value lies from -1 to 1 and is relative to a slow peak follower, so that the microphone's gain
does not matter. `evidence.stack` says which values each pitch looks at.
"""

import numpy as np

from chordwire.kernel import Floats, Ints, kernel
from chordwire.kernel.views import viewed_as
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.spectrum.analyser import LONG, MIDDLE, SHORT, SPECTRUM_COUNT
from chordwire.spectrum.axis import BIN_COUNT
from chordwire.spectrum.periodicity import PERIODICITY_COUNT

# Places in the frame: the levels of all spectra and of the saliences, then their rises, then
# values that belong to no pitch.
SALIENCE = SPECTRUM_COUNT * BIN_COUNT
RISE = SALIENCE + PITCH_COUNT
OVERALL = 2 * RISE
_BAND_EDGES = (0, 70, 120, 165, 205, 250, BIN_COUNT)  # near 100, 260, 620, 1340 and 3180 Hz
_BANDS = len(_BAND_EDGES) - 1
BAND_RISES = slice(OVERALL + _BANDS, OVERALL + 2 * _BANDS)
OVERALL_COUNT = 2 * _BANDS + 4
# Then the periodicity, the long spectrum over its level 80 ms ago and over the background, the
# spectral envelope and its rise, and how far the sound lies under the playing of the last minutes.
PERIODICITY = OVERALL + OVERALL_COUNT
SWELL = PERIODICITY + PERIODICITY_COUNT * BIN_COUNT
FOREGROUND = SWELL + BIN_COUNT
ENVELOPE = FOREGROUND + BIN_COUNT
ENVELOPE_BANDS = 16
_ENVELOPE_EDGES = np.rint(np.linspace(0.25, 1, ENVELOPE_BANDS + 1) ** 0.8 * BIN_COUNT).astype(int)
UNDER_PLAYING = ENVELOPE + 2 * ENVELOPE_BANDS
# Last comes the context, which `evidence.context` fills in.
STARTING = UNDER_PLAYING + 2
HELD, HELD_LATELY, TOTALS = (STARTING + row * PITCH_COUNT for row in (1, 2, 3))
NOTHING = TOTALS + 3  # always zero: what is read off the end of the axis
FRAME_SIZE = NOTHING + 1

RANGE_DB = np.float32(70.0)
RISE_RANGE_DB = np.float32(18.0)
_RISE_HOPS = 2
_SWELL_HOPS = 8
_SWELL_RANGE_DB = np.float32(36.0)
# The background sinks to a bin's level quickly and climbs slowly, so it stays under the notes
# (after Martin, "Noise power spectral density estimation based on minimum statistics", 2001).
_BACKGROUND_FALL_SHARE = np.float32(HOP_S / 0.1)
_BACKGROUND_RISE_SHARE = np.float32(HOP_S / 1.5)

# The reference is the louder of two followers. The quick one forgets a knock on the microphone in
# a second or two; the slow one remembers how loud the playing is through a rest.
_QUICK_FALL_DB = np.float32(25.0 * HOP_S)
_SLOW_FALL_DB = np.float32(2.5 * HOP_S)
_SLOW_RISE_SHARE = np.float32(HOP_S / 0.15)
# A third one outlasts a break between songs, in which a buzz would else become the loudest sound.
_PLAYING_FALL_DB = np.float32(0.05 * HOP_S)
# Without a lowest reference, the room's noise would be turned up to full scale in a long silence.
QUIETEST_DB = np.float32(-56.0)
# FRESHNESS is the short window's peak power over the long one's.
_QUICK, _SLOW, _PLAYING, REFERENCE, FRESHNESS = range(5)


@kernel
def _to_decibels(powers: Floats) -> None:
    """Within 0.01 dB, from a float's exponent and a cubic in its mantissa: that vectorises."""
    bits = viewed_as(powers, np.int32)
    for index in range(len(powers)):
        octaves = np.float32((bits[index] >> 23) - 127)
        x = np.float32(bits[index] & 0x7FFFFF) * np.float32(2.0**-23)
        octaves += x * (np.float32(1.42286) + x * (np.float32(-0.58208) + x * np.float32(0.15922)))
        powers[index] = np.float32(3.0103) * octaves


@kernel
def _follow(loudest_db: float, followers: Floats) -> None:
    quick, slow = max(followers[_QUICK] - _QUICK_FALL_DB, loudest_db), followers[_SLOW]
    slow += _SLOW_RISE_SHARE * (loudest_db - slow) if loudest_db > slow else -_SLOW_FALL_DB
    followers[_QUICK], followers[_SLOW] = quick, max(slow, QUIETEST_DB)
    followers[REFERENCE] = max(quick, followers[_SLOW])
    followers[_PLAYING] = max(followers[_PLAYING] - _PLAYING_FALL_DB, followers[_SLOW])


@kernel
def _compare_with_past(
    now_db: Floats, earlier_db: Floats, floor_db: np.float32, background_db: Floats, frame: Floats
) -> None:
    one, swells, foreground = np.float32(1.0), frame[SWELL:FOREGROUND], frame[FOREGROUND:ENVELOPE]
    for index in range(BIN_COUNT):
        level_db = max(now_db[index], floor_db)
        swell = (level_db - max(earlier_db[index], floor_db)) / _SWELL_RANGE_DB
        swells[index] = max(min(swell, one), -one)
    for index in range(BIN_COUNT):
        above_db = max(now_db[index], floor_db) - background_db[index]
        share = _BACKGROUND_RISE_SHARE if above_db > 0 else _BACKGROUND_FALL_SHARE
        background_db[index] += share * above_db
        foreground[index] = max(min(above_db / _SWELL_RANGE_DB, one), -one)


@kernel
def _mean(values: Floats, start: int, end: int) -> np.float32:
    total = np.float32(0.0)
    for index in range(np.uint32(start), np.uint32(end)):
        total += values[index]
    return total / np.float32(end - start)


@kernel
def largest(values: Floats) -> np.float32:
    """Return the largest of values that are not negative. As integers they compare in vectors."""
    bits, most = viewed_as(values, np.int32), np.int32(0)
    for index in range(len(bits)):
        most = max(most, bits[index])
    return np.int32(most).view(np.float32)


@kernel
def compose(
    power: Floats,
    periodicity: Floats,
    salience: Floats,
    turn: Ints,
    past_db: Floats,
    background_db: Floats,
    followers: Floats,
    frame: Floats,
) -> None:
    """Step a `FeatureFrame`."""
    one, hop = np.float32(1.0), (turn[0] + 1) % len(past_db)
    turn[0] = hop
    now_db, before_db = past_db[hop], past_db[hop - _RISE_HOPS]
    long, middle, short = largest(power[LONG]), largest(power[MIDDLE]), largest(power[SHORT])
    followers[FRESHNESS] = short / long
    loudest_db = np.float32(10.0) * np.log10(max(long, middle, short))
    _follow(loudest_db, followers)

    flat = power.reshape(-1)
    for index in range(SALIENCE):
        now_db[index] = flat[index]
    for key in range(PITCH_COUNT):
        # An atom's magnitudes sum to about ten times its strongest.
        now_db[SALIENCE + key] = (salience[key] * np.float32(0.1)) ** 2
    _to_decibels(now_db)

    floor_db = followers[REFERENCE] - RANGE_DB
    rises = frame[RISE:OVERALL]
    for index in range(RISE):
        level_db = max(now_db[index], floor_db)
        frame[index] = min((level_db - floor_db) / RANGE_DB, one)
        rise = (level_db - max(before_db[index], floor_db)) / RISE_RANGE_DB
        rises[index] = max(min(rise, one), -one)

    overall = frame[OVERALL:PERIODICITY]
    for band in range(_BANDS):
        low, high = SHORT * BIN_COUNT + _BAND_EDGES[band], SHORT * BIN_COUNT + _BAND_EDGES[band + 1]
        overall[band] = _mean(frame, low, high)
        overall[_BANDS + band] = _mean(rises, low, high)
    overall[-4] = largest(frame[SALIENCE:RISE])
    overall[-3] = _mean(frame, SALIENCE, RISE)
    overall[-2] = max(one + (loudest_db - followers[REFERENCE]) / RANGE_DB, 0.0)
    overall[-1] = min(one - followers[REFERENCE] / QUIETEST_DB, one)

    flat, copy = periodicity.reshape(-1), frame[PERIODICITY:SWELL]
    for index in range(len(flat)):
        copy[index] = flat[index]
    _compare_with_past(now_db, past_db[hop - _SWELL_HOPS], floor_db, background_db, frame)
    for band in range(ENVELOPE_BANDS):
        low, high = _ENVELOPE_EDGES[band], _ENVELOPE_EDGES[band + 1]
        low, high = MIDDLE * BIN_COUNT + low, MIDDLE * BIN_COUNT + high
        frame[ENVELOPE + band] = _mean(frame, low, high)
        frame[ENVELOPE + ENVELOPE_BANDS + band] = _mean(rises, low, high)
    for place, level_db in enumerate((followers[REFERENCE], np.float32(loudest_db))):
        under = (followers[_PLAYING] - level_db) / RANGE_DB
        frame[UNDER_PLAYING + place] = max(min(np.float32(under), one), -one)


class FeatureFrame:
    """Holds the state of `compose`. `values` is the latest frame."""

    def __init__(self) -> None:
        self.values = np.zeros(FRAME_SIZE, np.float32)
        self.followers = np.full(FRESHNESS + 1, QUIETEST_DB, np.float32)
        past_db = np.full((_SWELL_HOPS + 1, RISE), QUIETEST_DB - RANGE_DB, np.float32)
        background_db = past_db[0, :BIN_COUNT].copy()
        self.state = (np.zeros(1, np.int32), past_db, background_db, self.followers, self.values)

    def recall_playing(self, level_db: float) -> None:
        """Go on as if playing at this level, against full scale, had ended a while ago."""
        self.followers[_PLAYING] = max(level_db, float(QUIETEST_DB))
