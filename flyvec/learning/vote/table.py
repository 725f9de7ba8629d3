"""The table of votes: a row for each word, and a column for each voter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Floats, Ints, row_blocks
from flyvec.runtime.jit import allocating_kernel
from flyvec.runtime.threads import Pool

_ROWS = 1024


@dataclass(eq=False)
class CooccurrenceTable:
    """Exact counts in two bytes each. The few cells that outgrow them carry into a sparse list."""

    low: NDArray[np.uint16]
    #: Two rows: cells (row * voters + voter) in rising order, and how often each passed 65,535.
    carries: Ints

    @classmethod
    def zeros(cls, words: int, voters: int) -> "CooccurrenceTable":
        return cls(np.zeros((words, voters), dtype=np.uint16), np.zeros((2, 0), dtype=np.int64))

    @property
    def voters(self) -> int:
        return int(self.low.shape[1])

    def carry(self, cells: Array, times: Array) -> None:
        """Add `times` 65,536 to each of `cells`."""
        if len(cells):
            both = np.hstack([self.carries, np.stack([cells, times])])
            distinct, places = np.unique(both[0], return_inverse=True)
            self.carries = np.stack([distinct, np.bincount(places, both[1]).astype(np.int64)])

    def counts(self, rows: slice, dtype: type = np.float32) -> Floats:
        """A copy of the whole counts of `rows`."""
        counts: Floats = self.low[rows].astype(dtype)
        first = rows.start * self.voters
        start, stop = np.searchsorted(self.carries[0], [first, first + counts.size])
        cells, times = self.carries[:, start:stop]
        counts.reshape(-1)[cells - first] += times << 16
        return counts

    def column_sums(self, pool: Pool) -> Ints:
        sums = np.zeros(self.voters, dtype=np.int64)
        for part in pool.map(lambda rows: _column_sums(self.low[rows]), self._blocks(8 * _ROWS)):
            sums += part
        np.add.at(sums, self.carries[0] % self.voters, self.carries[1] << 16)
        return sums

    def add(
        self, other: "CooccurrenceTable", rows: Array | None = None, voters: Array | None = None
    ) -> None:
        """Add `other`. Its rows and voters stand at `rows` and `voters` here, if given."""
        rows = np.arange(len(other.low)) if rows is None else rows
        moves = None if voters is None else np.eye(self.voters)[voters]
        cells, times = [], []
        for block in other._blocks(_ROWS):
            more: Array = other.counts(block, np.int64)
            if moves is not None:
                more = (more @ moves).astype(np.int64)  # Exact up to 2**53.
            more += self.low[rows[block]]
            self.low[rows[block]] = more  # Keeps the low 16 bits.
            row, voter = np.divmod(np.flatnonzero(more > 0xFFFF), self.voters)
            cells.append(rows[block][row].astype(np.int64) * self.voters + voter)
            times.append(more[row, voter] >> 16)
        self.carry(np.concatenate(cells), np.concatenate(times))

    def _blocks(self, size: int) -> list[slice]:
        return list(row_blocks(len(self.low), size))


@allocating_kernel
def _column_sums(low: NDArray[np.uint16]) -> NDArray[np.uint32]:
    """Of at most 65,536 rows, so that no sum can wrap."""
    sums = np.zeros(low.shape[1], dtype=np.uint32)
    for row in range(low.shape[0]):
        for voter in range(low.shape[1]):
            sums[voter] += low[row, voter]
    return sums
