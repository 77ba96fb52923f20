"""Sounds of known pitch and time, written apart from the trainer's generator."""

import numpy as np
from scipy import signal


def hertz(pitch):
    return 440 * 2 ** ((np.asarray(pitch, float) - 69) / 12)


def _partials(pitches, rate, size_of):
    """Sum the harmonics of a pitch curve. `size_of(order, hz)` gives a number or a curve."""
    phase = 2 * np.pi * np.cumsum(hertz(pitches)) / rate
    top_hz = float(hertz(pitches.max()))
    orders = range(1, min(int(min(0.45 * rate, 7000) / top_hz), 24) + 1)
    return sum(size_of(k, k * top_hz) * np.sin(k * phase + 0.3 * k * k) for k in orders)


def _shaped(tone, rate, attack_s, release_s, level):
    times = np.arange(len(tone)) / rate
    tone = tone * np.minimum(times / attack_s, 1) * np.minimum(times[::-1] / release_s, 1)
    return (tone * level / np.abs(tone).max()).astype(np.float32)


def pluck(pitch, seconds=0.4, rate=48_000, *, level=0.3, slope=1.0, bend=None):
    """A string that is damped at the end. `bend(times)` gives semitones."""
    times = np.arange(round(seconds * rate)) / rate
    pitches = pitch + (bend(times) if bend else 0 * times)
    tone = _partials(pitches, rate, lambda k, _: k**-slope * np.exp(-(2 + 0.5 * k) * times))
    return _shaped(tone, rate, 0.002, 0.015, level)


def sing(pitch, seconds=0.5, rate=48_000, *, level=0.3, bend=None, fundamental=1.0):
    """An "ah". `bend(times)` gives semitones, and `fundamental` scales the first partial."""
    times = np.arange(round(seconds * rate)) / rate
    pitches = pitch + (bend(times) if bend else 0.08 * np.sin(2 * np.pi * 5.5 * times))

    def size_of(order, hz):
        formants = sum(1 / (1 + ((hz - centre) / 120) ** 2) for centre in (700, 1150, 2700))
        return (fundamental if order == 1 else 1) * order**-1.3 * (1 + 3 * formants)

    return _shaped(_partials(pitches, rate, size_of), rate, 0.025, 0.03, level)


def mix(placed, rate=48_000, *, seconds=None):
    """Add up `(start_s, sound)` pairs. By default a third of a second of silence follows."""
    placed = [(round(start_s * rate), sound) for start_s, sound in placed]
    end = max(start + len(sound) for start, sound in placed) + rate // 3
    audio = np.zeros(max(end, round((seconds or 0) * rate)), np.float32)
    for start, sound in placed:
        audio[start : start + len(sound)] += sound
    return audio if seconds is None else audio[: round(seconds * rate)]


def line(make, pitches, step_s=0.4, rate=48_000, *, start_s=0.2, gap_s=0.06, **options):
    """Play `pitches` one after another with `pluck` or `sing`."""
    sounds = [make(pitch, step_s - gap_s, rate, **options) for pitch in pitches]
    return mix([(start_s + place * step_s, sound) for place, sound in enumerate(sounds)], rate)


def hum(mains_hz, seconds, rate=48_000, *, level=0.02):
    times = np.arange(round(seconds * rate)) / rate
    tone = sum(np.sin(2 * np.pi * k * mains_hz * times + k) / k for k in range(1, 9))
    return (tone * level / np.abs(tone).max()).astype(np.float32)


def pink_noise(seconds, rate=48_000, *, level=0.05, seed=0):
    """Noise with an RMS of `level`."""
    white = np.fft.rfft(np.random.default_rng(seed).standard_normal(round(seconds * rate)))
    noise = np.fft.irfft(white / np.sqrt(np.arange(len(white)) + 20 * seconds))
    return (noise * level / noise.std()).astype(np.float32)


def rumble(seconds, rate=48_000, *, level=0.1, seed=0):
    white = np.random.default_rng(seed).standard_normal(round(seconds * rate))
    noise = signal.sosfilt(signal.butter(4, 90, fs=rate, output="sos"), white)
    return (noise * level / noise.std()).astype(np.float32)


def claps(seconds, rate=48_000, *, level=0.5, seed=0):
    rng, times = np.random.default_rng(seed), np.arange(rate // 8) / rate
    band = signal.butter(2, (500, 3500), "bandpass", fs=rate, output="sos")
    placed = []
    for start_s in np.arange(0.1, seconds, 0.5):
        clap = signal.sosfilt(band, rng.standard_normal(len(times))) * np.exp(-times / 0.012)
        placed.append((start_s, clap * level / np.abs(clap).max()))
    return mix(placed, rate, seconds=seconds)
