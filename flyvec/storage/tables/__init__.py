"""Reading columns of CSV, JSON and Parquet tables, and writing CSV."""

import codecs
import csv
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

from flyvec.errors import FormatError
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import Location, shown
from flyvec.storage.streams import stream_blocks
from flyvec.storage.tables.columns import Column as Column, NumberedRows, narrowed as narrowed
from flyvec.storage.tables.delimited import checked_delimiter as checked_delimiter
from flyvec.storage.tables.layout import Table
from flyvec.storage.tables.parquet import PARQUET_MAGIC, parquet_columns
from flyvec.storage.text import Warn, decode_blocks, split_lines

logger = logging.getLogger(__name__)


def read_fields(
    location: str | IO[bytes],
    fields: Sequence[Column],
    delimiter: str | None = None,
    encoding: str | None = None,
    errors: str = "strict",
    on_read: Callable[[int], None] | None = None,
    warn: Warn = logger.warning,
    kinds: Any = str,
) -> NumberedRows:
    """Yield each row's number and its texts in `fields` of a CSV, JSON or Parquet table.

    The number is that of the row's first line, or counts the rows of Parquet or a JSON array. A
    null is None, and a value that is not of `kinds` is an error. An empty file, as Spark writes
    for an empty partition, has no rows.
    """
    name, rest = shown(location), stream_blocks(location, on_read)
    if not (first := next(rest, b"")):
        return
    blocks = itertools.chain([first], rest)
    if first.startswith(PARQUET_MAGIC):
        rows, unit = parquet_columns(blocks, location, fields), "row"
    else:
        lines = split_lines(decode_blocks(blocks, name, encoding, errors, warn), name)
        rows, unit = read_columns(lines, name, fields, delimiter, blanks=True), "line"
    for number, values in rows:
        for at, value in enumerate(values):
            if value is None or value != value:  # pandas marks a missing text with NaN.
                values[at] = None
            elif not isinstance(value, kinds):
                raise FormatError(
                    f"{name}, {unit} {number}: the field {fields[at]!r} holds a "
                    f"{type(value).__name__}, not text; name a field of text"
                )
        yield number, values


def read_numbered_field(
    location: str | IO[bytes], field: Column, **how: Any
) -> Iterator[tuple[int, str | None]]:
    """What `read_fields` yields, for one field."""
    return ((number, text) for number, (text,) in read_fields(location, [field], **how))


def read_columns(
    lines: Iterator[str],
    name: str,
    columns: Sequence[Column],
    delimiter: str | None = None,
    blanks: bool = False,
) -> NumberedRows:
    """Yield the line number and the values in `columns` of each row of a CSV or JSON table.

    The table has a header if any column is given by name. `blanks` asks for rows of empty cells.
    """
    table = Table(lines, name, delimiter)
    columns = list(map(table.resolved, columns))
    if names := [column for column in columns if isinstance(column, str)]:
        table.require_header(names)
    return table.read(columns, blanks)


def write_csv(location: Location, rows: Iterable[Iterable[object]], **dialect: Any) -> None:
    """Write `rows` in UTF-8. `dialect` goes to `csv.writer`."""
    with write_atomically(location) as file:
        csv.writer(codecs.getwriter("utf-8")(file, "replace"), **dialect).writerows(rows)
