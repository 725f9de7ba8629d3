"""The ids of an index: all strings, or all whole numbers that a file's int64 can hold."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from flyvec.errors import DataError, ModelFileError, QueryError
from flyvec.numeric.arrays import Array
from flyvec.runtime.checks import whole_number
from flyvec.storage.container import Container, pack_strings, unpack_strings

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


@dataclass
class IdList:
    """The id of each row of an index."""

    listed: list[Any] = field(default_factory=list)
    #: How many rows were removed. Their default ids are not given out again.
    removed: int = 0

    def for_next(self, count: int, given: list[Any] | None, things: str) -> list[Any]:
        """The ids for `count` more rows: those `given`, checked, or else the next numbers."""
        first = len(self.listed) + self.removed
        new = list(range(first, first + count)) if given is None else given
        if len(new) != count:
            raise DataError(f"{count} {things} came with {len(new)} ids; give one for each")
        listed_ids([*self.listed[-1:], *new[-1:]])  # The old and the new must be of one kind.
        return new

    def without(self, unwanted: set[Any], thing: str) -> tuple["IdList", Array]:
        """A copy without the ids `unwanted`, and for each row whether it stays."""
        gone = np.fromiter(map(unwanted.__contains__, self.listed), bool, len(self.listed))
        rows = np.flatnonzero(gone).tolist()
        if absent := unwanted.difference(self.listed[row] for row in rows):
            raise QueryError(
                f"the index has no {thing} with the id {min(absent)!r:.80}, so nothing was "
                "removed; pass only ids that are in its `ids`"
            )
        remaining = list(itertools.compress(self.listed, (~gone).tolist()))
        return IdList(remaining, self.removed + len(rows)), ~gone

    def meta(self) -> dict[str, int]:
        """What a file's header holds beside `sections`."""
        return {"removed": self.removed} if self.removed else {}

    def sections(self) -> dict[str, Array]:
        """The section of a file that holds the ids."""
        if self.listed and isinstance(self.listed[0], str):
            return {"names": pack_strings(self.listed)}
        return {"numbers": np.array(self.listed, dtype=np.int64)}

    @classmethod
    def read(cls, file: Container, kind: str, keys: list[str], sections: list[str]) -> "IdList":
        """The ids in a file, which must be of `kind`, with no other `keys` and `sections`."""
        if file.kind != kind:
            raise ModelFileError(
                f"{file.name} holds {file.kind!r:.40}, not an index of this class; HashIndex opens "
                "'index', and TextIndex opens 'texts'"
            )
        file.refuse_unknown(file.meta, [*keys, "removed"])
        file.refuse_unknown(file.sections, [*sections, "names", "numbers"])
        removed = whole_number("removed", file.meta.get("removed", 0), 0, 2**62)
        if "names" in file:
            return cls(unpack_strings(file.section("names", np.uint8, None)), removed)
        return cls(file.section("numbers", np.int64, None).tolist(), removed)
