"""Vectors of numbers that a kernel can keep in the processor's registers.

numba vectorises a loop over an array, but keeps a running sum of rows in memory, and cannot turn
comparisons into bits. These are LLVM's own vectors, which it fits to any processor. Positions count
the items of a C-contiguous array, whatever its shape, and are not checked.
"""

import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

WIDE = 64  # eight AVX registers: enough sums side by side to hide the delay of each addition
NARROW = 16  # one cache line

Typing = tuple[Any, Callable[..., Any]]  # a signature, and the function that writes its code


class Lanes(types.Type):
    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        item = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.count))


def _operation(typing: Callable[..., Typing]) -> Callable[..., Any]:
    """Kernels call it without its first argument."""
    return intrinsic(prefer_literal="count" in inspect.signature(typing).parameters)(typing)


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: ir.Type) -> ir.Value:
    """For a call whose first arguments are an array and a position in it."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    position = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())


def _loaded(context: Any, builder: Any, signature: Any, args: Any, vector: ir.Type) -> ir.Value:
    return builder.load(_address(context, builder, signature, args, vector), align=4)


@_operation
def zeros(_: Any, count: Any) -> Typing:
    """`count` is a constant, and best a power of two."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        return context.get_constant_null(signature.return_type)

    return Lanes(types.float32, count.literal_value)(count), code


@_operation
def load(_: Any, array: Any, position: Any, count: Any) -> Typing:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        vector = context.get_value_type(signature.return_type)
        return _loaded(context, builder, signature, args, vector)

    return Lanes(array.dtype, count.literal_value)(array, position, count), code


@_operation
def add_scaled(_: Any, array: Any, position: Any, scale: Any, total: Any) -> Typing:
    """total + scale × as many items of the array."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        vector, index = args[3].type, ir.IntType(32)
        number = context.cast(builder, args[2], scale, types.float32)
        first = builder.insert_element(vector(ir.Undefined), number, index(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(index, total.count)(None))
        items = _loaded(context, builder, signature, args, vector)
        product = builder.fmul(spread, items, flags=["contract"])
        return builder.fadd(args[3], product, flags=["contract"])

    return total(array, position, scale, total), code


@_operation
def store(_: Any, array: Any, position: Any, lanes: Any) -> Typing:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, args[2].type), align=4)

    return types.none(array, position, lanes), code


@_operation
def greater(_: Any, left: Any, right: Any) -> Typing:
    """A bit for each of WIDE lanes, the first lane's lowest."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        return builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(WIDE))

    return types.int64(left, right), code


@_operation
def lowest_bit(_: Any, bits: Any) -> Typing:
    """The place of the lowest bit that is set."""

    def code(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return bits(bits), code


@_operation
def count_bits(_: Any, bits: Any) -> Typing:
    def code(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        return builder.ctpop(args[0])

    return bits(bits), code


@_operation
def after(_: Any, index: Any) -> Typing:
    """index + 1, in a way that the optimiser cannot see through.

    So it does not unroll the loop that counts by it. An unrolled loop ends in two places, and when
    a loop is short and of any length the processor guesses each of them wrong.
    """

    def code(context: Any, builder: Any, signature: Any, args: Any) -> ir.Value:
        same = ir.FunctionType(args[0].type, [args[0].type])
        return builder.asm(same, "", "=r,0", [builder.add(args[0], args[0].type(1))], False)

    return index(index), code
