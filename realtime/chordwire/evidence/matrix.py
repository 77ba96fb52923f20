"""Matrix products for the networks, summed in registers.

After Goto and van de Geijn, "Anatomy of high-performance matrix multiplication", 2008. Numba's own
loops keep the sums in memory, and BLAS may start threads. Where the processor can multiply pairs of
bfloat16 numbers, which is twice as fast, both factors are rounded to those. Sums are float32.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from chordwire.kernel import Floats, kernel
from chordwire.kernel.arrays import aligned
from chordwire.kernel.views import viewed_as

# Each word holds `PER_WORD` numbers that follow one another in the sum.
Words = NDArray[np.uint32]

_FEATURES = config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()
PER_WORD = 2 if "+avx512bf16" in _FEATURES else 1

# A tile's sums fill the vector registers and no more.
LANES = 16
TILE_ROWS = 8 if PER_WORD == 2 else 4
_WIDE_VECTORS = 2 if PER_WORD == 2 else 1
_HALF = np.uint32(0x8000)  # of a bfloat16's last place


class _Bfloat(ir.Type):  # type: ignore[misc]
    def _to_string(self) -> str:
        return "bfloat"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Bfloat)

    def __hash__(self) -> int:
        return hash(_Bfloat)


_SUMS = ir.VectorType(ir.FloatType(), LANES)
_WORDS = ir.VectorType(ir.IntType(32), LANES)


def _emit_sum(builder: Any, total: Any, left: Any, right: Any) -> Any:
    if PER_WORD == 1:
        term = builder.fmul(*(builder.bitcast(x, _SUMS) for x in (left, right)), flags=["fast"])
        return builder.fadd(total, term, flags=["fast"])
    pairs = ir.VectorType(_Bfloat(), 2 * LANES)
    signature = ir.FunctionType(_SUMS, [_SUMS, pairs, pairs])
    name = "llvm.x86.avx512bf16.dpbf16ps.512"
    dot = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(dot, [total, builder.bitcast(right, pairs), builder.bitcast(left, pairs)])


def _tile(height: int, vectors: int) -> Any:
    """Return a function that adds one tile of `left` times `right` to `out`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        row, column = arguments[3:]

        def address(array: Any, down: Any, across: Any, kind: Any) -> Any:
            steps = cgutils.unpack_tuple(builder, array.strides)
            offset = builder.add(builder.mul(down, steps[0]), builder.mul(across, steps[1]))
            start = builder.bitcast(array.data, ir.IntType(8).as_pointer())
            return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())

        rows = [builder.add(row, row.type(offset)) for offset in range(height)]
        columns = [builder.add(column, column.type(LANES * each)) for each in range(vectors)]
        places = [[address(out, down, across, _SUMS) for across in columns] for down in rows]
        sums = [
            [cgutils.alloca_once_value(builder, builder.load(place, align=4)) for place in line]
            for line in places
        ]
        zeros = ir.Constant(_WORDS, None)
        with cgutils.for_range(builder, builder.extract_value(right.shape, 0)) as loop:
            weights = [
                builder.load(address(right, loop.index, across, _WORDS), align=4)
                for across in columns
            ]
            for down, line in zip(rows, sums, strict=True):
                word = builder.load(address(left, down, loop.index, _WORDS.element))
                first = builder.insert_element(zeros, word, _WORDS.element(0))
                spread = builder.shuffle_vector(first, first, zeros)
                for total, weight in zip(line, weights, strict=True):
                    builder.store(_emit_sum(builder, builder.load(total), spread, weight), total)
        for line, totals in zip(places, sums, strict=True):
            for place, total in zip(line, totals, strict=True):
                builder.store(builder.load(total), place, align=4)

    def typed(_context: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
        return types.void(left, right, out, types.intp, types.intp), emit

    return intrinsic(typed)


_add_wide_tile, _add_narrow_tile = _tile(TILE_ROWS, _WIDE_VECTORS), _tile(TILE_ROWS, 1)
# One note at a time leaves few rows, so the last ones may take half a tile.
_HALF_ROWS = TILE_ROWS // 2
_add_half_tile = _tile(_HALF_ROWS, _WIDE_VECTORS)


@kernel
def add_tiles(left: Words, rows: int, right: Words, out: Floats) -> None:
    """Add the product of the first `rows` of `left` and `right` to `out`, and of a few more."""
    wide = right.shape[1] - right.shape[1] % (LANES * _WIDE_VECTORS)
    for column in range(0, wide, LANES * _WIDE_VECTORS):
        for row in range(0, rows, TILE_ROWS):
            if rows - row > _HALF_ROWS:
                _add_wide_tile(left, right, out, row, column)
            else:
                _add_half_tile(left, right, out, row, column)
    for column in range(wide, right.shape[1], LANES):
        for row in range(0, rows, TILE_ROWS):
            _add_narrow_tile(left, right, out, row, column)


@kernel
def pack_left(values: Floats, rows: int, words: Words) -> None:
    """Make the first `rows` of `values` a left factor. `words` may be wider than they need."""
    bits, halves = viewed_as(values, np.uint32), viewed_as(words, np.uint16)
    for row in range(rows):
        for column in range(values.shape[1]):
            if PER_WORD == 2:
                halves[row, column] = np.uint32(bits[row, column] + _HALF) >> np.uint32(16)
            else:
                words[row, column] = bits[row, column]


@kernel
def pack_right(values: Floats, words: Words) -> None:
    """Make `values`, of an even number of rows, a right factor."""
    bits = viewed_as(values, np.uint32)
    for row in range(len(values) // PER_WORD):
        for column in range(values.shape[1]):
            if PER_WORD == 2:
                low = np.uint32(bits[2 * row, column] + _HALF) >> np.uint32(16)
                high = np.uint32(bits[2 * row + 1, column] + _HALF) & np.uint32(0xFFFF0000)
                words[row, column] = low | high
            else:
                words[row, column] = bits[row, column]


def packed(matrix: Floats) -> Words:
    """Return `matrix` as a right factor. Its columns must be a multiple of `LANES`."""
    words = aligned((len(matrix) // PER_WORD, matrix.shape[1]), np.uint32)
    pack_right(np.ascontiguousarray(matrix, np.float32), words)
    return words
