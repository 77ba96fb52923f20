"""The evidence model: a dense layer, a GRU and a small head, run for every pitch of the range.

The GRU is that of Cho et al., "Learning phrase representations", 2014, with x / sqrt(1 + x * x) in
place of tanh, because it vectorises. `chordwire_training.evidence.model` is the same model in JAX.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from chordwire.evidence.taps import TAP_COUNT, TAPS
from chordwire.kernel import Floats, Ints, kernel
from chordwire.music.pitch import PITCH_COUNT

# Columns of the evidence. ONSET: log-odds that a note began within the preset's onset window.
# SOUNDING: log-odds that it sounds. AGE: time since that onset, as a share of the window.
# LEVEL: the note's level over the scene's reference. DETUNE: semitones from the key to the sound.
ONSET, SOUNDING, AGE, LEVEL, DETUNE = range(5)
OUTPUT_COUNT = 5
LEVEL_UNIT_DB = 30.0

# Six rows of 16 sums fill the vector registers of an AVX2 or NEON core and no more.
_TILE_ROWS = 6
TILE_COLUMNS = 16


class Weights(NamedTuple):
    """With D dense units, G recurrent units and H head units, each a multiple of TILE_COLUMNS."""

    taps: Floats  # [TAP_COUNT, D]
    key_bias: Floats  # [PITCH_COUNT, D]
    gates: Floats  # [D, 3 G]: reset, update and candidate
    gate_bias: Floats  # [3 G]
    recurrent: Floats  # [G, 3 G]
    head: Floats  # [D + G, H]
    head_bias: Floats  # [H]
    output: Floats  # [H, OUTPUT_COUNT]
    output_bias: Floats  # [OUTPUT_COUNT]


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    left, right, out = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:3], arguments, strict=False)
    )
    row, column = arguments[3:]
    vector = ir.VectorType(ir.FloatType(), TILE_COLUMNS)
    lanes = ir.Constant(ir.VectorType(ir.IntType(32), TILE_COLUMNS), None)

    def address(array: Any, down: Any, across: Any, kind: Any = vector) -> Any:
        width = builder.extract_value(array.shape, 1)
        place = builder.gep(array.data, [builder.add(builder.mul(down, width), across)])
        return builder.bitcast(place, kind.as_pointer())

    rows = [builder.add(row, row.type(offset)) for offset in range(_TILE_ROWS)]
    sums = [cgutils.alloca_once_value(builder, ir.Constant(vector, None)) for _ in rows]
    with cgutils.for_range(builder, builder.extract_value(right.shape, 0)) as loop:
        weights = builder.load(address(right, loop.index, column), align=4)
        for down, total in zip(rows, sums, strict=True):
            value = builder.load(address(left, down, loop.index, vector.element))
            first = builder.insert_element(ir.Constant(vector, None), value, ir.IntType(32)(0))
            term = builder.fmul(
                builder.shuffle_vector(first, first, lanes), weights, flags=["fast"]
            )
            builder.store(builder.fadd(builder.load(total), term, flags=["fast"]), total)
    for down, total in zip(rows, sums, strict=True):
        builder.store(builder.load(total), address(out, down, column), align=4)


def _type_tile(_context: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
    return types.void(left, right, out, types.intp, types.intp), _emit_tile


# One tile of a matrix product, summed in registers (Goto and van de Geijn, "Anatomy of
# high-performance matrix multiplication", 2008). Numba's own loops keep the sums in memory, and
# BLAS may start threads.
_multiply_tile = intrinsic(_type_tile)


@kernel
def _multiply(left: Floats, rows: int, right: Floats, out: Floats) -> None:
    """Multiply the first `rows` of `left`, and as many columns as `right` has rows, into `out`."""
    for column in range(0, right.shape[1], TILE_COLUMNS):
        for row in range(0, rows, _TILE_ROWS):
            _multiply_tile(left, right, out, row, column)


@kernel
def _squash(value: np.float32) -> np.float32:
    return np.float32(value / np.sqrt(np.float32(1.0) + value * value))


@kernel
def _recur(gates: Floats, gate_bias: Floats, feedback: Floats, memory: Floats) -> None:
    """`gates` and `feedback` are one pitch's rows; the first is overwritten."""
    half, size = np.float32(0.5), len(memory)
    for unit in range(2 * size):
        gates[unit] = half + half * _squash(gates[unit] + gate_bias[unit] + feedback[unit])
    reset, keep, fresh = gates[:size], gates[size:], gates[2 * size :]
    fresh_bias, fresh_feedback = gate_bias[2 * size :], feedback[2 * size :]
    for unit in range(size):
        candidate = _squash(fresh[unit] + fresh_bias[unit] + reset[unit] * fresh_feedback[unit])
        memory[unit] = candidate + keep[unit] * (memory[unit] - candidate)


