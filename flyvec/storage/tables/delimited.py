"""Splitting delimited text (CSV, TSV) into rows of cells, with Python's CSV reader."""

import importlib.util
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from flyvec.errors import FormatError, SettingsError
from flyvec.storage.text import MAX_LINE_CHARS

T = TypeVar("T")

DELIMITERS = ("\t", ",", ";", "|", "::")
#: The most lines in a row, and the most delimiters in a line.
MAX_ROW_PARTS = 1_000_000


def _own_csv_module() -> Any:
    """A second instance of the C module behind `csv`, which has its own limit on a cell's size.

    `csv.field_size_limit` would change the limit for the whole process.
    """
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE_CHARS)
    return module


_csv = _own_csv_module()


def checked_delimiter(delimiter: object) -> str | None:
    """The user's `delimiter`. Since a shell makes a tab hard to type, it may be spelled out."""
    if delimiter is None:
        return None
    if not isinstance(delimiter, str) or not delimiter or set(delimiter) & set('"\r\n'):
        raise SettingsError(
            f"delimiter is {delimiter!r}; pass what stands between the cells, "
            "such as ',', ';', 'tab' or '::'"
        )
    return "\t" if delimiter.lower() in ("tab", "\\t") else delimiter


def filled(cells: list[str]) -> int:
    """How many of `cells` are not blank."""
    return sum(bool(cell.strip()) for cell in cells)


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line. Quotes that do not enclose a whole cell are part of its text."""
    if delimiter == " ":
        return line.split(maxsplit=MAX_ROW_PARTS)
    if '"' in line and len(delimiter) == 1 and line.count(delimiter) <= MAX_ROW_PARTS:
        with suppress(_csv.Error):
            cells: list[str] = next(_csv.reader([line], delimiter=delimiter, strict=True))
            if delimiter != "\t" or len(cells) == line.count("\t") + 1:
                return cells
    return line.removesuffix("\n").split(delimiter, MAX_ROW_PARTS)


def parse_line(
    line: str, parse: Callable[[list[str]], T | None], delimiters: Sequence[str] = DELIMITERS
) -> T | None:
    """What `parse` makes of `line` at the first delimiter that suits it, or None."""
    return next(filter(None, (parse(split_line(line, mark)) for mark in delimiters)), None)


def split_rows(
    lines: Iterable[str], name: str, delimiter: str, start: int = 0, width: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that is not blank, after `start` lines.

    A quoted cell may span lines, as in RFC 4180. But most programs write TSV without quoting, so
    there the first quote that does not fit makes each further line a row of its own.
    `width` is the number of cells to expect in the first row, if that is known.
    """
    lines, number = itertools.islice(lines, start, None), start + 1
    row_lines: list[str] = []
    if len(delimiter) == 1 and delimiter != " ":
        try:
            recorded = _recording(row_lines, lines, delimiter)
            for cells in _csv.reader(recorded, delimiter=delimiter, strict=True):
                if delimiter == "\t" and _joins_whole_rows(cells, row_lines, width or len(cells)):
                    break
                if "".join(cells).strip():
                    width = len(cells)
                    yield number, cells
                number += len(row_lines)
                row_lines.clear()
        except _csv.Error as error:
            if delimiter != "\t":
                raise FormatError(
                    f"{name}, line {number}: the row does not end as CSV does ({error}); close "
                    "each quote at the end of its cell and double those inside it, or, if "
                    f"{delimiter!r} does not part the cells, pass delimiter= (--delimiter)"
                ) from None
    for offset, line in enumerate(itertools.chain(row_lines, lines)):
        if filled(cells := split_line(line, delimiter)):
            yield number + offset, cells


def _recording(row_lines: list[str], lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Yield `lines` within the limits on a row, and append each to `row_lines`.

    The caller empties that list after each row.
    """
    size = 0
    for line in lines:
        size = len(line) + (size if row_lines else 0)
        row_lines.append(line)
        if size > MAX_LINE_CHARS + 1:
            raise _csv.Error(f"the row exceeds the limit of {MAX_LINE_CHARS:,} characters")
        if len(row_lines) > MAX_ROW_PARTS or line.count(delimiter) > MAX_ROW_PARTS:
            raise _csv.Error(f"the row exceeds the limit of {MAX_ROW_PARTS:,} lines or delimiters")
        yield line


def _joins_whole_rows(cells: list[str], row_lines: list[str], width: int) -> bool:
    """Whether stray quotes made one row of lines that each have the `width` of a whole row."""
    tabs = [line.count("\t") for line in row_lines if line.strip()]
    return sum(tabs) >= len(cells) and set(tabs) == {width - 1}
