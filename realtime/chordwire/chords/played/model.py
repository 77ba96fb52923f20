"""A conditional random field over chord states, one step a strum (Lafferty et al., 2001).

A small network, shared by the twelve roots, gives each state its evidence and each root its
chance of giving way. A second chain of two states tells chords from a single line. The functions
take NumPy or `jax.numpy` as `xp`, so that the trainer fits the very code that runs.
"""

from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from chordwire.chords.played.strums import CHROMA_COUNT, OVERALL_COUNT
from chordwire.music.chords import Chord
from chordwire.presets import store

Array = Any  # NumPy's or JAX's

# Each kind, with the semitones from its root to its bass.
QUALITIES = (
    *(("major", bass) for bass in (0, 4, 7)),
    *(("minor", bass) for bass in (0, 3, 7)),
    *(("dominant", bass) for bass in (0, 4, 10)),
    *((kind, 0) for kind in ("major-seventh", "minor-seventh", "half-diminished", "diminished")),
    *((kind, 0) for kind in ("augmented", "suspended-second", "suspended-fourth", "power")),
)
STATES = tuple(
    tuple(Chord(root, kind, (root + bass) % 12 if bass else None) for kind, bass in QUALITIES)
    for root in range(12)
)
# Chords lead on alike if they agree on a minor third and on a tritone.
_FAMILY = [(3 in c.intervals) + 2 * (6 in c.intervals or c.kind == "dominant") for c in STATES[0]]
FAMILIES = np.eye(4, dtype=np.float32)[_FAMILY]  # [quality, family]

_FROM_ROOT = (np.arange(12)[:, None] + np.arange(12)) % 12
_INTERVAL = (np.arange(12) - np.arange(12)[:, None]) % 12  # [from, to]
# The odds, at each strum, that a player turns from a line to chords or back.
_TEXTURE_CHANGE = 0.01
# No strum rules a state out, so one wrong note cannot lose the chord.
_STRONGEST_NATS = 12.0

UNITS = 48


class Weights(NamedTuple):
    """The last axis of `evidence` holds each quality, and then the root's log-odds of ending."""

    chroma: Array
    overall: Array
    bias: Array
    evidence: Array  # live, and with the whole take in view
    evidence_bias: Array
    moves: Array  # log-odds, by family, interval between the roots, and next quality
    texture: Array
    texture_bias: Array


SHAPES = Weights(
    (CHROMA_COUNT * 12, UNITS),
    (OVERALL_COUNT, UNITS),
    (UNITS,),
    (2, UNITS, len(QUALITIES) + 1),
    (2, len(QUALITIES) + 1),
    (FAMILIES.shape[1], 12, len(QUALITIES)),
    (UNITS,),
    (1,),
)
LIVE, WHOLE = range(2)


@cache
def load_weights() -> Weights:
    """Return the factory's weights."""
    stored = store.load("played-chords", "played")
    return Weights(*map(stored.table, Weights._fields, SHAPES))


def hidden_units(weights: Weights, chroma: Array, overall: Array, xp: ModuleType = np) -> Array:
    """Return [..., root, unit] for strums' `chroma` and `overall`."""
    turned = xp.moveaxis(chroma[..., _FROM_ROOT], -2, -3).reshape(*chroma.shape[:-2], 12, -1)
    shared = overall @ weights.overall + weights.bias
    return xp.maximum(turned @ weights.chroma + shared[..., None, :], 0)


def potentials(
    weights: Weights, hidden: Array, use: int, xp: ModuleType = np
) -> tuple[Array, Array]:
    """Return the evidence [..., root, quality], and each root's chance of ending [..., root, 1]."""
    logs = hidden @ weights.evidence[use] + weights.evidence_bias[use]
    logs = _STRONGEST_NATS * xp.tanh(logs / _STRONGEST_NATS)
    return xp.exp(logs[..., :-1]), 1 / (1 + xp.exp(-logs[..., -1:]))


def transitions(weights: Weights, xp: ModuleType = np) -> Array:
    """Return the probability of each next state, for each root and family that ends."""
    odds = xp.exp(weights.moves)
    odds = odds / odds.sum(axis=(1, 2), keepdims=True)
    return xp.moveaxis(odds[:, _INTERVAL], 0, 1).reshape(12 * FAMILIES.shape[1], -1)


def forward(belief: Array, evidence: Array, ending: Array, moves: Array) -> Array:
    """Carry `belief` [..., root, quality] through one strum."""
    ended = ((belief * ending) @ FAMILIES).reshape(*belief.shape[:-2], -1)
    return normalised((belief * (1 - ending) + (ended @ moves).reshape(belief.shape)) * evidence)


def backward(future: Array, evidence: Array, ending: Array, moves: Array) -> Array:
    """Carry what a strum and those after it say back to the strum before."""
    future = future * evidence
    onward = (future.reshape(*future.shape[:-2], -1) @ moves.T).reshape(*future.shape[:-1], -1)
    return normalised(future * (1 - ending) + ending * (onward @ FAMILIES.T))


def normalised(odds: Array) -> Array:
    """Return odds [..., root, quality] as probabilities."""
    return odds / odds.sum(axis=(-2, -1), keepdims=True)


def texture_odds(weights: Weights, hidden: Array, xp: ModuleType = np) -> Array:
    """Return how much each strum favours chords over a line."""
    logs = hidden.mean(axis=-2) @ weights.texture + weights.texture_bias[0]
    return xp.exp(_STRONGEST_NATS * xp.tanh(logs / _STRONGEST_NATS))


def forward_texture(chordal: Array, odds: Array) -> Array:
    """Carry the probability that chords are being played through one strum."""
    expected = chordal + _TEXTURE_CHANGE * (1 - 2 * chordal)
    return expected * odds / (expected * odds + 1 - expected)
