"""Splitting delimited text (CSV, TSV) into rows of cells, with Python's CSV reader."""

import importlib.util
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from flyvec.errors import FormatError, SettingsError
from flyvec.storage.text import MAX_LINE_CHARS

T = TypeVar("T")

DELIMITERS = ("\t", ",", ";", "|", "::")
#: The most lines in a row, and the most delimiters in a line.
MAX_ROW_PARTS = 1_000_000
_QUOTE_BY_SPACE = re.compile(r'"(?:[ \t\xa0]|(?<=[ \t\xa0]"))')

# A second instance of the C module behind `csv`, as its limit on a cell holds for all its users.
_spec: Any = importlib.util.find_spec("_csv")
_csv: Any = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_csv)
_csv.field_size_limit(MAX_LINE_CHARS)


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
    if '"' in line and len(delimiter) == 1:
        with suppress(_csv.Error):
            cells: list[str] = next(_reader([line], delimiter, []))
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
    """Yield the line number and the cells of each row after `start` lines. A blank line is no row.

    A quoted cell may span lines, as in RFC 4180. But most programs write TSV without quoting, so
    there the first quote that does not fit makes each further line a row of its own.
    `width` is the number of cells to expect in the first row, if that is known.
    """
    lines, number = itertools.islice(lines, start, None), start + 1
    row_lines: list[str] = []
    if len(delimiter) == 1 and delimiter != " ":
        try:
            for cells in _reader(lines, delimiter, row_lines):
                if delimiter == "\t" and _joins_whole_rows(cells, row_lines, width or len(cells)):
                    break
                if len(cells) > 1 or row_lines[0].strip():
                    width = len(cells) if any(cells) else width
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
        if line.strip(" \n"):
            yield number + offset, split_line(line, delimiter)


def _reader(lines: Iterable[str], delimiter: str, row_lines: list[str]) -> Any:
    """A CSV reader that keeps to the limits on a row, and allows spaces around a quoted cell.

    It appends each line to `row_lines`, which the caller empties after each row.
    """
    other = f"[^{re.escape(delimiter)}\n]"
    padded = re.compile(rf'(?<!{other})[ \t\xa0]*+("(?:[^"]++|"")*+(?:"|\Z))[ \t\xa0]*+(?!{other})')

    def checked() -> Iterator[str]:
        size = 0
        for line in lines:
            # A row goes on only inside quotes.
            size, opening = (size + len(line), '"') if row_lines else (len(line), "")
            row_lines.append(line)
            if size > MAX_LINE_CHARS + 1:
                raise _csv.Error(f"it exceeds the limit of {MAX_LINE_CHARS:,} characters")
            if max(len(row_lines), line.count(delimiter)) > MAX_ROW_PARTS:
                raise _csv.Error(f"it exceeds the limit of {MAX_ROW_PARTS:,} lines or delimiters")
            is_plain = delimiter == "\t" or '"' not in line or not _QUOTE_BY_SPACE.search(line)
            yield line if is_plain else "".join(padded.split(opening + line))[len(opening) :]

    return _csv.reader(checked(), delimiter=delimiter, strict=True)


def _joins_whole_rows(cells: list[str], row_lines: list[str], width: int) -> bool:
    """Whether stray quotes made one row of lines that each have the `width` of a whole row."""
    tabs = [line.count("\t") for line in row_lines if line.strip()]
    return sum(tabs) >= len(cells) and set(tabs) == {width - 1}
