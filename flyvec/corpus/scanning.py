"""Instructions with which kernels look at many bytes at once. They check no bounds."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir

from flyvec.numeric.arrays import Bytes
from flyvec.runtime.jit import instruction

LANE = 64
#: So many bytes after a text let a kernel load a whole lane from any place in its last one.
PADDING = 2 * LANE


def padded(data: bytes | Bytes, filler: int) -> Bytes:
    """A copy of `data`, with `PADDING` times `filler` after it."""
    return np.concatenate([np.frombuffer(data, np.uint8), np.full(PADDING, filler, np.uint8)])


def _load(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())
    return builder.load(address, align=1)


@instruction
def eight_bytes(_typing: Any, array: Any, _index: Any) -> Any:
    """The bytes of `array` from `index` on, as a little-endian uint64."""
    return numba.uint64(array, numba.intp), lambda *given: _load(*given, ir.IntType(64))  # type: ignore[call-arg]


@instruction
def lane_bits(_typing: Any, array: Any, _index: Any, _least: Any, _most: Any) -> Any:
    """For each of the `LANE` bytes from `index` on, a bit: whether it is from `least` to `most`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def repeated(byte: Any) -> Any:
            first = builder.insert_element(lane.type(None), byte, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANE)(None))

        lane = _load(context, builder, signature, arguments, ir.VectorType(ir.IntType(8), LANE))
        least, width = arguments[2], builder.sub(arguments[3], arguments[2])
        inside = builder.icmp_unsigned("<=", builder.sub(lane, repeated(least)), repeated(width))
        return builder.bitcast(inside, ir.IntType(LANE))

    return numba.uint64(array, numba.intp, numba.uint8, numba.uint8), generate
