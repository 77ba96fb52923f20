"""The evidence model of `chordwire.evidence.network`, in JAX, with its loss."""

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.typing import DTypeLike

from chordwire.evidence.network import AGE, DETUNE, LEVEL, ONSET, SOUNDING

# The fields of `Weights`, by name.
Parameters = dict[str, Array]

# Starts decide the score. A sounding note has many more frames to be wrong in, so each counts less.
_LOSS_WEIGHTS = {ONSET: 1.0, SOUNDING: 0.2, AGE: 0.6, LEVEL: 0.3, DETUNE: 0.04}
# Regression errors count squared up to here and linearly beyond, so that outliers do not rule.
_HUBER_KNEE = 0.15


def _squash(value: Array) -> Array:
    return value * jax.lax.rsqrt(1 + value * value)


def run(
    weights: Parameters, seen: Array, keys: Array, memory: Array, precision: DTypeLike = jnp.float32
) -> tuple[Array, Array]:
    """Return the evidence for `seen[hop, row, tap]`, and each row's memory after the last hop."""

    def times(values: Array, matrix: Array) -> Array:
        return jnp.dot(
            values.astype(precision), matrix.astype(precision), preferred_element_type=jnp.float32
        )

    def step(memory: Array, gates: Array) -> tuple[Array, Array]:
        size = memory.shape[1]
        feedback = times(memory, weights["recurrent"])
        opened = 0.5 + 0.5 * _squash(gates[:, : 2 * size] + feedback[:, : 2 * size])
        candidate = _squash(gates[:, 2 * size :] + opened[:, :size] * feedback[:, 2 * size :])
        memory = candidate + opened[:, size:] * (memory - candidate)
        return memory, memory

    hops, rows, _ = seen.shape
    hidden = times(seen.reshape(hops * rows, -1), weights["taps"]).reshape(hops, rows, -1)
    hidden = jax.nn.relu(hidden + weights["key_bias"][keys]).reshape(hops * rows, -1)
    gates = times(hidden, weights["gates"]) + weights["gate_bias"]
    memory, memories = jax.lax.scan(step, memory, gates.reshape(hops, rows, -1))
    dense = hidden.shape[1]
    head = times(hidden, weights["head"][:dense]) + weights["head_bias"]
    head = jax.nn.relu(head + times(memories.reshape(hops * rows, -1), weights["head"][dense:]))
    return (head @ weights["output"] + weights["output_bias"]).reshape(hops, rows, -1), memory


def losses(evidence: Array, targets: Array) -> Array:
    """Return each output's weighted loss. A target of NaN costs nothing."""
    asked, wanted = ~jnp.isnan(targets), jnp.nan_to_num(targets)
    parts = []
    for output, weight in _LOSS_WEIGHTS.items():
        said, right = evidence[..., output], wanted[..., output]
        if output in (ONSET, SOUNDING):
            cost = optax.sigmoid_binary_cross_entropy(said, right)
        else:
            cost = optax.huber_loss(said, right, delta=_HUBER_KNEE) / _HUBER_KNEE
        parts.append(weight * jnp.mean(cost * asked[..., output]))
    return jnp.stack(parts)
