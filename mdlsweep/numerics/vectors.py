"""Short vectors as values in kernels, with +, −, ×, /, `max` and `math.sqrt`, lane by lane.

Numba vectorises a simple loop by itself, but cannot be made to keep a block of sums in registers, or to
interleave long chains of arithmetic. A vector here is a small block of a matrix: a few rows, each of a few
of LLVM's portable vectors. Beside one, a number stands in every lane and a single row in every row. No index
is checked.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mdlsweep.numerics.compiling import VECTOR_BITS

REGISTER_BYTES = VECTOR_BITS // 8
#: The number of vector registers: 16 with AVX2, and 32 with AVX-512 or on Arm.
REGISTERS = 16 if VECTOR_BITS == 256 else 32

_LINE = 64
_FUSED = ["contract"]
_index = ir.IntType(32)
_intrinsic: Callable[..., Any] = intrinsic(prefer_literal=True)  # callers leave out the argument `typing`


def lanes(precision: type) -> int:
    """The numbers in one register."""
    return REGISTER_BYTES // np.dtype(precision).itemsize


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """Zeros that start on a cache line. NumPy's own do not, and then every other vector load spans two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _LINE, np.uint8)
    start = -raw.ctypes.data % _LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def padded(A: np.ndarray, dtype: type, *multiples: int) -> np.ndarray:
    """An aligned copy of A, with zeros up to the next multiple along each axis."""
    out = aligned_zeros(tuple(n + -n % k for n, k in zip(A.shape, multiples, strict=True)), dtype)
    out[tuple(map(slice, A.shape))] = A
    return out


class Vector(types.Type):
    def __init__(self, dtype: Any, rows: int, registers: int) -> None:
        super().__init__(f"Vector({dtype}, {rows}, {registers})")
        self.dtype, self.rows, self.registers = dtype, rows, registers
        self.lanes = VECTOR_BITS // dtype.bitwidth
        self.number = {32: ir.FloatType(), 64: ir.DoubleType()}[dtype.bitwidth]
        self.register = ir.VectorType(self.number, self.lanes)


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.ArrayType(kind.register, kind.rows * kind.registers))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, row: int = 0) -> Any:
    """Where `array[i + row, j]` lies, for arguments that start with array, i and j."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    i, j = (context.cast(builder, arguments[k], signature.args[k], types.intp) for k in (1, 2))
    return cgutils.get_item_pointer(
        context, builder, signature.args[0], array, [builder.add(i, i.type(row)), j]
    )


def _places(kind: Vector, context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Where the registers of a vector lie, if it starts at `array[i, j]`."""
    rows = (_address(context, builder, signature, arguments, row) for row in range(kind.rows))
    firsts = (builder.bitcast(row, kind.register.as_pointer()) for row in rows)
    return [builder.gep(first, [_index(k)]) for first in firsts for k in range(kind.registers)]


def _shuffle(builder: Any, x: Any, y: Any, picks: Sequence[int]) -> Any:
    """These lanes of x followed by y."""
    return builder.shuffle_vector(x, y, ir.VectorType(_index, len(picks))(list(picks)))


def _spread(builder: Any, kind: Vector, number: Any) -> Any:
    """A register with the number in every lane."""
    first = builder.insert_element(kind.register(None), number, _index(0))
    return _shuffle(builder, first, first, [0] * kind.lanes)


def _call(builder: Any, name: str, kind: Vector, *arguments: Any, **options: Any) -> Any:
    """One of LLVM's functions whose result has the type of its first argument."""
    signature = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    name = f"llvm.{name}.v{kind.lanes}f{kind.dtype.bitwidth}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments, **options)


