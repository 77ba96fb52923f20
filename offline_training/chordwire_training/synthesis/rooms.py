"""What lies between a player and the engine: a room, a microphone, noise, hum and knocks."""

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from chordwire.kernel import Doubles, Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire_training.synthesis.chance import log_uniform, pick, wander

_NEPERS_IN_60_DB = 6.9
_BURST_SAMPLES = ANALYSIS_RATE_HZ * 3 // 5


def _gain(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def _filtered(audio: Doubles, order: int, corner_hz: float | Doubles, kind: str) -> Doubles:
    sections = signal.butter(order, corner_hz, kind, fs=ANALYSIS_RATE_HZ, output="sos")
    return np.asarray(signal.sosfilt(sections, audio))


def _room(rng: Generator, direct_db: float) -> Doubles:
    """Early reflections, then noise that decays faster at the top (Moorer, 1979)."""
    decay_s = log_uniform(rng, 0.2, 1.7)
    times_s = np.arange(round(decay_s * ANALYSIS_RATE_HZ)) / ANALYSIS_RATE_HZ
    noise = rng.standard_normal(len(times_s))
    low = _filtered(noise, 1, log_uniform(rng, 800, 3000), "lowpass")
    fall = np.exp(-_NEPERS_IN_60_DB * times_s / decay_s)
    response = low * fall + (noise - low) * fall ** rng.uniform(1.2, 2.5)
    response *= np.minimum(times_s / rng.uniform(0.005, 0.04), 1)
    response /= np.linalg.norm(response)
    response[rng.integers(15, 600, 8)] += rng.normal(0, rng.uniform(0.05, 0.35), 8)
    response *= _gain(-direct_db) / np.linalg.norm(response)
    response[0] = 1.0
    return np.asarray(response)


def _microphone(rng: Generator, audio: Doubles) -> Doubles:
    for _ in range(3):
        peak = signal.iirpeak(
            log_uniform(rng, 80, 5000), log_uniform(rng, 0.8, 4), ANALYSIS_RATE_HZ
        )
        audio = audio + (_gain(rng.normal(0, 5)) - 1) * signal.lfilter(*peak, audio)
    bass = _filtered(audio, 1, log_uniform(rng, 200, 2000), "lowpass")
    audio = bass + (audio - bass) * _gain(rng.normal(0, 6))
    if rng.random() < 0.5:
        audio = _filtered(audio, pick(rng, (1, 2, 2, 4)), log_uniform(rng, 30, 260), "highpass")
    return audio


def _noise(rng: Generator, length: int) -> Doubles:
    """Anything from hiss to rumble, with an RMS of 1."""
    hz = fft.rfftfreq(length, 1 / ANALYSIS_RATE_HZ)
    shape = (hz + log_uniform(rng, 5, 100)) ** -pick(rng, (0.0, 0.5, 0.5, 0.5, 1.0, 1.0))
    if rng.random() < 0.2:
        shape /= 1 + (hz / log_uniform(rng, 40, 300)) ** pick(rng, (2, 4))
    noise = fft.irfft(shape * rng.standard_normal(2 * len(hz)).view(complex), length)
    return np.asarray(noise / noise.std())


def _hum(rng: Generator, length: int) -> Doubles:
    """Mains hum with its harmonics, with an RMS of 1."""
    order = np.arange(1, rng.integers(2, 24))
    sizes = order ** -rng.uniform(0.3, 1.6) * rng.lognormal(0, pick(rng, (0, 0.7)), len(order))
    sizes[1::2] *= pick(rng, (1, 1, 0.15, 2))
    angle = np.linspace(0, 2 * np.pi, 2048, endpoint=False)[:, None]
    cycle = np.sin(angle * order + rng.uniform(0, 7, len(order)) * rng.integers(2)) @ sizes
    turns = np.arange(length) * (pick(rng, (50, 60)) + rng.normal(0, 0.03)) / ANALYSIS_RATE_HZ
    return np.asarray(np.interp(turns % 1, np.arange(2048) / 2048, cycle) / cycle.std())


def _offset(rng: Generator, length: int) -> Doubles:
    return np.full(length, pick(rng, (-1.0, 1.0)))


def add_knocks(
    rng: Generator, audio: Doubles | Floats, times_s: list[float], level_db: float
) -> None:
    """Add a clap, click, thump or scrape at each time."""
    for time_s in times_s:
        place = audio[max(round(time_s * ANALYSIS_RATE_HZ), 0) :][:3200]
        if len(place) < 3200:
            continue
        low_hz = log_uniform(rng, 30, 2000)
        band_hz = np.array([low_hz, min(low_hz * log_uniform(rng, 2.5, 100), 7900)])
        fade = np.exp(-np.arange(3200) / (ANALYSIS_RATE_HZ * log_uniform(rng, 0.001, 0.035)))
        knock = _filtered(rng.standard_normal(3200) * fade, 1, band_hz, "bandpass")
        place += knock / np.abs(knock).max() * _gain(level_db + rng.normal(0, 5))


def record(
    rng: Generator, dry: Floats, direct_db: tuple[float, float] | None
) -> tuple[Floats, float]:
    """Return the take as a microphone gives it, and the gain in dB that the music got.

    `direct_db` bounds how far the direct sound is above the room's; None is a cable, with no room,
    microphone or hiss. Silence gives only noises.
    """
    audio, length = dry.astype(np.float64), len(dry)
    silent, length_s = not dry.any(), length / ANALYSIS_RATE_HZ
    music = float(audio.std()) or 1.0
    if rng.random() < (0.5 if silent else 0.3):
        times_s = rng.uniform(0, length_s, round(length_s * rng.uniform(0.2, 2))).tolist()
        add_knocks(rng, audio, times_s, 20 * np.log10(music) + rng.uniform(-12, 14))
    if direct_db and rng.random() < 0.92:
        audio = signal.oaconvolve(audio, _room(rng, rng.uniform(*direct_db)))[:length]
    if direct_db and rng.random() < 0.92:
        audio = _microphone(rng, audio)
    audio *= music / (audio.std() or 1.0)
    if direct_db and rng.random() < (0.7 if silent else 0.95):
        audio += _noise(rng, length) * music * _gain(rng.uniform(-60, -14))
    if rng.random() < (0.5 if silent else 0.15):
        audio += _hum(rng, length) * music * _gain(rng.uniform(-45, -6))
    if silent and rng.random() < 0.7:  # many starts of a stream, or of a fan or an amplifier
        for start in range(0, length - _BURST_SAMPLES, _BURST_SAMPLES * 3 // 2):
            source = pick(rng, (_hum, _hum, _hum, _noise, _offset))
            audio[start : start + _BURST_SAMPLES] += source(rng, _BURST_SAMPLES) * log_uniform(
                rng, 0.1, 3
            )
    if rng.random() < 0.25:  # a low sample rate, or a codec
        audio = _filtered(audio, 8, log_uniform(rng, 3400, 7500), "lowpass")
    if rng.random() < 0.15:  # the player moves, or a phone rides the gain
        moves_db = 3 * wander(rng, length // 1600 + 2, 5)
        audio *= np.interp(
            np.arange(length) / 1600, np.arange(len(moves_db)), 10 ** (moves_db / 20)
        )
    peak_db = rng.uniform(0, 8) if rng.random() < 0.06 else rng.triangular(-48, -10, 0)
    gain = _gain(peak_db) / (float(np.abs(audio).max()) or 1.0)
    return np.clip(audio * gain, -1, 1).astype(np.float32), float(20 * np.log10(gain))
