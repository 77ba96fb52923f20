"""Measurements of a few seconds of mono audio. Levels are in dB against full scale."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from chordwire.music.pitch import CONCERT_A_HZ

Audio = NDArray[np.float32]

# Two periods of the lowest note of a bass.
LEVEL_FRAME_S = 0.05
# Converters stop a hair short of full scale.
FULL_SCALE = 0.99

# Below the noise of any converter; it keeps logarithms finite.
_NOTHING = 1e-9
_MAINS_HZ = (50, 60)
_HUM_HARMONICS = 10
# Grids hold their frequency within 0.4 %. The nearest notes, G1 and B1, lie 2 % and 3 % away.
_MAINS_TOLERANCE = 0.004
# Noise alone peaks up to 12 dB above its median in a single spectrum.
_HUM_PROMINENCE = 10 ** (18 / 10)
_HUM_NEIGHBOURHOOD_HZ = 20
# Resolves the partials of a low chord, and spans a cycle of vibrato.
_TUNING_FRAME_S = 0.2
# Below, a bin is too wide to read cents from; above, stiff strings run sharp.
_TUNING_BAND_HZ = (80, 2000)
# A Hann window's first sidelobe is 31 dB down, and is no partial.
_WEAKEST_PARTIAL = 0.05
# Noise and speech spread evenly over the semitone, and agree far less than this.
_LEAST_AGREEMENT = 0.5


class Hum(NamedTuple):
    mains_hz: int
    level_db: float


def decibels(amplitude: float) -> float:
    return float(20 * np.log10(max(amplitude, _NOTHING)))


def peak_db(audio: Audio) -> float:
    """Return the largest swing, leaving out any DC offset."""
    return decibels(np.abs(audio - audio.mean()).max())


def levels_db(audio: Audio, rate: int) -> NDArray[np.float32]:
    """Return the RMS level of each whole `LEVEL_FRAME_S`, leaving out any DC offset."""
    length = round(LEVEL_FRAME_S * rate)
    frames = audio[: len(audio) // length * length].reshape(-1, length)
    return np.asarray(20 * np.log10(np.maximum(frames.std(axis=1), _NOTHING)))


def is_clipped(audio: Audio) -> bool:
    """Find flat tops, at full scale or below it: a preamp can clip before a volume control."""
    if np.count_nonzero(np.abs(audio) >= FULL_SCALE) >= 3:
        return True
    # A smooth crest spends half as long in its top 0.5 % as in the rest of its top 5 %.
    for side in (audio, -audio):
        top = np.count_nonzero(side > 0.995 * side.max())
        shoulder = np.count_nonzero(side > 0.95 * side.max()) - top
        # Under -30 dB, 16-bit steps are wide enough to look flat.
        if side.max() > 0.03 and top >= 20 and top > 3 * shoulder:
            return True
    return False


def mains_hum(quiet: Audio, rate: int) -> Hum | None:
    """Return the stronger series of narrow peaks at multiples of 50 or 60 Hz, if there is one."""
    window = np.hanning(len(quiet))
    power = np.abs(np.fft.rfft((quiet - quiet.mean()) * window)) ** 2
    power *= 2 / (len(quiet) * np.sum(window**2))  # So that the bins sum to the mean square.
    hertz = np.fft.rfftfreq(len(quiet), 1 / rate)
    lobe_hz = 2 * hertz[1]
    found = []
    for mains_hz in _MAINS_HZ:
        total = 0.0
        for harmonic_hz in mains_hz * np.arange(1, _HUM_HARMONICS + 1):
            apart_hz = np.abs(hertz - harmonic_hz)
            reach_hz = _MAINS_TOLERANCE * harmonic_hz + hertz[1] / 2
            lobe = power[apart_hz <= reach_hz + lobe_hz]
            crest = power[apart_hz <= reach_hz].max()
            noise = np.median(power[apart_hz < _HUM_NEIGHBOURHOOD_HZ])
            if crest == lobe.max() and crest > _HUM_PROMINENCE * noise:
                total += lobe.sum()
        if total:
            found.append(Hum(mains_hz, decibels(np.sqrt(total))))
    return max(found, key=lambda hum: hum.level_db, default=None)


def tuning_cents(audio: Audio, rate: int, *, above_db: float) -> float | None:
    """Return how far the sound louder than `above_db` lies from the semitones of A = 440 Hz.

    The circular mean of the spectral peaks (Dressler and Streich, ISMIR 2007), which needs no
    notes and so works on chords. None if the peaks do not agree.
    """
    length = round(_TUNING_FRAME_S * rate)
    frames = sliding_window_view(audio, length)[:: length // 2]
    frames = frames[frames.std(axis=1) > 10 ** (above_db / 20)]
    low, high = (round(hertz * _TUNING_FRAME_S) for hertz in _TUNING_BAND_HZ)
    spectra = np.abs(np.fft.rfft(frames * np.hanning(length)))[:, low - 1 : high + 1] + _NOTHING
    below, here, above = spectra[:, :-2], spectra[:, 1:-1], spectra[:, 2:]
    strong = here > _WEAKEST_PARTIAL * here.max(axis=1, keepdims=True)
    peaks = (here > below) & (here > above) & strong
    if not peaks.any():
        return None
    rise, fall = np.log(here[peaks] / below[peaks]), np.log(here[peaks] / above[peaks])
    bins = low + np.nonzero(peaks)[1] + (rise - fall) / (rise + fall) / 2
    semitones = 12 * np.log2(bins * rate / length / CONCERT_A_HZ)
    mean = np.average(np.exp(2j * np.pi * semitones), weights=here[peaks])
    return float(100 * np.angle(mean) / (2 * np.pi)) if abs(mean) > _LEAST_AGREEMENT else None
