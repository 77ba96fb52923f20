"""Babble with the melody and rhythm of speech, written apart from the trainer's material."""

import numpy as np
from scipy import signal

from support.sounds import hertz, mix

_VOWELS_HZ = ((730, 1090, 2440), (530, 1840, 2480), (300, 2200, 2950), (570, 840, 2410))


def _syllable(rng, pitch, seconds, rate):
    """A vowel that never holds its pitch, its level or its formants."""
    share = np.linspace(0, 1, round(seconds * rate))
    glide = rng.normal(-1, 3) * (share - 0.5) + rng.normal(0, 1.5) * np.sin(np.pi * share)
    hz = hertz(pitch + glide) * (
        1 + 0.01 * np.repeat(rng.normal(size=len(share)), 80)[: len(share)]
    )
    pulses = np.diff(np.floor(np.cumsum(hz) / rate), prepend=0)
    pulses = signal.lfilter([1], [1, -0.95], pulses + 0.01 * rng.normal(size=len(share)))
    vowels = []
    for vowel in rng.choice(len(_VOWELS_HZ), 2):
        peaks = [signal.iirpeak(hz, hz / 110, rate) for hz in _VOWELS_HZ[vowel]]
        vowels.append(sum(signal.lfilter(*peak, pulses) for peak in peaks))
    voice = (vowels[0] * (1 - share) + vowels[1] * share) * np.sin(np.pi * share**0.7) ** 0.7
    return voice / np.abs(voice).max()


def talk(seconds, rate, *, pitch=47, level=0.2, seed=0):
    """Sentences that fall in pitch, of about five syllables a second."""
    rng, placed, time_s = np.random.default_rng(seed), [], 0.2
    hiss = signal.butter(2, 3000, "highpass", fs=rate)
    while time_s < seconds:
        for fall in np.linspace(2, -3, rng.integers(5, 14)):
            length_s, size = rng.uniform(0.07, 0.22), level * rng.uniform(0.35, 1)
            placed.append(
                (time_s, size * _syllable(rng, pitch + fall + rng.normal(0, 2), length_s, rate))
            )
            time_s += length_s
            if rng.random() < 0.6:
                count = round(rng.uniform(0.03, 0.1) * rate)
                noise = signal.lfilter(*hiss, rng.normal(size=count)) * np.hanning(count)
                placed.append((time_s, noise * level * rng.uniform(0.005, 0.08)))
                time_s += count / rate
        time_s += rng.uniform(0.15, 0.6)
    return mix(placed, rate, seconds=seconds)
