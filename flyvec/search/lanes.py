"""A 512-bit value for kernels, with `&`, `|` and `^`.

LLVM keeps it in vector registers, which it does not manage for a loop over plain uint64 with this
many live values.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from flyvec.runtime.jit import instruction

#: The uint64 in one value.
WIDTH = 8
_VECTOR = ir.VectorType(ir.IntType(64), WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _define(function: Any, opcode: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _LANES if left == right == _LANES else None

    type_callable(function)(lambda _context: result_type)
    lower_builtin(function, _LanesType, _LanesType)(
        lambda _context, builder, _signature, arguments: getattr(builder, opcode)(*arguments)
    )


_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


@instruction
def load(_typing: Any, array: Any, _index: Any) -> Any:
    """`array[index : index + WIDTH]` of a contiguous uint64 array, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, types.intp), generate


@instruction
def store(_typing: Any, array: Any, _index: Any, _value: Any) -> Any:
    """Write a value to `array[index : index + WIDTH]`, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.void(array, types.intp, _LANES), generate


@instruction
def filled(_typing: Any, _on: Any) -> Any:
    """All ones if `on`, and otherwise all zeros."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.select(arguments[0], _VECTOR([-1] * WIDTH), _VECTOR([0] * WIDTH))

    return _LANES(types.boolean), generate


@instruction
def any_set(_typing: Any, _value: Any) -> Any:
    """Whether any bit is set."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        whole = ir.IntType(64 * WIDTH)
        return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], whole), whole(0))

    return types.boolean(_LANES), generate
