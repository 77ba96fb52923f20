"""Rebuilds the chord network: `python -m chordwire_training.recipes.chord_network DATA`.

DATA holds `songs/pop`, `songs/standards` and `songs/traditional`.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.random import Generator

import chordwire_presets
from chordwire.chords import network
from chordwire.chords.network import SONGBOOKS, Array, Weights
from chordwire.presets import store
from chordwire_training.corpora.sheets import read_lead_sheets
from chordwire_training.harmonization.sung_crops import Crop, Tune, crop_of, tune_of
from chordwire_training.recipes.singer import RECORDINGS
from chordwire_training.recipes.styles import SOURCES

SEED = 0
STEPS = 6000
BATCH_CROPS = 24
# Each songbook's share of the crops, and the chance that a crop of it is passed off as "any".
SHARES = {"pop": 0.62, "standards": 0.3, "traditional": 0.08}
ANY_SHARES = {"pop": 0.15, "standards": 0.25, "traditional": 0.5}
DROPOUT = 0.15


def _states(weights: Weights, way: int, beats: Array) -> Array:
    def step(state: Array, beat: Array) -> tuple[Array, Array]:
        state = network.step(weights, way, state, beat, jnp)
        return state, state

    first = jnp.zeros((*beats.shape[1:-1], network.UNITS))
    return jax.lax.scan(step, first, beats, reverse=way == network.BACKWARDS)[1]


def _outputs(weights: Weights, batch: Crop, songbooks: Array, kept: Array) -> list[Array]:
    """`batch` is indexed by beat, crop and scale."""
    past, future = (kept[way] * _states(weights, way, batch.beats) for way in range(2))
    before = jnp.concatenate([jnp.zeros_like(past[:1]), past[:-1]])
    return [
        network.read_out(weights, use, parts, songbooks[:, None], jnp)
        for use, parts in enumerate(((before, batch.openings), (past, future)))
    ]


def _loss(weights: Weights, batch: Crop, songbooks: Array, kept: Array) -> Array:
    nats = 0
    for chords, scales in _outputs(weights, batch, songbooks, kept):
        nats += optax.softmax_cross_entropy_with_integer_labels(
            chords[:, :, 0], jnp.maximum(batch.chords, 0)
        )
        nats += jax.nn.softplus(scales[..., 1] - scales[..., 0])
    return jnp.mean(nats, where=batch.chords >= 0)


def _batch(tunes: Mapping[str, Sequence[Tune]], rng: Generator) -> tuple[Crop, Array]:
    crops, songbooks = [], []
    for name in rng.choice([*SHARES], BATCH_CROPS, p=[*SHARES.values()]):
        crops.append(crop_of(tunes[name][int(rng.integers(len(tunes[name])))], rng))
        songbooks.append(SONGBOOKS.index("any" if rng.random() < ANY_SHARES[name] else name))
    columns = (np.stack(column, axis=1) for column in zip(*crops, strict=True))
    return Crop(*columns), np.array(songbooks)


def fit(tunes: Mapping[str, Sequence[Tune]], steps: int, rng: Generator) -> Weights:
    """Return weights fitted to crops of each songbook's `tunes`, sung afresh each time."""
    weights = Weights(
        *(np.asarray(rng.normal(0, 0.08, shape), np.float32) for shape in network.SHAPES)
    )
    optimiser = optax.chain(
        optax.clip_by_global_norm(1.0),
        optax.adamw(optax.cosine_onecycle_schedule(steps, 0.008, 0.1), weight_decay=0.1),
    )
    state = optimiser.init(weights)

    @jax.jit
    def update(weights: Weights, state: Array, *batch: Array) -> tuple[Weights, Array]:
        changes, state = optimiser.update(jax.grad(_loss)(weights, *batch), state, weights)
        return optax.apply_updates(weights, changes), state

    for _ in range(steps):
        kept = (rng.random((2, BATCH_CROPS, 1, network.UNITS)) > DROPOUT) / np.float32(1 - DROPOUT)
        weights, state = update(weights, state, *_batch(tunes, rng), kept)
    return Weights(*(np.asarray(table, np.float16) for table in weights))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    factory = Path(chordwire_presets.__file__).parent / "singer" / "network.yaml"
    parser.add_argument("-o", "--output", type=Path, default=factory)
    arguments = parser.parse_args()
    tunes = {
        name: [
            *filter(None, map(tune_of, read_lead_sheets([arguments.data / "songs" / name]).items))
        ]
        for name in SHARES
    }
    weights = fit(tunes, STEPS, np.random.default_rng(SEED))
    fields = {
        "description": f"Chords under a voice, from {sum(map(len, tunes.values()))} lead sheets",
        "sources": [*SOURCES.values(), *RECORDINGS[:2]],
    }
    store.save("singer", arguments.output, fields, weights._asdict())


if __name__ == "__main__":
    main()