@_intrinsic
def item(typing: Any, array: Any, i: Any, j: Any) -> Any:
    """`array[i, j]`, without the test for negative indices."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call))

    return array.dtype(array, i, j), emit


@_intrinsic
def load(typing: Any, array: Any, i: Any, j: Any, rows: Any, registers: Any) -> Any:
    """The corner of `array[i:, j:]` that has a constant number of rows, and of registers in each."""
    kind = Vector(array.dtype, rows.literal_value, registers.literal_value)

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        places = _places(kind, context, builder, *call)
        return cgutils.pack_array(builder, [builder.load(place, align=1) for place in places])

    return kind(array, i, j, rows, registers), emit


@_intrinsic
def zeros(typing: Any, array: Any, rows: Any, registers: Any) -> Any:
    """Zeros, of the type that `load` gives."""
    kind = Vector(array.dtype, rows.literal_value, registers.literal_value)
    return kind(array, rows, registers), lambda context, *_: context.get_value_type(kind)(None)


@_intrinsic
def store(typing: Any, array: Any, i: Any, j: Any, vector: Any) -> Any:
    """Write a vector to the corner of `array[i:, j:]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        places = _places(vector, context, builder, signature, arguments)
        for value, place in zip(cgutils.unpack_tuple(builder, arguments[3]), places, strict=True):
            builder.store(value, place, align=1)

    return (types.none(array, i, j, vector), emit) if vector.dtype == array.dtype else None


@_intrinsic
def add_outer(typing: Any, array: Any, i: Any, j: Any, row: Any, sums: Any) -> Any:
    """`sums + array[i:, j, None] * row`, a row at a time so that no more registers are needed."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors, totals = (cgutils.unpack_tuple(builder, vector) for vector in arguments[3:])
        for r in range(sums.rows):
            x = _spread(builder, sums, builder.load(_address(context, builder, signature, arguments, r)))
            for k, y in enumerate(factors, r * sums.registers):
                totals[k] = builder.fadd(totals[k], builder.fmul(x, y, flags=_FUSED), flags=_FUSED)
        return cgutils.pack_array(builder, totals)

    return sums(array, i, j, row, sums), emit


@_intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = functools.reduce(builder.fadd, cgutils.unpack_tuple(builder, arguments[0]))
        return _call(builder, "vector.reduce.fadd", vector, vector.number(-0.0), sums, fastmath=["reassoc"])

    return vector.dtype(vector), emit


@_intrinsic
def add_totals(typing: Any, array: Any, i: Any, j: Any, a: Any, b: Any, c: Any, e: Any) -> Any:
    """For four float32 vectors that are one register wide, add the sums of the lanes of their k-th rows to
    the four float64 numbers from `array[i, j + 4k]`."""
    four = ir.VectorType(ir.DoubleType(), 4)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def add(x: Any, y: Any, *picks: Sequence[int]) -> Any:
            return builder.fadd(*(_shuffle(builder, x, y, each) for each in picks))

        def fold(x: Any, y: Any) -> Any:
            """Each four lanes become the sums of x's two pairs there, then those of y's."""
            even = [start + k for start in range(0, a.lanes, 4) for k in (0, 2, a.lanes, a.lanes + 2)]
            return add(x, y, even, [k + 1 for k in even])

        first = builder.bitcast(_address(context, builder, signature, arguments), four.as_pointer())
        vectors = (cgutils.unpack_tuple(builder, vector) for vector in arguments[3:])
        for k, (w, x, y, z) in enumerate(zip(*vectors, strict=True)):
            sums, place = fold(fold(w, x), fold(y, z)), builder.gep(first, [_index(k)])
            while (count := sums.type.count) > 4:
                sums = add(sums, sums, range(count // 2), range(count // 2, count))
            builder.store(
                builder.fadd(builder.load(place, align=1), builder.fpext(sums, four)), place, align=1
            )

    return types.none(array, i, j, a, b, c, e), emit


def _lanewise(function: Any, emit: Callable[..., Any], *patterns: tuple[type, ...]) -> None:
    """Let kernels apply `function` to vectors, by `emit(builder, type, *operands)` for each register."""

    def result(x: Any, y: Any = None) -> Any:
        vectors = [kind for kind in (x, y) if isinstance(kind, Vector)]
        return max(vectors, key=lambda kind: kind.rows, default=None)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = signature.return_type

        def registers(value: Any, given: Any) -> list[Any]:
            if isinstance(given, Vector):
                return cgutils.unpack_tuple(builder, value) * (kind.rows // given.rows)
            number = context.cast(builder, value, given, kind.dtype)
            return [_spread(builder, kind, number)] * kind.rows * kind.registers

        operands = zip(*map(registers, arguments, signature.args), strict=True)
        return cgutils.pack_array(builder, [emit(builder, kind, *each) for each in operands])

    type_callable(function)(lambda context: result)
    for pattern in patterns:
        lower_builtin(function, *pattern)(lower)


_PAIRS = (Vector, Vector), (Vector, types.Number), (types.Number, Vector)
_lanewise(operator.add, lambda builder, _, x, y: builder.fadd(x, y, flags=_FUSED), *_PAIRS)
_lanewise(operator.sub, lambda builder, _, x, y: builder.fsub(x, y, flags=_FUSED), *_PAIRS)
_lanewise(operator.mul, lambda builder, _, x, y: builder.fmul(x, y, flags=_FUSED), *_PAIRS)
_lanewise(operator.truediv, lambda builder, _, x, y: builder.fdiv(x, y), *_PAIRS)
_lanewise(max, lambda builder, _, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), *_PAIRS)
_lanewise(math.sqrt, lambda builder, kind, x: _call(builder, "sqrt", kind, x), (Vector,))
