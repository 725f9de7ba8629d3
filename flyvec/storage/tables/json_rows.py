"""Tables in JSON: an object on each line, or one array of objects."""

import io
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from flyvec.errors import FormatError
from flyvec.storage.tables.columns import Column, NumberedRows, position, positions
from flyvec.storage.text import MAX_LINE_CHARS

#: Each object of a table, after its number and its place as a message gives it.
Objects = Iterator[tuple[int, str, dict[Any, Any]]]

#: It keeps numbers as they are written, since a title may be 1984, and a version 1.10.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_KEYS_TO_NAME = 20
_START = re.compile(r'\s*(\{\s*(["}]|$)|\[\s*([{"]|\]\s*$|$))')


def starts_as_json(text: str) -> bool:
    """Whether `text` starts as a JSON object does, or an array of objects or strings."""
    return _START.match(text) is not None


def _decoded(line: str) -> Any:
    """The JSON value on `line`, or None."""
    with suppress(ValueError, RecursionError):
        return DECODER.decode(line.lstrip("\ufeff"))  # Joined files keep their BOMs.


def is_json_lines(line: str) -> bool:
    """Whether a file that starts with `line` has a JSON object on each line."""
    return isinstance(_decoded(line), dict)


def json_columns(objects: Objects, name: str, columns: Sequence[Column]) -> NumberedRows:
    """Yield each object's number and its values in `columns`.

    A key that is left out is null, as Spark writes it. One that no object has is an error.
    """
    missing, keys_seen = list(columns), dict[str, None]()
    for number, where, row in objects:
        yield number, [row[c] if c in row else _value(row, c, where) for c in columns]
        if missing:
            missing = [column for column in missing if not positions(column, list(row))]
            keys_seen |= dict.fromkeys(row) if len(keys_seen) < _KEYS_TO_NAME else {}
    for column in missing:
        position(column, list(keys_seen), name)  # Raises, and lists the keys.


def _value(row: dict[str, Any], column: Column, where: str) -> Any:
    """The value of the key that differs from `column` in case or spacing, or else None."""
    keys = list(row)
    return row[keys[position(column, keys, where)]] if positions(column, keys) else None


def json_objects(lines: Iterator[str], name: str) -> Objects:
    """Yield the objects of JSON Lines, or of one JSON array."""
    texts = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for count, (number, line) in enumerate(texts):
        if count == 0 and line.lstrip().startswith("["):
            yield from _array_objects(itertools.chain(["\n"] * (number - 1), [line], lines), name)
            return
        if not isinstance(row := _decoded(line), dict):
            raise FormatError(
                f"{name}, line {number} is not a JSON object; put one whole object on each line"
            )
        yield number, f"{name}, line {number}", row


def _array_objects(lines: Iterator[str], name: str) -> Objects:
    text = io.StringIO()
    for line in lines:
        text.write(line)
        if text.tell() > MAX_LINE_CHARS:
            raise FormatError(
                f"{name} is one JSON array, past the limit of {MAX_LINE_CHARS:,} characters; "
                "make JSON Lines of it, which may be of any size: jq -c '.[]'"
            )
    try:
        rows = DECODER.decode(text.getvalue())
    except (ValueError, RecursionError) as error:
        raise FormatError(
            f"{name} is not one whole JSON array ({error}); correct it, or give JSON Lines"
        ) from None
    for number, row in enumerate(rows, 1):
        where = f"{name}, element {number}"
        if not isinstance(row, dict):
            raise FormatError(
                f"{where} is a {type(row).__name__}, which has no fields; give an array of objects"
            )
        yield number, where, row
