"""The kernel decorator and the intrinsics that numba lacks.

Importing this module imports numba, which takes a third of a second: the modules that
answer a one-off query reach it only on demand.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from flyvec.runtime.kernel_cache import cached

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, **options: Any) -> Function:
    # Kernels are serial and release the GIL: numba's own `parallel=True` kills forked children and
    # aborts when two threads enter it. A wrapper for C callers would add a tenth to the compiling.
    njit = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast(Function, cached(function, njit))


def kernel(function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code for later runs.

    It may not create arrays. In return numba counts no references, which can halve its time.
    """
    return _compiled(function, _nrt=False)


def float_kernel(function: Function) -> Function:
    """A `kernel` whose float sums the compiler may reorder, and so can vectorise."""
    return _compiled(function, _nrt=False, fastmath={"reassoc", "contract", "nsz", "arcp"})


def allocating_kernel(function: Function) -> Function:
    """A `kernel` that may create arrays and lists."""
    return _compiled(function, _nrt=True)


def subroutine(function: Function) -> Function:
    """A `kernel` that only kernels call. It needs no wrapper for Python, so it compiles sooner."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def inline(function: Function) -> Function:
    """Paste `function` into the kernels that call it, which spares them a call per item."""
    return cast(Function, numba.njit(inline="always")(function))


def instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation for kernels by the LLVM code that it stands for."""
    return cast(Callable[..., Any], intrinsic(typer))


@instruction
def trailing_zeros(_typing: Any, _value: Any) -> Any:
    """The index of the lowest set bit of a uint64."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), generate


@instruction
def prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    """Start to bring `array[index]` into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # To read, and keep near; data.
        shape = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(function, [address, *flags])
        return context.get_dummy_value()

    return numba.void(array, numba.intp), generate


def _bit_cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@instruction
def float_bits(_typing: Any, _value: Any) -> Any:
    """The bits of a float32, as an int32."""
    return numba.int32(numba.float32), _bit_cast


@instruction
def bits_float(_typing: Any, _value: Any) -> Any:
    """The float32 that has the bits of an int32."""
    return numba.float32(numba.int32), _bit_cast


@inline
def mix(value: Any) -> np.uint64:
    """Scramble 64 bits, with the finaliser of SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def roll(draw: Any, sides: Any) -> int:
    """A random number below `sides`, which is at most 2**31. It depends on `draw` alone."""
    return int(np.int64(mix(draw) >> np.uint64(32)) * sides >> 32)
