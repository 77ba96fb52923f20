"""The networks of `chordwire.evidence.network` over whole sequences, and their gradients.

Backpropagation through time (Werbos, 1990) is written out, on the engine's matrix tiles. That is
three to four times as fast on one core as JAX's, and there is nothing to compile for each shape.
"""

import numpy as np

from chordwire.evidence.matrix import (
    PER_WORD,
    Words,
    add_tiles,
    pack_left,
    pack_right,
    packed,
)
from chordwire.evidence.network import DENSE_LAYERS, Weights, squash
from chordwire.kernel import Floats, kernel
from chordwire.kernel.arrays import aligned

# Rows of a factor that are packed at once: few enough to stay in the nearest cache.
_LEFT_ROWS = 32
_SUMMED_ROWS = 128
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)


@kernel
def _affine(
    values: Floats, matrix: Words, bias: Floats, rectify: bool, words: Words, out: Floats
) -> None:
    """The rows of `bias` repeat down `out`. With none, the product is added to what is there."""
    for start in range(0, len(values), _LEFT_ROWS):
        rows, block = min(_LEFT_ROWS, len(values) - start), out[start:]
        pack_left(values[start:], rows, words)
        for row in range(rows * (len(bias) > 0)):
            own = (start + row) % len(bias)
            for unit in range(out.shape[1]):
                block[row, unit] = bias[own, unit]
        add_tiles(words, rows, matrix, block)
        for row in range(rows * rectify):
            for unit in range(out.shape[1]):
                block[row, unit] = max(block[row, unit], _ZERO)


