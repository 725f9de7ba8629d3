"""Reading word-pair files: two words and a score on each line."""

import csv
import re
import statistics
from collections.abc import Iterable
from typing import NamedTuple

from flyvec.errors import FormatError
from flyvec.storage.tables import narrowed

_NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_PLAIN_NUMBER = str.maketrans(",\N{MINUS SIGN}", ".-")
_NOT_A_NAME = re.compile(
    r"^(|[-?]+|#.+|n/?a|nan|null|none|[-+]?inf(inity)?)$|\d[.,]\d", re.IGNORECASE
)
_MOST_TITLE_ROWS = 10


class WordPair(NamedTuple):
    first: str
    second: str
    score: float


def _cells(line: str, separator: str) -> list[str]:
    cells = line.split() if separator == " " else next(csv.reader([line], delimiter=separator))
    return [cell.strip() for cell in cells]


def _score_column(cells: list[str]) -> int | None:
    """Where the first number after the two words is. It may have a decimal comma."""
    return next((at for at in range(2, len(cells)) if _NUMBER.fullmatch(narrowed(cells[at]))), None)


def _pair(cells: list[str], column: int | None) -> WordPair | None:
    if column is None or column != _score_column(cells) or not (cells[0] and cells[1]):
        return None
    return WordPair(cells[0], cells[1], float(narrowed(cells[column]).translate(_PLAIN_NUMBER)))


def _lacks_its_score(cells: list[str], below: list[str], column: int) -> bool:
    """Whether a row above the first pair is a damaged pair, rather than a title or a header."""
    if len(cells) != len(below):
        return len(cells) > len(below) and bool(re.fullmatch(r"\d+\.\d+", cells[-1]))
    return bool(cells[0] and cells[1] and _NOT_A_NAME.search(cells[column]))


def _without_margin(rows: list[list[str]]) -> list[list[str]]:
    """Drop the empty or row-numbering columns that spreadsheets and pandas put first."""
    while True:
        filled = [row for row in rows if sum(map(bool, row)) > 2][1:] or rows
        if not all(len(row) > 3 and (not row[0] or row[0].isdecimal()) for row in filled):
            return rows
        rows = [row[1:] for row in rows]


def read_word_pairs(
    lines: Iterable[str], name: str, separator: str | None = None
) -> list[WordPair]:
    """Pairs parted by tabs, semicolons, commas, bars or spaces, after any title and header rows."""
    numbered = [
        (number, line.rstrip("\n"))
        for number, line in enumerate(lines, 1)
        if line.strip(' \t\n,;|"\N{NO-BREAK SPACE}') and not re.match(r"#([ #]|\S*$)", line)
    ]
    tables = []
    for mark in [separator] if separator else "\t;|, ":
        try:
            rows = _without_margin([_cells(line, mark) for _, line in numbered] or [[]])
        except csv.Error:
            rows = [[] for _ in numbered]
        # By majority, so that neither a title with a number nor a missing score passes for a pair.
        column = statistics.mode(list(filter(None, map(_score_column, rows[::-1]))) or [None])
        tables.append(([_pair(row, column) for row in rows], rows, column or 0))
    pairs, rows, column = max(tables, key=lambda table: sum(map(bool, table[0])))
    start = next((place for place, pair in enumerate(pairs) if pair), None)
    if start is None or start > _MOST_TITLE_ROWS:
        raise FormatError(
            f"{name} is not a word-pair file; write word TAB word TAB score on each line"
        )
    while start and _lacks_its_score(rows[start - 1], rows[start], column):
        start -= 1
    for (number, line), pair in zip(numbered[start:], pairs[start:], strict=True):
        if pair is None:
            raise FormatError(
                f"{name}, line {number}: {line[:80]!r} is not two words and a score; "
                "correct or remove the line"
            )
    return [pair for pair in pairs if pair]
