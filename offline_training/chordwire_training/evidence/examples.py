"""Scenes with what the model should say of them, and batches drawn from those."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation

from chordwire.evidence.network import (
    AGE,
    DETUNE,
    LEVEL,
    LEVEL_UNIT_DB,
    ONSET,
    OUTPUT_COUNT,
    SOUNDING,
)
from chordwire.evidence.scene import BAND_RISES, SALIENCE
from chordwire.evidence.taps import TAP_COUNT, TAPS
from chordwire.kernel import Flags, Floats, Ints, kernel
from chordwire.music.pitch import LOWEST_PITCH, PITCH_COUNT
from chordwire.music.rates import HOP_S
from chordwire_training.features import Scenes
from chordwire_training.synthesis.sampler import Played

CROP_HOPS = 64
BATCH_ROWS = 128
NO_MISTAKES = np.zeros((0, 2), np.int32)

# A note cannot be heard in its first moments, nor its end at once: no answer is asked for there.
_UNHEARD_S = 0.012
_FADE_S = 0.035
# Between two keys, the label passes from one to the other over this many semitones.
_CROSSOVER_SEMITONES = 0.25
# A one-note preset reads its bend from the keys up to two semitones away.
_BEND_KEYS = 2

# Most keys at most times are plainly silent, so rows are drawn where the mistakes are: at a note,
# a relative of it, a key that the NMF finds salient then, anywhere, or at a noise.
_ROW_SHARES = (0.4, 0.2, 0.23, 0.07, 0.1)
_RELATIVES = (12, 12, 12, -12, -12, 19, 19, 24, 1, -1, 1, -1, 2, -2, 7, -7, -5, -19, 28)
_SALIENCE_SPREAD_STEPS = 9.0  # 5 dB
_DECOY_RISE_STEPS = 90  # 13 dB in 20 ms, across a band
_DECOY_CLEARANCE_HOPS = 5
# A row that goes on where it stopped teaches the model to remember further back than one crop.
_GO_ON_SHARE = 0.45
# With more, the model grows shy of every soft note in a chord.
_MISTAKE_SHARE = 0.25


class Examples(NamedTuple):
    """Takes end to end. A target of NaN asks for no answer."""

    scenes: NDArray[np.int8]  # [hops, SCENE_SIZE]
    targets: NDArray[np.float16]  # [hops, PITCH_COUNT, OUTPUT_COUNT]
    onsets: Ints  # rows of hop and key


class Batch(NamedTuple):
    """A crop of one key's history in each row."""

    seen: NDArray[np.int8]  # [CROP_HOPS, BATCH_ROWS, TAP_COUNT]
    targets: NDArray[np.float16]  # [CROP_HOPS, BATCH_ROWS, OUTPUT_COUNT]
    keys: Ints
    fresh: Flags  # false where the row goes on from the batch before


def _first_hop_after(time_s: float) -> int:
    return max(int(time_s / HOP_S), 0)


def _mark_note(targets: Floats, note: Played, window_s: float, reference_db: Floats) -> None:
    start, end = (
        _first_hop_after(note.onset_s + _UNHEARD_S),
        _first_hop_after(note.offset_s + _UNHEARD_S),
    )
    recent = slice(start, _first_hop_after(note.onset_s + window_s))
    ages_s = (np.arange(len(targets[recent])) + start + 1) * HOP_S - note.onset_s
    for pitch in (int(note.pitch), int(note.pitch) + 1):
        share = min(0.5 + (0.5 - abs(note.pitch - pitch)) / _CROSSOVER_SEMITONES, 1)
        if share > 0 and 0 <= pitch - LOWEST_PITCH < PITCH_COUNT:
            key = targets[:, pitch - LOWEST_PITCH]
            key[recent, ONSET] = key[start:end, SOUNDING] = share
            key[recent, AGE] = ages_s / window_s
            key[recent, LEVEL] = (note.level_db - reference_db[recent]) / LEVEL_UNIT_DB


def label(scenes: Scenes, notes: Sequence[Played], window_s: float, *, one_note: bool) -> Examples:
    """Return one take's examples. An onset counts as recent for `window_s`."""
    targets = np.full((len(scenes.values), PITCH_COUNT, OUTPUT_COUNT), np.nan, np.float32)
    targets[:, :, [ONSET, SOUNDING]] = 0
    notes = sorted(notes, key=lambda note: note.onset_s)
    keys = [round(note.pitch) - LOWEST_PITCH for note in notes]
    for note, key in zip(notes, keys, strict=True):
        near = slice(
            max(int(note.pitch + 0.37) - LOWEST_PITCH, 0),
            max(int(note.pitch + 0.63) - LOWEST_PITCH + 1, 0),
        )
        start, end = _first_hop_after(note.onset_s), _first_hop_after(note.offset_s + _FADE_S)
        targets[start : _first_hop_after(note.onset_s + window_s + _FADE_S), near, ONSET] = np.nan
        targets[start:end, near, SOUNDING] = np.nan
        reach = _BEND_KEYS * one_note
        around = np.arange(max(key - reach, 0), min(key + reach + 1, PITCH_COUNT))
        held = targets[start + 2 : _first_hop_after(note.offset_s), :, DETUNE]
        bend = note.bend[np.minimum(np.arange(len(held)) + 1, len(note.bend) - 1)]
        held[:, around] = np.clip(note.pitch + bend[:, None] - around - LOWEST_PITCH, -3, 3)
    for note in notes:
        _mark_note(targets, note, window_s, scenes.reference_db)
    onsets = [(_first_hop_after(note.onset_s), key) for note, key in zip(notes, keys, strict=True)]
    return Examples(
        scenes.values, targets.astype(np.float16), np.array(onsets, np.int32).reshape(-1, 2)
    )


