"""Short vectors as values in kernels, with +, −, ×, /, `max` and `math.sqrt`, lane by lane.

Numba vectorises a simple loop by itself, but cannot be made to keep a block of sums in registers, or to
interleave long chains of arithmetic. A vector here is a few of LLVM's portable vectors, one for each
register. A number beside one stands in every lane. No index is checked.
"""

import functools
import operator
from collections.abc import Callable
from math import sqrt
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

REGISTER_BYTES = 32

_index = ir.IntType(32)
_intrinsic: Callable[..., Any] = intrinsic(prefer_literal=True)  # callers leave out the argument `typing`


def lanes(precision: type) -> int:
    """The numbers in one register."""
    return REGISTER_BYTES // np.dtype(precision).itemsize


class Vector(types.Type):
    def __init__(self, dtype: Any, registers: int) -> None:
        super().__init__(f"Vector({dtype}, {registers})")
        self.dtype, self.registers, self.lanes = dtype, registers, REGISTER_BYTES * 8 // dtype.bitwidth
        self.number = {32: ir.FloatType(), 64: ir.DoubleType()}[dtype.bitwidth]
        self.register = ir.VectorType(self.number, self.lanes)


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.ArrayType(kind.register, kind.registers))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where `array[i, j]` lies, for arguments that start with array, i and j."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = [context.cast(builder, arguments[k], signature.args[k], types.intp) for k in (1, 2)]
    return cgutils.get_item_pointer(context, builder, signature.args[0], array, index)


def _places(builder: Any, kind: Vector, address: Any) -> list[Any]:
    first = builder.bitcast(address, kind.register.as_pointer())
    return [builder.gep(first, [_index(k)]) for k in range(kind.registers)]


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
def load(typing: Any, array: Any, i: Any, j: Any, registers: Any) -> Any:
    """As much of `array[i, j:]` as fills a constant number of registers."""
    kind = Vector(array.dtype, registers.literal_value)

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        places = _places(builder, kind, _address(context, builder, *call))
        return cgutils.pack_array(builder, [builder.load(place, align=1) for place in places])

    return kind(array, i, j, registers), emit


@_intrinsic
def zeros(typing: Any, array: Any, registers: Any) -> Any:
    """Zeros, of the type that `load` gives."""
    kind = Vector(array.dtype, registers.literal_value)
    return kind(array, registers), lambda context, *_: context.get_value_type(kind)(None)


@_intrinsic
def store(typing: Any, array: Any, i: Any, j: Any, vector: Any) -> Any:
    """Write a vector to the start of `array[i, j:]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        places = _places(builder, vector, _address(context, builder, signature, arguments))
        for value, place in zip(cgutils.unpack_tuple(builder, arguments[3]), places, strict=True):
            builder.store(value, place, align=1)

    return (types.none(array, i, j, vector), emit) if vector.dtype == array.dtype else None


@_intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = functools.reduce(builder.fadd, cgutils.unpack_tuple(builder, arguments[0]))
        return _call(builder, "vector.reduce.fadd", vector, vector.number(-0.0), sums, fastmath=["reassoc"])

    return vector.dtype(vector), emit


@_intrinsic
def totals(typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """The `total` of each of four single registers of four lanes, as one such register."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def fold(x: Any, y: Any, *halves: list[int]) -> Any:
            return builder.fadd(*(builder.shuffle_vector(x, y, ir.VectorType(_index, 4)(k)) for k in halves))

        a, b, c, d = (builder.extract_value(vector, 0) for vector in arguments)
        pairs = (fold(x, y, [0, 4, 2, 6], [1, 5, 3, 7]) for x, y in ((a, b), (c, d)))
        return cgutils.pack_array(builder, [fold(*pairs, [0, 1, 6, 7], [2, 3, 4, 5])])

    return (first(first, first, first, first), emit) if (first.registers, first.lanes) == (1, 4) else None


def _lanewise(function: Any, emit: Callable[..., Any], *patterns: tuple[type, ...]) -> None:
    """Let kernels apply `function` to vectors, by `emit(builder, type, *operands)` for each register."""

    def result(x: Any, y: Any = None) -> Any:
        return next((kind for kind in (x, y) if isinstance(kind, Vector)), None)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = signature.return_type

        def registers(value: Any, given: Any) -> list[Any]:
            if given == kind:
                return cgutils.unpack_tuple(builder, value)
            number = context.cast(builder, value, given, kind.dtype)
            first = builder.insert_element(kind.register(None), number, _index(0))
            spread = builder.shuffle_vector(first, first, ir.VectorType(_index, kind.lanes)(None))
            return [spread] * kind.registers

        operands = zip(*map(registers, arguments, signature.args), strict=True)
        return cgutils.pack_array(builder, [emit(builder, kind, *each) for each in operands])

    type_callable(function)(lambda context: result)
    for pattern in patterns:
        lower_builtin(function, *pattern)(lower)


_PAIRS = (Vector, Vector), (Vector, types.Number), (types.Number, Vector)
_FUSED = ["contract"]
_lanewise(operator.add, lambda builder, _, x, y: builder.fadd(x, y, flags=_FUSED), *_PAIRS)
_lanewise(operator.sub, lambda builder, _, x, y: builder.fsub(x, y, flags=_FUSED), *_PAIRS)
_lanewise(operator.mul, lambda builder, _, x, y: builder.fmul(x, y, flags=_FUSED), *_PAIRS)
_lanewise(operator.truediv, lambda builder, _, x, y: builder.fdiv(x, y), *_PAIRS)
_lanewise(max, lambda builder, _, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), *_PAIRS)
_lanewise(sqrt, lambda builder, kind, x: _call(builder, "sqrt", kind, x), (Vector,))
