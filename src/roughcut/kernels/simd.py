"""Explicit vectors for kernels, so that a hot loop does not depend on the auto-vectorizer.

A vector is an LLVM vector of any width, which LLVM maps to the registers of the machine at hand.
Arithmetic and comparisons work lane by lane and keep the lane type; a scalar beside a vector
stands in every lane. The functions here exist only inside compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from roughcut.runtime.compiler import inline

HAS_AVX512 = "+avx512f" in get_host_cpu_features()


class Vector(types.Type):  # type: ignore[misc]
    """The Numba type of `lanes` values of `dtype`."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


register_model(Vector)(_VectorModel)


@inline
def filled(count: int, value: Any) -> Any:
    """``np.full(count, value)``, as a loop that compiles far quicker."""
    cells = np.empty(count, type(value))
    for index in range(count):
        cells[index] = value
    return cells


def _primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Make a compiled function of `typer`, which returns a signature and a code generator."""
    made: Callable[..., Any] = intrinsic(prefer_literal=True)(typer)
    return made


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, wanted.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), wanted.lanes), None))


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), context.get_value_type(vector).as_pointer())


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _suffix(vector: Vector) -> str:
    """How the name of an LLVM intrinsic spells a vector of floats, such as v16f32."""
    return f"v{vector.lanes}f{vector.dtype.bitwidth}"


@_primitive
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """`lanes` cells of a C-contiguous array, from a flat offset. Bounds are not checked."""
    if not isinstance(lanes, types.IntegerLiteral) or array.layout != "C":
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, vector), align=1)

    return vector(array, types.intp, lanes), generate


@_primitive
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """The reverse of `load`."""
    if array.dtype != vector.dtype or array.layout != "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, vector), align=1)

    return types.none(array, types.intp, vector), generate


@_primitive
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to bring the cell at a flat offset into the cache. Any offset is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args, array.dtype), cgutils.voidptr_t)
        for_reading, all_levels, data = map(cgutils.int32_t, (0, 3, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, all_levels, data)

    return types.none(array, types.intp), generate


@_primitive
def float_at(_: Any, address: Any, offset: Any) -> Any:
    """A cell of the float64 array that starts at `address`. It lets a kernel read many arrays where they lie."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.load(builder.gep(builder.inttoptr(args[0], ir.DoubleType().as_pointer()), [args[1]]))

    return types.float64(types.int64, types.intp), generate


@_primitive
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """`value` in each of `lanes` lanes."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(value), lanes.literal_value)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[0], vector.dtype, vector)

    return vector(vector.dtype, lanes), generate


@_primitive
def widen(_: Any, vector: Any, dtype: Any) -> Any:
    """Unsigned or boolean lanes as a wider integer type, or float lanes as a wider float."""
    wide = Vector(dtype.instance_type, vector.lanes)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        extend = builder.fpext if isinstance(wide.dtype, types.Float) else builder.zext
        return extend(args[0], context.get_value_type(wide))

    return wide(vector, dtype), generate


@_primitive
def where(_: Any, test: Any, yes: Any, no: Any) -> Any:
    """The lanes of the vector `yes` where `test` holds, and `no` elsewhere."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(args[0], args[1], _as_vector(context, builder, args[2], no, yes))

    return yes(test, yes, no), generate


@_primitive
def interleave(_: Any, a: Any, b: Any) -> Any:
    """The lanes of two like vectors in turn: a[0], b[0], a[1] and so on."""
    order = [lane // 2 + lane % 2 * a.lanes for lane in range(2 * a.lanes)]

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.shuffle_vector(*args, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))

    return Vector(a.dtype, len(order))(a, b), generate


