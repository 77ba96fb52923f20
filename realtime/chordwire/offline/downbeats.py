"""Whether a row of beats is the one that a listener would tap, and which of them start bars.

A network reads the notes beat by beat, as in Krebs, Böck, Dorfer and Widmer, "Downbeat tracking
using beat-synchronous features with recurrent neural networks" (2016). A figure then looks the same
at any tempo. Chords and bass notes are read in all twelve keys alike.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from chordwire.kernel import Doubles, Floats
from chordwire.music.notation import BEAT_TICKS
from chordwire.offline.accents import KERNEL, against_neighbours, convolved, read_weights, taps

# Figures repeat at the beat and the bar, so a repeat at another of these lags speaks against them.
_LAGS_BEATS = np.array([1 / 2, 2 / 3, 3 / 4, 1, 4 / 3, 3 / 2, 2, 3, 4])
_REPEAT_FEATURES = 2 * len(_LAGS_BEATS)
RHYTHM_FEATURES = 7 * BEAT_TICKS + _REPEAT_FEATURES + 2
HARMONY_FEATURES = 7
DILATIONS = (1, 2, 3, 4)

# [pitch class, key]: semitones from the key up to the pitch class.
_INTERVALS = (np.arange(12)[:, None] - np.arange(12)) % 12
# A note that comes this many beats early still belongs to the half beat that it leads into.
_EARLY_BEATS = 1 / 8
# The notes of one chord, against each of which a bass note is low.
_STRUM_S = 0.06
# A note this many semitones higher than another counts 1/e as much for the bass.
_BASS_SEMITONES = 3.0
_BEAT_S = 0.6  # 100 BPM, from which tempi are counted
_WINDOW_BEATS = 200  # bounds the memory
_REACH_BEATS = KERNEL // 2 * (1 + sum(DILATIONS))


def judge_beats(notes: Doubles, beats_s: Doubles) -> Floats:
    """Return [beat, 2] logits: that these are the beats, and that this one is a downbeat.

    `notes` has rows of onset, offset, pitch and velocity, in order of onset.
    """
    rhythm, harmony = features(notes, beats_s)
    found = []
    for first in range(0, len(beats_s), _WINDOW_BEATS):
        start = max(first - _REACH_BEATS, 0)
        window = np.s_[None, start : first + _WINDOW_BEATS + _REACH_BEATS]
        judged = logits(read_weights("downbeats"), rhythm[window], harmony[window], np)
        found.append(judged[0, first - start :][:_WINDOW_BEATS])
    return np.concatenate(found)


def features(notes: Doubles, beats_s: Doubles) -> tuple[Floats, Floats]:
    """Return [beat, RHYTHM_FEATURES] and [beat, pitch class, HARMONY_FEATURES]."""
    count = len(beats_s)
    edges_s = np.r_[2 * beats_s[0] - beats_s[1], beats_s, 2 * beats_s[-1] - beats_s[-2]]
    spans = np.interp(notes[:, :2], edges_s, np.arange(-1, count + 1)) + _EARLY_BEATS
    inside = (spans[:, 0] >= 0) & (spans[:, 0] < count)
    rhythm = np.zeros((count, RHYTHM_FEATURES), np.float32)
    rhythm[:, -2:] = np.c_[2 * np.log2(np.diff(edges_s)[1:] / _BEAT_S), np.ones(count)]
    if not inside.any():
        return rhythm, np.zeros((count, 12, HARMONY_FEATURES), np.float32)
    notes, spans = notes[inside], np.minimum(spans[inside], count)
    rhythm[:, :-2] = np.c_[_rhythm(notes, spans, count), _repeats(notes[:, 2], spans[:, 0], count)]
    return rhythm, _harmony(notes[:, 2], spans, count)


def _rhythm(notes: Doubles, spans: Doubles, count: int) -> Doubles:
    """Each note is shared between the two ticks around it."""
    is_strike = np.diff(notes[:, 0], prepend=-np.inf) > _STRUM_S
    strike = is_strike.cumsum() - 1
    share = 1 / np.bincount(strike)[strike]
    height, accent = against_neighbours(notes[:, 2]) / 12, against_neighbours(notes[:, 3]) / 15
    length = np.log1p(2 * np.maximum(spans[:, 1] - spans[:, 0], 0))
    gap = np.log1p(2 * np.diff(spans[is_strike, 0], append=count))[strike]
    high, low = np.maximum(height, 0), np.maximum(-height, 0)
    by_note = np.c_[
        share, np.sqrt(share), share * length, share * gap, share * accent, high, 2 * low
    ]
    ticks, late = np.divmod(np.maximum(spans[:, 0] * BEAT_TICKS - 0.5, 0), 1)
    found = np.zeros((count * BEAT_TICKS + 1, by_note.shape[1]))
    for side, weight in enumerate((1 - late, late)):
        np.add.at(found, ticks.astype(np.intp) + side, weight[:, None] * by_note)
    return np.asarray(np.arcsinh(2 * found[:-1].reshape(count, -1)))


def _repeats(pitches: Doubles, starts: Doubles, count: int) -> Doubles:
    """How many of each beat's notes follow any note at each lag, and how many one of their key."""
    found = np.zeros((count, _REPEAT_FEATURES))
    repeated = []
    # The keys' notes are laid end to end, far enough apart that no lag joins two keys.
    for places in (starts, starts + np.rint(pitches) * (count + 2 * _LAGS_BEATS[-1])):
        earlier, known = places[:, None] - _LAGS_BEATS, np.sort(places)
        first, last = (known.searchsorted(earlier + side / BEAT_TICKS) for side in (-1, 1))
        repeated.append(last > first)
    np.add.at(found, beats := starts.astype(np.intp), np.hstack(repeated))
    return np.asarray(2 * found / (np.bincount(beats, minlength=count)[:, None] + 0.5))


