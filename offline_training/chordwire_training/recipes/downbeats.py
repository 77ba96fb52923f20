"""Rebuilds the table that chooses among a file's possible beats, and finds their bars.

    python -m chordwire_training.recipes.downbeats DATA

DATA is as for `recipes.accents`.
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
from chordwire.offline import downbeats
from chordwire.offline.accents import KERNEL
from chordwire.offline.readings import READINGS, reread
from chordwire.presets import store
from chordwire_training.descent import descend
from chordwire_training.recipes.accents import SOURCES, blank_layers, corpora_in
from chordwire_training.synthesis.chance import pick
from chordwire_training.synthesis.timing import Music, invented_song, perform, picked_song

SEED = 0
STEPS = 5000
PASSAGES = 10  # in a batch, each with its own beats and with wrong ones
BEATS = 48
PASSAGE_S = 30.0
WIDTH, FIGURES, CHORDS, CHANGES = 32, 48, 12, 16
LEARNING_RATE = 0.006
WEIGHT_DECAY = 0.05
INVENTED_SONGS = 800  # of each kind
# Of the passages: art songs, folk tunes, guitar takes, and the two kinds of invented backing.
SHARES = (0.28, 0.12, 0.3, 0.15, 0.15)
# Beats that were found in the notes lie this far from the true ones.
BEAT_ERROR_S = 0.012
# A little wider than the readings that are tried.
BEAT_RANGE_S = (0.26, 1.3)
# A player's take mostly begins where the piece does.
OPENING_SHARE = 0.55
# Besides the decoder's readings: its steady pulse grouped wrongly, and a tempo that slips.
WRONG_READINGS = (
    *READINGS,
    *((1, 1 / 4), (1, 3 / 4), (1, 2 / 3), (3 / 4, 0), (4 / 3, 0), (0.96, 0), (1.05, 0)),
)
# Whether a beat has two or three notes is the hardest to tell, so it is asked more often.
REGROUPED = ((2 / 3, 0), (3 / 2, 0))
REGROUPED_SHARE = 0.2
_SHAPES = ((downbeats.RHYTHM_FEATURES,), (12, downbeats.HARMONY_FEATURES), (2,), (2,))


def _example(
    rng: Generator, notes: Doubles, beats_s: Doubles, downbeats_s: Doubles, *, right: bool
) -> tuple[Doubles, ...]:
    """Return the features, the targets and their weights."""
    near_s = beats_s[(beats_s > notes[0, 0] - 0.1) & (beats_s < notes[-1, 0] + 0.1)][:BEATS]
    found = [np.zeros((BEATS, *shape), np.float32) for shape in _SHAPES]
    if len(near_s) > 3 and BEAT_RANGE_S[0] < np.diff(near_s).mean() < BEAT_RANGE_S[1]:
        is_down = np.abs(near_s[:, None] - downbeats_s).min(axis=1) < 0.01
        # Bars can be counted at twice or half the tempo too.
        has_bars = right or is_down.sum() > 0.9 * np.ptp(near_s) / np.diff(downbeats_s).mean()
        parts = downbeats.features(notes, near_s + rng.normal(0, BEAT_ERROR_S, len(near_s)))
        targets = np.c_[np.full(len(near_s), right), is_down]
        for table, part in zip(found, (*parts, targets, (0.5, has_bars)), strict=True):
            table[: len(near_s)] = part
    return tuple(found)


def _wrong_beats(rng: Generator, beats_s: Doubles) -> Doubles:
    readings = WRONG_READINGS if rng.random() > REGROUPED_SHARE else (*REGROUPED, (1, 1 / 2))
    period_s = np.diff(beats_s).mean()
    possible = [each for each in readings if BEAT_RANGE_S[0] < each[0] * period_s < BEAT_RANGE_S[1]]
    return reread(beats_s, *pick(rng, possible or readings))


def _batches(rng: Generator, corpora: Sequence[Sequence[Music]]) -> Iterator[tuple[Any, ...]]:
    while True:
        examples: list[tuple[Doubles, ...]] = []
        while len(examples) < 2 * PASSAGES:
            music = pick(rng, corpora[rng.choice(len(SHARES), p=SHARES)])
            notes, beats_s, downbeats_s = perform(rng, music, PASSAGE_S, OPENING_SHARE)
            if len(notes) and len(downbeats_s) > 1:
                wrong_s = _wrong_beats(rng, beats_s)
                examples.append(_example(rng, notes, beats_s, downbeats_s, right=True))
                examples.append(_example(rng, notes, wrong_s, downbeats_s, right=False))
        yield tuple(map(np.array, zip(*examples, strict=True)))


def fit(rng: Generator, corpora: Sequence[Sequence[Music]]) -> store.Tables:
    """Return the network's weights."""
    shapes = {
        "figures": (downbeats.RHYTHM_FEATURES, FIGURES),
        "chords": (12, downbeats.HARMONY_FEATURES, CHORDS),
        "changes": (KERNEL * CHORDS, CHANGES),
        "input": (FIGURES + CHANGES, WIDTH),
    }
    weights = {
        name: rng.normal(0, np.sqrt(2 / np.prod(shape[:-1])), shape)
        for name, shape in shapes.items()
    } | blank_layers(rng, WIDTH, len(downbeats.DILATIONS))
    weights |= {"chords_bias": np.zeros(CHORDS), "changes_bias": np.zeros(CHANGES)}
    weights["head_bias"] = np.array([0.0, -1.0])

    def loss(weights: Any, rhythm: Any, harmony: Any, targets: Any, counted: Any) -> Any:
        logits = downbeats.logits(weights, rhythm, harmony, jnp)
        return (counted * optax.sigmoid_binary_cross_entropy(logits, targets)).mean()

    invented = [
        [invent(rng) for _ in range(INVENTED_SONGS)] for invent in (invented_song, picked_song)
    ]
    batches = _batches(rng, [*corpora, *invented])
    return descend(weights, loss, batches, STEPS, LEARNING_RATE, WEIGHT_DECAY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=store.locate("rhythm", "downbeats"))
    arguments = parser.parse_args()
    tables = fit(np.random.default_rng(SEED), corpora_in(arguments.data))
    fields = {"description": "The beat and the bars from a take's notes", "sources": SOURCES}
    store.save("rhythm", arguments.output, fields, tables)


if __name__ == "__main__":
    main()
