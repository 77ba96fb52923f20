"""Rebuilds the table that finds the beats and downbeats of a file's notes.

    python -m chordwire_training.recipes.accents DATA

DATA holds `scores/lieder`, `songs/traditional` and `training/midi/guitarset`.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
import optax
from numpy.random import Generator

from chordwire.kernel import Doubles
from chordwire.offline import accents
from chordwire.offline.accents import FRAME_S
from chordwire.presets import store
from chordwire.song.sheets.piece import Piece
from chordwire_training.corpora.collection import collect
from chordwire_training.descent import descend
from chordwire_training.synthesis.chance import pick
from chordwire_training.synthesis.timing import Music, in_free_time, invented_song, perform

SEED = 0
STEPS = 3000
BATCH = 8
FRAMES = 800
WIDTH = 16
LEARNING_RATE = 0.008
WEIGHT_DECAY = 0.02
FREE_TIME_SHARE = 0.06
# Of the passages: art songs, folk tunes, guitar takes and invented backings.
SHARES = (0.3, 0.13, 0.32, 0.25)
# A beat is taught this wide, since players are not on it exactly.
BEAT_SPREAD_S = 0.025
# The sixth of GuitarSet's players is left for measuring.
GUITARISTS = "0[0-4]_*.mid"
SOURCES = [
    "OpenScore Lieder, CC0",
    "The Public Domain Song Anthology (Berger, Israels), CC0",
    "GuitarSet (Xi, Bittner, Pauwels, Ye, Bello), CC BY 4.0",
]
_METERS = ((2, 4), (3, 4), (4, 4), (6, 8), (9, 8), (12, 8))


def music_of(piece: Piece, _source: str, _warnings: list[str]) -> list[Music]:
    """Return the piece, and for a song also its tune and its backing; or none, in a rare metre."""
    meter = max(piece.meters, key=piece.meters.count)
    beat, notes = meter.quarters_per_beat, piece.notes
    bars = piece.bar_lines / beat
    if meter not in _METERS or not np.allclose(bars, bars.round()):
        return []
    starts, ends = notes["start"] / beat, (notes["start"] + notes["length"]) / beat
    rows = np.column_stack([starts, ends, notes["pitch"], notes["velocity"]])
    # With no tempo mark, notes come at a singable pace.
    pace_bpm = float(np.clip(220 * np.median(np.diff(np.unique(starts))), 60, 150))
    bpm = float(np.median(piece.tempos[:, 1])) / beat if len(piece.tempos) else pace_bpm
    is_tune = notes["part"] == notes["part"].min()
    parts = [rows] if piece.performed or is_tune.all() else [rows, rows[is_tune], rows[~is_tune]]
    return [Music(part, bars.round(), bpm, piece.performed) for part in parts]


def read_music(paths: Sequence[Path]) -> list[Music]:
    """Return all that `music_of` finds in these files and folders."""
    return [music for found in collect(paths, music_of).items for music in found]


def _near(times_s: Doubles) -> Doubles:
    frames_s = np.arange(FRAMES) * FRAME_S
    nearest_s = times_s[np.searchsorted((times_s[1:] + times_s[:-1]) / 2, frames_s)]
    return np.asarray(np.exp(-0.5 * ((frames_s - nearest_s) / BEAT_SPREAD_S) ** 2))


def _batches(rng: Generator, corpora: Sequence[Sequence[Music]]) -> Iterator[tuple[Any, Any]]:
    while True:
        inputs, targets = [], []
        for corpus in rng.choice(len(SHARES), BATCH, p=SHARES):
            music = pick(rng, corpora[corpus]) if corpus < len(corpora) else invented_song(rng)
            notes, beats_s, downbeats_s = perform(rng, music, FRAMES * FRAME_S)
            if rng.random() < FREE_TIME_SHARE:
                notes = in_free_time(rng, notes)
            inputs.append(accents.features(notes, FRAMES))
            targets.append(np.column_stack([_near(beats_s), _near(downbeats_s)]))
        yield np.array(inputs), np.array(targets, np.float32)


def blank_layers(rng: Generator, width: int, count: int) -> store.Tables:
    """Return untrained weights for `accents.convolved`, but for its input and its head's bias."""
    weights: store.Tables = {"head": np.zeros((width, 2))}
    taps = accents.KERNEL * width
    for layer in range(count):
        weights[f"kernel{layer}"] = rng.normal(0, np.sqrt(2 / taps), (taps, width))
        weights[f"bias{layer}"] = np.zeros(width)
        weights[f"mix{layer}"] = rng.normal(0, 0.5 / np.sqrt(width), (width, width))
    return weights


def fit(rng: Generator, corpora: Sequence[Sequence[Music]]) -> store.Tables:
    """Return the network's weights."""
    weights = {
        "input": rng.normal(0, 0.5, (accents.FEATURES, WIDTH)),
        "head_bias": np.array([-2.0, -3.5]),
    } | blank_layers(rng, WIDTH, len(accents.DILATIONS))

    def loss(weights: Any, inputs: Any, targets: Any) -> Any:
        logits = accents.convolved(weights, inputs, accents.DILATIONS, jnp)
        return optax.sigmoid_binary_cross_entropy(logits, targets).mean()

    return descend(weights, loss, _batches(rng, corpora), STEPS, LEARNING_RATE, WEIGHT_DECAY)


def corpora_in(data: Path) -> list[list[Music]]:
    """Return the art songs, the folk tunes and the guitar takes."""
    return [
        read_music([data / "scores" / "lieder"]),
        read_music([data / "songs" / "traditional"]),
        read_music(sorted((data / "training" / "midi" / "guitarset").glob(GUITARISTS))),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=store.locate("rhythm", "accents"))
    arguments = parser.parse_args()
    tables = fit(np.random.default_rng(SEED), corpora_in(arguments.data))
    fields = {"description": "Beats and downbeats from a take's notes", "sources": SOURCES}
    store.save("rhythm", arguments.output, fields, tables)


if __name__ == "__main__":
    main()