@kernel
def _add_outer(values: Floats, slopes: Floats, words: tuple[Words, ...], out: Floats) -> None:
    """Add the transpose of `values` times `slopes` to `out`."""
    left, right = words
    for start in range(0, len(values), _SUMMED_ROWS):
        end = min(start + _SUMMED_ROWS, len(values))
        pack_right(values[start:end], left)
        pack_right(slopes[start:end], right)
        add_tiles(left.T, len(out), right[: (end - start) // PER_WORD], out)


@kernel
def _pass_back(outputs: Floats, rectified: bool, slopes: Floats, bias_slopes: Floats) -> None:
    for row in range(len(slopes)):
        own = row % len(bias_slopes)
        for unit in range(slopes.shape[1] * rectified):
            slopes[row, unit] = slopes[row, unit] if outputs[row, unit] > 0 else _ZERO
        for unit in range(slopes.shape[1]):
            bias_slopes[own, unit] += slopes[row, unit]


@kernel
def _squash_slope(squashed: np.float32) -> np.float32:
    rest = max(_ONE - squashed * squashed, _ZERO)
    return np.float32(rest * np.sqrt(rest))


@kernel
def _recur(gates: Floats, matrix: Words, words: Words, feedback: Floats, states: Floats) -> None:
    """`states` has one hop more, at its start. `gates` is left holding the gates' values."""
    rows, size = len(states) - len(gates), np.uint32(states.shape[1])
    twice = size + size
    for start in range(0, len(gates), rows):
        pack_left(states[start:], rows, words)
        for row in range(start, start + rows):
            for unit in range(twice + size):
                feedback[row, unit] = 0
        add_tiles(words, rows, matrix, feedback[start:])
        for row in range(start, start + rows):
            for unit in range(twice):
                gates[row, unit] = _HALF + _HALF * squash(gates[row, unit] + feedback[row, unit])
            for unit in range(size):
                fresh = gates[row, twice + unit] + gates[row, unit] * feedback[row, twice + unit]
                feedback[row, unit] = squash(fresh)  # the candidate, kept for the way back
            for unit in range(size):
                candidate = feedback[row, unit]
                kept = gates[row, size + unit] * (states[row, unit] - candidate)
                states[row + rows, unit] = candidate + kept


@kernel
def _recur_back(
    gates: Floats, matrix: Words, words: Words, feedback: Floats, states: Floats, slopes: Floats
) -> None:
    """Replace `gates` and `feedback` by their slopes, given those of the states."""
    rows, size = len(states) - len(gates), np.uint32(states.shape[1])
    twice = size + size
    lines = np.empty((4, states.shape[1]), np.float32)
    for start in range(len(gates) - rows, -1, -rows):
        for row in range(start, start + rows):
            for unit in range(size):
                lines[0, unit] = slopes[row + rows, unit] * gates[row, size + unit]
                lines[1, unit] = slopes[row + rows, unit] - lines[0, unit]
            for unit in range(size):
                lines[1, unit] *= _squash_slope(feedback[row, unit])
                lines[3, unit] = slopes[row + rows, unit] * (
                    states[row, unit] - feedback[row, unit]
                )
            for unit in range(size):
                slopes[row, unit] += lines[0, unit]
            for unit in range(size):
                lines[2, unit] = lines[1, unit] * feedback[row, twice + unit]
            for unit in range(size):
                feedback[row, twice + unit] = lines[1, unit] * gates[row, unit]
            for unit in range(size):
                gates[row, twice + unit] = lines[1, unit]
            for gate in range(2):
                first = np.uint32(gate * size)
                for unit in range(size):
                    opened = gates[row, first + unit]
                    slope = _HALF * _squash_slope(opened + opened - _ONE)
                    gates[row, first + unit] = lines[2 + gate, unit] * slope
            for unit in range(twice):
                feedback[row, unit] = gates[row, unit]
        pack_left(feedback[start:], rows, words)
        add_tiles(words, rows, matrix, slopes[start:])


@kernel
def _join(left: Floats, right: Floats, joined: Floats) -> None:
    width = np.uint32(left.shape[1])
    for row in range(len(joined)):
        for unit in range(width):
            joined[row, unit] = left[row, unit]
        for unit in range(np.uint32(right.shape[1])):
            joined[row, width + unit] = right[row, unit]


def product(left: Floats, right: Floats) -> Floats:
    """Return the matrix product, for sides that are multiples of 16."""
    out, words = aligned((len(left), right.shape[1])), aligned((_LEFT_ROWS, len(right)), np.uint32)
    _affine(np.ascontiguousarray(left), packed(right), out[:0], False, words, out)
    return out


class Unrolled:
    """One network over `hops` steps of `rows` sequences. Arrays are [hop * rows + row, unit].

    `joined` holds the last dense layer beside the recurrent state, which is what the head reads.
    """

    def __init__(self, weights: Weights, hops: int, rows: int) -> None:
        self._rows = rows
        self._dense = [name for name in DENSE_LAYERS if name in weights]
        layers = (*self._dense, "gates", "recurrent", "head", "output")
        self._out = {name: aligned((hops * rows, weights[name].shape[1])) for name in layers}
        self._back = {name: aligned((hops * rows, len(weights[name]))) for name in layers}
        self._states, self._state_slopes = (
            aligned(((hops + 1) * rows, len(weights["recurrent"]))) for _ in range(2)
        )
        self.joined = aligned((hops * rows, len(weights["head"])))
        self._summed = {
            name: tuple(aligned((_SUMMED_ROWS, side), np.uint32) for side in weights[name].shape)
            for name in layers
        }
        widest = max(max(weights[name].shape) for name in layers)
        self._words = aligned((max(_LEFT_ROWS, rows), widest + 16), np.uint32)
        self.load(weights)

    def load(self, weights: Weights) -> None:
        """Take new weights, and clear `slopes`."""
        self._weights = weights
        self._forward = {name: packed(weights[name]) for name in self._out}
        self._backward = {name: packed(weights[name].T) for name in self._out if name != "dense0"}
        self.slopes = {name: aligned(table.shape) for name, table in weights.items()}

    def run(self, inputs: Floats, memory: Floats, first_bias: Floats | None = None) -> Floats:
        """Return the outputs, and move `memory` on. `first_bias` has a row for each sequence."""
        self._inputs: dict[str, Floats] = {}
        for name in self._dense:
            inputs = self._layer(name, inputs, first_bias if name == "dense0" else None)
        gates, feedback = self._layer("gates", inputs), self._out["recurrent"]
        self._states[: self._rows] = memory
        _recur(gates, self._forward["recurrent"], self._words, feedback, self._states)
        memory[:] = self._states[-self._rows :]
        _join(inputs, self._states[self._rows :], self.joined)
        return self._layer("output", self._layer("head", self.joined))

    def run_back(
        self,
        slopes: Floats,
        joined_slopes: Floats | None = None,
        first_bias_slopes: Floats | None = None,
    ) -> Floats:
        """Add to `self.slopes`, given the outputs' and any more on `joined`.

        A network without dense layers returns the slopes of its inputs.
        """
        joined = self._layer_back("head", self._layer_back("output", slopes))
        if joined_slopes is not None:
            joined.reshape(joined_slopes.shape)[:] += joined_slopes
        slopes, gates, feedback = self._back["gates"], self._out["gates"], self._out["recurrent"]
        slopes[:] = joined[:, : slopes.shape[1]]
        self._state_slopes[: self._rows] = 0
        self._state_slopes[self._rows :] = joined[:, slopes.shape[1] :]
        matrix = self._backward["recurrent"]
        _recur_back(gates, matrix, self._words, feedback, self._states, self._state_slopes)
        before = self._states[: -self._rows]
        _add_outer(before, feedback, self._summed["recurrent"], self.slopes["recurrent"])
        slopes = self._layer_back("gates", gates)
        for name in reversed(self._dense):
            slopes = self._layer_back(name, slopes, first_bias_slopes if name == "dense0" else None)
        return slopes

    def _layer(self, name: str, inputs: Floats, bias: Floats | None = None) -> Floats:
        self._inputs[name], out = inputs, self._out[name]
        bias = self._weights[f"{name}_bias"] if bias is None else bias
        _affine(inputs, self._forward[name], bias, _rectifies(name), self._words, out)
        return out

    def _layer_back(self, name: str, slopes: Floats, bias_slopes: Floats | None = None) -> Floats:
        bias_slopes = self.slopes[f"{name}_bias"] if bias_slopes is None else bias_slopes
        _pass_back(self._out[name], _rectifies(name), slopes, bias_slopes)
        _add_outer(self._inputs[name], slopes, self._summed[name], self.slopes[name])
        back = self._back[name]
        if name != "dense0":
            # The gates add to what came back through the head.
            start = np.zeros((int(name != "gates"), back.shape[1]), np.float32)
            _affine(slopes, self._backward[name], start, False, self._words, back)
        return back


def _rectifies(name: str) -> bool:
    return name not in ("gates", "output")
