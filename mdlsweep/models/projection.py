"""Projected features relu(xW) Vᵀ in float32, fused so that the features never leave the fastest cache.

Two calls of BLAS spend much of their time on packing thin operands and on the relu between them. Here W
and V are packed once, and each input has a vector lane to itself, so its result depends on no other input.
"""

import itertools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mdlsweep.models.jit import kernel

# A tile of 4 outputs by 3 vectors of 8 inputs, with its operands, fills the 16 registers of AVX2.
_OUTPUTS, _VECTORS, _LANES = 4, 3, 8
_INPUTS = _VECTORS * _LANES
#: Hidden units are summed in float32 this many at a time, and those sums in float64.
_UNITS = 256
#: This many groups of inputs pass through a block of units while it is in cache.
_GROUPS = 4


def _padded(A: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """A in float32, with zeros up to the next multiples of `rows` and `columns`."""
    padded = np.zeros((-(-A.shape[0] // rows) * rows, -(-A.shape[1] // columns) * columns), np.float32)
    padded[: A.shape[0], : A.shape[1]] = A
    return padded


class Projection:
    """x ↦ relu(xW) Vᵀ, for W (d×m) and rows V. The result is float64, with the accuracy of float32."""

    def __init__(self, W: np.ndarray, V: np.ndarray) -> None:
        d, m = W.shape
        blocks = -(-m // _UNITS)
        units = -(-m // (blocks * _OUTPUTS)) * _OUTPUTS
        self._count, self._nonzero = len(V), np.flatnonzero(V.any(axis=1))
        # Both are indexed by block, tile, term of the sum, and output within the tile.
        W = _padded(W, 1, blocks * units).reshape(d, blocks, -1, _OUTPUTS)
        V = _padded(V[self._nonzero], _OUTPUTS, blocks * units).reshape(-1, _OUTPUTS, blocks, units)
        self._W, self._V = W.transpose(1, 2, 0, 3).copy(), V.transpose(2, 0, 3, 1).copy()

    def __call__(self, x: np.ndarray) -> np.ndarray:
        n, d = x.shape
        inputs = _padded(x, _INPUTS, 1).reshape(-1, _INPUTS, d).transpose(0, 2, 1).copy()
        out = np.zeros((len(inputs) * _INPUTS, self._count))
        _project(inputs, self._W, self._V, self._nonzero, out)
        return out[:n]


def _multiply_in_llvm(typing: Any, A: Any, B: Any, C: Any, floor: Any) -> Any:
    """C[t] = max(A[t]ᵀB, floor), for contiguous A (tiles × terms × 4), B (terms × 24) and C (tiles × 4 × 24).

    It is written in LLVM's portable vectors, since the compiler will not keep such a tile in registers.
    """
    vector = ir.VectorType(ir.FloatType(), _LANES)
    tile = list(itertools.product(range(_OUTPUTS), range(_VECTORS)))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        a, b, c = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3))
        tiles, terms, _ = cgutils.unpack_tuple(builder, a.shape)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{_LANES}f32"
        )

        def at(array: Any, row: Any, width: int, column: int, kind: Any = vector) -> Any:
            offset = builder.add(builder.mul(row, row.type(width)), row.type(column))
            return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())

        def broadcast(value: Any) -> Any:
            first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _LANES)(None))

        sums = {place: cgutils.alloca_once(builder, vector) for place in tile}
        least = broadcast(arguments[3])
        with cgutils.for_range(builder, tiles) as outer:
            for total in sums.values():
                builder.store(vector(None), total)
            with cgutils.for_range(builder, terms) as inner:
                row = builder.add(builder.mul(outer.index, terms), inner.index)
                for (i, j), total in sums.items():
                    left = broadcast(builder.load(at(a, row, _OUTPUTS, i, ir.FloatType())))
                    right = builder.load(at(b, inner.index, _INPUTS, j * _LANES), align=4)
                    builder.store(builder.call(multiply_add, [left, right, builder.load(total)]), total)
            for (i, j), total in sums.items():
                value = builder.load(total)
                value = builder.select(builder.fcmp_ordered(">", value, least), value, least)
                builder.store(
                    value, at(c, outer.index, _OUTPUTS * _INPUTS, i * _INPUTS + j * _LANES), align=4
                )

    return types.void(A, B, C, types.float32), generate


_multiply: Any = intrinsic(_multiply_in_llvm)


@kernel()
def _project(inputs: np.ndarray, W: np.ndarray, V: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    hidden = np.empty(V.shape[2] * _INPUTS, np.float32)
    part = np.empty(V.shape[1] * _OUTPUTS * _INPUTS, np.float32)
    for first in range(0, len(inputs), _GROUPS):
        groups = min(_GROUPS, len(inputs) - first)
        totals = np.zeros((groups, len(part)))
        for block in range(len(W)):
            for group in range(groups):
                _multiply(W[block], inputs[first + group], hidden, 0.0)
                _multiply(V[block], hidden, part, -np.inf)
                for i in range(len(part)):
                    totals[group, i] += part[i]
        for group in range(groups):
            for lane in range(_INPUTS):
                for k in range(len(columns)):
                    out[(first + group) * _INPUTS + lane, columns[k]] = totals[group, k * _INPUTS + lane]
