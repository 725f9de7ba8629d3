"""Records from a table with a record column and an item column."""

import itertools
import logging
import re
import unicodedata

from flyvec.errors import FormatError
from flyvec.storage.locations import shown
from flyvec.storage.tables import Column, first_rows, narrowed, read_columns
from flyvec.storage.text import check_codec, read_lines

logger = logging.getLogger(__name__)

_ROLES = ("record", "item")
_USUAL_NAMES = (
    r"record|user|borrower|reader|member|patron|customer|basket|order|playlist|session",
    r"item|book|title|isbn|movie|film|product|track|song",
)


def read_records(
    location: str, record: Column | None, item: Column | None, encoding: str | None
) -> list[list[str]]:
    """The items of each record, in the order in which the records first appear."""
    check_codec(encoding, "strict")
    name, lines = shown(location), read_lines(location, encoding)
    head = list(itertools.islice(lines, 50))
    start, rows = first_rows(head)
    # A row that names groups of columns may stand above the header.
    cells = next((row for row in rows[:3] if all(_usually_named(row))), rows[0])
    columns = _columns(cells, [record, item], name)
    by_position = all(isinstance(column, int) for column in columns)
    if by_position:  # Blank lines in place of the titles keep the lines' numbers.
        head[:start] = ["\n"] * start
    records: dict[str, list[str]] = {}
    for line, values in read_columns(itertools.chain(head, lines), name, columns):
        key, entry = (_cleaned(value) for value in values)
        if not key or not entry:
            raise FormatError(f"{name}, line {line} lacks its record or item; correct or remove it")
        records.setdefault(key, []).append(entry)
    if by_position and records and _starts_with_header(records):
        logger.warning("%s: its first row, %s, is taken for a header", name, cells)
        del records[next(iter(records))]
    return list(records.values())


def _cleaned(value: object) -> str:
    text = "" if value is None else unicodedata.normalize("NFC", narrowed(str(value)))
    return " ".join(text.split())


def _usually_named(cells: list[str]) -> list[list[str]]:
    """For each role, the cells that have one of its usual names."""
    patterns = (re.compile(rf"(?i)({usual})s?[ _-]?(id|name)?") for usual in _USUAL_NAMES)
    return [list(filter(pattern.fullmatch, cells)) for pattern in patterns]


def _columns(cells: list[str], given: list[Column | None], name: str) -> list[Column]:
    columns: list[Column | None] = []
    for column, found in zip(given, _usually_named(cells), strict=True):
        columns.append(found[0] if column is None and len(found) == 1 else column)
    filled = [place for place, cell in enumerate(cells) if cell]
    if columns == [None, None] and len(filled) == 2:
        return list(filled)
    if any(isinstance(column, str) for column in columns):
        taken = {str(column).casefold() for column in columns}
        left = [cells[place] for place in filled if cells[place].casefold() not in taken]
        for place, column in enumerate(columns):
            if isinstance(column, int) and column < len(cells):
                columns[place] = cells[column]
            elif column is None and len(left) == 1:
                logger.warning("%s: %r is taken as the %s column", name, left[0], _ROLES[place])
                columns[place] = left[0]
    if None in columns or columns[0] == columns[1]:
        raise FormatError(
            f"{name} has the columns {cells}; name two with record= and item= (--record, --item)"
        )
    return [column for column in columns if column is not None]


def _starts_with_header(records: dict[str, list[str]]) -> bool:
    """Names of columns are not numbers, and occur in no other row."""
    (key, entries), *others = records.items()
    has_digits = any(character.isdigit() for character in key + entries[0])
    return len(entries) == 1 and not has_digits and not any(entries[0] in own for _, own in others)