@kernel
def _weigh(
    scene: Floats,
    keys: Ints,
    places: NDArray[np.uint16],
    weights: tuple[Floats, ...],
    buffers: tuple[Floats, ...],
    memories: Floats,
    evidence: Floats,
) -> None:
    """Step the model for `keys`. The buffers hold a row for each of them, in turn."""
    taps, key_bias, gate_weights, gate_bias, recurrent, head, head_bias, out, out_bias = weights
    seen, hidden, memory, gates, feedback, heads, outputs = buffers
    zero, dense, rows = np.float32(0.0), taps.shape[1], len(keys)
    for row, key in enumerate(keys):
        for tap in range(TAP_COUNT):
            seen[row, tap] = scene[places[key, tap]]
        for unit in range(memory.shape[1]):
            memory[row, unit] = memories[key, unit]
    _multiply(seen, rows, taps, hidden)
    for row, key in enumerate(keys):
        for unit in range(dense):
            hidden[row, unit] = max(hidden[row, unit] + key_bias[key, unit], zero)
    _multiply(hidden, rows, gate_weights, gates)
    _multiply(memory, rows, recurrent, feedback)
    for row, key in enumerate(keys):
        state, copy = memories[key], hidden[row, dense:]
        _recur(gates[row], gate_bias[0], feedback[row], state)
        for unit in range(len(state)):
            copy[unit] = state[unit]
    _multiply(hidden, rows, head, heads)
    for row in range(rows):
        for unit in range(head.shape[1]):
            heads[row, unit] = max(heads[row, unit] + head_bias[0, unit], zero)
    _multiply(heads, rows, out, outputs)
    for row, key in enumerate(keys):
        for output in range(OUTPUT_COUNT):
            evidence[key, output] = outputs[row, output] + out_bias[0, output]


def _aligned(table: Floats) -> Floats:
    """Return `table` as a matrix that starts on a cache line, so that no vector straddles two."""
    line_bytes = TILE_COLUMNS * table.itemsize
    room = np.empty(table.size + TILE_COLUMNS, np.float32)
    start = -room.ctypes.data % line_bytes // table.itemsize
    copy = room[start : start + table.size].reshape(-1, table.shape[-1])
    copy[:] = table
    return copy


# Log-odds for keys outside the range: far below any threshold.
NEVER = -30.0


class Network:
    """Feed it scenes, and read `evidence`: a row for each of the piano's keys."""

    def __init__(self, weights: Weights) -> None:
        self.evidence = np.zeros((PITCH_COUNT, OUTPUT_COUNT), np.float32)
        self.evidence[:, [ONSET, SOUNDING]] = NEVER
        output = np.pad(weights.output, ((0, 0), (0, TILE_COLUMNS - OUTPUT_COUNT)))
        rows = -(-PITCH_COUNT // _TILE_ROWS) * _TILE_ROWS
        units, gates = weights.recurrent.shape
        joined, heads = weights.head.shape
        widths = (TAP_COUNT, joined, units, gates, gates, heads, TILE_COLUMNS)
        self._state = (
            TAPS,
            tuple(_aligned(table) for table in weights._replace(output=output)),
            tuple(_aligned(np.zeros((rows, width), np.float32)) for width in widths),
            np.zeros((PITCH_COUNT, units), np.float32),
            self.evidence,
        )

    def step(self, scene: Floats, keys: Ints) -> None:
        """Take in one hop's scene. Keys that are not listed keep their memory and evidence."""
        _weigh(scene, keys, *self._state)
