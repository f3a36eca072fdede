"""The few processor instructions that Numba does not expose. Indices are not checked."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT32, _INT64, _BYTES = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()
_PAIR = ir.VectorType(_INT64, 2)
_VECTOR_BITS = 512


def _address(context: Any, builder: Any, signature: Any, arguments: Any, step: int = 1) -> Any:
    """Where element `step * index` of a contiguous array lies."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    return builder.gep(data, [builder.mul(index, _INT64(step))])


def _pair_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(_address(context, builder, signature, arguments, 2), _PAIR.as_pointer())


def _as_vector(builder: Any, pair: Any) -> Any:
    vector = _PAIR(ir.Undefined)
    for lane in range(2):
        vector = builder.insert_element(vector, builder.extract_value(pair, lane), _INT32(lane))
    return vector


@intrinsic
def load_pair(_: Any, pairs: Any, row: Any) -> Any:
    """Both integers of `pairs[row]`, in one load."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.load(_pair_address(context, builder, signature, arguments), align=8)
        lanes = [builder.extract_element(vector, _INT32(lane)) for lane in range(2)]
        return context.make_tuple(builder, signature.return_type, lanes)

    return types.UniTuple(types.int64, 2)(pairs, row), generate


@intrinsic
def store_pair(_: Any, pairs: Any, row: Any, pair: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _pair_address(context, builder, signature, arguments)
        builder.store(_as_vector(builder, arguments[2]), address, align=8)

    return types.void(pairs, row, pair), generate


@intrinsic
def add_pair(_: Any, pairs: Any, row: Any, pair: Any) -> Any:
    """`pairs[row] += pair`, in one addition."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _pair_address(context, builder, signature, arguments)
        total = builder.add(builder.load(address, align=8), _as_vector(builder, arguments[2]))
        builder.store(total, address, align=8)

    return types.void(pairs, row, pair), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading this element of the flattened array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), _BYTES)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, index), generate


@intrinsic
def count_below(_: Any, array: Any, index: Any, value: Any) -> Any:
    """How many of the sixteen doubles from this index of the flattened array are below `value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, bits = ir.VectorType(ir.DoubleType(), 16), ir.IntType(16)
        first = _address(context, builder, signature, arguments)
        address = builder.bitcast(first, kind.as_pointer())
        values = kind(ir.Undefined)
        for lane in range(16):
            values = builder.insert_element(values, arguments[2], _INT32(lane))
        below = builder.fcmp_ordered("<", builder.load(address, align=8), values)
        return builder.zext(builder.ctpop(builder.bitcast(below, bits)), _INT64)

    return types.int64(array, index, types.float64), generate


@intrinsic
def vector_size(_: Any, items: Any) -> Any:
    """How many items `partition_vector` takes: one vector, or 0 without AVX-512."""

    def generate(context: Any, *_: Any) -> Any:
        able = "+avx512f" in context.codegen().magic_tuple()[2]
        return _INT64(able * _VECTOR_BITS // items.dtype.bitwidth)

    return types.int64(items), generate


@intrinsic
def partition_vector(
    _: Any, items: Any, start: Any, bits: Any, left: Any, spare: Any, right: Any
) -> Any:
    """Partition one vector of items: to `items[left]` if an item's bit is set, else to `spare[right]`.

    Each write overwrites a whole vector's width. Returns the number of bits set.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width = items.dtype.bitwidth
        lanes = _VECTOR_BITS // width
        kind, flags = ir.VectorType(ir.IntType(width), lanes), ir.VectorType(ir.IntType(1), lanes)

        def place(array: int, index: int) -> Any:
            data = context.make_array(items)(context, builder, arguments[array]).data
            return builder.bitcast(builder.gep(data, [arguments[index]]), kind.as_pointer())

        pack = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(kind, [kind, flags, kind]),
            f"llvm.experimental.vector.compress.v{lanes}i{width}",
        )
        held = builder.load(place(0, 1), align=4)
        mask = builder.trunc(arguments[2], ir.IntType(lanes))
        for chosen, target in (mask, place(0, 3)), (builder.not_(mask), place(4, 5)):
            packed = builder.call(pack, [held, builder.bitcast(chosen, flags), kind(ir.Undefined)])
            builder.store(packed, target, align=4)
        return builder.zext(builder.ctpop(mask), _INT64)

    return types.int64(items, *[types.int64] * 3, items, types.int64), generate


@intrinsic
def atomic_increment(_: Any, counters: Any, index: Any) -> Any:
    """Add one, and return what was there."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, _INT64(1), "acq_rel")

    return types.int64(counters, index), generate


@intrinsic
def atomic_read(_: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, index), generate


yield_processor = types.ExternalFunction("sched_yield", types.int32())
