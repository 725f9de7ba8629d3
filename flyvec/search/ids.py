"""What `HashIndex` and `TextIndex` share: rows with ids, removing them, and their place in a file.

An index's ids are all strings, or all whole numbers that a file's int64 can hold.
"""

import io
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from flyvec.errors import DataError, ModelFileError, QueryError
from flyvec.numeric.arrays import Array
from flyvec.runtime.checks import whole_number
from flyvec.search.searcher import INDEX_LOCK
from flyvec.storage.container import Container, pack_strings
from flyvec.storage.locations import FileOrLocation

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


class Index(ABC):
    """Rows with ids.

    `add` only appends to `_ids` and `_rows`, and `remove` replaces them, each under `INDEX_LOCK`.
    So a search that has taken them and their length needs no lock.
    """

    #: What its file's header calls it, and what messages call one row and several.
    _KIND: str
    _ROW: tuple[str, str]
    #: Its `only(stays)` copies the rows at which `stays` is true.
    _rows: Any

    def __init__(self) -> None:
        self._ids: list[Any] = []
        #: How many rows were removed. Their default ids are not given out again.
        self._removed = 0

    @abstractmethod
    def save(self, path: FileOrLocation) -> None: ...

    @property
    def ids(self) -> list[Any]:
        """The id of each entry, in the order in which they were added."""
        return self._ids

    def __len__(self) -> int:
        return len(self._ids)

    def __getstate__(self) -> bytes:
        """Pickle as the file's bytes, which every later release can open."""
        self.save(file := io.BytesIO())
        return file.getvalue()

    def remove(self, ids: Iterable[Id] | Id) -> Self:
        """Remove every entry that has one of `ids`. If this fails, none is removed.

        It copies the entries that stay, so remove many in one call.

        Args:
            ids: One id, or several.

        Returns:
            This index.

        Raises:
            QueryError: If an id is not in the index.
            DataError: If the ids are not all strings or all whole numbers.
        """
        unwanted = set(listed_ids(ids))
        with INDEX_LOCK:
            gone = np.fromiter(map(unwanted.__contains__, self._ids), bool, len(self))
            if absent := unwanted.difference(itertools.compress(self._ids, gone.tolist())):
                raise QueryError(
                    f"the index has no {self._ROW[0]} with the id {min(absent)!r:.80}, so nothing "
                    "was removed; pass only ids that are in its `ids`"
                )
            remaining = list(itertools.compress(self._ids, (~gone).tolist()))
            self._ids, self._rows = remaining, self._rows.only(~gone)
            self._removed += int(gone.sum())
        return self

    def _next_ids(self, count: int, given: list[Any] | None) -> list[Any]:
        """The ids for `count` more rows: those `given`, checked, or else the next numbers."""
        first = len(self) + self._removed
        new = list(range(first, first + count)) if given is None else given
        if len(new) != count:
            raise DataError(f"{count} {self._ROW[1]} came with {len(new)} ids; give one for each")
        listed_ids([*self._ids[-1:], *new[-1:]])  # The old and the new must be of one kind.
        return new

    def _stored_ids(self) -> tuple[dict[str, int], dict[str, Array]]:
        """What a file's header holds of the ids, and their section."""
        meta = {"removed": self._removed} if self._removed else {}
        if self._ids and isinstance(self._ids[0], str):
            return meta, {"names": pack_strings(self._ids)}
        return meta, {"numbers": np.array(self._ids, dtype=np.int64)}

    @classmethod
    def _read_ids(cls, file: Container, key: str, *sections: str) -> tuple[list[Any], int]:
        """The ids in a file, and `_removed`. The file has no other parts than these and its own."""
        if file.kind != cls._KIND:
            raise ModelFileError(
                f"{file.name} holds {file.kind!r:.40}, not an index of this class; HashIndex opens "
                "'index', and TextIndex opens 'texts'"
            )
        file.refuse_unknown(file.meta, [key, "removed"])
        file.refuse_unknown(file.sections, [*sections, "names", "numbers"])
        removed = whole_number("removed", file.meta.get("removed", 0), 0, 2**62)
        if "names" in file:
            return file.strings("names"), removed
        return file.section("numbers", np.int64, None).tolist(), removed
