"""Exact search among hashes that have ids."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from flyvec.errors import DataError, ModelFileError, QueryError
from flyvec.numeric.arrays import Array, Codes, Ints, row_blocks
from flyvec.numeric.bits import code_bytes, pack, unpack
from flyvec.numeric.rows import Rows
from flyvec.runtime.checks import whole_number
from flyvec.search.searcher import Searcher
from flyvec.storage.container import header_errors, read_container, write_container
from flyvec.storage.locations import Location
from flyvec.storage.strings import pack_strings, unpack_strings

_KIND = "index"


class Match(NamedTuple):
    id: Any
    #: The active units that it shares with the query, and the bits in which the two differ.
    overlap: int
    distance: int


class HashIndex:
    """Finds the nearest hashes by Hamming distance: by overlap, if all have equally many bits on.

    `units` may be left for the first `add` to settle, unless that is packed.

    >>> index = HashIndex().add([[1, 1, 0, 0], [0, 0, 1, 1]], ids=["cat", "car"])
    >>> index.search([0, 1, 0, 1], topn=1)
    [Match(id='cat', overlap=1, distance=2)]
    """

    def __init__(self, units: int | None = None) -> None:
        self.units = None if units is None else whole_number("units", units)
        self.ids: list[Any] = []
        self._parts: list[Codes] = []
        self._searchable: tuple[Searcher, Ints, bool] | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def add(
        self, hashes: Any, ids: Iterable[int | str] | None = None, *, packed: bool = False
    ) -> Self:
        """Add bitarrays, or rows of 0s and 1s or of packed bytes. `ids` are strings or integers."""
        codes, units = self._codes(hashes, packed)
        given: Any = range(len(self), len(self) + len(codes)) if ids is None else ids
        new = [key.item() if isinstance(key, np.generic) else key for key in given]
        kinds = {type(key) for key in [*self.ids[:1], *new]}
        if len(new) != len(codes) or isinstance(ids, str) or not (kinds <= {int} or kinds == {str}):
            raise DataError(
                f"{len(codes)} hashes came with {len(new)} ids; give one for each, "
                "and let an index's ids be all strings or all whole numbers"
            )
        self.units, self._searchable = units, None
        self._parts.append(codes)
        self.ids += new
        return self

    def search(
        self, hashes: Any, topn: int = 10, *, packed: bool = False, workers: int | None = None
    ) -> Any:
        """The `topn` best `Match`es for a hash, or a list of them for each row of a matrix.

        Ties go to the hash that was added first.
        """
        if not self.ids:
            raise QueryError("the index is empty; add hashes first")
        single = not hasattr(hashes, "tocsr") and np.ndim(next(iter(hashes), [])) == 0
        codes, units = self._codes(np.array([list(hashes)]) if single else hashes, packed)
        topn = whole_number("topn", topn, 0, error=QueryError)
        searcher, sizes, equal = self._searchable = self._searchable or self._prepared(units)
        answers: list[list[Match]] = []
        for block in row_blocks(len(codes), 4096):
            bits = unpack(codes[block], units).astype(np.int16)
            # With weights of 1 and -1, a hash scores the query's size less their distance.
            parts = searcher.search_in_parts(bits if equal else 2 * bits - 1, topn, None, workers)
            for part, best, scores in parts:
                overlaps = scores if equal else (scores + sizes[best]) // 2
                distances = bits[part].sum(axis=1, keepdims=True) + sizes[best] - 2 * overlaps
                for rows, *numbers in zip(best, overlaps.tolist(), distances.tolist(), strict=True):
                    answers.append(list(map(Match, [self.ids[row] for row in rows], *numbers)))
        return answers[0] if single else answers

    def save(self, path: Location) -> None:
        if not self.ids:
            raise QueryError("the index is empty; add hashes before saving it")
        ids: dict[str, Array] = (
            {"names": pack_strings(self.ids)}
            if isinstance(self.ids[0], str)
            else {"numbers": np.array(self.ids, dtype=np.int64)}
        )
        arrays = {"hashes": np.concatenate(self._parts), **ids}
        write_container(path, _KIND, {"units": self.units}, arrays)

    @classmethod
    def load(cls, path: Location) -> Self:
        file = read_container(path)
        if file.kind != _KIND:
            raise ModelFileError(f"{file.name} holds {file.kind!r}, not an index; check the name")
        with header_errors(file):
            ids = (
                unpack_strings(file.section("names", np.uint8, None))
                if "names" in file
                else file.section("numbers", np.int64, None).tolist()
            )
            codes = file.section("hashes", np.uint8, len(ids), None)
            return cls(file.meta["units"]).add(codes, ids, packed=True)

    def _prepared(self, units: int) -> tuple[Searcher, Ints, bool]:
        codes = np.concatenate(self._parts)
        self._parts, sizes = [codes], np.bitwise_count(codes).sum(axis=1, dtype=np.int64)
        return Searcher(codes, units), sizes, bool(sizes.min() == sizes.max())

    def _codes(self, hashes: Any, packed: bool) -> tuple[Codes, int]:
        if packed:
            codes, units = np.array(hashes), self.units or 0
            spare = (1 << -units % 8) - 1
            if (
                codes.dtype != np.uint8
                or codes.shape[1:] != (code_bytes(units),)
                or (codes[:, -1] & spare).any()
            ):
                raise DataError(
                    f"these are not packed hashes of units={self.units}; "
                    "pass HashIndex(units) the output of transform_packed"
                )
            return codes, units
        rows = Rows(hashes, self.units)
        codes = np.empty((rows.count, code_bytes(rows.width)), dtype=np.uint8)
        for block in rows.blocks():
            bits = rows[block]
            if ((bits != 0) & (bits != 1)).any():
                raise DataError(
                    "a hash holds only 0s and 1s; transform vectors, or pass packed=True"
                )
            codes[block] = pack(bits != 0)
        return codes, rows.width
