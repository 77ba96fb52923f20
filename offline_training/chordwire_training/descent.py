"""Gradient descent for the small networks that read a whole file."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from chordwire.presets import store

_WARM_UP_SHARE = 0.05


def descend(
    weights: Mapping[str, Any],
    loss: Callable[..., Any],
    batches: Iterator[tuple[Any, ...]],
    steps: int,
    rate: float,
    weight_decay: float,
) -> store.Tables:
    """Return `weights` after AdamW on `loss(weights, *batch)`, as half-precision tables."""
    schedule = optax.warmup_cosine_decay_schedule(0, rate, round(_WARM_UP_SHARE * steps), steps)
    adam = optax.adamw(schedule, weight_decay=weight_decay)
    optimiser = optax.chain(optax.clip_by_global_norm(1), adam)

    @jax.jit
    def step(weights: Any, state: Any, batch: Any) -> Any:
        updates, state = optimiser.update(jax.grad(loss)(weights, *batch), state, weights)
        return optax.apply_updates(weights, updates), state

    weights = jax.tree.map(jnp.asarray, weights)
    state = optimiser.init(weights)
    for batch in islice(batches, steps):
        weights, state = step(weights, state, batch)
    return {name: np.asarray(table, np.float16) for name, table in weights.items()}