def _harmony(pitches: Doubles, spans: Doubles, count: int) -> Floats:
    """For each half beat: what sounds, what is struck and the bass; and then the whole take's."""
    starts = (2 * spans[:, 0]).astype(np.intp)
    ends = np.clip((2 * spans[:, 1] - 0.5).astype(np.intp), starts, 2 * count - 1) + 1
    classes = np.rint(pitches).astype(np.intp) % 12
    lowness = np.exp((np.quantile(pitches, 0.1) - pitches) / _BASS_SEMITONES).clip(1e-6, 1e3)
    found = np.zeros((2 * count + 1, 12, 3))
    np.add.at(found, (starts, classes), np.c_[np.ones((len(starts), 2)), lowness])
    np.add.at(found, (ends, classes), -np.c_[np.ones_like(lowness), 0 * lowness, lowness])
    found[..., ::2] = found[..., ::2].cumsum(axis=0)
    found[..., 2] /= found[..., 2].sum(axis=1, keepdims=True) + 0.1
    halves = np.log2(1 + found[:-1]).reshape(count, 2, 12, 3)
    overall = halves[..., 0].mean(axis=(0, 1))
    overall = np.broadcast_to(overall / overall.max(), (count, 12))
    return np.dstack([halves[:, 0], halves[:, 1], overall]).astype(np.float32)


def logits(weights: Mapping[str, Any], rhythm: Any, harmony: Any, arrays: ModuleType) -> Any:
    """Map a batch of `features` to logits. `arrays` is NumPy, or JAX's twin of it in training."""
    takes, beats = rhythm.shape[:2]
    in_each_key = weights["chords"][_INTERVALS].transpose(0, 2, 1, 3)
    chords = harmony.reshape(takes, beats, -1) @ in_each_key.reshape(12 * HARMONY_FEATURES, -1)
    chords = arrays.maximum(chords.reshape(takes, beats, 12, -1) + weights["chords_bias"], 0)
    changes = taps(chords, 1, arrays) @ weights["changes"] + weights["changes_bias"]
    changes = arrays.maximum(changes, 0).mean(axis=2)
    figures = arrays.maximum(rhythm @ weights["figures"], 0)
    return convolved(weights, arrays.concatenate([figures, changes], axis=-1), DILATIONS, arrays)
