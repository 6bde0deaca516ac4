"""Short vectors for kernels, as LLVM's generic vector types, which it maps to any processor.

Left to itself the compiler does not keep a tile's running distances in registers, and its vector
loops need more columns than most tables have. Offsets count items from the start of a contiguous
array, whatever its shape, and are not checked.
"""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, registry
from numba.extending import models, register_model

# The rows that are measured at once, as 32-bit values: two registers' worth, so that four centres make the
# eight independent sums that keep the multipliers busy. No row's result depends on it.
# The features are those by which numba files its cache, so that a cached kernel has the same size of tile.
TILE = 32 if "+avx512f" in registry.cpu_target.target_context.codegen().magic_tuple()[-1] else 16
STRIP = 8  # 64-bit values that are handled at once.

_INT = ir.IntType(32)

# Kernels call an intrinsic without its first argument, which numba's annotations do not allow for.
intrinsic: Any = extending.intrinsic


class _Lanes(types.Type):
    def __init__(self, item: Any, count: int = 0) -> None:
        self.item = item
        self.count = count or (STRIP if item.bitwidth == 64 else TILE)
        super().__init__(f"Lanes({item} x {self.count})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(
            manager, lanes, ir.VectorType(manager.lookup(lanes.item).get_value_type(), lanes.count)
        )


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _suffix(vector: Any) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def _repeat(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, count)(None))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """The pointer to ``array[offset]``, which are the first two arguments, and the vector type there."""
    array = signature.args[0]
    vector = context.get_value_type(_Lanes(array.dtype))
    data = context.make_array(array)(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer()), vector


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The lanes that begin at ``offset``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values)[0], align=4)

    return _Lanes(array.dtype)(array, offset), emit


@intrinsic
def load_first(typing: Any, array: Any, offset: Any, count: Any) -> Any:
    """Like `load`, but lanes from ``count`` on are zero and their memory is not read."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, vector = _address(context, builder, signature, values)
        limit = _repeat(builder, values[2], vector.count)
        wanted = builder.icmp_signed("<", limit.type(list(range(vector.count))), limit)
        name = f"llvm.masked.load.{_suffix(vector)}.p0"
        return _call(builder, name, vector, pointer, _INT(4), wanted, vector(None))

    return _Lanes(array.dtype)(array, offset, types.int64), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write the lanes from ``offset`` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values)[0], align=4)

    return types.void(array, offset, lanes), emit


@intrinsic
def row_starts(typing: Any, rows: Any, first: Any, last: Any, width: Any) -> Any:
    """Where a strip of ``rows`` begin in a table of some ``width``. Any past the ``last`` repeat it."""
    starts = types.UniTuple(types.int64, STRIP)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, items = context.make_array(rows)(context, builder, values[0]).data, []
        for lane in range(STRIP):
            at = builder.add(values[1], values[1].type(lane))
            at = builder.select(builder.icmp_signed("<", at, values[2]), at, values[2])
            items.append(builder.mul(builder.load(builder.gep(data, [at])), values[3]))
        return context.make_tuple(builder, starts, items)

    return starts(rows, types.int64, types.int64, types.int64), emit


@intrinsic
def gather(typing: Any, array: Any, offset: Any, starts: Any) -> Any:
    """A strip of the items at ``offset`` past each of the `row_starts`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, vector = _address(context, builder, signature, values)
        items, lanes = builder.bitcast(pointer, vector.element.as_pointer()), vector(ir.Undefined)
        for lane, start in enumerate(cgutils.unpack_tuple(builder, values[2])):
            lanes = builder.insert_element(lanes, builder.load(builder.gep(items, [start])), _INT(lane))
        return lanes

    return _Lanes(array.dtype)(array, offset, starts), emit


def _shuffle(builder: Any, a: Any, b: Any, picks: Iterable[int]) -> Any:
    places = list(picks)
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(places))(places))


def _narrow_strip(builder: Any, pointer: Any, offset: Any) -> Any:
    """The pointer to a strip of float32 values, ``offset`` items past another pointer."""
    item = builder.gep(builder.bitcast(pointer, ir.FloatType().as_pointer()), [offset])
    return builder.bitcast(item, ir.VectorType(ir.FloatType(), STRIP).as_pointer())


