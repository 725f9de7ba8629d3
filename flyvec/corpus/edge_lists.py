"""Reading a graph's edges from a file, as SNAP, networkx and spreadsheets write them."""

import itertools
import logging
import re
from collections.abc import Iterator
from typing import Any

from flyvec.corpus.records import is_like_rows_below, top_row
from flyvec.errors import FormatError
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.tables.columns import Column, number_in, positions
from flyvec.storage.tables.delimited import filled
from flyvec.storage.tables.layout import Table
from flyvec.storage.text import read_lines

logger = logging.getLogger(__name__)

_NODE = "node|vertex|id|name|user|person|author|gene|protein|item"
_ENDS = [
    re.compile(rf"({usual}|({_NODE})[ _-]?[{marks}])[ _-]?({_NODE})?[ _-]?(id|name)?")
    for usual, marks in (("source|src|from|start|u", "1a"), ("target|dst|dest|to|end|v", "2b"))
]
_WEIGHT = re.compile("(.*[ _])?(weights?|w|count|value|score|strength|rating|amount|frequency)")
_DECIMAL_COMMA = re.compile(r"\b0,\d|\d,(?!\d{3}\b)\d")
#: A comment starts so. A hashtag does not, since it is a node.
_COMMENT = re.compile(r"\s*(%|#+(\s|$)|#\S+:|#(from|source))", re.IGNORECASE)
#: How networkx writes an edge's attributes.
_ATTRIBUTES = re.compile(r"(?<=\S)(\W)\{(?:.*'weight': ([^,}]*))?.*\}\s*$")


def read_edges(
    path: Location, delimiter: str | None, encoding: str | None
) -> Iterator[tuple[Any, ...]]:
    """Yield each row's two nodes, and its weight if the file has weights."""
    name, lines = shown(location := as_text(path)), map(_bare, read_lines(location, encoding))
    head = list(itertools.islice(lines, 200))
    if not (last := next(filter(str.strip, reversed(head)), "")):
        return
    spaced = not re.search(r"[\t,;|]|::", last.strip()) or re.fullmatch(r"[\d\s.+eE-]+", last)
    table = Table(itertools.chain(head, lines), name, delimiter or (" " if spaced else None))
    columns = _columns(table)
    has_commas = table.delimiter != "," and _DECIMAL_COMMA.search("".join(head))
    thousands = re.compile(rf"[1-9]\d?\d?[{'.' if has_commas else ','}]\d\d\d")
    for line, cells in table.read(columns):
        start, end, *weight = ["" if cell is None else str(cell).strip() for cell in cells]
        if not (start and end):
            raise FormatError(f"{name}, line {line} lacks a node; name both ends of each edge")
        number = number_in(weight[0]) if weight and not thousands.fullmatch(weight[0]) else None
        if weight and (number is None or number < 0):
            raise FormatError(
                f"{name}, line {line}: the weight {weight[0]!r:.40} is negative, missing or not a "
                "plain number; correct it, or, if that column has no weights, name it in a header"
            )
        yield (start, end, number) if weight else (start, end)


def _columns(table: Table) -> list[Column]:
    """The columns of the two nodes and of any weight: by their names, or else in that order."""
    top_row(table, [None, None], _ENDS)
    if not table.is_json and (not table.names or is_like_rows_below(table)):  # As "user1,user2" is.
        rows = {line: cells for line, cells in table.sample(0).items() if filled(cells) > 1}
        table.start, table.names = min(rows) - 1, []  # No row of two cells is a title.
        return [*range(min(max(map(filled, rows.values())), 3))]
    starts, ends, weights = (positions(usual, table.names)[:1] for usual in (*_ENDS, _WEIGHT))
    others = [at for at, name in enumerate(table.names) if name.strip() and at not in weights]
    if len(nodes := starts + ends if starts and ends else others) != 2:
        raise FormatError(
            f"{table.name} has the columns {table.names!r:.200}; name the nodes' source and target"
        )
    if not weights and len(others) > 2:
        logger.warning("%s: no column is named weight, so all edges count alike", table.name)
    return [table.names[at] if table.is_json else at for at in nodes + weights]


def _bare(line: str) -> str:
    """`line` without a comment, and with its weight in place of networkx's attributes."""
    if _COMMENT.match(line):
        return "\n"
    return _ATTRIBUTES.sub(lambda m: f"{m[1]}{m[2] or 1}\n", line) if "}" in line else line