def join(takes: Sequence[Examples]) -> Examples:
    """Put takes end to end."""
    starts = np.cumsum([0] + [len(take.scenes) for take in takes])
    return Examples(
        np.concatenate([take.scenes for take in takes]),
        np.concatenate([take.targets for take in takes]),
        np.concatenate(
            [
                take.onsets + np.array([start, 0], np.int32)
                for take, start in zip(takes, starts, strict=False)
            ]
        ),
    )


@kernel
def _gather(
    scenes: NDArray[np.int8],
    taps: NDArray[np.uint16],
    starts: Ints,
    keys: Ints,
    seen: NDArray[np.int8],
) -> None:
    for row in range(len(keys)):
        places = taps[keys[row]]
        for hop in range(len(seen)):
            scene, out = scenes[starts[row] + hop], seen[hop, row]
            for tap in range(len(places)):
                out[tap] = scene[places[tap]]


def _decoys(examples: Examples) -> NDArray[np.intp]:
    """Return the hops at which something starts that is not a note."""
    rises = examples.scenes[:, BAND_RISES].max(axis=1)
    near_note = np.zeros(len(rises), bool)
    near_note[examples.onsets[:, 0].clip(0, len(rises) - 1)] = True
    near_note = binary_dilation(near_note, iterations=_DECOY_CLEARANCE_HOPS)
    return np.append(np.flatnonzero((rises > _DECOY_RISE_STEPS) & ~near_note), 0)


def _draw_rows(
    rng: Generator, examples: Examples, decoys: NDArray[np.intp], keys: range, mistakes: Ints
) -> tuple[Ints, Ints]:
    hop_count = len(examples.scenes)
    hops, own = examples.onsets[rng.integers(len(examples.onsets), size=BATCH_ROWS)].T
    kinds = rng.choice(len(_ROW_SHARES), BATCH_ROWS, p=_ROW_SHARES)
    anywhere = (kinds == 3) | ((kinds == 2) & (rng.random(BATCH_ROWS) < 0.2))
    hops = np.where(anywhere, rng.integers(hop_count, size=BATCH_ROWS), hops)
    hops = np.where(kinds == 4, rng.choice(decoys, BATCH_ROWS), hops)
    salience = examples.scenes[
        np.minimum(hops + 6, hop_count - 1), SALIENCE + keys.start : SALIENCE + keys.stop
    ]
    salient = keys.start + (
        salience + rng.gumbel(0, _SALIENCE_SPREAD_STEPS, salience.shape)
    ).argmax(axis=1)
    relative, any_key = own + rng.choice(_RELATIVES, BATCH_ROWS), rng.choice(keys, BATCH_ROWS)
    drawn = np.choose(kinds, [own, relative, salient, any_key, salient])
    drawn = np.where((drawn >= keys.start) & (drawn < keys.stop), drawn, salient)
    if len(mistakes):
        again = np.flatnonzero(rng.random(BATCH_ROWS) < _MISTAKE_SHARE)
        hops[again], drawn[again] = mistakes[rng.integers(len(mistakes), size=len(again))].T
    starts = np.clip(hops - rng.integers(10, CROP_HOPS - 12, BATCH_ROWS), 0, hop_count - CROP_HOPS)
    return starts.astype(np.int32), drawn.astype(np.int32)


def batches(
    rng: Generator, examples: Examples, keys: range, mistakes: Ints = NO_MISTAKES
) -> Iterator[Batch]:
    """Yield batches for ever, over a preset's keys. `mistakes` holds rows of hop and key."""
    decoys = _decoys(examples)
    starts, rows = _draw_rows(rng, examples, decoys, keys, mistakes)
    fresh = np.ones(BATCH_ROWS, bool)
    while True:
        seen = np.empty((CROP_HOPS, BATCH_ROWS, TAP_COUNT), np.int8)
        _gather(examples.scenes, TAPS, starts, rows, seen)
        yield Batch(
            seen, examples.targets[starts + np.arange(CROP_HOPS)[:, None], rows], rows, fresh
        )
        new_starts, new_rows = _draw_rows(rng, examples, decoys, keys, mistakes)
        fresh = (rng.random(BATCH_ROWS) > _GO_ON_SHARE) | (
            starts + 2 * CROP_HOPS > len(examples.scenes)
        )
        starts, rows = (
            np.where(fresh, new_starts, starts + CROP_HOPS),
            np.where(fresh, new_rows, rows),
        )
