"""What `HashIndex` and `TextIndex` share: rows with ids, removing them, and their place in a file.

An index's ids are all strings, or all whole numbers that a file's int64 can hold.
"""

import io
import itertools
from collections.abc import Iterable, Sequence, Sized
from typing import Any, Self

import numpy as np

from flyvec.corpus.texts import column_of
from flyvec.errors import CorpusError, DataError, ModelFileError, QueryError
from flyvec.numeric.arrays import Array
from flyvec.runtime.checks import whole_number
from flyvec.search.searcher import INDEX_LOCK
from flyvec.storage.container import header_errors, pack_strings, read_container, write_container
from flyvec.storage.locations import FileOrLocation

Id = int | str


def listed_ids(ids: Any) -> list[Any]:
    """One id, or several in any form that texts have, as checked Python strings or integers."""
    is_many = isinstance(ids, Iterable | Sized) or hasattr(ids, "fetchall")
    try:
        listed = list(column_of(ids)) if is_many and not isinstance(ids, str | bytes) else [ids]
    except CorpusError:
        raise DataError("the ids are a dict, or a table of several columns; pass one") from None
    if not set(map(type, listed)) <= {int, str}:
        listed = list(map(_bare, listed))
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


def _bare(key: Any) -> Any:
    """An id without the database's row, or the NumPy or Arrow scalar, that holds it."""
    is_row = (isinstance(key, Sequence) or type(key).__name__ == "Row") and len(key) == 1
    key = key[0] if is_row and not isinstance(key, bytes) else key
    return key.item() if isinstance(key, np.generic) else getattr(key, "as_py", lambda: key)()


def ids_of(rows: Any, ids: Any) -> list[Any] | None:
    """The `ids` that were given for `rows`, if any, as a checked list."""
    if ids is not None and any(isinstance(some, set | frozenset) for some in (rows, ids)):
        raise DataError("a set has no order by which to pair entries and ids; pass two lists")
    return None if ids is None else listed_ids(ids)


class Index:
    """Rows with ids.

    `add` only appends to `_ids` and `_rows`, and `remove` replaces them, each under `INDEX_LOCK`.
    So a search that has taken them and their length needs no lock. An `add` that fails, as under
    Ctrl-C, is taken back by whatever uses the index next, as a rollback could be interrupted too.
    """

    #: What its file's header calls it, and what messages call one row and several.
    _KIND: str
    _ROW: tuple[str, str]
    #: The key of its own in its file's header, and its own sections.
    _PARTS: tuple[str, ...]
    #: `_stored()` gives that key's value and the sections, and `_read(file, ids)` an index of them.
    _stored: Any
    _read: Any
    #: Its `only(rows)` copies the rows that have these numbers.
    _rows: Any

    def __init__(self) -> None:
        self._ids: list[Any] = []
        #: How many rows were removed. Their default ids are not given out again.
        self._removed = 0
        #: During an `add`, and after one that failed, the number of rows before it.
        self._whole: int | None = None

    @property
    def ids(self) -> list[Any]:
        """The id of each entry, in the order in which they were added."""
        return self._state()[0]

    def __len__(self) -> int:
        return len(self.ids)

    def __getstate__(self) -> bytes:
        """Pickle as the file's bytes, which every later release can open."""
        self.save(file := io.BytesIO())
        return file.getvalue()

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(vars(self.load(io.BytesIO(state))))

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
            gone = np.fromiter(map(unwanted.__contains__, self.ids), bool)
            if absent := unwanted.difference(itertools.compress(self._ids, gone.tolist())):
                raise QueryError(
                    f"the index has no {self._ROW[0]} with the id {min(absent)!r:.80}, so nothing "
                    "was removed; pass only ids that are in its `ids`"
                )
            self._keep(np.flatnonzero(~gone), _removed=self._removed + int(gone.sum()))
        return self

    def save(self, path: FileOrLocation) -> None:
        """Write the entries and their ids, whole or not at all, and any model that is not shipped.

        Args:
            path: A path, an `s3://` URL or an open binary file.

        Raises:
            StorageError: If it cannot be written.
        """
        with INDEX_LOCK:
            if (ids := self.ids) and isinstance(ids[0], str):
                sections = {"names": pack_strings(ids)}
            else:
                sections = {"numbers": np.array(ids, dtype=np.int64)}
            (value, own), meta = self._stored(), {"removed": self._removed} if self._removed else {}
        write_container(path, self._KIND, {self._PARTS[0]: value, **meta}, own | sections)

    @classmethod
    def load(cls, path: FileOrLocation) -> Self:
        """Open a file that `save` wrote. Texts are hashed again, by the model that they had.

        Args:
            path: A path, a URL or an open binary file.

        Returns:
            The index.

        Raises:
            ModelFileError: If the file holds no index of this class, or is damaged.
            StorageError: If it cannot be read.
        """
        with header_errors(file := read_container(path, mmap=cls._KIND == "index")):
            if file.kind != cls._KIND:
                raise ModelFileError(
                    f"{file.name} holds {file.kind!r:.40}, not an index of this class; HashIndex "
                    "opens 'index', and TextIndex opens 'texts'"
                )
            file.refuse_unknown(file.meta, [cls._PARTS[0], "removed"])
            file.refuse_unknown(file.sections, [*cls._PARTS[1:], "names", "numbers"])
            numbers = None if "names" in file else file.section("numbers", np.int64, None)
            ids = file.strings("names") if numbers is None else numbers.tolist()
            index: Self = cls._read(file, ids)
            index._removed = whole_number("removed", file.meta.get("removed", 0), 0, 2**62)
        return index

    def _state(self) -> tuple[list[Any], Any]:
        """The ids and the rows, without anything that a failed `add` has left."""
        with INDEX_LOCK:
            if self._whole is not None:
                self._keep(np.arange(self._whole))
            return self._ids, self._rows

    def _keep(self, rows: Array, **more: Any) -> None:
        """In one step, drop all but `rows`, and set the attributes `more`."""
        ids = list(map(self._ids.__getitem__, rows.tolist()))
        vars(self).update(_ids=ids, _rows=self._rows.only(rows), _whole=None, **more)

    def _append(self, ids: list[Any], *rows: Any, **more: Any) -> None:
        """Append `ids` and `rows`, and set the attributes `more`. The caller holds `INDEX_LOCK`."""
        self._whole = len(self)
        self._ids.extend(ids)
        self._rows.append(*rows)
        vars(self).update(_whole=None, **more)

    def _next_ids(self, count: int, given: list[Any] | None) -> list[Any]:
        """The ids for `count` more rows: those `given`, checked, or else the next numbers."""
        first = len(self) + self._removed
        new = list(range(first, first + count)) if given is None else given
        if len(new) != count:
            raise DataError(f"{count} {self._ROW[1]} came with {len(new)} ids; give one for each")
        listed_ids([*self._ids[-1:], *new[-1:]])  # The old and the new must be of one kind.
        return new
