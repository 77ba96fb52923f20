"""Fits the model of played chords through its own filters, by the time that it is right."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.random import Generator

from chordwire.chords.played import model
from chordwire.chords.played.model import Array, Weights
from chordwire.chords.played.strums import strums_of
from chordwire_training.played.material import Playing, events_of

# Some twenty seconds of playing: long enough for a progression to come round.
_CROP_STRUMS = 64
_BATCH_CROPS = 16
# A chord that rings for longer is no more important than one of this length.
_LONGEST_STRUM_S = 1.0
# A strum is labelled by the chord this far into it, so that a pushed chord has its own name.
_INTO_STRUM_S = 0.2
_TINY = 1e-12


class Examples(NamedTuple):
    """Strums in order, with the states that each may be and the seconds that it lasts."""

    chroma: Array
    overall: Array
    allowed: Array
    lengths_s: Array
    chordal: Array


def examples_of(playing: Playing) -> Examples:
    """Return what the engine would make of `playing`, with its labels."""
    strums = strums_of(events_of(playing.notes.tolist()))
    onsets_s, chroma, overall = map(np.array, zip(*strums, strict=True))
    lengths_s = np.minimum(np.diff(onsets_s, append=np.inf), _LONGEST_STRUM_S).astype(np.float32)
    moments_s = onsets_s + np.minimum(lengths_s * 0.6, _INTO_STRUM_S)
    allowed = playing.allowed[np.maximum(np.searchsorted(playing.starts_s, moments_s) - 1, 0)]
    chordal = np.full(len(onsets_s), not playing.is_line)
    return Examples(chroma, overall, allowed | playing.is_line, lengths_s, chordal)


def _cross_entropy(beliefs: Array, batch: Examples) -> Array:
    """The root counts twice: the band can do without the rest."""
    right = (beliefs * batch.allowed).sum(axis=(-2, -1))
    root = (beliefs * batch.allowed.any(axis=-1, keepdims=True)).sum(axis=(-2, -1))
    nats = -jnp.log(right + _TINY) - jnp.log(root + _TINY)
    return (nats * batch.lengths_s).sum() / batch.lengths_s.sum()


def _loss(weights: Weights, batch: Examples) -> Array:
    """`batch` is indexed by strum, then by crop."""
    hidden = model.hidden_units(weights, batch.chroma, batch.overall, jnp)
    moves, flat = model.transitions(weights, jnp), jnp.ones(batch.allowed.shape[1:])
    live, whole = (model.potentials(weights, hidden, use, jnp) for use in (model.LIVE, model.WHOLE))

    def forward(belief: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        belief = model.forward(belief, *step, moves)
        return belief, belief

    def backward(future: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        return model.backward(future, *step, moves), future

    def texture(chordal: Array, odds: Array) -> tuple[Array, Array]:
        chordal = model.forward_texture(chordal, odds)
        return chordal, chordal

    filtered, pasts = (jax.lax.scan(forward, flat, steps)[1] for steps in (live, whole))
    futures = jax.lax.scan(backward, flat, whole, reverse=True)[1]
    smoothed = model.normalised(pasts * futures + _TINY)
    odds = model.texture_odds(weights, hidden, jnp)
    chordal = jax.lax.scan(texture, jnp.full(odds.shape[1], 0.5), odds)[1]
    told = jnp.log(jnp.where(batch.chordal, chordal, 1 - chordal) + 1e-6).mean()
    return _cross_entropy(filtered, batch) + _cross_entropy(smoothed, batch) - 2 * told


def _crop(
    sources: Sequence[Sequence[Examples]], shares: Sequence[float], rng: Generator
) -> Examples:
    """Runs from several takes are joined, so that the model learns to start and to change."""
    runs, count = [], 0
    while count < _CROP_STRUMS:
        source = sources[rng.choice(len(sources), p=shares)]
        take = source[int(rng.integers(len(source)))]
        first = rng.integers(len(take.chordal)) * (rng.random() < 0.7)
        runs.append([column[first : first + _CROP_STRUMS - count] for column in take])
        count += len(runs[-1][0])
    return Examples(*map(np.concatenate, zip(*runs, strict=True)))


def fit(
    sources: Sequence[Sequence[Examples]],
    shares: Sequence[float],
    steps: int,
    rng: Generator,
    report: Callable[[int, float], object],
) -> Weights:
    """Return weights fitted to crops that are drawn from `sources` in these `shares`."""
    weights = Weights(
        *(np.asarray(rng.normal(0, 0.1, shape), np.float32) for shape in model.SHAPES)
    )
    optimiser = optax.chain(
        optax.clip_by_global_norm(1.0),
        optax.adamw(optax.cosine_onecycle_schedule(steps, 0.02, 0.1), weight_decay=0.01),
    )
    state = optimiser.init(weights)

    @jax.jit
    def update(weights: Weights, state: Array, batch: Examples) -> tuple[Weights, Array, Array]:
        loss, gradient = jax.value_and_grad(_loss)(weights, batch)
        changes, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, changes), state, loss

    for step in range(steps):
        crops = [_crop(sources, shares, rng) for _ in range(_BATCH_CROPS)]
        batch = Examples(*(np.stack(column, axis=1) for column in zip(*crops, strict=True)))
        weights, state, loss = update(weights, state, batch)
        report(step, float(loss))
    return Weights(*map(np.asarray, weights))
