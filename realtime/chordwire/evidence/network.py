"""A small recurrent network, run on many rows at once: dense layers, a GRU and a head.

The GRU is that of Cho et al., "Learning phrase representations", 2014, with x / sqrt(1 + x * x) in
place of tanh, because it vectorises. The head reads the last dense layer beside the GRU's state.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chordwire.evidence.matrix import LANES, TILE_ROWS, Words, add_tiles, pack_left, packed
from chordwire.kernel import Floats, Ints, kernel
from chordwire.kernel.arrays import aligned

# A matrix for each layer that is present, and but for "recurrent" a bias of [1, unit] under its
# name and "_bias". The first dense layer's bias has a row for each key.
Weights = dict[str, Floats]

DENSE_LAYERS = ("dense0", "dense1", "dense2")
_LAYERS = (*DENSE_LAYERS, "gates", "recurrent", "head", "output")
_GATES, _RECURRENT, _HEAD, _OUTPUT = range(len(DENSE_LAYERS), len(_LAYERS))


def weight_shapes(
    inputs: int, dense: Sequence[int], recurrent: int, head: int, outputs: int, keys: int = 1
) -> dict[str, tuple[int, int]]:
    """Return the shape of each table of a network with these widths."""
    widths = (inputs, *dense)
    shapes = {name: (a, b) for name, a, b in zip(DENSE_LAYERS, widths, dense, strict=False)}
    shapes |= {
        "gates": (widths[-1], 3 * recurrent),  # reset, update and candidate
        "head": (widths[-1] + recurrent, head),
        "output": (head, outputs),
    }
    for name, (_, units) in list(shapes.items()):
        shapes[f"{name}_bias"] = (keys if name == DENSE_LAYERS[0] else 1, units)
    return shapes | {"recurrent": (recurrent, 3 * recurrent)}


def padded(weights: Weights) -> Weights:
    """Return `weights` with zeros added to the inputs and outputs, to fill whole vectors."""

    def pad(name: str, table: Floats) -> Floats:
        rows = 0 if name.endswith("_bias") else -len(table) % LANES
        return np.pad(table, ((0, rows), (0, -table.shape[1] % LANES)))

    return {name: pad(name, table) for name, table in weights.items()}


@kernel
def squash(value: np.float32) -> np.float32:
    """Return a number from -1 to 1, as tanh would."""
    return np.float32(value / np.sqrt(np.float32(1.0) + value * value))


@kernel
def _layer(
    inputs: Floats,
    keys: Ints,
    matrix: Words,
    bias: Floats,
    rectify: bool,
    words: Words,
    out: Floats,
) -> None:
    pack_left(inputs, len(keys), words)
    for row in range(len(keys)):
        own = keys[row] if len(bias) > 1 else 0
        for unit in range(out.shape[1]):
            out[row, unit] = bias[own, unit]
    add_tiles(words, len(keys), matrix, out)
    for row in range(len(keys) * rectify):
        for unit in range(out.shape[1]):
            out[row, unit] = max(out[row, unit], np.float32(0.0))


@kernel
def _recur(gates: Floats, feedback: Floats, keys: Ints, memories: Floats) -> None:
    half, size = np.float32(0.5), np.uint32(memories.shape[1])
    twice = size + size
    for row, key in enumerate(keys):
        for unit in range(twice):
            gates[row, unit] = half + half * squash(gates[row, unit] + feedback[row, unit])
        for unit in range(size):
            fresh = gates[row, twice + unit] + gates[row, unit] * feedback[row, twice + unit]
            candidate = squash(fresh)
            kept = gates[row, size + unit] * (memories[key, unit] - candidate)
            memories[key, unit] = candidate + kept


@kernel
def advance(keys: Ints, state: tuple[Any, ...]) -> None:
    """Step a `Network` for `keys`, whose inputs are in the first rows of `inputs`."""
    inputs, matrices, biases, buffers, words, memory, joined, memories, outputs = state
    for layer in range(_GATES):
        if len(matrices[layer]):
            _layer(inputs, keys, matrices[layer], biases[layer], True, words, buffers[layer])
            inputs = buffers[layer]
    width = np.uint32(inputs.shape[1])
    for row, key in enumerate(keys):
        for unit in range(memory.shape[1]):
            memory[row, unit] = memories[key, unit]
    for layer, source in ((_GATES, inputs), (_RECURRENT, memory)):
        _layer(source, keys, matrices[layer], biases[layer], False, words, buffers[layer])
    _recur(buffers[_GATES], buffers[_RECURRENT], keys, memories)
    for row, key in enumerate(keys):
        for unit in range(width):
            joined[row, unit] = inputs[row, unit]
        for unit in range(np.uint32(memory.shape[1])):
            joined[row, width + unit] = memories[key, unit]
    heads, results = buffers[_HEAD], buffers[_OUTPUT]
    _layer(joined, keys, matrices[_HEAD], biases[_HEAD], True, words, heads)
    _layer(heads, keys, matrices[_OUTPUT], biases[_OUTPUT], False, words, results)
    for row, key in enumerate(keys):
        for output in range(outputs.shape[1]):
            outputs[key, output] = results[row, output]


@kernel
def gather(frame: Floats, stack: NDArray[np.uint16], keys: Ints, inputs: Floats) -> None:
    """Fill a row of `inputs` for each of `keys`, from its places in `frame`."""
    for row, key in enumerate(keys):
        for feature in range(stack.shape[1]):
            inputs[row, feature] = frame[stack[key, feature]]


class Network:
    """Holds the state of `advance`: a memory, and a row of `outputs`, for each of `key_count` keys.

    `inputs` and `joined`, which is what the head read, have a row for each key that is stepped.
    """

    def __init__(self, weights: Weights, key_count: int) -> None:
        self.outputs = np.zeros((key_count, weights["output"].shape[1]), np.float32)
        weights, rows = padded(weights), key_count + -key_count % TILE_ROWS
        absent = np.zeros((0, LANES), np.float32)
        matrices = [weights.get(name, absent) for name in _LAYERS]
        biases = [
            weights.get(f"{name}_bias", np.zeros((1, matrix.shape[1]), np.float32))
            for name, matrix in zip(_LAYERS, matrices, strict=True)
        ]
        self.inputs = aligned((rows, len(next(matrix for matrix in matrices if len(matrix)))))
        self.joined = aligned((rows, len(weights["head"])))
        self.memories = aligned((key_count, len(weights["recurrent"])))
        self.state = (
            self.inputs,
            tuple(packed(matrix) for matrix in matrices),
            tuple(biases),
            tuple(aligned((rows, matrix.shape[1])) for matrix in matrices),
            aligned((rows, max(len(matrix) for matrix in matrices) + LANES), np.uint32),
            aligned((rows, len(weights["recurrent"]))),
            self.joined,
            self.memories,
            self.outputs,
        )

    def step(self, keys: Ints) -> None:
        """Take in `inputs`. Keys that are not listed keep their memory and outputs."""
        advance(keys, self.state)
