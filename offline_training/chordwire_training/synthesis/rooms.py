"""What lies between a player and the engine: an amplifier, a room, a microphone and noises."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from chordwire.kernel import Doubles, Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire_training.synthesis.chance import log_uniform, pick

_NEPERS_IN_60_DB = 6.9
_BURST_SAMPLES = ANALYSIS_RATE_HZ * 3 // 5
# A steady tone that is louder than this, against full scale, is played on purpose.
LOUDEST_BUZZ_DB = -46.0
# The gain of a stage that compresses is measured over this many samples: 40 ms.
_GAIN_SAMPLES = 640


@dataclass(frozen=True)
class Surroundings:
    """Recorded impulse responses, and sounds that are no notes. Any may be empty."""

    rooms: Sequence[Floats] = ()
    speakers: Sequence[Floats] = ()  # amplifiers and televisions
    talk: Sequence[Floats] = ()
    household: Sequence[Floats] = ()
    handling: Sequence[Floats] = ()  # the noises of this instrument: frets, mutes or breath
    bodies: Sequence[Floats] = ()
    backing: Sequence[Floats] = ()  # another instrument, which the player sings over


class Recorded(NamedTuple):
    """What the microphone gave, and the gain that the music got at each `_GAIN_SAMPLES`."""

    audio: Floats
    gains_db: Doubles

    def gain_db(self, onset_s: float) -> float:
        """Return the gain that a note got as it began."""
        place = int(onset_s * ANALYSIS_RATE_HZ / _GAIN_SAMPLES + 1)
        return float(self.gains_db[min(place, len(self.gains_db) - 1)])


def _gain(level_db: float) -> float:
    return float(10 ** (level_db / 20))


@cache
def _butterworth(order: int, kind: str, *tones: float) -> Doubles:
    hz = np.squeeze(2 ** (np.array(tones) / 6))
    return np.asarray(signal.butter(order, hz, kind, fs=ANALYSIS_RATE_HZ, output="sos"))


def _filtered(audio: Doubles, order: int, corner_hz: float | Doubles, kind: str) -> Doubles:
    """A filter takes longer to design than to run, so its corners go down to a whole tone."""
    tones = np.floor(6 * np.log2(np.atleast_1d(corner_hz)))
    return np.asarray(signal.sosfilt(_butterworth(order, kind, *tones), audio))


def _room(rng: Generator, direct_db: float) -> Doubles:
    """Early reflections, then noise that decays faster at the top (Moorer, 1979)."""
    decay_s = log_uniform(rng, 0.2, 2.3)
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


def _real_room(rng: Generator, response: Floats, direct_db: float) -> Doubles:
    """Cut a recorded response to its direct sound, and come nearer if it was made too far off."""
    start = max(int(np.argmax(np.abs(response) > 0.3 * np.abs(response).max())) - 4, 0)
    room = response[start:] / np.linalg.norm(response[start:]).astype(np.float64)
    direct = float(room[:40] @ room[:40])
    if direct < (1 - direct) * _gain(2 * direct_db) and rng.random() < 0.85:
        room[0] += _gain(direct_db)
    return np.asarray(room)


def convolved(audio: Doubles | Floats, response: Doubles | Floats) -> Doubles:
    """Return `audio` through `response`, at the same length and RMS."""
    wet = signal.oaconvolve(audio.astype(np.float32), response.astype(np.float32))[: len(audio)]
    return np.asarray(wet * (audio.std() / (wet.std() or 1.0)), np.float64)


def _in_room(rng: Generator, audio: Doubles, around: Surroundings, direct_db: float) -> Doubles:
    if around.rooms and rng.random() < 0.55:
        return convolved(audio, _real_room(rng, pick(rng, around.rooms), direct_db))
    return convolved(audio, _room(rng, direct_db))


def _levels(audio: Doubles) -> Doubles:
    blocks = audio[: len(audio) // _GAIN_SAMPLES * _GAIN_SAMPLES].reshape(-1, _GAIN_SAMPLES)
    return np.asarray(10 * np.log10((blocks * blocks).mean(axis=1) + 1e-12))


def _overdrive(rng: Generator, audio: Doubles, around: Surroundings) -> Doubles:
    """A clipping stage between a tone control and a cabinet. It runs at twice the rate."""
    if rng.random() < 0.6:  # the stage turns up whatever the pickup hears
        audio = audio + _noise(rng, len(audio)) * audio.std() * _gain(rng.uniform(-60, -30))
    if rng.random() < 0.5:
        audio = _filtered(audio, 1, log_uniform(rng, 60, 700), "highpass")
    level, bias = audio.std(), rng.uniform(0, 0.25)
    hot = signal.resample_poly(audio * _gain(rng.triangular(6, 36, 44)) / np.abs(audio).max(), 2, 1)
    audio = signal.resample_poly(np.tanh(hot + bias) - np.tanh(bias), 1, 2)
    if around.speakers and rng.random() < 0.3:
        audio = convolved(audio, _real_room(rng, pick(rng, around.speakers), 0))
    audio = _filtered(audio, 2, np.array([rng.uniform(50, 110), rng.uniform(3e3, 6e3)]), "bandpass")
    return np.asarray(audio * level / audio.std())


def _ride_gain(rng: Generator, audio: Doubles) -> Doubles:
    """A phone's automatic gain."""
    pole = np.exp(-1 / (log_uniform(rng, 0.05, 0.5) * ANALYSIS_RATE_HZ))
    level = np.sqrt(signal.lfilter([1 - pole], [1, -pole], audio * audio) + 1e-12) / audio.std()
    limit = rng.uniform(4, 10) * audio.std()
    ridden = audio / np.maximum(level, _gain(rng.uniform(-30, -10)))
    return np.asarray(np.clip(ridden, -limit, limit))


