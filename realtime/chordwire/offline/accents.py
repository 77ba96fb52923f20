"""How likely each moment of a take is to be a beat or a downbeat, from its notes alone.

A temporal convolutional network, after Davies and Böck, "Temporal convolutional networks for
musical audio beat tracking" (2019). It reads notes, so one table serves every instrument.
"""

import functools
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chordwire.kernel import Doubles, Floats
from chordwire.presets import store

FRAME_S = 0.02
FEATURES = 14
DILATIONS = (1, 2, 4, 8, 16, 32, 64, 128)
KERNEL = 5

_REACH_FRAMES = KERNEL // 2 * sum(DILATIONS)  # 10 s either way
_WINDOW_FRAMES = 6000  # bounds the memory
# A note is loud, low or high against this many notes on each side.
_NEIGHBOURS = 10
# Chords change by the beat, by the half bar and by the bar.
_HARMONY_FRAMES = (15, 40, 90)
_BASS_FRAMES = 35


def accents(notes: Doubles, frames: int) -> Floats:
    """Return [frame, 2] logits of a beat and of a downbeat.

    `notes` has rows of onset, offset, pitch and velocity, in order of onset.
    """
    found = []
    for first in range(0, frames, _WINDOW_FRAMES):
        start = max(first - _REACH_FRAMES, 0)
        stop = min(first + _WINDOW_FRAMES + _REACH_FRAMES, frames)
        window = features(notes - np.array([start, start, 0, 0]) * FRAME_S, stop - start)
        logits = convolved(read_weights("accents"), window[None], DILATIONS, np)
        found.append(logits[0, first - start :][:_WINDOW_FRAMES])
    return np.concatenate(found)


@functools.cache
def read_weights(name: str) -> store.Tables:
    """Return one of the factory's rhythm networks."""
    stored = store.load("rhythm", name)
    return {layer: table.astype(np.float32) for layer, table in stored.tables.items()}


def features(notes: Doubles, frames: int) -> Floats:
    """Return [frame, FEATURES] for the notes that start inside. No feature depends on the key."""
    found = np.zeros((frames, FEATURES), np.float32)
    notes = notes[(notes[:, 0] >= 0) & (notes[:, 0] < (frames - 1) * FRAME_S)]
    if not len(notes):
        return found
    starts, ends = np.minimum(np.rint(notes[:, :2] / FRAME_S).astype(np.intp), frames - 1).T
    ends, pitches = np.minimum(np.maximum(ends, starts + 1), frames), notes[:, 2]
    classes = np.rint(pitches).astype(np.intp) % 12
    changes = np.zeros((frames + 1, 12))
    np.add.at(changes, (starts, classes), 1)
    np.add.at(changes, (ends, classes), -1)
    sounding = changes.cumsum(axis=0)[:-1]
    lowest = np.full(frames + 2 * _BASS_FRAMES, np.inf)
    np.minimum.at(lowest, starts + _BASS_FRAMES, pitches)
    around = np.lib.stride_tricks.sliding_window_view(lowest, 2 * _BASS_FRAMES + 1)[starts]
    height, accent = against_neighbours(pitches) / 12, against_neighbours(notes[:, 3]) / 15
    commonness = sounding.sum(axis=0)[classes] / sounding.sum(axis=0).max()
    length = np.log1p((ends - starts) * FRAME_S / 0.2)
    is_bass = pitches <= around.min(axis=1)
    by_note = (length, height, -height, accent, -accent, is_bass, commonness)
    for column, values in enumerate(by_note):
        np.maximum.at(found[:, column], starts, values.astype(np.float32))
    found[:, 7] = np.log2(1 + np.bincount(starts, minlength=frames))
    found[:, 8] = np.log1p(np.bincount(ends, minlength=frames + 1)[:-1]) / 2
    found[:, 9] = np.log1p(sounding.sum(axis=1)) / 2
    found[starts, 10] = 1
    summed = np.vstack([np.zeros(12), sounding.cumsum(axis=0)])
    for column, reach in enumerate(_HARMONY_FRAMES, 11):
        found[starts, column] = 2 * _harmonic_change(summed, starts, reach)
    return found


def against_neighbours(values: Doubles) -> Doubles:
    """Return how far each note's value lies above the mean of those around it."""
    padded = np.pad(values, _NEIGHBOURS, "symmetric")
    return values - np.convolve(padded, np.ones(2 * _NEIGHBOURS + 1), "valid") / (
        2 * _NEIGHBOURS + 1
    )


def _harmonic_change(summed: Doubles, frames: NDArray[np.intp], reach: int) -> Doubles:
    """Return the cosine distance between the pitch classes before and after each frame."""
    before = summed[frames] - summed[np.maximum(frames - reach, 0)]
    after = summed[np.minimum(frames + reach, len(summed) - 1)] - summed[frames]
    sizes = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    return np.asarray(1 - (before * after).sum(axis=1) / np.maximum(sizes, 1))


def taps(values: Any, dilation: int, arrays: ModuleType) -> Any:
    """Put beside each step of [take, step, ..., feature] the features of the steps around it."""
    reach, steps = KERNEL // 2 * dilation, values.shape[1]
    padded = arrays.pad(values, ((0, 0), (reach, reach), *[(0, 0)] * (values.ndim - 2)))
    return arrays.concatenate([padded[:, tap * dilation :][:, :steps] for tap in range(KERNEL)], -1)


def convolved(
    weights: Mapping[str, Any], values: Any, dilations: Sequence[int], arrays: ModuleType
) -> Any:
    """Map [take, step, feature] to logits. `arrays` is NumPy, or JAX's twin of it in training."""
    values = values @ weights["input"]
    for layer, dilation in enumerate(dilations):
        hidden = taps(values, dilation, arrays) @ weights[f"kernel{layer}"]
        hidden = arrays.maximum(hidden + weights[f"bias{layer}"], 0)
        values = values + hidden @ weights[f"mix{layer}"]
    return values @ weights["head"] + weights["head_bias"]
