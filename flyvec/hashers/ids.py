"""The ids of an index: all strings, or all whole numbers that a file's int64 can hold."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from flyvec.errors import DataError
from flyvec.numeric.arrays import Array
from flyvec.storage.container import Container
from flyvec.storage.strings import pack_strings, unpack_strings

Id = int | str


def listed_ids(ids: Iterable[Id] | Id) -> list[Any]:
    """Several ids, or a single one, as a checked list of Python's own strings or integers."""
    several = ids if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids]
    listed: list[Any] = [key.item() if isinstance(key, np.generic) else key for key in several]
    kinds = set(map(type, listed))
    if not (kinds <= {int} or kinds == {str}):
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise DataError(f"the ids are of type {names}; give all strings or all whole numbers")
    if kinds == {int} and not -(2**63) <= min(listed) <= max(listed) < 2**63:
        raise DataError(
            "an id lies outside -2**63 to 2**63 - 1, which is what a file can hold; "
            "give such ids as strings"
        )
    return listed


def id_sections(ids: list[Any]) -> dict[str, Array]:
    """The section of a file that holds `ids`."""
    if ids and isinstance(ids[0], str):
        return {"names": pack_strings(ids)}
    return {"numbers": np.array(ids, dtype=np.int64)}


def read_ids(file: Container) -> list[Any]:
    """The ids that `id_sections` stored."""
    if "names" in file:
        return unpack_strings(file.section("names", np.uint8, None))
    return list(file.section("numbers", np.int64, None).tolist())