@intrinsic
def look_up(typing: Any, table: Any, codes: Any, offset: Any, starts: Any) -> Any:
    """End to end, the strips of a float32 ``table`` named by the codes at ``offset`` past `row_starts`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(table)(context, builder, values[0]).data
        named = builder.gep(context.make_array(codes)(context, builder, values[1]).data, [values[2]])
        strips = []
        for start in cgutils.unpack_tuple(builder, values[3]):
            code = builder.zext(builder.load(builder.gep(named, [start])), start.type)
            strips.append(
                builder.load(_narrow_strip(builder, data, builder.mul(code, code.type(STRIP))), align=4)
            )
        while len(strips) > 1:
            pairs = zip(strips[::2], strips[1::2], strict=True)
            strips = [_shuffle(builder, a, b, range(2 * a.type.count)) for a, b in pairs]
        return strips[0]

    return _Lanes(types.float32, STRIP * STRIP)(table, codes, types.int64, starts), emit


@intrinsic
def store_turned(typing: Any, array: Any, offset: Any, square: Any) -> Any:
    """Write the result of `look_up` transposed, with the strips one `TILE` apart."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        strips = [
            _shuffle(builder, values[2], values[2], range(i, i + STRIP)) for i in range(0, STRIP**2, STRIP)
        ]
        # Three rounds of the shuffles that processors have: single items, pairs, and halves.
        for apart, picks in (
            (1, (0, 8, 1, 9, 4, 12, 5, 13)),
            (2, (0, 1, 8, 9, 4, 5, 12, 13)),
            (4, (0, 1, 2, 3, 8, 9, 10, 11)),
        ):
            for i in (i for i in range(STRIP) if not i & apart):
                a, b = strips[i], strips[i + apart]
                strips[i] = _shuffle(builder, a, b, picks)
                strips[i + apart] = _shuffle(builder, a, b, (pick + max(apart, 2) for pick in picks))
        pointer = _address(context, builder, signature, values)[0]
        for place, strip in zip((0, 2, 1, 3, 4, 6, 5, 7), strips, strict=True):
            builder.store(strip, _narrow_strip(builder, pointer, _INT(place * TILE)), align=4)

    return types.void(array, offset, square), emit


@intrinsic
def store_rounded(typing: Any, array: Any, offset: Any, strip: Any) -> Any:
    """Write a float64 strip into a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        rounded = builder.fptrunc(values[2], ir.VectorType(ir.FloatType(), STRIP))
        pointer = _address(context, builder, signature, values)[0]
        builder.store(rounded, _narrow_strip(builder, pointer, _INT(0)), align=4)

    return types.void(array, offset, strip), emit


@intrinsic
def load_widened(typing: Any, array: Any, offset: Any) -> Any:
    """A float64 strip from a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _address(context, builder, signature, values)[0]
        narrow = _narrow_strip(builder, pointer, _INT(0))
        return builder.fpext(builder.load(narrow, align=4), ir.VectorType(ir.DoubleType(), STRIP))

    return _Lanes(types.float64)(array, offset), emit


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Hint that ``array[offset]`` will be read soon. Harmless at any offset."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.bitcast(_address(context, builder, signature, values)[0], cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INT(0), _INT(3), _INT(1))

    return types.void(array, offset), emit


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """The value in every lane."""
    lanes = _Lanes(value)
    return lanes(value), lambda context, builder, signature, values: _repeat(builder, values[0], lanes.count)


@intrinsic
def across(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes, added pairwise in a fixed order."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        terms = [builder.extract_element(values[0], _INT(lane)) for lane in range(lanes.count)]
        while len(terms) > 1:
            terms = [builder.fadd(a, b) for a, b in zip(terms[::2], terms[1::2], strict=True)]
        return terms[0]

    return lanes.item(lanes), emit


@intrinsic
def root(typing: Any, lanes: Any) -> Any:
    """The square root of each lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"llvm.sqrt.{_suffix(values[0].type)}", values[0].type, *values)

    return lanes(lanes), emit


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, in one instruction where there is one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.{_suffix(values[0].type)}", values[0].type, *values)

    return a(a, b, c), emit


@intrinsic
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``then if a < b else otherwise``, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return then(a, b, then, otherwise), emit


@intrinsic
def bits_of(typing: Any, lanes: Any) -> Any:
    """Float32 lanes as integers, which are in the same order wherever they are not negative."""
    return _recast(lanes, types.int32)


@intrinsic
def from_bits(typing: Any, lanes: Any) -> Any:
    """Undo `bits_of`."""
    return _recast(lanes, types.float32)


def _recast(lanes: _Lanes, item: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(signature.return_type))

    return _Lanes(item)(lanes), emit


def _binary(operation: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    def define(typing: Any, a: Any, b: Any) -> Any:
        return (result or a)(a, b), lambda context, builder, signature, values: operation(builder, *values)

    return intrinsic(define)


def _as_bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))


add = _binary(ir.IRBuilder.fadd)
subtract = _binary(ir.IRBuilder.fsub)
multiply = _binary(ir.IRBuilder.fmul)

# On integers.
both_bits = _binary(ir.IRBuilder.and_)
either_bits = _binary(ir.IRBuilder.or_)
lower = _binary(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
higher = _binary(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))

# These two give an integer with one bit a lane, to be walked with `lowest_bit`. NaN is "not above".
not_above = _binary(lambda builder, a, b: _as_bits(builder, builder.fcmp_unordered("<=", a, b)), types.int64)
unequal = _binary(lambda builder, a, b: _as_bits(builder, builder.icmp_signed("!=", a, b)), types.int64)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda context, builder, signature, values: builder.cttz(values[0], cgutils.true_bit)
