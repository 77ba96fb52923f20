"""The scene: one hop's spectra and saliences, scaled for the evidence model.

Every value lies from -1 to 1 and is relative to a slow peak follower, so that the microphone's gain
does not matter. `evidence.taps` says which values each pitch looks at.
"""

import numpy as np

from chordwire.kernel import Floats, kernel
from chordwire.music.pitch import PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire.spectrum.analyser import LONG, MIDDLE, SHORT, SPECTRUM_COUNT
from chordwire.spectrum.axis import BIN_COUNT

# Places in the scene: the levels of all spectra and of the saliences, then their rises, then
# values that belong to no pitch.
SALIENCE = SPECTRUM_COUNT * BIN_COUNT
RISE = SALIENCE + PITCH_COUNT
OVERALL = 2 * RISE
_BAND_EDGES = (0, 70, 120, 165, 205, 250, BIN_COUNT)  # near 100, 260, 620, 1340 and 3180 Hz
_BANDS = len(_BAND_EDGES) - 1
BAND_RISES = slice(OVERALL + _BANDS, OVERALL + 2 * _BANDS)
OVERALL_COUNT = 2 * _BANDS + 4
NOTHING = OVERALL + OVERALL_COUNT  # always zero: what a tap off the end of the axis reads
SCENE_SIZE = NOTHING + 1

RANGE_DB = np.float32(70.0)
RISE_RANGE_DB = np.float32(18.0)
_RISE_HOPS = 2

# The reference is the louder of two followers. The quick one forgets a knock on the microphone in
# a second or two; the slow one remembers how loud the playing is through a rest.
_QUICK_FALL_DB = np.float32(25.0 * HOP_S)
_SLOW_FALL_DB = np.float32(2.5 * HOP_S)
_SLOW_RISE_SHARE = np.float32(HOP_S / 0.15)
# Without a lowest reference, the room's noise would be turned up to full scale in a long silence.
QUIETEST_DB = np.float32(-56.0)
# A sound has stopped when the short window holds this little of the long one's peak power.
_CUT_OFF_SHARE = 0.1
_QUICK, _SLOW, _REFERENCE, _FRESHNESS = range(4)


@kernel
def _to_decibels(powers: Floats) -> None:
    """Within 0.01 dB, from a float's exponent and a cubic in its mantissa: that vectorises."""
    bits = powers.view(np.int32)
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
    followers[_REFERENCE] = max(quick, followers[_SLOW])


@kernel
def _compose(
    power: Floats, salience: Floats, hop: int, past_db: Floats, followers: Floats, scene: Floats
) -> None:
    one = np.float32(1.0)
    now_db, before_db = past_db[hop % len(past_db)], past_db[(hop + 1) % len(past_db)]
    long, middle, short = power[LONG].max(), power[MIDDLE].max(), power[SHORT].max()
    followers[_FRESHNESS] = short / long
    loudest_db = np.float32(10.0) * np.log10(max(long, middle, short))
    _follow(loudest_db, followers)

    flat = power.reshape(-1)
    for index in range(SALIENCE):
        now_db[index] = flat[index]
    for key in range(PITCH_COUNT):
        # An atom's magnitudes sum to about ten times its strongest.
        now_db[SALIENCE + key] = (salience[key] * np.float32(0.1)) ** 2
    _to_decibels(now_db)

    floor_db = followers[_REFERENCE] - RANGE_DB
    rises = scene[RISE:OVERALL]
    for index in range(RISE):
        level_db = max(now_db[index], floor_db)
        scene[index] = min((level_db - floor_db) / RANGE_DB, one)
        rise = (level_db - max(before_db[index], floor_db)) / RISE_RANGE_DB
        rises[index] = max(min(rise, one), -one)

    overall = scene[OVERALL:NOTHING]
    for band in range(_BANDS):
        low, high = SHORT * BIN_COUNT + _BAND_EDGES[band], SHORT * BIN_COUNT + _BAND_EDGES[band + 1]
        overall[band] = scene[low:high].mean()
        overall[_BANDS + band] = rises[low:high].mean()
    overall[-4] = scene[SALIENCE:RISE].max()
    overall[-3] = scene[SALIENCE:RISE].mean()
    overall[-2] = max(one + (loudest_db - followers[_REFERENCE]) / RANGE_DB, 0.0)
    overall[-1] = min(one - followers[_REFERENCE] / QUIETEST_DB, one)


class Scene:
    """Feed it each hop's spectra and saliences, and read `values`."""

    def __init__(self) -> None:
        self.values = np.zeros(SCENE_SIZE, np.float32)
        self._past_db = np.full((_RISE_HOPS + 1, RISE), QUIETEST_DB - RANGE_DB, np.float32)
        self._followers = np.full(4, QUIETEST_DB, np.float32)
        self._hop = 0

    @property
    def reference_db(self) -> float:
        """The level, against full scale, that the scene's levels are relative to."""
        return float(self._followers[_REFERENCE])

    @property
    def is_cut_off(self) -> bool:
        """Whether the sound has just stopped, so that only its smear is left in the spectra."""
        return bool(self._followers[_FRESHNESS] < _CUT_OFF_SHARE)

    def step(self, power: Floats, salience: Floats) -> None:
        """Take in one hop."""
        _compose(power, salience, self._hop, self._past_db, self._followers, self.values)
        self._hop += 1
