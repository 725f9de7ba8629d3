"""Reading a table's cells as names of columns and as numbers, whatever the table's format."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from flyvec.errors import FormatError

#: A column's name, or its position from 0.
Column = str | int
#: A column's name, or a pattern for its usual names in lower case.
Name = str | re.Pattern[str]
#: Each row's number in its file, and its values.
NumberedRows = Iterator[tuple[int, list[Any]]]

#: What stands between the cells in a text that is made of several.
BETWEEN_FIELDS = " | "

_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
# The digits are bounded, so that the number and its square are finite.
_NUMBER = re.compile(r"[-+]?(\d{1,30}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?")
#: How databases, R, pandas, spreadsheets and people write a missing value.
_MISSING = re.compile(
    r"[-\u2013\u2014?.]*|\\N|NaT|[(<]?(null|NULL|Null|None|NONE|none|nil|NA)[>)]?|-?(nan|NaN)"
    r"|(?i:#?n/a|n\.a\.|undefined)|#(NA|NULL!|REF!|VALUE!|NAME\?|NUM!|DIV/0!)"
)


class MissingFieldError(FormatError):
    """A table has no column of some name."""


class Digits(int):
    """A column that was typed as a number: a name if the table has it, and else a position."""

    typed: str

    def __str__(self) -> str:
        return self.typed


def typed_column(text: str) -> Column:
    """The column that `text` stands for on the command line."""
    if not text.isdecimal():
        return text
    (column := Digits(text)).typed = text
    return column


def is_missing(cell: str) -> bool:
    """Whether `cell` is blank, or stands for a value that is not known."""
    return _MISSING.fullmatch(cell.strip()) is not None


def narrowed(text: str) -> str:
    """`text` with ASCII in place of the full-width forms that East Asian keyboards type."""
    return text if text.isascii() else text.translate(_FULL_WIDTH_TO_ASCII)


def number_in(cell: str) -> float | None:
    """The number that `cell` holds, if any. It may have a decimal comma."""
    text = narrowed(cell).strip().replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _folded(column: object) -> str:
    return " ".join(str(column).split()).casefold()


def positions(column: Name | int, names: Sequence[str]) -> list[int]:
    """Where `names` has `column`. Case and spacing count only to choose among several matches."""
    if isinstance(column, re.Pattern):
        return [at for at, name in enumerate(names) if column.fullmatch(_folded(name))]
    exact = [at for at, name in enumerate(names) if name.strip() == str(column)]
    return exact or [at for at, name in enumerate(names) if _folded(name) == _folded(column)]


def position(column: Column, names: Sequence[str], where: str) -> int:
    """The one position of `column` among `names`. `where` names the table in an error."""
    if not (found := positions(column, names)):
        raise MissingFieldError(f"{where} has no field {column!r}; name one of {names[:20]!r:.400}")
    if len(found) > 1:
        raise FormatError(
            f"{where} has {len(found)} columns named {column!r}; rename one, or, in CSV, "
            f"give its position instead: {' or '.join(map(str, found[:5]))}"
        )
    return found[0]
