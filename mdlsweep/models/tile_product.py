"""The product of two small matrices, read where they lie.

BLAS first copies each operand into a layout of its own. For a tile that is used once, against a few dozen
columns, that copy is a large part of the time. Numba cannot be made to keep a block of sums in vector
registers, so that one loop is written with its `intrinsic` interface.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mdlsweep.models.jit import kernel

VECTOR_BYTES = 32
#: The rows of a block of sums. With three vectors in each, it and its operands take 16 registers.
ROWS = 4


def _typed_block(typing: Any, A: Any, B: Any, C: Any, row: Any, column: Any, add: Any, vectors: Any) -> Any:
    """`C[i, j] = add * C[i, j] + A[i] @ B[:, j]`, for ROWS rows i and `vectors` vectors of columns j."""
    if not isinstance(vectors, types.IntegerLiteral):
        return None
    lanes = VECTOR_BYTES * 8 // C.dtype.bitwidth
    places = [(i, j) for i in range(ROWS) for j in range(0, vectors.literal_value * lanes, lanes)]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        a, b, c = (
            (kind, context.make_array(kind)(context, builder, array))
            for kind, array in zip((A, B, C), arguments, strict=False)
        )
        top, left, adding = arguments[3:6]
        vector = ir.VectorType(context.get_value_type(C.dtype), lanes)

        def at(array: Any, *index: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, array[0], array[1], index)

        def plus(start: Any, offset: int) -> Any:
            return builder.add(start, start.type(offset))

        def vector_at(array: Any, i: Any, j: int) -> Any:
            return builder.bitcast(at(array, i, plus(left, j)), vector.as_pointer())

        def spread(number: Any) -> Any:
            first = builder.insert_element(vector(ir.Undefined), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))

        hint = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch.p0")
        for i, j in places:  # C arrives from memory while the sums are formed
            address = builder.bitcast(vector_at(c, plus(top, i), j), cgutils.voidptr_t)
            builder.call(prefetch, [address, *map(cgutils.int32_t, (1, 3, 1))])  # to write, keep, data

        sums = {place: cgutils.alloca_once_value(builder, vector(None)) for place in places}
        with cgutils.for_range(builder, builder.extract_value(b[1].shape, 0)) as loop:
            for (i, j), total in sums.items():
                x = spread(builder.load(at(a, plus(top, i), loop.index)))
                y = builder.load(vector_at(b, loop.index, j), align=1)
                term = builder.fmul(x, y, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for (i, j), total in sums.items():
            out, value = vector_at(c, plus(top, i), j), builder.load(total)
            added = builder.fadd(builder.load(out, align=1), value)
            builder.store(builder.select(adding, added, value), out, align=1)

    return types.none(A, B, C, types.intp, types.intp, types.boolean, vectors), emit


_block: Any = intrinsic(prefer_literal=True)(_typed_block)  # its callers leave out `typing`


@kernel()
def multiply(tile: np.ndarray, transposed: bool, B: np.ndarray, C: np.ndarray, add: bool) -> None:
    """C = A @ B, or C += A @ B, where A is the tile or its transpose.

    The arrays are C-contiguous. C has a multiple of ROWS rows, each a whole number of vectors.
    """
    A = tile.T if transposed else tile
    lanes = VECTOR_BYTES // C.itemsize
    if len(C) % ROWS or C.shape[1] % lanes or A.shape != (len(C), len(B)) or B.shape[1] != C.shape[1]:
        raise ValueError("these shapes cannot be multiplied in whole blocks")
    column = 0
    while column < C.shape[1]:
        left = (C.shape[1] - column) // lanes
        vectors = 2 if left == 4 else min(left, 3)  # a lone vector would leave the processor waiting
        for row in range(0, len(A), ROWS):
            if vectors == 3:
                _block(A, B, C, row, column, add, 3)
            elif vectors == 2:
                _block(A, B, C, row, column, add, 2)
            else:
                _block(A, B, C, row, column, add, 1)
        column += vectors * lanes
