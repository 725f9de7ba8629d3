"""Exact search among hashes that have ids."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from flyvec.errors import DataError, QueryError
from flyvec.migration.pickles import restore_hash_index
from flyvec.numeric.codes import as_codes, is_one_hash
from flyvec.runtime.checks import whole_number
from flyvec.search.hamming import HammingSearch
from flyvec.search.ids import Id, Index, ids_of
from flyvec.search.searcher import INDEX_LOCK
from flyvec.storage.container import Container


class Match(NamedTuple):
    """A hash that a search found.

    Attributes:
        id: The id that it was added with.
        overlap: How many active units it shares with the query.
        distance: In how many bits the two differ.
    """

    id: Any
    overlap: int
    distance: int


class HashIndex(Index):
    """Finds the nearest hashes by Hamming distance: by overlap, if all have equally many bits on.

    Among such hashes, one of zeros stands for nothing, and so comes after all that overlap.

    A hash may be a row or string of 0s and 1s, a bitarray, or packed: a row of uint8, bytes or
    hexadecimal. Threads may add, remove, search and save at the same time.

    Args:
        units: The bits in a hash. By default the first hash with an active unit settles it, and
            packed hashes then count eight to a byte.

    Raises:
        SettingsError: If `units` is not a positive whole number.

    >>> index = HashIndex().add([[1, 1, 0, 0], [0, 0, 1, 1]], ids=["cat", "car"])
    >>> index.search([0, 1, 0, 1], topn=1)
    [Match(id='cat', overlap=1, distance=2)]
    """

    _KIND, _ROW, _PARTS = "index", ("hash", "hashes"), ("units", "hashes")
    _rows: HammingSearch

    def __init__(self, units: int | None = None) -> None:
        super().__init__()
        self.units = None if units is None else whole_number("units", units)
        self._rows = HammingSearch(self.units or 0)
        #: Whether `units` is final. Hashes of zeros do not show whether they are packed.
        self._settled = units is not None

    def add(
        self, hashes: Any, ids: Iterable[Id] | Id | None = None, *, packed: bool = False
    ) -> Self:
        """Add hashes. If this fails, none is added.

        Args:
            hashes: One hash, or a list or matrix of them.
            ids: One for each hash: all strings, or all whole numbers within int64. They may repeat.
                By default hashes are numbered as they are added, and removing frees no number.
            packed: Take rows of numbers as packed bytes, even if they are not of type uint8.

        Returns:
            This index.

        Raises:
            DataError: If these are not hashes of `units` bits, or the ids do not fit them.
        """
        given = ids_of(hashes, ids)
        hashes = list(hashes) if isinstance(hashes, Iterator) else hashes
        rows = [hashes] if is_one_hash(hashes) else hashes
        try:
            codes, units = as_codes(rows, self.units, packed)
        except DataError:
            if self._settled:
                raise
            codes, units = as_codes(rows, None, packed)
        with INDEX_LOCK:
            new, settled = self._next_ids(len(codes), given), self._settled or bool(codes.any())
            if units == self.units:
                self._append(new, codes, _settled=settled)
            elif new and self._settled:  # Another thread's first hashes came between.
                raise DataError(f"the hashes have {units} units; give hashes of {self.units}")
            elif new:
                (wider := HammingSearch(units)).append(np.pad(codes, ((len(self), 0), (0, 0))))
                vars(self).update(units=units, _rows=wider, _ids=self._ids + new, _settled=settled)
        return self

    def search(
        self, hashes: Any, topn: int = 10, *, packed: bool = False, workers: int | None = None
    ) -> Any:
        """Find the nearest hashes, exactly. Ties go to the hash that was added first.

        Args:
            hashes: One hash, or a list or matrix of them.
            topn: How many matches to return for each.
            packed: Take rows of numbers as packed bytes, even if they are not of type uint8.
            workers: How many threads search. By default, one for each core.

        Returns:
            For one hash, a list of `Match`, the nearest first. For several, such a list for each.

        Raises:
            QueryError: If the index is empty, or `topn` is not a whole number.
            DataError: If these are not hashes of `units` bits.
        """
        with INDEX_LOCK:
            (ids, stored), rows = self._state(), len(self)
        if not rows:
            raise QueryError("the index is empty; add hashes first")
        single = is_one_hash(hashes)
        codes = as_codes([hashes] if single else hashes, self.units, packed)[0]
        topn = whole_number("topn", topn, 0, error=QueryError)
        answers = [
            list(map(Match, map(ids.__getitem__, best), overlaps, distances))
            for best, overlaps, distances in stored.nearest(codes, topn, rows, workers)
        ]
        return answers[0] if single else answers

    def _stored(self) -> tuple[int | None, dict[str, Any]]:
        return self.units, {"hashes": self._rows.codes}

    @classmethod
    def _read(cls, file: Container, ids: list[Any]) -> Self:
        index = cls(file.meta["units"])
        codes = file.section("hashes", np.uint8, len(ids), index._rows.codes.shape[1])
        return index.add(codes, ids, packed=True) if ids else index

    __setstate__ = restore_hash_index
