"""Finding a text table's format, delimiter, header and columns, and reading its rows.

The first lines are split at each usual delimiter, and the one that makes a table of them is taken.
If two do, the user is asked to choose.
"""

import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from contextlib import suppress

from flyvec.errors import FormatError
from flyvec.runtime.checks import whole_number
from flyvec.storage.tables import delimited
from flyvec.storage.tables.columns import Column, Digits, Name, NumberedRows, position, positions
from flyvec.storage.tables.delimited import DELIMITERS, filled, split_line, split_rows
from flyvec.storage.tables.json_rows import json_columns, json_objects, starts_as_json

#: The most lines that may stand above a header.
MAX_TITLE_LINES = 20
SAMPLE_LINES = 200
_SAMPLE_CHARS = 1 << 20
_QUOTED_OR_DECIMAL_COMMA = re.compile(r'"[^"]*"|(?<=\d),(?=\d)')
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+\s*")

#: The first rows of a table, by their line numbers.
Sample = dict[int, list[str]]


class Table:
    """A CSV, TSV or JSON table. Its first lines are read at once, to tell its layout.

    Attributes:
        delimiter: What separates the cells, once that is given or found.
        names: The header's cells, once it is found. In JSON, the first objects' keys.
        start: The number of lines above the first row of data.
    """

    def __init__(self, lines: Iterator[str], name: str, delimiter: str | None = None) -> None:
        self.name, self.delimiter, self.start = name, delimited.checked_delimiter(delimiter), 0
        self._head, size = [], 0
        for line in itertools.islice(lines, SAMPLE_LINES):
            self._head.append(line)
            if (size := size + len(line)) > _SAMPLE_CHARS:
                break
        self._lines = itertools.chain(self._head, lines)
        self.is_json = delimiter is None and starts_as_json("".join(self._head))
        objects = json_objects(self._lines, name) if self.is_json else iter(())
        first = list(itertools.islice(objects, filled(self._head)))
        self._objects = itertools.chain(first, objects)
        self.names: list[str] = list({key: None for *_, row in first for key in row})

    def find_header(self, wanted: Sequence[Name]) -> bool:
        """Look among the top lines for a header that has all the `wanted` names."""
        if self.is_json:
            return True
        headers = [
            (end, delimiter, cells)
            for start in range(self.start, min(len(self._head), MAX_TITLE_LINES + 1))
            for delimiter in ([self.delimiter] if self.delimiter else DELIMITERS)
            for end, cells in [self._row_at(start, delimiter)]
            if all(positions(name, cells) for name in wanted)
        ]
        # A title or a text may spell a column's name too.
        likely = (header for header in headers if self._heads_a_table(*header))
        if headers:
            self.start, self.delimiter, self.names = next(likely, headers[0])
        return bool(headers)

    def resolved(self, column: Column) -> Column:
        """`column`, or its name if it is `Digits` that the table's header has.

        A row of data may hold that number too, so the row must show itself to be a header: by
        having that number above words, or a word above numbers.
        """
        if not isinstance(column, Digits) or self.is_json:
            return column
        width = _usual_width(sample := self.sample(0))
        top, *rows = [cells for cells in sample.values() if len(cells) == width] or [[]]
        if not (found := positions(column, top)):
            return column
        below = [{bool(_NUMBER.fullmatch(row[at])) for row in rows} for at in range(width)]
        words = [at for at, cell in enumerate(top) if not _NUMBER.fullmatch(cell) and at != column]
        is_header = below[found[0]] == {False} or any(below[at] == {True} for at in words)
        is_no_position = column >= width or str(column) != repr(column)
        return str(column) if is_header or is_no_position else column

    def require_header(self, names: Sequence[str]) -> None:
        """Find the header that has `names`, or raise."""
        if not self.find_header(names):
            raise self._error(
                f"has no header row with {' and '.join(map(repr, names))}",
                "name a column that it has, give its position, or, if something unusual parts the "
                "cells, pass delimiter= (--delimiter)",
            )

    def skip_titles(self) -> list[str]:
        """Make the table start at its first full row, and return that row."""
        self.delimiter = self._find_delimiter()
        sample = self.sample(self.start)
        width = _usual_width(sample)
        for number, cells in sample.items():
            if len(cells) == width and filled(cells) > 1:
                self.start = number - 1
                return cells
        raise self._error(
            "is not a table of two or more columns, for record= and item=",
            "name what parts them with delimiter= (--delimiter)",
        )

    def read(self, columns: Sequence[Column], blanks: bool = False) -> NumberedRows:
        """Yield each row's line number and its cells in `columns`.

        A header that is repeated further down, as in joined files, is skipped. So are rows of
        empty cells, unless `blanks` asks for them.
        """
        if self.is_json:
            yield from json_columns(self._objects, self.name, columns)
            return
        places = [self.position(column) for column in columns]
        delimiter, needed = self._find_delimiter(), max(places) + 1
        width = len(self.names) or self._width_without_header(delimiter, needed)
        for number, cells in split_rows(self._lines, self.name, delimiter, self.start, width):
            if not "".join(cells).strip():
                yield from [(number, [""] * len(places))] * blanks
            elif len(cells) < needed or (width and "".join(cells[width:]).strip()):
                raise self._uneven(number, cells, max(needed, width), delimiter)
            elif cells != self.names or len(cells) == 1:
                yield number, [cells[at] for at in places]

    def position(self, column: Column) -> int:
        """The position of a column that is given by its name or its position."""
        if isinstance(column, str):
            return position(column, self.names, self.name)
        return whole_number("a column's position", column, 0)

    def sample(self, start: int, delimiter: str | None = None) -> Sample:
        """The first rows after `start` lines, split at `delimiter` or else at the table's own."""
        rows = split_rows(self._head, "", delimiter or self._find_delimiter(), start)
        sample: Sample = {}
        with suppress(FormatError):  # The sample may end inside a quoted cell.
            sample.update(row for row in rows if filled(row[1]))
        return sample

    def _row_at(self, start: int, delimiter: str) -> tuple[int, list[str]]:
        """The last line's number and the cells of the row that follows `start` lines."""
        with suppress(FormatError, StopIteration):
            number, cells = next(split_rows(self._head, "", delimiter, start))
            return number + "".join(cells).count("\n"), cells
        return start + 1, split_line(self._head[start], delimiter)

    def _heads_a_table(self, number: int, delimiter: str, cells: list[str]) -> bool:
        below = self.sample(number, delimiter)
        return filled(cells) > 1 and 2 * _count(below, 1) < len(below)

    def _find_delimiter(self) -> str:
        """The known delimiter, else the one that makes a table of the sample, else a tab."""
        if self.delimiter:
            return self.delimiter
        samples = {delimiter: self.sample(self.start, delimiter) for delimiter in DELIMITERS}
        found = [mark for mark, rows in samples.items() if 0 < len(rows) >= 2 * _count(rows, 1)]
        if not found or "\t" in found:  # Unlike the others, a tab is never punctuation.
            return "\t"
        widths = {mark: _usual_width(samples[mark]) for mark in found}
        even_rows = {mark: _count(samples[mark], widths[mark]) for mark in found}
        found = [mark for mark in found if even_rows[mark] >= 0.9 * max(even_rows.values())]
        bare = _QUOTED_OR_DECIMAL_COMMA.sub("", "".join(self._head))
        found = [mark for mark in found if mark in bare] or found
        found = [m for m in found if len(next(iter(samples[m].values()))) == widths[m]] or found
        if len(found) > 1:
            raise FormatError(
                f"{self.name} reads as a table with {' or '.join(map(repr, found))} "
                "between its cells; say which with delimiter= (--delimiter)"
            )
        return found[0]

    def _width_without_header(self, delimiter: str, needed: int) -> int:
        """The most cells that a row may have, or 0 if further ones do no harm."""
        width = _usual_width(sample := self.sample(self.start, delimiter))
        if delimiter == "\t" and needed < width:
            return 0
        for number, cells in sample.items():
            if len(cells) < width and not self.delimiter:  # It may be mere punctuation.
                raise self._uneven(number, cells, width, delimiter)
        return width

    def _error(self, problem: str, remedy: str) -> FormatError:
        start = "".join(self._head).strip()[:80]
        return FormatError(f"{self.name} {problem}; it starts {start!r}; {remedy}")

    def _uneven(self, number: int, cells: list[str], width: int, delimiter: str) -> FormatError:
        return FormatError(
            f"{self.name}, line {number}: its {len(cells)} cells do not match the {width} columns; "
            f"correct or remove the line, quote each cell that holds {delimiter!r}, or, if that "
            "does not part the cells, pass delimiter= (--delimiter)"
        )


def _usual_width(sample: Sample) -> int:
    """The most common number of cells in a row. In a tie later rows win, as titles come first."""
    return statistics.mode([len(cells) for cells in reversed(sample.values())] or [1])


def _count(sample: Sample, width: int) -> int:
    return sum(len(cells) == width for cells in sample.values())
