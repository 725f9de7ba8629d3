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
_NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?\s*")
_SAMPLED_ROWS, _SAMPLED_CHARACTERS, _LONGEST_JSON_LINE = 100, 1 << 16, 1 << 20
#: Without a table's name, a file needs so many rows to be taken for one.
_FEWEST_ROWS = 4


def plain_text(pieces: Iterator[str], name: str, delimiters: str) -> Iterator[str]:
    """The text of the file `name`, unless it is JSON, or a table with one of `delimiters`."""
    first, pieces = peeked(pieces, _LONGEST_JSON_LINE)
    first_line, remedy = first.lstrip().partition("\n")[0], "name the text's field with field="
    endings = set(os.path.basename(name).lower().split(".")[1:])
    if is_json_lines(first_line) or ({"json", "jsonl"} & endings and first_line[:1] in ("[", "{")):
        raise FormatError(f"{name} is JSON, not plain text; {remedy} (--field)")
    sample, is_named = first[:_SAMPLED_CHARACTERS].replace("::", "|"), {"csv", "tsv"} & endings
    if any(_is_table(sample, delimiter, bool(is_named)) for delimiter in delimiters):
        raise FormatError(
            f"{name} is a table, not plain text: it begins {first_line!r:.60}; {remedy} (--field), "
            "or, if its rows are ratings, loans or purchases, use Records.from_csv (--records)"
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
    columns = zip(*(row for row in rows[1:] if len(row) == width), strict=True)
    return is_named or any(all(map(_NUMBER.fullmatch, column)) for column in columns)