def stream(rng: Generator, sounds: Sequence[Floats], length: int) -> Doubles:
    """Return some of `sounds` one after another, each faster or slower, with an RMS of 1."""
    pieces: list[Doubles] = []
    while sum(map(len, pieces)) < length:
        sound = pick(rng, sounds)
        sound = sound[int(rng.integers(len(sound) // 2)) :][:length]
        pieces.append(signal.resample_poly(sound / sound.std(), int(rng.integers(17, 25)), 20))
    joined = np.concatenate(pieces)[:length]
    return np.asarray(joined / joined.std(), np.float64)


def talking(rng: Generator, around: Surroundings, length: int) -> Doubles:
    """Return people talking in the room or on a television, with an RMS of 1."""
    talk = stream(rng, around.talk, length)
    if around.speakers and rng.random() < 0.2:
        talk = convolved(talk, pick(rng, around.speakers))
    return talk


def scatter(
    rng: Generator, audio: Doubles | Floats, sounds: Sequence[Floats], times_s: Doubles, db: float
) -> None:
    """Add one of `sounds` at each time, with a peak near `db`."""
    for time_s in times_s:
        sound, place = pick(rng, sounds), audio[max(round(time_s * ANALYSIS_RATE_HZ), 0) :]
        size = _gain(db + rng.normal(0, 4)) / np.abs(sound).max()
        place[: len(sound)] += size * sound[: len(place)]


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


def _hum(rng: Generator, length: int, hz: float | None = None) -> Doubles:
    """Mains hum, or a buzz at `hz`, with its harmonics and an RMS of 1."""
    order = np.arange(1, rng.integers(2, 24 if hz is None else 12))
    sizes = order ** -rng.uniform(0.3, 1.6) * rng.lognormal(0, pick(rng, (0, 0.7)), len(order))
    sizes[1::2] *= pick(rng, (1, 1, 0.15, 2))
    angle = np.linspace(0, 2 * np.pi, 2048, endpoint=False)[:, None]
    cycle = np.sin(angle * order + rng.uniform(0, 7, len(order)) * rng.integers(2)) @ sizes
    hz = hz or pick(rng, (50, 60)) + rng.normal(0, 0.03)
    turns = np.arange(length) * hz / ANALYSIS_RATE_HZ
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


def _add_company(rng: Generator, audio: Doubles, around: Surroundings, silent: bool) -> None:
    """Add what else sounds in the room, to music with an RMS of 1."""
    length, length_s = len(audio), len(audio) / ANALYSIS_RATE_HZ
    times_s = rng.uniform(0, length_s, round(length_s * rng.uniform(0.2, 2)))
    if rng.random() < (0.4 if silent else 0.22):
        add_knocks(rng, audio, times_s.tolist(), rng.uniform(-12, 14))
    if around.household and rng.random() < (0.4 if silent else 0.08):
        scatter(rng, audio, around.household, times_s[::3], rng.uniform(-15, 10))
    if around.talk and rng.random() < (0.7 if silent else 0.14):
        audio += talking(rng, around, length) * _gain(0 if silent else rng.uniform(-24, -7))
    if around.backing and not silent and rng.random() < 0.14:
        audio += stream(rng, around.backing, length) * _gain(rng.uniform(-16, -4))


def _add_background(rng: Generator, audio: Doubles, silent: bool, wired: bool) -> None:
    """Add hiss, hum and buzz, to music with an RMS of 1."""
    length = len(audio)
    if not wired and rng.random() < (0.7 if silent else 0.95):
        audio += _noise(rng, length) * _gain(
            rng.uniform(*pick(rng, ((-60, -22),) * 4 + ((-22, -7),)))
        )
    if rng.random() < (0.4 if silent else 0.1):
        audio += _hum(rng, length) * _gain(rng.uniform(-45, -6))
    if not silent and rng.random() < 0.1:
        audio += _hum(rng, length, log_uniform(rng, 70, 320)) * _gain(rng.uniform(-42, -20))
    if silent and rng.random() < 0.3:  # many starts of a stream, or of a fan or an amplifier
        for start in range(0, length - _BURST_SAMPLES, _BURST_SAMPLES * 3 // 2):
            source, size = pick(rng, (_hum, _hum, _hum, _noise, _offset)), log_uniform(rng, 0.1, 3)
            audio[start : start + _BURST_SAMPLES] += source(rng, _BURST_SAMPLES) * size


def drop_buffers(rng: Generator, audio: Floats) -> None:
    """Cut a few square gaps, as an overloaded computer does. A consonant lasts longer."""
    for start in rng.integers(len(audio), size=rng.integers(4, 16)):
        audio[start : start + round(rng.uniform(0.005, 0.035) * ANALYSIS_RATE_HZ)] = 0


def record(
    rng: Generator,
    dry: Floats,
    around: Surroundings,
    direct_db: float | None,
    *,
    driven: bool = False,
    quietest_peak_db: float = -66.0,
) -> Recorded:
    """Return `dry` as a microphone gives it. Silence gives only noises.

    `direct_db` is how far the direct sound is above the room's. None is a cable, with no room,
    microphone or hiss.
    """
    silent, music = not dry.any(), float(dry.std()) or 1.0
    audio = dry.astype(np.float64) / music
    gains_db = np.full(len(dry) // _GAIN_SAMPLES, -20 * np.log10(music))
    if driven and not silent:
        audio, before = _overdrive(rng, audio, around), audio
        gains_db += np.clip(_levels(audio) - _levels(before), -20, 20)
    _add_company(rng, audio, around, silent)
    level = audio.std()
    if direct_db is not None and rng.random() < 0.88:
        audio = _in_room(rng, audio, around, direct_db)
    if direct_db is not None and rng.random() < 0.88:
        audio = _microphone(rng, audio)
    if rng.random() < 0.07:  # a telephone
        audio = _filtered(audio, 4, np.array([rng.uniform(200, 400), 3400]), "bandpass")
    audio *= level / (audio.std() or 1.0)
    _add_background(rng, audio, silent, direct_db is None)
    if rng.random() < 0.2:  # a low sample rate, or a codec
        audio = _filtered(audio, 8, log_uniform(rng, 3400, 7500), "lowpass")
    if audio.any() and rng.random() < 0.09:
        audio, before = _ride_gain(rng, audio), audio
        gains_db += _levels(audio) - _levels(before)
    peak_db = rng.triangular(-46, -10, 0)
    if rng.random() < 0.17:
        quiet_db = rng.triangular(quietest_peak_db, quietest_peak_db + 6, -30, 3)
        peak_db = pick(rng, (rng.uniform(0, 8), *quiet_db))
    gain = _gain(peak_db) / (float(np.abs(audio).max()) or 1.0)
    audio *= gain
    if silent and rng.random() < 0.3:  # nothing but a faint buzz, which may start at any time
        level = _gain(rng.uniform(-75, LOUDEST_BUZZ_DB))
        buzz = _hum(rng, len(dry), log_uniform(rng, 70, 320)) * level
        buzz[: pick(rng, (0, 0, int(rng.integers(len(dry)))))] = 0
        audio = audio * min(level * log_uniform(rng, 0.01, 1) / (audio.std() or 1.0), 1) + buzz
    return Recorded(np.clip(audio, -1, 1).astype(np.float32), gains_db + 20 * np.log10(gain))
