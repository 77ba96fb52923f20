"""Which factory preset suits a recording, judged from a few excerpts of it.

A small convolutional network reads each excerpt's spectrogram, as in Han, Kim and Lee, "Deep
convolutional neural networks for predominant instrument recognition in polyphonic music" (2017).
"""

import functools
from collections.abc import Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chordwire.kernel import Floats
from chordwire.music.rates import ANALYSIS_RATE_HZ
from chordwire.presets import store
from chordwire.spectrum.resampler import Resampler

INSTRUMENTS = ("voice", "solo", "bass", "guitar", "piano", "ensemble")
EXCERPT_FRAMES = 63  # 2 s, which holds a note's attack and its decay
LAYERS = 4
KERNEL = 3  # frames and bins; each layer halves both

_WINDOW_SAMPLES = 1536
_HOP_SAMPLES = 512
_EXCERPT_S = (EXCERPT_FRAMES * _HOP_SAMPLES + 2 * _WINDOW_SAMPLES) / ANALYSIS_RATE_HZ
# Quarter tones, from below a bass's lowest string to 5 kHz, which any microphone carries.
_BINS_HZ = 33 * 2 ** (np.arange(175) / 24)
_RANGE_DB = 60.0
_ENVELOPE_BINS = 13
# More excerpts than this no longer change the answer.
_MOST_EXCERPTS = 24
# An excerpt this far below the loudest is a pause.
_PAUSE_POWER_RATIO = 0.02


def recognise(blocks: Iterable[Floats], sample_rate: int) -> str:
    """Return the name of the preset for this mono sound."""
    excerpts = _excerpts(blocks, round(_EXCERPT_S * sample_rate))
    least = _PAUSE_POWER_RATIO * max(excerpt.var() for excerpt in excerpts)
    pictures = [
        with_context(spectrogram(Resampler(sample_rate).process(excerpt))[:EXCERPT_FRAMES])
        for excerpt in excerpts
        if excerpt.var() >= least
    ]
    return INSTRUMENTS[int(scores(_weights(), np.array(pictures), np).mean(axis=0).argmax())]


@functools.cache
def _weights() -> store.Tables:
    stored = store.load("recognition", "recognition")
    return {name: table.astype(np.float32) for name, table in stored.tables.items()}


def _excerpts(blocks: Iterable[Floats], length: int) -> list[Floats]:
    """Keep the loudest excerpt of each stretch. Stretches double as the sound goes on."""
    kept: list[Floats] = []
    stretch = 1
    for index, excerpt in enumerate(_cut(blocks, length)):
        if len(kept) == _MOST_EXCERPTS and index % stretch == 0:
            kept = [max(pair, key=np.var) for pair in zip(kept[::2], kept[1::2], strict=True)]
            stretch *= 2
        kept.append(max(kept.pop(), excerpt, key=np.var) if index % stretch else excerpt)
    return kept


def _cut(blocks: Iterable[Floats], length: int) -> Iterator[Floats]:
    """Yield excerpts of `length`. Silence completes the last one, if it is long or the only one."""
    waiting: list[Floats] = []
    count = whole = 0
    for block in blocks:
        waiting.append(block)
        count += len(block)
        while count >= length:
            joined = np.concatenate(waiting)
            yield joined[:length]
            waiting, count, whole = [joined[length:]], count - length, whole + 1
    if not whole or 2 * count > length:
        yield np.concatenate([*waiting, np.zeros(length - count, np.float32)])


@functools.cache
def _filters() -> Floats:
    """Return [linear bin, log bin] triangles, none narrower than a linear bin."""
    hz = np.fft.rfftfreq(_WINDOW_SAMPLES, 1 / ANALYSIS_RATE_HZ)
    widths_hz = np.maximum(np.gradient(_BINS_HZ), hz[1])
    return np.asarray(np.maximum(1 - np.abs(hz[:, None] - _BINS_HZ) / widths_hz, 0), np.float32)


@functools.cache
def _envelope_filters() -> Floats:
    bins = np.arange(len(_BINS_HZ))
    near = np.abs(bins[:, None] - bins) <= _ENVELOPE_BINS // 2
    return np.asarray(near / near.sum(axis=0), np.float32)


def spectrogram(audio: Floats) -> Floats:
    """Return [frame, bin, 2] of sound at the analysis rate: dB, and how far each partial moves.

    A voice's partials never rest and a piano's never move, by far less than a bin. The phase
    vocoder's frequency shows it.
    """
    frames = sliding_window_view(audio, _WINDOW_SAMPLES + 1)[::_HOP_SAMPLES]
    window = np.hanning(_WINDOW_SAMPLES).astype(np.float32)
    now, then = np.fft.rfft(frames[:, 1:] * window), np.fft.rfft(frames[:, :-1] * window)
    turn = np.abs(np.angle(now * then.conj())) + np.float32(1e-6)
    cents = 1200 * np.abs(np.diff(np.log2(turn), axis=0))
    power = np.abs(now[1:]) ** 2
    summed = power @ _filters() + np.float32(1e-12)
    motion = power * np.log1p(np.minimum(cents, 100)) @ _filters() / summed
    return np.stack([10 * np.log10(summed), motion], axis=-1).astype(np.float32)


def with_context(excerpt: Floats) -> Floats:
    """Return [frame, bin, 4]: level, level against the envelope, motion, and height."""
    level = np.maximum(1 + (excerpt[..., 0] - excerpt[..., 0].max()) / _RANGE_DB, 0)
    contrast = level - level @ _envelope_filters()
    height = np.broadcast_to(np.linspace(-1, 1, len(_BINS_HZ), dtype=np.float32), level.shape)
    motion = (excerpt[..., 1] / 2 - 1) * level
    return np.stack([3 * level - 1, 8 * contrast, 4 * motion, height], axis=-1)


def scores(weights: Mapping[str, Any], pictures: Any, arrays: ModuleType) -> Any:
    """Return [excerpt, instrument] logits. `arrays` is NumPy, or JAX's twin of it in training."""
    values = pictures
    for layer in range(LAYERS):
        frames, bins = (size - KERNEL + 1 for size in values.shape[1:3])
        patches = [
            values[:, frame : frame + frames : 2, low : low + bins : 2]
            for frame in range(KERNEL)
            for low in range(KERNEL)
        ]
        values = arrays.concatenate(patches, axis=-1) @ weights[f"kernel{layer}"]
        values = arrays.maximum(values + weights[f"bias{layer}"], 0)
    pooled = arrays.concatenate([values.mean(axis=(1, 2)), values.max(axis=2).mean(axis=1)], -1)
    return pooled @ weights["head"] + weights["head_bias"]
