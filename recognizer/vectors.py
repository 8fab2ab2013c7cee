"""Sixteen float32 values that a kernel handles as one.

The recognizer's loops are a few dozen values long. The compiler's own vectoriser leaves most of such a loop
to a scalar remainder, and is slow to compile. LLVM splits these vectors to suit any processor.

Vectors take `+ - * /`, with each other or with a number. The functions below work only inside kernels. They
index a C-contiguous array as if it were flat, and check no bounds.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_FLOATS, _INDICES = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INDEX, LANES)
_ALIGNMENT = _INDEX(4)


class _Vector(types.Type):
    pass


_VECTOR = _Vector("Vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


# Numba passes the first argument itself, which its annotations do not tell.
_instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def padded(*shape: int) -> np.ndarray:
    """Float32 zeros with room after them, so that a vector may start at any of them."""
    count = math.prod(shape)
    memory = np.zeros(count + 2 * LANES, np.float32)
    start = -memory.ctypes.data // 4 % LANES  # a vector that straddles two cache lines costs two loads
    return memory[start : start + count].reshape(shape)


def whole_vectors(count: int) -> int:
    """`count`, rounded up to a multiple of `LANES`."""
    return -(-count // LANES) * LANES


@_instruction
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _VECTOR(types.float32), lambda context, builder, signature, given: _spread(builder, given[0])


@_instruction
def load(_: Any, array: Any, index: Any) -> Any:
    """The values from `index` on, of a float32 or unsigned array."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = builder.load(_address(context, builder, array, *given), align=1)
        return values if array.dtype == types.float32 else builder.uitofp(values, _FLOATS)

    unsigned = array.dtype in types.unsigned_domain and array.layout == "C"
    return _VECTOR(array if unsigned else _floats(array), types.intp), emit


@_instruction
def load_first(_: Any, array: Any, index: Any, count: Any) -> Any:
    """As `load`, but lanes from `count` on are zero and touch no memory."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        address, mask = _address(context, builder, array, *given[:2]), _first(builder, given[2])
        return _call(builder, "masked.load.v16f32.p0", _FLOATS, address, _ALIGNMENT, mask, _FLOATS(None))

    return _VECTOR(_floats(array), types.intp, types.intp), emit


@_instruction
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[2], _address(context, builder, array, *given[:2]), align=4)

    return types.void(_floats(array), types.intp, _VECTOR), emit


@_instruction
def store_first(_: Any, array: Any, index: Any, count: Any, vector: Any) -> Any:
    """Store at most `count` lanes."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        address, mask = _address(context, builder, array, *given[:2]), _first(builder, given[2])
        _call(builder, "masked.store.v16f32.p0", ir.VoidType(), given[3], address, _ALIGNMENT, mask)

    return types.void(_floats(array), types.intp, types.intp, _VECTOR), emit


@_instruction
def larger(_: Any, first: Any, second: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *given), *given)

    return _VECTOR(_VECTOR, _VECTOR), emit


@_instruction
def root(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _call(builder, "sqrt.v16f32", _FLOATS, *given)

    return _VECTOR(_VECTOR), emit


@_instruction
def lane_sum(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _call(builder, "vector.reduce.fadd.v16f32", _FLOAT, _FLOAT(-0.0), *given, flags=["reassoc"])

    return types.float32(_VECTOR), emit


@_instruction
def any_zero(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        zeros = builder.fcmp_ordered("==", given[0], _FLOATS(None))
        return _call(builder, "vector.reduce.or.v16i1", ir.IntType(1), zeros)

    return types.boolean(_VECTOR), emit


@_instruction
def transpose(
    _: Any, source: Any, start: Any, width: Any, target: Any, target_start: Any, target_width: Any
) -> Any:
    """Copy a square of `LANES` a side, transposed. Each end has a first index and a row length."""

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        def rows(kind: Any, array: Any, first: Any, step: Any) -> list[Any]:
            starts = (builder.add(first, builder.mul(step, step.type(i))) for i in range(LANES))
            return [_address(context, builder, kind, array, index) for index in starts]

        vectors = [builder.load(address, align=4) for address in rows(source, *given[:3])]
        zipped = [lane + side for lane in range(LANES) for side in (0, LANES)]
        for _ in range(4):  # each perfect shuffle moves one bit of the row's number into the column's
            vectors = [
                builder.shuffle_vector(vectors[i], vectors[i + LANES // 2], _INDICES(half))
                for i in range(LANES // 2)
                for half in (zipped[:LANES], zipped[LANES:])
            ]
        for vector, address in zip(vectors, rows(target, *given[3:]), strict=True):
            builder.store(vector, address, align=4)

    return types.void(_floats(source), types.intp, types.intp, _floats(target), types.intp, types.intp), emit


def _floats(array: Any) -> Any:
    if array.dtype != types.float32 or array.layout != "C":
        raise TypingError(f"vectors need a contiguous float32 array, not {array}")
    return array


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(start, ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INDEX(0))
    return builder.shuffle_vector(vector, vector, _INDICES(None))


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed(
        "<", _INDICES(list(range(LANES))), _spread(builder, builder.trunc(count, _INDEX))
    )


def _call(builder: Any, name: str, result: Any, *operands: Any, flags: Sequence[str] = ()) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), operands, fastmath=flags
    )


def _define_arithmetic(operation: Callable[..., Any], instruction: str) -> None:
    def typer(left, right):  # type: ignore[no-untyped-def]  # Numba compares annotations too
        return _VECTOR if _VECTOR in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        operands = (
            value if kind == _VECTOR else _spread(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in zip(given, signature.args, strict=True)
        )
        return getattr(builder, instruction)(*operands)

    type_callable(operation)(lambda context: typer)
    for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(operation, *kinds)(emit)


for _name in ("add", "sub", "mul", "truediv"):
    for _prefix in ("", "i"):
        _define_arithmetic(getattr(operator, _prefix + _name), "f" + _name.removeprefix("true"))
