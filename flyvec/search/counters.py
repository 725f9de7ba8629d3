"""Bit-sliced counters for kernels: plane p is a vector register with bit p of many rows' scores.

The operations are written as LLVM code, since LLVM does not keep this many live values in registers
when it vectorises a loop over plain uint64. Python's loops here run once, at compile time.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import models, register_model
from numpy.typing import NDArray

from flyvec.runtime.jit import instruction

#: Bits of many rows, 64 to a number.
Lanes = NDArray[np.uint64]
#: Where the bitmaps that a query adds begin in a tile.
Terms = NDArray[np.uint32]

#: What numba compiles for. It keeps a cache for each set of features.
FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_AVX512 = "+avx512f" in FEATURES.split(",")
#: The uint64 in one plane. With AVX2, wider planes would not all find registers.
WIDTH = 8 if _AVX512 else 4
#: The bitmaps that one tree of adders takes.
GROUP = 16
_VECTOR = ir.VectorType(ir.IntType(64), WIDTH)


class _PlaneType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Plane")


@register_model(_PlaneType)
class _PlaneModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, plane_type: Any) -> None:
        super().__init__(manager, plane_type, _VECTOR)


def _operation(signature: Any, write: Callable[..., Any]) -> Any:
    """An instruction whose code `write` makes. It sees tuples as lists, and arrays as pointers."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def opened(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            is_tuple = isinstance(kind, types.UniTuple)
            return cgutils.unpack_tuple(builder, value) if is_tuple else value

        result = write(builder, *map(opened, signature.args, arguments))
        if isinstance(result, list):
            return context.make_tuple(builder, signature.return_type, result)
        return context.get_dummy_value() if result is None else result

    return signature, generate


def _plane_at(builder: Any, words: Any, place: Any) -> Any:
    return builder.bitcast(builder.gep(words, [place]), _VECTOR.as_pointer())


@instruction
def start_counters(_typing: Any, seeds: Any, depth: Any) -> Any:
    """Counters with a plane for each item of the tuple `depth`. Plane p repeats `seeds[p]`."""

    def write(builder: Any, words: Any, items: list[Any]) -> list[Any]:
        planes, zeros = [], ir.VectorType(cgutils.int32_t, WIDTH)(None)
        for plane in range(len(items)):
            seed = builder.load(builder.gep(words, [cgutils.intp_t(plane)]))
            first = builder.insert_element(_VECTOR(None), seed, cgutils.int32_t(0))
            planes.append(builder.shuffle_vector(first, first, zeros))
        return planes

    return _operation(types.UniTuple(_PlaneType(), len(depth))(seeds, depth), write)


@instruction
def inverted(_typing: Any, counters: Any) -> Any:
    """Each count x becomes -1 - x."""
    return _operation(counters(counters), lambda builder, planes: [*map(builder.not_, planes)])


@instruction
def any_not_negative(_typing: Any, counters: Any) -> Any:
    """Whether any count is 0 or more. The last plane holds the signs."""

    def write(builder: Any, planes: list[Any]) -> Any:
        whole = ir.IntType(64 * WIDTH)
        return builder.icmp_unsigned("!=", builder.bitcast(planes[-1], whole), whole(-1))

    return _operation(types.boolean(counters), write)


@instruction
def store_counters(_typing: Any, counters: Any, words: Any) -> Any:
    """Write the planes one after another to a contiguous uint64 array, unchecked."""

    def write(builder: Any, planes: list[Any], target: Any) -> None:
        for plane, bits in enumerate(planes):
            builder.store(bits, _plane_at(builder, target, cgutils.intp_t(plane * WIDTH)), align=8)

    return _operation(types.void(counters, words), write)


@instruction
def add_group(_typing: Any, counters: Any, bitmaps: Any, terms: Any, _first: Any) -> Any:
    """The counters plus the bitmaps that start at `terms[first : first + GROUP]`, unchecked."""

    def write(builder: Any, planes: list[Any], words: Any, places: Any, first: Any) -> list[Any]:
        def bitmap(term: int) -> Any:
            place = builder.load(builder.gep(places, [builder.add(first, first.type(term))]))
            return builder.load(_plane_at(builder, words, builder.zext(place, first.type)), align=8)

        add = _add_by_tables if _AVX512 else _add_by_gates
        low = GROUP.bit_length() - 1
        carry = add(builder, planes, map(bitmap, range(GROUP)), low)
        for plane, bits in enumerate(planes[low:], low):
            planes[plane], carry = builder.xor(bits, carry), builder.and_(bits, carry)
        return planes

    return _operation(counters(counters, bitmaps, terms, types.intp), write)


def _add_by_tables(builder: Any, planes: list[Any], bitmaps: Any, levels: int) -> Any:
    """Add `2 ** levels` bitmaps to the lowest `levels` planes, and return the carry.

    This is a tree of carry-save adders. AVX-512 has any function of three bits as one instruction,
    given its truth table, so an adder takes two.
    """
    if not levels:
        return next(bitmaps)
    left, right = (_add_by_tables(builder, planes, bitmaps, levels - 1) for _ in range(2))
    shape = ir.FunctionType(_VECTOR, [_VECTOR, _VECTOR, _VECTOR, cgutils.int32_t])
    ternary = builder.module.declare_intrinsic("llvm.x86.avx512.pternlog.q.512", fnty=shape)
    total = builder.call(ternary, [planes[levels - 1], left, right, cgutils.int32_t(0x96)])
    planes[levels - 1] = total
    # From the new total, so that no register has to be copied.
    return builder.call(ternary, [left, total, right, cgutils.int32_t(0xB2)])


def _add_by_gates(builder: Any, planes: list[Any], bitmaps: Any, levels: int) -> Any:
    """`_add_by_tables` with functions of two bits.

    Two carries travel as the first and their exclusive or, so that two adders take eight gates and
    not ten (Demenkov, Kojevnikov, Kulikov and Yaroslavtsev 2010).
    """

    def add_pair(plane: int, first: Any, differ: Any) -> Any:
        """Add two bits to a plane. Returns their carry, exclusive-ored with the new plane."""
        marked = builder.or_(differ, builder.xor(planes[plane], first))
        planes[plane] = builder.xor(planes[plane], differ)
        return marked

    def two_carries(plane: int) -> tuple[Any, Any]:
        """The next two bits to be added to `plane`."""
        if not plane:
            first = next(bitmaps)
            return first, builder.xor(first, next(bitmaps))
        marked = add_pair(plane - 1, *two_carries(plane - 1))
        (third, differ), between = two_carries(plane - 1), planes[plane - 1]
        planes[plane - 1] = builder.xor(between, differ)
        other = builder.and_(builder.xor(third, between), builder.not_(differ))
        return builder.xor(marked, between), builder.xor(marked, other)

    marked = add_pair(levels - 1, *two_carries(levels - 1))
    return builder.xor(marked, planes[levels - 1])