@_primitive
def bits(_: Any, test: Any) -> Any:
    """The lanes of a comparison as the bits of an int64, the first lane lowest."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(test.lanes)), ir.IntType(64))

    return types.int64(test), generate


@_primitive
def lanes_of(_: Any, word: Any) -> Any:
    """The reverse of `bits`, for 64 lanes."""
    vector = Vector(types.boolean, 64)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(vector))

    return vector(types.int64), generate


def _on_word(generate: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def typer(_: Any, word: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, args: generate(builder, args[0])

    return _primitive(typer)


count_bits = _on_word(lambda builder, word: builder.ctpop(word))
lowest_bit = _on_word(lambda builder, word: builder.cttz(word, ir.IntType(1)(0)))
without_lowest_bit = _on_word(lambda builder, word: builder.and_(word, builder.sub(word, word.type(1))))


def _across_lanes(name: str, *start: float) -> Callable[..., Any]:
    def typer(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            lane = context.get_value_type(vector.dtype)
            reduce = f"llvm.vector.reduce.{name}.{_suffix(vector)}"
            result = _call(builder, reduce, lane, *map(lane, start), args[0])
            for flag in ("reassoc", "nnan", "nsz"):
                result.fastmath.add(flag)
            return result

        return vector.dtype(vector), generate

    return _primitive(typer)


# For float lanes without NaN.
lane_sum = _across_lanes("fadd", 0.0)
lane_min = _across_lanes("fmin")
lane_max = _across_lanes("fmax")


def _compare(builder: Any, symbol: str, dtype: Any, a: Any, b: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fcmp_ordered(symbol, a, b)
    return builder.icmp_signed(symbol, a, b) if dtype.signed else builder.icmp_unsigned(symbol, a, b)


def _extreme(symbol: str) -> Callable[..., Any]:
    def typer(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            if isinstance(a, Vector):
                dtype, other = a.dtype, _as_vector(context, builder, args[1], b, a)
            else:
                dtype, other = a, context.cast(builder, args[1], b, a)
            return builder.select(_compare(builder, symbol, dtype, args[0], other), args[0], other)

        return a(a, b), generate

    return _primitive(typer)


# Of vectors or scalars. Where the first argument is NaN, the second is the result.
minimum = _extreme("<")
maximum = _extreme(">")


def _define(function: Any, generate: Callable[[Any, Any, Any, Any], Any], *, test: bool = False) -> None:
    """Give vectors the binary operator `function`."""

    def typer(a: Any, b: Any) -> Vector | None:
        vector, other = (a, b) if isinstance(a, Vector) else (b, a)
        if not isinstance(vector, Vector) or not (other == vector or isinstance(other, types.Number)):
            return None
        return Vector(types.boolean, vector.lanes) if test else vector

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, Vector))
        a, b = (_as_vector(context, builder, *arg, vector) for arg in zip(args, signature.args, strict=True))
        return generate(builder, vector.dtype, a, b)

    type_callable(function)(lambda _: typer)
    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *operands)(lower)


def _define_arithmetic(name: str, for_floats: str, for_integers: str) -> None:
    def generate(builder: Any, dtype: Any, a: Any, b: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, for_floats)(a, b, flags=["contract"])
        return getattr(builder, for_integers)(a, b)

    _define(getattr(operator, name), generate)
    _define(getattr(operator, f"i{name}"), generate)


def _absolute(_: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _call(builder, f"llvm.fabs.{_suffix(signature.return_type)}", args[0].type, args[0])


def _define_comparison(function: Any, symbol: str) -> None:
    _define(function, lambda builder, dtype, a, b: _compare(builder, symbol, dtype, a, b), test=True)


_define_arithmetic("add", "fadd", "add")
_define_arithmetic("sub", "fsub", "sub")
_define_arithmetic("mul", "fmul", "mul")
_define_arithmetic("truediv", "fdiv", "udiv")
_define_comparison(operator.lt, "<")
_define_comparison(operator.le, "<=")
_define_comparison(operator.eq, "==")
type_callable(abs)(lambda _: lambda vector: vector if isinstance(vector, Vector) else None)
lower_builtin(abs, Vector)(_absolute)
