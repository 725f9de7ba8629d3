"""Records from a table with a record column and an item column."""

import itertools
import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flyvec.errors import FormatError
from flyvec.storage.locations import shown
from flyvec.storage.tables import Column, checked_delimiter, narrowed, read_columns
from flyvec.storage.tables.columns import Rows, folded
from flyvec.storage.tables.json_rows import json_objects, starts_as_json
from flyvec.storage.tables.layout import first_lines, possible_headers, sample_rows
from flyvec.storage.text import check_codec, read_lines

logger = logging.getLogger(__name__)

_ROLES = ("record", "item")
_USUAL_NAMES = [
    re.compile(rf"({usual})s?[ _-]?(id|name)?")
    for usual in (
        "record|user|borrower|reader|member|patron|customer|basket|order|playlist|session",
        "item|book|title|isbn|movie|film|product|track|song",
    )
]
#: How databases, R, pandas and spreadsheets write a missing value.
_MISSING = frozenset({"", "NULL", "\\N", "NA", "N/A", "#N/A", "NaN", "nan", "<NA>"})
_LIKE_A_NAME = re.compile(r"\D+\d{0,2}")


class _Top(NamedTuple):
    """The table's header or, if it has none, its first row."""

    cells: list[str]
    delimiter: str | None = None
    #: The number of title lines above it.
    start: int = 0
    is_header: bool = False


def read_records(
    location: str,
    record: Column | None,
    item: Column | None,
    delimiter: str | None,
    encoding: str | None,
) -> list[list[str]]:
    """The items of each record, in the order in which the records first appear."""
    check_codec(encoding, "strict")
    delimiter = checked_delimiter(delimiter)
    name, rest = shown(location), read_lines(location, encoding)
    head = first_lines(rest)
    top = _top_row(head, name, [record, item], delimiter)
    columns = _choose_columns(top, [record, item], name)
    # Blank lines in place of the titles keep the lines' numbers.
    lines = itertools.chain(["\n"] * top.start, head[top.start :], rest)
    records = _gather(read_columns(lines, name, columns, top.delimiter), name)
    if not any(isinstance(column, str) for column in columns) and _starts_with_header(records):
        key = next(iter(records))
        logger.warning(
            "%s: its first row, %.100r, is taken for a header; if it is data, put one above it",
            *(name, [key, *records.pop(key)]),
        )
    return list(records.values())


def _top_row(head: list[str], name: str, given: list[Column | None], delimiter: str | None) -> _Top:
    if delimiter is None and starts_as_json("".join(head)):
        return _Top(_json_fields(head, name), is_header=True)
    for number, each, cells in possible_headers(head, delimiter):
        pairs = zip(given, _usually_named(cells), strict=True)
        if all(folded(c) in map(folded, cells) if isinstance(c, str) else u for c, u in pairs):
            return _Top([cell.strip() for cell in cells], each, number - 1, is_header=True)
    sample = sample_rows(head, name, delimiter).without_titles()
    if not sample.rows:
        raise FormatError(
            f"{name} is not a table of two or more columns, for record= and item=; it starts "
            f"{''.join(head).strip()[:80]!r}; name what parts them with delimiter= (--delimiter)"
        )
    number, cells = sample.rows[0]
    return _Top([cell.strip() for cell in cells], sample.delimiter, number - 1)


def _json_fields(head: list[str], name: str) -> list[str]:
    """The fields of the first object, unless that is part of an array longer than `head`."""
    try:
        return next((list(row) for *_, row in json_objects(iter(head), name)), [])
    except FormatError:
        return []


def _usually_named(cells: Sequence[str]) -> list[list[str]]:
    """For each role, the cells that have one of its usual names."""
    return [[cell for cell in cells if usual.fullmatch(folded(cell))] for usual in _USUAL_NAMES]


def _choose_columns(top: _Top, given: list[Column | None], name: str) -> list[Column]:
    """The record's and the item's column: as given, else by its usual name, else the one left."""
    names = top.cells
    columns = [
        usual[0] if column is None and len(usual) == 1 else column
        for column, usual in zip(given, _usually_named(names), strict=True)
    ]
    by_name = top.is_header or any(isinstance(column, str) for column in columns)
    places = [at for at, cell in enumerate(names) if cell]
    labels: list[Column] = [names[at] if by_name else at for at in places]
    for role, column in enumerate(columns):
        if isinstance(column, int) and column in places and names.count(names[column]) == 1:
            columns[role] = labels[places.index(column)]
    taken = [folded(column) for column in columns if column is not None]
    left = [label for label in labels if folded(label) not in taken]
    if len(left) == columns.count(None):
        for role in (role for role, column in enumerate(columns) if column is None):
            columns[role] = left.pop(0)
            if taken and by_name:
                logger.warning(
                    "%s: %r is taken as the %s column", name, columns[role], _ROLES[role]
                )
    if None in columns or folded(columns[0]) == folded(columns[1]):
        raise FormatError(
            f"{name} starts with the row {names!r:.400}; choose two columns with record= and item= "
            "(--record, --item), by their names in a header or by their positions from 0"
        )
    return [column for column in columns if column is not None]


def _gather(rows: Rows, name: str) -> dict[str, list[str]]:
    """Each record's items. Rows that lack their record or item are counted in one warning."""
    records: dict[str, list[str]] = {}
    skipped, first_skipped = 0, 0
    for line, values in rows:
        key, entry = _cleaned(values, name, line)
        if key in _MISSING or entry in _MISSING:
            skipped, first_skipped = skipped + 1, first_skipped or line
        else:
            records.setdefault(key, []).append(entry)
    if not records:
        raise FormatError(
            f"{name} has no row with both a record and an item; "
            "check record= and item= (--record, --item)"
        )
    if skipped:
        logger.warning(
            "%s: skipped %d rows that lack their record or item, the first at line %d",
            *(name, skipped, first_skipped),
        )
    return records


def _cleaned(values: list[object], name: str, line: int) -> Iterator[str]:
    """Yield each value as text, in one spelling."""
    for value in values:
        if isinstance(value, list | dict):
            raise FormatError(
                f"{name}, line {line} holds a {type(value).__name__} where one record or item "
                "belongs; pass lists of items to Records(...) itself"
            )
        text = "" if value is None else unicodedata.normalize("NFC", narrowed(str(value)))
        yield " ".join(text.split())


def _starts_with_header(records: dict[str, list[str]]) -> bool:
    """Whether the first row reads as names, and no later cell is like them but for its digits.

    Were such a row data, it would be a record of one item, from which nothing is learned.
    """

    def stem(cell: str) -> str:
        return cell.rstrip("0123456789")

    (key, entries), *others = records.items()
    if len(entries) > 1 or not others or not all(map(_LIKE_A_NAME.fullmatch, [key, entries[0]])):
        return False
    key_stem, item_stem = stem(key), stem(entries[0])
    return not any(stem(k) == key_stem or item_stem in map(stem, items) for k, items in others)
