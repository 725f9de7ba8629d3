"""Co-occurrence counts as a sparse matrix: a row for each word, a column for each context.

Most rows belong to rare words and are nearly empty, so only the cells that are not zero are kept.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Floats, Ints, offsets_of, read_only
from flyvec.runtime.jit import inline, kernel, trailing_zeros

Cells = NDArray[np.uint32]

#: The most columns of a table of clusters, and of a table of words.
MOST_CLUSTERS, MOST_COLUMNS = 1 << 10, 1 << 15


class Table(NamedTuple):
    """Exact counts. Row r has `cells[offsets[r] : offsets[r + 1]]`, by rising column.

    A cell has its column in the low `bits`, and its count in the others. A larger count takes
    several cells of one column, side by side.
    """

    offsets: Ints
    cells: Cells
    #: No cell has this column or a later one. A multiple of 64.
    columns: int = MOST_CLUSTERS
    bits: int = 10

    @classmethod
    def zeros(cls, rows: int, columns: int = MOST_CLUSTERS) -> "Table":
        empty = np.zeros(rows + 1, dtype=np.int64), np.empty(0, dtype=np.uint32)
        return cls(*empty) if columns <= MOST_CLUSTERS else cls(*empty, -(-columns // 64) * 64, 15)

    @property
    def most_count(self) -> int:
        """The count of a full cell."""
        return (1 << 32 - self.bits) - 1

    def with_room(self, cells: int) -> "Table":
        """A table of this shape for a kernel to fill. Memory that is not written is not taken."""
        return self._replace(offsets=np.zeros_like(self.offsets), cells=np.empty(cells, np.uint32))

    def trimmed(self) -> "Table":
        """Without the room that was not needed."""
        return self._replace(cells=self.cells[: self.offsets[-1]])

    def new_sums(self) -> Ints:
        """Working space for one row. Its second half takes the contexts without a column."""
        return np.zeros(2 * self.columns, dtype=np.int64)

    @classmethod
    def of(cls, counts: Array) -> "Table":
        """The table of a dense matrix of whole numbers."""
        rows, columns = np.nonzero(counts)
        values = counts[rows, columns].astype(np.int64)
        table = cls.zeros(*counts.shape)
        repeats = (values - 1) // table.most_count + 1
        parts = np.full(repeats.sum(), table.most_count)
        parts[np.cumsum(repeats) - 1] = values - (repeats - 1) * table.most_count
        cells = parts << table.bits | np.repeat(columns, repeats)
        lengths = np.bincount(rows, repeats, len(counts)).astype(np.int64)
        return table._replace(offsets=offsets_of(lengths), cells=cells.astype(np.uint32))

    @classmethod
    def stacked(cls, tables: "list[Table]") -> "Table":
        """The rows of all `tables`, in turn."""
        if len(tables) == 1:
            return tables[0]
        lengths = np.concatenate([np.diff(table.offsets) for table in tables])
        cells = np.concatenate([table.cells for table in tables])
        return tables[0]._replace(offsets=offsets_of(lengths), cells=cells)

    def as_input(self) -> "Table":
        """Read-only, like a table from a file, so that one compiled kernel serves both."""
        return self._replace(offsets=read_only(self.offsets), cells=read_only(self.cells))

    def dense(self, rows: Array, columns: int) -> Floats:
        """The counts of `rows`, as a matrix."""
        counts = np.zeros((len(rows), columns), dtype=np.float32)
        _expand(self.as_input(), np.ascontiguousarray(rows), counts)
        return counts

    def column_sums(self, columns: int) -> Ints:
        sums = self.new_sums()
        _add_all(self.as_input(), sums)
        return sums[:columns]

    def plus(
        self, other: "Table", rows: Array | None = None, columns: Array | None = None
    ) -> "Table":
        """The sum of two tables. Those of `other` stand at `rows` and `columns` here, if given.

        A row or column of -1 is left out.
        """
        sources = np.arange(len(self.offsets) - 1)
        if rows is not None:
            sources[:] = -1
            sources[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
        moves = np.arange(other.columns)
        if columns is not None:
            moves[: len(columns)] = np.where(columns < 0, self.columns, columns)
        # Cells that pass to a table with more bits for the column may have to be split.
        may_split = other.cells if self.bits > other.bits else other.cells[:0]
        split = np.sum((may_split >> other.bits) // self.most_count)
        total = self.with_room(len(self.cells) + len(other.cells) + int(split))
        moving = columns is not None or self.bits != other.bits
        _add(self.as_input(), other.as_input(), sources, moves, moving, self.new_sums(), total)
        return total.trimmed()


@inline
def add_cells(table: Table, start: int, stop: int, sums: Ints) -> None:
    """Add the cells from `start` to `stop` to the sums of their columns."""
    for at in range(start, stop):
        cell = table.cells[np.uint64(at)]
        sums[np.uint64(cell & (1 << table.bits) - 1)] += cell >> table.bits


@inline
def copy_cells(source: Cells, start: int, stop: int, cells: Cells, length: int) -> int:
    """Append `source[start:stop]` to `cells[:length]`, and return the new length."""
    for at in range(stop - start):
        cells[np.uint64(length + at)] = source[np.uint64(start + at)]
    return length + stop - start


@inline
def flush(sums: Ints, table: Table, length: int) -> int:
    """Append the row in `sums` after `length` cells, zero `sums`, and return the new length."""
    cells, most = table.cells, (1 << 32 - table.bits) - 1
    for first in range(0, table.columns, 64):
        filled = np.uint64(0)
        for bit in range(64):
            filled |= np.uint64(sums[np.uint64(first + bit)] != 0) << np.uint64(bit)
        while filled:
            column = np.uint64(first + trailing_zeros(filled))
            filled &= filled - np.uint64(1)
            count, sums[column] = sums[column], 0
            while count > 0:
                cells[np.uint64(length)] = min(count, most) << table.bits | np.int64(column)
                count, length = count - most, length + 1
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
            add_cells(own, start, stop, sums)
            for cell in other.cells[first:last]:
                column = moves[np.uint64(cell & (1 << other.bits) - 1)]
                sums[np.uint64(column)] += cell >> other.bits
            length = flush(sums, total, length)
        total.offsets[row + 1] = length


@kernel
def _add_all(table: Table, sums: Ints) -> None:
    add_cells(table, 0, len(table.cells), sums)


@kernel
def _expand(table: Table, rows: Array, counts: Floats) -> None:
    for place, row in enumerate(rows):
        for cell in table.cells[table.offsets[row] : table.offsets[row + 1]]:
            counts[place, np.uint64(cell & (1 << table.bits) - 1)] += np.float32(cell >> table.bits)
