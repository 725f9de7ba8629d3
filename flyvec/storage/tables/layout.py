"""How a delimited table is laid out: its delimiter, where it starts, and its columns.

The first lines are read with each usual delimiter. The reading that makes a table of them is
taken. If two do, the user is asked.
"""

import itertools
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from flyvec.errors import FormatError
from flyvec.runtime.checks import whole_number
from flyvec.storage.tables.columns import Column, Rows, folded, position
from flyvec.storage.tables.delimited import filled, split_line, split_rows

DELIMITERS = ("\t", ",", ";", "|", "::")
#: The most lines that may stand above a header.
MAX_TITLE_LINES = 20
_SAMPLE_LINES, _SAMPLE_CHARS = 200, 1 << 20
_QUOTED_OR_DECIMAL_COMMA = re.compile(r'"[^"]*"|(?<=\d),(?=\d)')


class Layout(NamedTuple):
    """A way to read a table."""

    delimiter: str
    #: The number of lines above the first row of data.
    start: int
    #: A row with more cells holds an unquoted delimiter. None if that does no harm.
    width: int | None
    positions: list[int]
    header: list[str] | None = None

    def read(self, lines: Iterable[str], name: str) -> Rows:
        """Yield each row's line number and wanted cells. Joined files may repeat the header."""
        needed, width = max(self.positions) + 1, self.width
        for number, cells in split_rows(lines, name, self.delimiter, self.start, width or 0):
            if len(cells) < needed or (width and "".join(cells[width:]).strip()):
                raise _uneven(name, number, cells, max(needed, width or 0), self.delimiter)
            if cells != self.header or len(cells) == 1:
                yield number, [cells[at] for at in self.positions]


class Sample(NamedTuple):
    """The first rows of a table, each with its line number, as one delimiter splits them."""

    delimiter: str
    rows: list[tuple[int, list[str]]]

    @classmethod
    def of(cls, head: list[str], delimiter: str, start: int = 0) -> "Sample":
        rows = []
        with suppress(FormatError):  # The sample may end inside a quoted cell.
            for row in split_rows(head, "", delimiter, start):
                rows.append(row)
        return cls(delimiter, rows)

    @property
    def width(self) -> int:
        """The usual number of cells in a row. In a tie, later rows count, as titles come first."""
        return statistics.mode([len(cells) for _, cells in reversed(self.rows)] or [1])

    def count(self, width: int) -> int:
        return sum(len(cells) == width for _, cells in self.rows)

    def without_titles(self) -> "Sample":
        width = self.width
        rows = itertools.dropwhile(
            lambda row: len(row[1]) != width or filled(row[1]) < 2, self.rows
        )
        return Sample(self.delimiter, list(rows))


def first_lines(lines: Iterator[str]) -> list[str]:
    """Take from `lines` enough to tell the layout."""
    head, size = [], 0
    for line in itertools.islice(lines, _SAMPLE_LINES):
        head.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARS:
            break
    return head


def possible_headers(
    head: list[str], delimiter: str | None
) -> Iterator[tuple[int, str, list[str]]]:
    """Yield the number, the delimiter and the cells of each top line, split in each usual way."""
    for number, line in enumerate(head[: MAX_TITLE_LINES + 1], 1):
        for each in [delimiter] if delimiter else DELIMITERS:
            yield number, each, split_line(line, each)


def sample_rows(head: list[str], name: str, delimiter: str | None) -> Sample:
    """The first rows, split at the one delimiter that makes a table of them, or else at tabs."""
    samples = [Sample.of(head, each) for each in ([delimiter] if delimiter else DELIMITERS)]
    tables = [sample for sample in samples if 0 < len(sample.rows) >= 2 * sample.count(1)]
    if not tables or tables[0] is samples[0]:  # Unlike the others, a tab is never punctuation.
        return samples[0]
    most = max(sample.count(sample.width) for sample in tables)
    tables = [sample for sample in tables if sample.count(sample.width) >= 0.9 * most]
    bare = _QUOTED_OR_DECIMAL_COMMA.sub("", "".join(head))
    tables = [sample for sample in tables if sample.delimiter in bare] or tables
    tables = [sample for sample in tables if len(sample.rows[0][1]) == sample.width] or tables
    if len(tables) > 1:
        raise FormatError(
            f"{name} reads as a table with {' or '.join(repr(t.delimiter) for t in tables)} "
            "between its cells; say which with delimiter= (--delimiter)"
        )
    return tables[0]


def find_layout(
    head: list[str], name: str, columns: Sequence[Column], delimiter: str | None
) -> Layout:
    """The layout of a table that starts with `head`. It has a header if a column is named."""
    for column in columns:
        if not isinstance(column, str):
            whole_number("a column's position", column, 0)
    if any(isinstance(column, str) for column in columns):
        return _with_header(head, name, columns, delimiter)
    sample, positions = sample_rows(head, name, delimiter), list(map(int, columns))
    width = sample.width
    if sample.delimiter == "\t" and max(positions) < width - 1:
        return Layout("\t", 0, None, positions)
    for number, cells in sample.rows if delimiter is None else ():
        if len(cells) < width:  # Then the delimiter may be mere punctuation.
            raise _uneven(name, number, cells, width, sample.delimiter)
    return Layout(sample.delimiter, 0, width, positions)


def _with_header(
    head: list[str], name: str, columns: Sequence[Column], delimiter: str | None
) -> Layout:
    names = [column for column in columns if isinstance(column, str)]
    found = [
        (number, each, cells)
        for number, each, cells in possible_headers(head, delimiter)
        if set(map(folded, names)) <= set(map(folded, cells))
    ]
    if not found:
        raise FormatError(
            f"{name} has no header row with {' and '.join(map(repr, names))}; it starts "
            f"{''.join(head).strip()[:80]!r}; name a column that it has, give its position, "
            "or, if something unusual parts the cells, pass delimiter= (--delimiter)"
        )

    def heads_a_table(number: int, each: str, cells: list[str]) -> bool:
        below = Sample.of(head, each, number)
        return filled(cells) > 1 and 2 * below.count(1) < len(below.rows)

    # A title or a text may spell a column's name too.
    number, each, cells = next((header for header in found if heads_a_table(*header)), found[0])
    positions = [position(c, cells, name) if isinstance(c, str) else int(c) for c in columns]
    return Layout(each, number, len(cells), positions, cells)


def _uneven(name: str, number: int, cells: list[str], width: int, delimiter: str) -> FormatError:
    return FormatError(
        f"{name}, line {number}: its {len(cells)} cells do not match the {width} columns; correct "
        f"or remove the line, quote each cell that holds {delimiter!r}, or, if that does not part "
        "the cells, pass delimiter= (--delimiter)"
    )
