"""Fits evidence weights to examples, from nothing or from a preset's."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from numpy.random import Generator

from chordwire.evidence.network import ONSET, OUTPUT_COUNT, SOUNDING, Weights
from chordwire.evidence.taps import TAP_COUNT
from chordwire.music.pitch import PITCH_COUNT
from chordwire_training.evidence import model
from chordwire_training.evidence.examples import BATCH_ROWS, CROP_HOPS, Batch
from chordwire_training.evidence.model import Parameters
from chordwire_training.features import SCENE_STEPS

# A row that starts with an empty memory in mid-take needs a few hops to find its feet.
_SETTLING_HOPS = 6
# A key's bias is a blend of its two nearest knots, so that rare keys borrow from common ones.
_KNOT_SEMITONES = 6
_KNOTS = np.arange(0, PITCH_COUNT + _KNOT_SEMITONES, _KNOT_SEMITONES)
_KNOT_SHARES = np.maximum(1 - np.abs(np.arange(PITCH_COUNT)[:, None] - _KNOTS) / _KNOT_SEMITONES, 0)
# Whitening stops at this spread (2 dB), so that it does not blow up rounding noise.
_LEAST_SPREAD = 0.03
_WHITENING_BATCHES = 12
_MATRICES = ("taps", "gates", "recurrent", "head")
_WEIGHT_DECAY = 0.02
_REPORT_STEPS = 50

# Called with the steps done, each output's recent loss, and the weights so far.
Report = Callable[[int, list[float], Weights], None]


def blank_weights(rng: Generator, dense: int, recurrent: int, head: int) -> Weights:
    """Return untrained weights that say little and expect silence."""

    def matrix(rows: int, columns: int, spread: float) -> Any:
        return rng.normal(0, spread / np.sqrt(rows), (rows, columns)).astype(np.float32)

    gate_bias = np.zeros(3 * recurrent, np.float32)
    gate_bias[recurrent : 2 * recurrent] = np.linspace(-1, 2, recurrent)  # short to long memories
    output_bias = np.zeros(OUTPUT_COUNT, np.float32)
    output_bias[[ONSET, SOUNDING]] = -2.5, -1.0
    return Weights(
        taps=matrix(TAP_COUNT, dense, 2.0),
        key_bias=np.zeros((PITCH_COUNT, dense), np.float32),
        gates=matrix(dense, 3 * recurrent, 1.0),
        gate_bias=gate_bias,
        recurrent=matrix(recurrent, 3 * recurrent, 0.7),
        head=matrix(dense + recurrent, head, 1.0),
        head_bias=np.zeros(head, np.float32),
        output=matrix(head, OUTPUT_COUNT, 0.3),
        output_bias=output_bias,
    )


def _optimiser(steps: int, rate: float) -> Any:
    """Muon for the matrices (Jordan et al., 2024), which needs far fewer steps than Adam here."""
    schedule = optax.join_schedules(
        [
            optax.linear_schedule(0, 1, steps // 50 + 1),
            optax.linear_schedule(1, 0.01, steps * 3 // 4 + 1),
        ],
        [steps // 4],
    )
    rules = {
        "matrix": optax.contrib.muon(
            lambda step: rate * schedule(step), weight_decay=_WEIGHT_DECAY
        ),
        "other": optax.adam(lambda step: rate / 3 * schedule(step), b2=0.99),
    }
    return optax.chain(
        optax.clip_by_global_norm(1.0),
        optax.multi_transform(
            rules, lambda p: {k: "matrix" if k in _MATRICES else "other" for k in p}
        ),
    )


def fit(
    start: Weights,
    batches: Iterator[Batch],
    *,
    steps: int,
    rate: float,
    report: Report,
) -> Weights:
    """Return `start` after `steps` batches. The learning rate falls from `rate` to nearly nothing.

    Taps are strongly correlated, so the first layer learns in whitened coordinates.
    """
    first = list(islice(batches, _WHITENING_BATCHES))
    sample = np.concatenate([batch.seen[::4] for batch in first]).reshape(-1, TAP_COUNT)
    centre = np.rint(sample.mean(axis=0)).astype(np.float32) / SCENE_STEPS
    variances, axes = np.linalg.eigh(np.cov(sample.T / SCENE_STEPS))
    whiten = (axes / np.sqrt(variances + _LEAST_SPREAD**2) @ axes.T).astype(np.float32)
    centred_bias = start.key_bias + centre @ start.taps

    def centred(learnt: Parameters) -> Parameters:
        key_bias = centred_bias + _KNOT_SHARES @ learnt["key_bias"]
        return learnt | {"taps": whiten @ learnt["taps"], "key_bias": key_bias}

    def stored(learnt: Parameters) -> Weights:
        weights = Weights(**{k: np.asarray(v, np.float32) for k, v in centred(learnt).items()})
        return weights._replace(key_bias=weights.key_bias - centre @ weights.taps)

    def loss(learnt: Parameters, batch: Batch, memory: Array) -> tuple[Array, tuple[Array, Array]]:
        seen = jnp.asarray(batch.seen, jnp.float32) / SCENE_STEPS - centre
        memory = jnp.where(batch.fresh[:, None], 0, memory)
        evidence, memory = model.run(
            centred(learnt), seen, jnp.asarray(batch.keys), memory, jnp.bfloat16
        )
        settling = (jnp.arange(CROP_HOPS)[:, None] < _SETTLING_HOPS) & batch.fresh
        parts = model.losses(
            evidence, jnp.where(settling[..., None], jnp.nan, batch.targets.astype(jnp.float32))
        )
        return parts.sum(), (parts, memory)

    optimiser = _optimiser(steps, rate)

    @jax.jit
    def advance(learnt: Parameters, state: Any, batch: Batch, memory: Array) -> tuple[Any, ...]:
        slopes, (parts, memory) = jax.grad(loss, has_aux=True)(learnt, batch, memory)
        changes, state = optimiser.update(slopes, state, learnt)
        return optax.apply_updates(learnt, changes), state, memory, parts

    learnt = {name: jnp.asarray(table) for name, table in start._asdict().items()}
    learnt["taps"] = jnp.asarray(np.linalg.solve(whiten, start.taps))
    learnt["key_bias"] = jnp.zeros((len(_KNOTS), start.taps.shape[1]))
    state, memory = optimiser.init(learnt), jnp.zeros((BATCH_ROWS, len(start.recurrent)))
    recent = []
    for step, batch in enumerate(islice(chain(first, batches), steps), start=1):
        learnt, state, memory, parts = advance(learnt, state, batch, memory)
        recent.append(np.asarray(parts))
        if step % _REPORT_STEPS == 0 or step == steps:
            report(step, np.mean(recent, axis=0).tolist(), stored(learnt))
            recent.clear()
    return stored(learnt)
