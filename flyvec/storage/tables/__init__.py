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
from flyvec.storage.tables.columns import Column, NumberedRows, narrowed
from flyvec.storage.tables.delimited import checked_delimiter
from flyvec.storage.tables.json_rows import is_json_lines
from flyvec.storage.tables.layout import Table
from flyvec.storage.tables.parquet import PARQUET_MAGIC, parquet_column
from flyvec.storage.text import decode_blocks, split_lines

__all__ = ["Column", "checked_delimiter", "is_json_lines", "narrowed", "read_columns", "read_field"]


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
) -> NumberedRows:
    """Yield the line number and the values in `columns` of each row of a CSV or JSON table.

    The table has a header if any column is given by name.
    """
    table = Table(lines, name, delimiter)
    if names := [column for column in columns if isinstance(column, str)]:
        table.require_header(names)
    return table.read(columns)


def write_csv(location: Location, rows: Iterable[Iterable[object]], **dialect: Any) -> None:
    """Write `rows` in UTF-8. `dialect` goes to `csv.writer`."""
    with write_atomically(location) as file:
        csv.writer(codecs.getwriter("utf-8")(file, "replace"), **dialect).writerows(rows)
