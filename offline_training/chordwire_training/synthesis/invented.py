"""Invented timbres, new at each draw, so that the model cannot learn its instruments by heart.

Strings are sums of decaying, stretched partials (Fletcher and Rossing, "The Physics of Musical
Instruments", chapters 2 and 12). The ranges are wide on purpose: they cover real instruments.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

from chordwire.kernel import Doubles, Floats, kernel
from chordwire.music.pitch import pitch_to_hz
from chordwire_training.synthesis.chance import log_uniform, pick
from chordwire_training.synthesis.timbres import SAMPLE_RATE_HZ, Sample, Timbre, make_sample

_HIGHEST_PARTIAL_HZ = 7_200
_MOST_PARTIALS = 48
_STRING_S = 3.0
_TONES_S = (3.0, 3.0, 4.5, 4.5, 11.0)
_STEP_SEMITONES = 3


@kernel
def _ring(turns: NDArray[np.complex128], starts: NDArray[np.complex128], out: Floats) -> None:
    re, im, turn_re, turn_im = (
        starts.real.copy(),
        starts.imag.copy(),
        turns.real.copy(),
        turns.imag.copy(),
    )
    for index in range(len(out)):
        total = 0.0
        for mode in range(len(re)):
            x, y = re[mode], im[mode]
            total += y
            re[mode] = x * turn_re[mode] - y * turn_im[mode]
            im[mode] = x * turn_im[mode] + y * turn_re[mode]
        out[index] = total


def _modes(
    hz: Doubles, sizes: Doubles, decays: Doubles, phases: Doubles, length_s: float
) -> Floats:
    """Sum sines that each fall by `decays` nepers a second."""
    kept = hz < _HIGHEST_PARTIAL_HZ
    # Any faster, and the tail would reach denormal numbers.
    rates = (2j * np.pi * hz - np.minimum(decays, 150))[kept]
    out = np.empty(round(length_s * SAMPLE_RATE_HZ), np.float32)
    _ring(np.exp(rates / SAMPLE_RATE_HZ), (sizes * np.exp(1j * phases))[kept], out)
    return out


def _knock(rng: Generator, body_hz: Doubles, bright_hz: float, length_s: float) -> Floats:
    """The hammer or pick, and the body's answer to it, with a peak of 1."""
    count = len(body_hz)
    sizes, decays = rng.lognormal(0, 0.7, count), rng.uniform(10, 30, count) + body_hz / 60
    body = _modes(body_hz, sizes / np.sqrt(body_hz), decays, rng.uniform(0, 7, count), length_s)
    fade = np.exp(-np.arange(2000) / (SAMPLE_RATE_HZ * log_uniform(rng, 0.002, 0.015)))
    click = signal.lfilter(*signal.butter(1, bright_hz, fs=SAMPLE_RATE_HZ), rng.normal(size=2000))
    knock = body / np.abs(body).max()
    knock[:2000] += click * fade / np.abs(click).max() * rng.uniform(0.2, 1)
    return np.asarray(knock, np.float32)


