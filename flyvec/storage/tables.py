"""Reading named columns from JSON Lines and from CSV as spreadsheets save it, and writing CSV."""

import csv
import io
import itertools
import json
import statistics
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from flyvec.errors import FormatError
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import Location

#: A column's name or, in a table without a header, its position from 0.
Column = str | int

_SEPARATORS = "\t,;|"
_MOST_TITLE_ROWS = 20
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_LONGEST_CELL = 2**31 - 1


def narrowed(text: str) -> str:
    """`text` with ASCII in place of the full-width forms that East Asian keyboards type."""
    return text if text.isascii() else text.translate(_NARROW)


def is_json_lines(line: str) -> bool:
    """Whether a file that starts with `line` has a JSON object on each line."""
    with suppress(ValueError, RecursionError):
        return line.lstrip().startswith("{") and isinstance(json.loads(line), dict)
    return False


def read_columns(
    lines: Iterator[str], name: str, columns: Sequence[Column]
) -> Iterator[tuple[int, list[Any]]]:
    """Yield each row's line number and its values in `columns`. Blank rows are passed over."""
    head = list(itertools.islice(lines, _MOST_TITLE_ROWS + 1))
    first = next((line for line in head if line.strip()), "")
    lines = itertools.chain(head, lines)
    if first.lstrip().startswith("{"):
        return _json_rows(lines, name, columns)
    return _csv_rows(lines, head, name, columns)


def write_csv(location: Location, rows: Iterable[Iterable[object]], **dialect: Any) -> None:
    """Write `rows` in UTF-8. `dialect` goes to `csv.writer`."""
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    with write_atomically(location) as file:
        file.write(text.getvalue().encode(errors="replace"))


def first_rows(head: list[str]) -> tuple[int, list[list[str]]]:
    """The line at which a table of several columns starts, after any titles, and its rows."""
    best: tuple[int, int, list[list[str]]] = (0, 0, [[]])
    for separator in _SEPARATORS:
        rows = [next(csv.reader([line], delimiter=separator), []) for line in head]
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        widths = [len(row) for row, cells in zip(rows, filled, strict=True) if cells > 1]
        if widths and widths.count(width := statistics.mode(widths[::-1])) > best[0]:
            start = next(n for n, row in enumerate(rows) if len(row) == width and filled[n] > 1)
            best = widths.count(width), start, [list(map(str.strip, row)) for row in rows[start:]]
    return best[1:]


def _key(cell: object) -> str:
    return " ".join(str(cell).split()).casefold()


def _json_rows(
    lines: Iterator[str], name: str, columns: Sequence[Column]
) -> Iterator[tuple[int, list[Any]]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            folded = {_key(key): value for key, value in row.items()}
        except (ValueError, AttributeError, RecursionError):
            raise FormatError(
                f"{name}, line {number} is not a JSON object; put one whole object on each line"
            ) from None
        if missing := [column for column in columns if _key(column) not in folded]:
            raise FormatError(
                f"{name}, line {number} has no field {missing[0]!r}; name one of {list(row)[:20]}"
            )
        yield number, [row.get(column, folded[_key(column)]) for column in columns]


def _csv_layout(
    head: list[str], name: str, columns: Sequence[Column]
) -> tuple[str, int, int, list[int]]:
    """The separator, the lines before the first row, the table's width and where `columns` are."""
    if all(isinstance(column, int) for column in columns):
        filled = [line for line in head if line.strip()]
        separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in filled))
        return separator, 0, _LONGEST_CELL, [int(column) for column in columns]
    wanted = [_key(column) for column in columns]
    found = []
    for (number, line), separator in itertools.product(enumerate(head, 1), _SEPARATORS):
        cells = [_key(cell) for cell in next(csv.reader([line], delimiter=separator), [])]
        if set(wanted) <= set(cells):
            found.append((separator, number, len(cells), [cells.index(key) for key in wanted]))
    if not found:
        raise FormatError(
            f"{name} has no header row with {' and '.join(map(repr, columns))}; it starts "
            f"{''.join(head).strip()[:80]!r}; name a column that it has, or give its position"
        )
    # A title may spell a column's name too, but the header has several cells.
    return next((layout for layout in found if layout[2] > 1), found[0])


def _csv_rows(
    lines: Iterator[str], head: list[str], name: str, columns: Sequence[Column]
) -> Iterator[tuple[int, list[Any]]]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    separator, skipped, width, places = _csv_layout(head, name, columns)
    # Tab-separated files seldom escape their quotes.
    rows = csv.reader(
        itertools.islice(lines, skipped, None), delimiter=separator, strict=separator != "\t"
    )
    try:
        for row in rows:
            if not "".join(row).strip():
                continue
            if len(row) <= max(places) or "".join(row[width:]).strip():
                raise csv.Error(f"its {len(row)} cells do not match the columns")
            yield skipped + rows.line_num, [row[place] for place in places]
    except csv.Error as error:
        raise FormatError(
            f"{name}, line {skipped + rows.line_num}: {error}; "
            f"quote each cell that holds {separator!r} or a quote, or remove the line"
        ) from None
