"""Files that are read as plain text: refusing tables, and dropping WikiExtractor's tags."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator

from flyvec.corpus.blocks import peeked, text_blocks
from flyvec.errors import FormatError
from flyvec.storage.tables.json_rows import is_json_lines

_WIKIEXTRACTOR_TAG = re.compile(r'^(?:<doc id="[^\n]*>|</doc>)[ \t]*$', re.MULTILINE)
_JSON_ARRAY = re.compile(r'\s*\[\s*\{\s*"[^"\n]*"\s*:')
_NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?\s*")
_SAMPLED_ROWS, _SAMPLED_CHARACTERS, _LONGEST_JSON_LINE = 100, 1 << 16, 1 << 20
#: Without a table's name, a file needs so many rows to be taken for one.
_FEWEST_ROWS = 4
#: Ratings and edges that spaces part have up to so many numbers a row. More may be a graph's walks.
_MOST_SPACED_CELLS = 4


def plain_text(pieces: Iterator[str], name: str, is_split: bool) -> Iterator[str]:
    """The text of the file `name`, unless it is JSON or a table.

    If it `is_split` into tokens already, white space between them makes no table.
    """
    first, pieces = peeked(pieces, _LONGEST_JSON_LINE)
    first_line, remedy = first.lstrip().partition("\n")[0], "name the text's field with field="
    endings = set(os.path.basename(name).lower().split(".")[1:])
    is_named = {"json", "jsonl"} & endings and first_line[:1] in ("[", "{")
    if is_named or is_json_lines(first_line) or _JSON_ARRAY.match(first):
        raise FormatError(f"{name} is JSON, not plain text; {remedy} (--field)")
    sample, is_named = first[:_SAMPLED_CHARACTERS].replace("::", "|"), {"csv", "tsv"} & endings
    if any(_is_table(sample, mark, bool(is_named)) for mark in (",;|" if is_split else ",;|\t ")):
        raise FormatError(
            f"{name} is a table, not plain text: it begins {first_line!r:.60}; {remedy} (--field), "
            "or use Records.from_csv (--records) for ratings, loans or purchases, or BioGraph "
            "(--graph) for edges"
        )
    if _WIKIEXTRACTOR_TAG.match(first_line):
        return (_WIKIEXTRACTOR_TAG.sub("", block) for block in text_blocks(pieces))
    return pieces


def _is_table(sample: str, delimiter: str, is_named: bool) -> bool:
    """Whether most rows have as many cells, and the file's name or a column of numbers agrees."""
    lines = list(filter(str.strip, sample.split("\n", _SAMPLED_ROWS)[:_SAMPLED_ROWS]))
    if sum(delimiter in line for line in lines) < (1 if is_named else _FEWEST_ROWS):
        return False
    rows = list(csv.reader(lines, delimiter=delimiter))
    width, times = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or times < len(rows) * (0.6 if is_named else 0.9):
        return False
    body = [row for row in rows if len(row) == width][1:]  # Without titles and the header.
    numeric = [
        sum(bool(_NUMBER.fullmatch(cell)) for cell in column) >= 0.8 * len(body)
        for column in zip(*body, strict=True)
    ]
    if delimiter == " ":
        return len(body) > 1 and width <= _MOST_SPACED_CELLS and all(numeric)
    return is_named or any(numeric)
