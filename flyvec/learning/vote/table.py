"""Co-occurrence counts as a sparse matrix: a row for each word, a column for each context.

Most rows belong to rare words and are nearly empty, and most counts are small. So only the counts
that are not zero are kept, nearly all in two bytes.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Bytes, Ids, Ints, offsets_of, read_only, row_blocks
from flyvec.runtime.jit import inline, kernel, subroutine, trailing_zeros
from flyvec.runtime.threads import Pool

Cells = NDArray[np.uint16]

_DIGIT_BITS = 7
_MOST_DIGIT, _MOST_GAP = (1 << _DIGIT_BITS) - 1, (1 << 16 - _DIGIT_BITS) - 1
#: A stored count has at most so many digits, so that no sum of counts wraps.
_MOST_DIGITS = 6
#: A row of up to so many columns is searched for counts faster than they can be noted.
_NARROW = 1024


class Row(NamedTuple):
    """A kernel's working space for one row of a table."""

    #: The row in full. Past the table's columns lies room for contexts that have no column.
    sums: Ints
    #: For each 64 `sums`, whether any was added to. Empty if there are too few to gain from that.
    touched: Bytes
    #: The row as `decode` lists it.
    columns: Ids
    counts: Ints


class Table(NamedTuple):
    """Exact counts. Row r has `cells[offsets[r] : offsets[r + 1]]`.

    A cell is a *gap* of 9 bits above a *digit* of 7. The gap leads from the last column, or from
    -1, to the next that has a count, and the digit is that count's highest in base 128. Lower
    digits follow in cells with a gap of 0. A gap with the digit 0 skips 511 times as many columns.
    """

    offsets: Ints
    cells: Cells
    columns: int

    @classmethod
    def zeros(cls, rows: int, columns: int) -> "Table":
        return cls(np.zeros(rows + 1, dtype=np.int64), np.empty(0, dtype=np.uint16), int(columns))

    @classmethod
    def of(cls, offsets: Array, columns: Array, counts: Array, width: int) -> "Table":
        """The table of a matrix of `width` columns in CSR form. Counts in one place are added."""
        if width > _MOST_GAP**2:
            raise ValueError("a table has too many columns")
        room = 2 * len(counts) + int(np.log2(counts.clip(min=1)).sum()) // _DIGIT_BITS
        table = cls.zeros(len(offsets) - 1, width).with_room(room)
        entries = offsets.astype(np.int64), columns.astype(np.int64), counts.astype(np.int64)
        _encode_rows(*entries, table.new_row(), table)
        return table.trimmed()

    @classmethod
    def stacked(cls, tables: "list[Table]") -> "Table":
        """The rows of all `tables` in turn. It empties the list, so as to free each once copied."""
        if len(tables) == 1:
            return tables.pop()
        offsets = offsets_of(np.concatenate([np.diff(table.offsets) for table in tables]))
        whole, end = cls(offsets, np.empty(offsets[-1], np.uint16), tables[0].columns), offsets[-1]
        while tables:
            cells = tables.pop().cells
            whole.cells[end - len(cells) : end] = cells
            end -= len(cells)
        return whole

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def extended(self, rows: int) -> "Table":
        """With empty rows after its own, up to `rows`."""
        return self._replace(offsets=np.pad(self.offsets, (0, rows - self.rows), "edge"))

    def with_room(self, cells: int) -> "Table":
        """A table of this shape for a kernel to fill. Memory that is not written is not taken."""
        return Table(
            np.zeros(self.rows + 1, np.int64), np.empty(cells + 1, np.uint16), self.columns
        )

    def trimmed(self) -> "Table":
        """Give back the room that was not needed."""
        self.cells.resize(self.offsets[-1], refcheck=False)
        return self

    def new_row(self) -> Row:
        size = 2 * self.columns + 128
        touched = np.zeros(size * (self.columns > _NARROW), dtype=np.uint8)
        return Row(np.zeros(size, "i8"), touched, np.empty(size, "i4"), np.empty(size, "i8"))

    def as_input(self) -> "Table":
        """Read-only, like a table from a file, so that one compiled kernel serves both."""
        return Table(read_only(self.offsets), read_only(self.cells), self.columns)

    def column_sums(self) -> Ints:
        row = self.new_row()
        _add_all(self.as_input(), row)
        return row.sums[: self.columns]

    def plus(
        self, other: "Table", pool: Pool, sources: Array | None = None, moves: Array | None = None
    ) -> "Table":
        """This table plus `other`.

        Row r takes the row `sources[r]` of `other`, or else its row r, if there is one. Column c
        of `other` is added to the column `moves[c]`, or else to c, unless that is -1.
        """
        sources = np.arange(self.rows) if sources is None else sources
        sources = np.where(sources < other.rows, sources, -1).astype(np.int64)
        to = np.empty(0) if moves is None else np.where(moves < 0, self.columns + 64, moves)
        # A cell that moves may need another, to skip columns.
        added = np.append(np.diff(other.offsets), 0)[sources] * (1 + (moves is not None))
        room = self.offsets + offsets_of(added)
        cuts = np.searchsorted(room, room[-1] * np.arange(pool.workers) // pool.workers)

        def part(bounds: tuple[int, int]) -> "Table":
            first, stop = bounds
            own = self._replace(offsets=self.offsets[first : stop + 1]).as_input()
            total = own.with_room(room[stop] - room[first])
            row = (self if self.columns > other.columns else other).new_row()
            _add(own, other.as_input(), sources[first:stop], to.astype(np.int64), row, total)
            return total.trimmed()

        return Table.stacked(list(pool.map(part, itertools.pairwise([*cuts, self.rows]))))

    def is_sound(self) -> bool:
        """Whether kernels can trust a table that came from a file."""
        offsets = self.offsets
        if offsets[0] or offsets[-1] != len(self.cells) or (offsets[1:] < offsets[:-1]).any():
            return False
        for rows in row_blocks(self.rows, 512):
            bounds = offsets[rows.start : rows.stop + 1]
            cells, bounds = self.cells[bounds[0] : bounds[-1]], bounds - bounds[0]
            gaps = (cells >> _DIGIT_BITS).astype(np.int32)
            skips, lower = (cells & _MOST_DIGIT == 0) & (gaps > 0), np.flatnonzero(gaps == 0)
            gaps[skips] *= _MOST_GAP
            if (
                np.diff(offsets_of(gaps)[bounds]).max() > self.columns
                or np.isin(bounds, lower).any()
                or skips[lower - 1].any()
                or (lower[_MOST_DIGITS - 1 :] - lower[: 1 - _MOST_DIGITS] < _MOST_DIGITS).any()
            ):
                return False
        return True


@inline
def _read_cell(table: Table, at: int, column: int, count: int) -> tuple[int, int, int]:
    """The column and its count after the cell `at`, and 1 if that continues the last count."""
    cell: Any = np.int64(table.cells[np.uint64(at)])
    gap, digit = cell >> _DIGIT_BITS, cell & _MOST_DIGIT
    # Masks, where the compiler would turn choices into unpredictable branches.
    is_lower, is_skip = (gap - 1) >> 63, (digit - 1) >> 63
    column += gap + (gap * (_MOST_GAP - 1) & is_skip)
    return column, count << _DIGIT_BITS & is_lower | digit, -is_lower


@subroutine
def decode(table: Table, number: int, row: Row) -> int:
    """List the columns and counts of the row `number` in `row`, and return how many there are."""
    length, column, count = 0, -1, 0
    for at in range(table.offsets[number], table.offsets[number + 1]):
        column, count, continues = _read_cell(table, at, column, count)
        length -= continues
        row.columns[np.uint64(length)], row.counts[np.uint64(length)] = column, count
        length += count != 0
    return length


@inline
def add_count(row: Row, column: int, count: int) -> None:
    row.sums[np.uint64(column)] += count
    if len(row.touched):
        row.touched[np.uint64(column) >> np.uint64(6)] = 1


@subroutine
def add_row(table: Table, number: int, row: Row) -> None:
    """Add the row `number` of `table` to the sums in `row`."""
    column, count = -1, 0
    for at in range(table.offsets[number], table.offsets[number + 1]):
        before = count
        column, count, continues = _read_cell(table, at, column, count)
        add_count(row, column, count - before * continues)


@inline
def copy_row(source: Table, number: int, cells: Cells, length: int) -> int:
    """Append the row `number` of `source` to `cells[:length]`, and return the new length."""
    start, stop = source.offsets[number], source.offsets[number + 1]
    for at in range(stop - start):
        cells[np.uint64(length + at)] = source.cells[np.uint64(start + at)]
    return length + stop - start  # type: ignore[no-any-return]


@subroutine
def flush(row: Row, table: Table, length: int) -> int:
    """Append the sums in `row` after `length` cells, zero them, and return the new length."""
    cells, sums, last = table.cells, row.sums, -1
    for group in range((table.columns + 63) >> 6):
        if len(row.touched):
            if not row.touched[group]:
                continue
            row.touched[group] = 0
        filled = np.uint64(0)
        for bit in range(64):
            filled |= np.uint64(sums[np.uint64(64 * group + bit)] != 0) << np.uint64(bit)
        while filled:
            column = 64 * group + trailing_zeros(filled)
            filled &= filled - np.uint64(1)
            count, sums[np.uint64(column)] = sums[np.uint64(column)], 0
            gap, last = column - last, column
            while gap > _MOST_GAP:
                skipped = min((gap - 1) // _MOST_GAP, _MOST_GAP)
                cells[np.uint64(length)] = skipped << _DIGIT_BITS
                gap, length = gap - skipped * _MOST_GAP, length + 1
            shift = _DIGIT_BITS * (count > _MOST_DIGIT)
            while count >> shift > _MOST_DIGIT:
                shift += _DIGIT_BITS
            while shift > _DIGIT_BITS:
                cells[np.uint64(length)] = gap << _DIGIT_BITS | count >> shift & _MOST_DIGIT
                gap, shift, length = 0, shift - _DIGIT_BITS, length + 1
            # One or two digits are left. Both are written, as a branch would be unpredictable.
            cells[np.uint64(length)] = gap << _DIGIT_BITS | count >> shift & _MOST_DIGIT
            cells[np.uint64(length + 1)] = count & _MOST_DIGIT
            length += 1 + (shift > 0)
    return length


@kernel
def _encode_rows(offsets: Ints, columns: Ints, counts: Ints, row: Row, table: Table) -> None:
    for number in range(len(offsets) - 1):
        for at in range(offsets[number], offsets[number + 1]):
            add_count(row, columns[at], counts[at])
        table.offsets[number + 1] = flush(row, table, table.offsets[number])


@kernel
def _add(own: Table, other: Table, sources: Ints, moves: Ints, row: Row, total: Table) -> None:
    """Fill `total` as `Table.plus` says. Empty `moves` leave the columns as they are."""
    for number, source in enumerate(sources):
        length = total.offsets[number]
        if source < 0 or other.offsets[source] == other.offsets[source + 1]:
            length = copy_row(own, number, total.cells, length)
        elif own.offsets[number] == own.offsets[number + 1] and not len(moves):
            length = copy_row(other, source, total.cells, length)
        else:
            add_row(own, number, row)
            for at in range(decode(other, source, row)):
                column = row.columns[at]
                add_count(row, moves[column] if len(moves) else column, row.counts[at])
            length = flush(row, total, length)
        total.offsets[number + 1] = length


@kernel
def _add_all(table: Table, row: Row) -> None:
    for number in range(len(table.offsets) - 1):
        add_row(table, number, row)