def string_timbre(rng: Generator, span: tuple[int, int], *, hammered: bool) -> Timbre:
    """Invent a piano, or else a guitar or bass."""
    stiffness = log_uniform(rng, 0.5, 2.0) if hammered else log_uniform(rng, 0.02, 0.4)
    slope, dull_hz = rng.uniform(0.2, 1.3), log_uniform(rng, 500, 2000 if hammered else 5000)
    lowest_radiated_hz, roughness = log_uniform(rng, 50, 220), rng.uniform(0.3, 0.9)
    damping, high_damping = log_uniform(rng, 0.6, 3.0), log_uniform(rng, 0.4, 5.0)
    knock_size, stretch = log_uniform(rng, 0.05, 0.7), rng.uniform(0, 0.3) * hammered
    body_hz = np.exp(rng.uniform(np.log(70), np.log(2500), 24))
    order = np.arange(1.0, _MOST_PARTIALS + 1)
    samples = []
    for pitch in range(span[0], span[1] + 1, _STEP_SEMITONES):
        # A piano's inharmonicity is least near A2 and doubles about every 8 keys above it.
        inharmonicity = stiffness * 1e-4 * (2 ** ((pitch - 45) / 8) + 2 ** ((30 - pitch) / 12))
        first_hz = pitch_to_hz(pitch + stretch * ((pitch - 64) / 44) ** 3)
        hz = first_hz * order * np.sqrt((1 + inharmonicity * order**2) / (1 + inharmonicity))
        place = rng.uniform(0.1, 0.14) if hammered else rng.uniform(0.07, 0.35)
        sizes = (np.abs(np.sin(np.pi * order * place)) + 0.08) * order**-slope
        sizes *= rng.lognormal(0, roughness, len(hz)) / (1 + (lowest_radiated_hz / hz) ** 3)
        sizes /= 1 + (hz / (dull_hz * log_uniform(rng, 0.6, 1.6) + first_hz / 2)) ** 2
        decays = (damping * (first_hz / 260) ** 0.6 + high_damping * hz / 1000) * rng.lognormal(
            0, 0.4, len(hz)
        )
        # A second string or polarisation, slightly off and slower to die, makes the beats.
        audio = _modes(
            np.concatenate([hz, hz * (1 + rng.normal(0, 0.0012) + rng.normal(0, 2e-4, len(hz)))]),
            np.concatenate([sizes, sizes * rng.uniform(0.1, 0.7, len(hz))]),
            np.concatenate([decays * 1.5, decays * 0.4]),
            np.tile(rng.uniform(0, 2 * np.pi, len(hz)), 2),
            _STRING_S,
        )
        swell = 1 - np.exp(-np.arange(2000) / (SAMPLE_RATE_HZ * log_uniform(rng, 0.001, 0.006)))
        audio[:2000] *= swell
        knock = _knock(rng, body_hz, dull_hz, 0.5) * knock_size * 2 ** ((pitch - 70) / 30)
        audio[: len(knock)] += np.abs(audio).max() * knock
        samples.append(make_sample(pitch, audio))
    return Timbre("invented string", samples)


def tone_timbre(rng: Generator, span: tuple[int, int], *, dying: bool) -> Timbre:
    """Invent a synthesiser: exact harmonics, from a sine to a sawtooth, held or dying away."""
    order = np.arange(1.0, pick(rng, (1, 3, 5, 6, 8, 10, 12, 16, 24, 30, 48, 48, 48)) + 1)
    slope = pick(rng, (0.0, 0.4, 0.6, 0.8, 1.0, 1.0, 1.4, 2.0)) + rng.normal(0, 0.1)
    roughness = pick(rng, (0.0, 0.0, 0.4, 0.8)) if slope > 0.2 else 0.65  # as if struck by noise
    evens, first = pick(rng, (1.0,) * 6 + (0.1,)), pick(rng, (1.0,) * 8 + (0.3, 0.05))
    damping, high_damping = log_uniform(rng, 0.8, 6) * dying, rng.uniform(0, 0.8) * dying
    samples, length_s = [], _STRING_S if dying else pick(rng, _TONES_S)
    for pitch in range(span[0], span[1] + 1, _STEP_SEMITONES + 1):
        sizes = order**-slope * rng.lognormal(0, roughness, len(order))
        sizes[1::2] *= evens
        sizes[0] *= first
        phases = rng.uniform(0, 2 * np.pi, len(order)) * rng.integers(2)
        decays = damping + high_damping * order
        audio = _modes(pitch_to_hz(pitch) * order, sizes, decays, phases, length_s)
        samples.append(Sample(pitch, audio / audio[: SAMPLE_RATE_HZ // 20].std()))
    return Timbre("invented tone", samples, electronic=True)


def buzz_timbre(rng: Generator, span: tuple[int, int]) -> Timbre:
    """Invent a tone that is as plain and as steady as a buzz, at one pitch and those near it."""
    pitch = int(rng.integers(span[0] + 4, min(span[1] - 4, 76)))
    order = np.arange(1.0, rng.integers(2, 13))
    sizes = order ** -pick(rng, (1.0, 1.0, rng.uniform(0.3, 1.6)))
    phases = rng.uniform(0, 2 * np.pi, len(order)) * (rng.random() < 0.3)
    audio = _modes(pitch_to_hz(pitch) * order, sizes, 0 * order, phases, 1.4 * max(_TONES_S))
    return Timbre("buzz", [Sample(pitch, audio / audio.std())], electronic=True, plain=True)
