"""Checks on users' arguments."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from flyvec.errors import FlyvecError, SettingsError


def whole_number(
    name: str,
    value: object,
    least: int = 1,
    most: int | None = None,
    error: type[FlyvecError] = SettingsError,
) -> int:
    """Return `value` as an int, if it is a whole number within the bounds."""
    if isinstance(value, int | Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise error(f"{name} is {value!r}; pass a whole number {bounds}")


def real_number(
    name: str,
    value: object,
    least: float = 0.0,
    most: float = math.inf,
    error: type[FlyvecError] = SettingsError,
) -> float:
    """Return `value` as a float, if it is a finite number within the bounds."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and least <= number <= most:
            return number
    bounds = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
    raise error(f"{name} is {value!r}; pass a finite number {bounds}")


def flag(name: str, value: object) -> bool:
    """Return `value`, if it is true or false."""
    if value not in (True, False):
        raise SettingsError(f"{name} is {value!r}; pass True or False")
    return bool(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """Return `value`, if it is among `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise SettingsError(f"{name} is {value!r}; pass {' or '.join(map(repr, choices))}")


def checked_shape(units: object, hash_length: object) -> tuple[int, int]:
    """`units` and `hash_length`, which is an eighth of them if it is None."""
    total = whole_number("units", units, 2, 1 << 16)
    active = max(total // 8, 1) if hash_length is None else whole_number("hash_length", hash_length)
    if active >= total:
        raise SettingsError(
            f"hash_length ({active}) must be less than units ({total}), or all hashes would be "
            "equal; leave it out to get units // 8"
        )
    return total, active
