"""A sparse table of which keys go with which: items' strongest partners, or a graph's links."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from flyvec.numeric.arrays import Array, Floats, Ids, Ints, offsets_of
from flyvec.storage.container import Container

_KINDS, _ARRAYS = ("partners", "links"), ("offsets", "rows", "weights")
#: The sections that a file may have for them.
SECTIONS = [f"{kind}/{name}" for kind in _KINDS for name in _ARRAYS]


@dataclass(frozen=True, eq=False)
class Partners:
    """The partners of key i are `rows[offsets[i] : offsets[i + 1]]`, with those `weights`."""

    #: "partners" of items, or the "links" of a graph. A link that only points in is negative.
    kind: str
    offsets: Ints
    rows: Ids
    weights: Floats

    def cells(self, keys: Array) -> tuple[Ints, Ints]:
        """For each partner of the `keys`: its key's place among them, and its place in `rows`."""
        lengths = self.offsets[keys + 1] - self.offsets[keys]
        owners = np.repeat(np.arange(len(keys)), lengths)
        return owners, np.arange(len(owners)) + (self.offsets[keys] - offsets_of(lengths)[:-1])[
            owners
        ]

    def sums(self, cells: Array, amounts: Array) -> Array:
        """For each key, the sum of the `amounts` of those `cells` in which it is the partner."""
        return np.bincount(self.rows[cells], amounts, len(self.offsets) - 1).astype(np.float64)

    def of_words(self, rows: Array) -> Self:
        """The table of another vocabulary, whose keys have `rows` here, or -1."""
        kept, moved = np.flatnonzero(rows >= 0), np.full(len(self.offsets) - 1, -1, np.int32)
        moved[rows[kept]] = kept
        owners, cells = self.cells(rows[kept])
        stays = (partners := moved[self.rows[cells]]) >= 0
        offsets = offsets_of(np.bincount(kept[owners[stays]], minlength=len(rows)))
        return replace(
            self, offsets=offsets, rows=partners[stays], weights=self.weights[cells[stays]]
        )

    def sections(self) -> dict[str, Array]:
        return {f"{self.kind}/{name}": getattr(self, name) for name in _ARRAYS}

    @classmethod
    def read(cls, file: Container, keys: int) -> Self | None:
        """The table of so many `keys` in `file`, if it has one. Bad numbers are a `ValueError`."""
        if not (kind := next((name for name in SECTIONS if name in file), "").partition("/")[0]):
            return None
        offsets = file.section(f"{kind}/offsets", np.int64, keys + 1)
        rows = file.section(f"{kind}/rows", np.int32, int(offsets[-1]))
        weights = file.section(f"{kind}/weights", np.float32, len(rows))
        in_range = 0 <= rows.min(initial=0) <= rows.max(initial=0) < keys
        if offsets[0] or (offsets[1:] < offsets[:-1]).any() or not in_range:
            raise ValueError(f"its {kind} point outside their table")
        if not np.isfinite(weights).all():
            raise ValueError(f"the weights of its {kind} are not finite")
        return cls(kind, offsets, rows, weights)
