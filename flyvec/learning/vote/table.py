"""Co-occurrence counts as a sparse matrix: a row for each word, a column for each context cluster.

Most rows belong to rare words and are nearly empty, so only the cells that are not zero are kept.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Floats, Ints, offsets_of
from flyvec.runtime.jit import inline, kernel, trailing_zeros

Cells = NDArray[np.uint32]

#: A cell holds its column in the low bits, and its count in the others.
COLUMN_BITS = 10
MOST_COLUMNS = 1 << COLUMN_BITS
#: A larger count takes several cells of one column, side by side.
MOST_COUNT = (1 << 32 - COLUMN_BITS) - 1


class Table(NamedTuple):
    """Exact counts. Row r has `cells[offsets[r] : offsets[r + 1]]`, by rising column."""

    offsets: Ints
    cells: Cells

    @classmethod
    def zeros(cls, rows: int) -> "Table":
        return cls(np.zeros(rows + 1, dtype=np.int64), np.empty(0, dtype=np.uint32))

    @classmethod
    def of(cls, counts: Array) -> "Table":
        """The table of a dense matrix of whole numbers."""
        rows, columns = np.nonzero(counts)
        values = counts[rows, columns].astype(np.int64)
        repeats = (values - 1) // MOST_COUNT + 1
        parts = np.full(repeats.sum(), MOST_COUNT)
        parts[np.cumsum(repeats) - 1] = values - (repeats - 1) * MOST_COUNT
        cells = parts << COLUMN_BITS | np.repeat(columns, repeats)
        lengths = np.bincount(rows, repeats, len(counts)).astype(np.int64)
        return cls(offsets_of(lengths), cells.astype(np.uint32))

    @classmethod
    def stacked(cls, tables: "list[Table]") -> "Table":
        """The rows of all `tables`, in turn."""
        if len(tables) == 1:
            return tables[0]
        lengths = np.concatenate([np.diff(table.offsets) for table in tables])
        return cls(offsets_of(lengths), np.concatenate([table.cells for table in tables]))

    def dense(self, rows: Array, columns: int) -> Floats:
        """The counts of `rows`, as a matrix."""
        counts = np.zeros((len(rows), columns), dtype=np.float32)
        _expand(self, rows, counts)
        return counts

    def column_sums(self, columns: int) -> Ints:
        sums = new_sums()
        _add_all(self.cells, sums)
        return sums[:columns]

    def plus(
        self, other: "Table", rows: Array | None = None, columns: Array | None = None
    ) -> "Table":
        """The sum of two tables. Those of `other` stand at `rows` and `columns` here, if given.

        A row of -1 is left out.
        """
        sources = np.arange(len(self.offsets) - 1)
        if rows is not None:
            sources[:] = -1
            sources[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
        moves = np.arange(MOST_COLUMNS)
        if columns is not None:
            moves[: len(columns)] = columns
        # Memory that is never written is never taken.
        cells = np.empty(len(self.cells) + len(other.cells), dtype=np.uint32)
        total = Table(np.zeros_like(self.offsets), cells)
        _add(self, other, sources, moves, columns is not None, new_sums(), total)
        return Table(total.offsets, cells[: total.offsets[-1]])


def new_sums() -> Ints:
    """Working space for one row. Its second half takes the contexts without a cluster."""
    return np.zeros(2 * MOST_COLUMNS, dtype=np.int64)


@inline
def add_cells(cells: Cells, start: int, stop: int, sums: Ints) -> None:
    """Add `cells[start:stop]` to the sums of their columns."""
    for at in range(start, stop):
        cell = cells[np.uint64(at)]
        sums[np.uint64(cell & MOST_COLUMNS - 1)] += cell >> COLUMN_BITS


@inline
def copy_cells(source: Cells, start: int, stop: int, cells: Cells, length: int) -> int:
    """Append `source[start:stop]` to `cells[:length]`, and return the new length."""
    for at in range(stop - start):
        cells[np.uint64(length + at)] = source[np.uint64(start + at)]
    return length + stop - start


@inline
def flush(sums: Ints, cells: Cells, length: int) -> int:
    """Append the row in `sums` to `cells[:length]`, zero `sums`, and return the new length."""
    for first in range(0, MOST_COLUMNS, 64):
        filled = np.uint64(0)
        for bit in range(64):
            filled |= np.uint64(sums[np.uint64(first + bit)] != 0) << np.uint64(bit)
        while filled:
            column = np.uint64(first + trailing_zeros(filled))
            filled &= filled - np.uint64(1)
            count, sums[column] = sums[column], 0
            while count > MOST_COUNT:
                cells[np.uint64(length)] = MOST_COUNT << COLUMN_BITS | np.int64(column)
                count, length = count - MOST_COUNT, length + 1
            cells[np.uint64(length)] = count << COLUMN_BITS | np.int64(column)
            length += 1
    return length


@kernel
def _add(
    own: Table, other: Table, sources: Ints, moves: Ints, moving: bool, sums: Ints, total: Table
) -> None:
    """Fill `total` with each row of `own` plus the row of `other` that `sources` names, or -1."""
    length = 0
    for row, source in enumerate(sources):
        start, stop = own.offsets[row], own.offsets[row + 1]
        first, last = (other.offsets[source], other.offsets[source + 1]) if source >= 0 else (0, 0)
        if first == last:
            length = copy_cells(own.cells, start, stop, total.cells, length)
        elif start == stop and not moving:
            length = copy_cells(other.cells, first, last, total.cells, length)
        else:
            add_cells(own.cells, start, stop, sums)
            for cell in other.cells[first:last]:
                sums[np.uint64(moves[np.uint64(cell & MOST_COLUMNS - 1)])] += cell >> COLUMN_BITS
            length = flush(sums, total.cells, length)
        total.offsets[row + 1] = length


@kernel
def _add_all(cells: Cells, sums: Ints) -> None:
    add_cells(cells, 0, len(cells), sums)


@kernel
def _expand(table: Table, rows: Array, counts: Floats) -> None:
    for place, row in enumerate(rows):
        for cell in table.cells[table.offsets[row] : table.offsets[row + 1]]:
            counts[place, np.uint64(cell & MOST_COLUMNS - 1)] += np.float32(cell >> COLUMN_BITS)
