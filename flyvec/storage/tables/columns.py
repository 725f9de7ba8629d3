"""Finding a column by its name, whatever the table's format."""

from collections.abc import Iterator, Sequence
from typing import Any

from flyvec.errors import FormatError

#: A column's name, or its position from 0.
Column = str | int
#: Each row's number in its file, and its values.
Rows = Iterator[tuple[int, list[Any]]]


def folded(column: object) -> str:
    """A column's name without regard to case and spacing."""
    return " ".join(str(column).split()).casefold()


def position(column: Column, names: Sequence[str], where: str) -> int:
    """The position of `column` among `names`. An exact match outranks one in another case."""
    found = [at for at, name in enumerate(names) if name.strip() == str(column)]
    found = found or [at for at, name in enumerate(names) if folded(name) == folded(column)]
    if not found:
        raise FormatError(f"{where} has no field {column!r}; name one of {names[:20]!r:.400}")
    if len(found) > 1:
        raise FormatError(
            f"{where} has {len(found)} columns named {column!r}; rename one, or, in CSV, "
            f"give its position instead: {' or '.join(map(str, found[:5]))}"
        )
    return found[0]
