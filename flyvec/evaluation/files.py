"""Reading the lines of scoring files, and splitting them at whichever delimiter suits."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from flyvec.errors import FormatError
from flyvec.storage.locations import shown
from flyvec.storage.tables.delimited import split_line
from flyvec.storage.tables.layout import DELIMITERS
from flyvec.storage.text import read_lines

T = TypeVar("T")

MAX_SCORING_LINES = 1_000_000
MAX_SCORING_CHARS = 1 << 26


def scoring_lines(location: str, encoding: str | None = None) -> list[str]:
    """All the lines of a file of pairs or analogies. Such files are small, and are read whole."""
    lines, size = [], 0
    for line in read_lines(location, encoding):
        lines.append(line)
        size += len(line)
        if len(lines) > MAX_SCORING_LINES or size > MAX_SCORING_CHARS:
            raise FormatError(
                f"{shown(location)} is past the limit for a scoring file, {MAX_SCORING_LINES:,} "
                f"lines or {MAX_SCORING_CHARS:,} characters; check the name, or score a sample"
            )
    return lines


def parsed(
    line: str, parse: Callable[[list[str]], T | None], delimiters: Sequence[str] = DELIMITERS
) -> T | None:
    """What `parse` makes of `line` at the first delimiter that suits it, or None."""
    return next(filter(None, (parse(split_line(line, mark)) for mark in delimiters)), None)
