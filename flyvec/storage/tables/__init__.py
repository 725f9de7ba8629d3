"""Reading columns of CSV, JSON and Parquet tables, and writing CSV."""

import codecs
import csv
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from flyvec.errors import FormatError
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import Location, shown
from flyvec.storage.streams import stream_blocks
from flyvec.storage.tables.columns import Column, Rows
from flyvec.storage.tables.delimited import checked_delimiter
from flyvec.storage.tables.json_rows import is_json_lines, json_columns, starts_as_json
from flyvec.storage.tables.layout import find_layout, first_lines
from flyvec.storage.tables.parquet import PARQUET_MAGIC, parquet_column
from flyvec.storage.text import decode_blocks, split_lines

__all__ = [
    "Column",
    "checked_delimiter",
    "is_json_lines",
    "narrowed",
    "read_columns",
    "read_field",
    "write_csv",
]

_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def narrowed(text: str) -> str:
    """`text` with ASCII in place of the full-width forms that East Asian keyboards type."""
    return text if text.isascii() else text.translate(_FULL_WIDTH_TO_ASCII)


def read_field(
    location: str,
    field: Column,
    *,
    delimiter: str | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    on_read: Callable[[int], None] | None = None,
) -> Iterator[str | None]:
    """Yield each row's text in one column of a CSV, JSON or Parquet table; None if it is null."""
    name, rest = shown(location), stream_blocks(location, on_read)
    first = next(rest, b"")
    blocks = itertools.chain([first], rest)
    if first.startswith(PARQUET_MAGIC):
        rows, unit = parquet_column(blocks, location, field), "row"
    else:
        lines = split_lines(decode_blocks(blocks, name, encoding, errors), name)
        rows, unit = read_columns(lines, name, [field], delimiter), "line"
    for number, (value,) in rows:
        if value is None or isinstance(value, str):
            yield value
        elif isinstance(value, float) and math.isnan(value):  # As pandas marks a missing text.
            yield None
        else:
            raise FormatError(
                f"{name}, {unit} {number}: the field {field!r} holds a {type(value).__name__}, "
                "not text; name a field of text"
            )


def read_columns(
    lines: Iterator[str], name: str, columns: Sequence[Column], delimiter: str | None = None
) -> Rows:
    """Yield the line number and the values in `columns` of each row of a CSV or JSON table."""
    delimiter = checked_delimiter(delimiter)
    head = first_lines(lines)
    lines = itertools.chain(head, lines)
    if delimiter is None and starts_as_json("".join(head)):
        return json_columns(lines, name, columns)
    return find_layout(head, name, columns, delimiter).read(lines, name)


def write_csv(location: Location, rows: Iterable[Iterable[object]], **dialect: Any) -> None:
    """Write `rows` in UTF-8. `dialect` goes to `csv.writer`."""
    with write_atomically(location) as file:
        csv.writer(codecs.getwriter("utf-8")(file, "replace"), **dialect).writerows(rows)
