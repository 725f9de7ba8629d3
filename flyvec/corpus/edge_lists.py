"""Reading a graph's edges from a file, as SNAP, networkx and spreadsheets write them."""

import itertools
import math
import re
from collections.abc import Iterator
from typing import Any

from flyvec.corpus.records import is_like_rows_below, top_row
from flyvec.errors import FormatError
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.tables.columns import number_in, positions
from flyvec.storage.tables.delimited import filled
from flyvec.storage.tables.layout import Table
from flyvec.storage.text import read_lines

_NODE = "node|vertex|id|name|user|person|author|gene|protein|item"
_ENDS = [
    re.compile(rf"({usual}|({_NODE})[ _-]?[{marks}])[ _-]?({_NODE})?[ _-]?(id|name)?")
    for usual, marks in (("source|src|from|start", "1a"), ("target|dst|dest|to|end", "2b"))
]
_WEIGHT = re.compile("(.*[ _])?(weights?|w|count|value|score|strength|rating|amount|frequency)")
#: A comment starts so. A hashtag does not, since it is a node.
_COMMENT = re.compile(r"\s*(%|#+(\s|$)|#\S+:|#(from|source))", re.IGNORECASE)
#: How networkx writes an edge's attributes.
_ATTRIBUTES = re.compile(r"(?<=\S)(\W)\{(?:.*'weight': ([^,}]*))?.*\}\s*$")


def read_edges(
    path: Location, delimiter: str | None, encoding: str | None
) -> Iterator[tuple[Any, ...]]:
    """Yield each row's two nodes, and its weight if the file has weights.

    The header names their columns. Without usual names they are the first two, and the weight is
    the third if there is no header.
    """
    name, lines = shown(location := as_text(path)), map(_bare, read_lines(location, encoding))
    head = list(itertools.islice(lines, 200))
    if not (last := next(filter(str.strip, reversed(head)), "")):
        return
    spaced = not re.search(r"[\t,;|]|::", last.strip()) or re.fullmatch(r"[\d\s.+eE-]+", last)
    table = Table(itertools.chain(head, lines), name, delimiter or (" " if spaced else None))
    first = top_row(table, [None, None], _ENDS)
    if not table.is_json and is_like_rows_below(table):  # Such as the edge "user1,user2".
        table.names = []
    found = [positions(usual, table.names) for usual in (*_ENDS, _WEIGHT)]
    columns = [found[0][0], found[1][0]] if found[0] and found[1] else [0, 1]
    columns += found[2][:1]
    if not table.names:  # Then a row of two cells is an edge, and no title.
        rows = {line: cells for line, cells in table.sample(0).items() if filled(cells) > 1}
        table.start = min(rows) - 1
        columns += [2] * any(filled(cells) > 2 for cells in rows.values())
    for line, cells in table.read([first[at] for at in columns] if table.is_json else columns):
        start, end, *weight = ["" if cell is None else str(cell).strip() for cell in cells]
        if not (start and end):
            raise FormatError(f"{name}, line {line} lacks a node; name both ends of each edge")
        if weight and not 0 <= (number := _number(weight[0])) < math.inf:
            raise FormatError(
                f"{name}, line {line}: the weight {weight[0]!r:.40} is negative, missing or no "
                "number; correct it, or, if that column holds no weights, name it in a header"
            )
        yield (start, end, number) if weight else (start, end)


def _bare(line: str) -> str:
    """`line` without a comment, and with its weight in place of networkx's attributes."""
    if _COMMENT.match(line):
        return "\n"
    return _ATTRIBUTES.sub(lambda m: f"{m[1]}{m[2] or 1}\n", line) if "}" in line else line


def _number(cell: str) -> float:
    return math.nan if (number := number_in(cell)) is None else number
