"""Sentences whose order means nothing: baskets, playlists, loans."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from flyvec.errors import CorpusError, FormatError
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.tables.columns import Column, NumberedRows, narrowed, positions
from flyvec.storage.tables.layout import Table
from flyvec.storage.text import read_lines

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


class Records:
    """A corpus of bags of items, in which every item of a record is the context of every other.

    Items get no subwords, since ids that look alike are not alike.

    >>> baskets = Records([["milk", "bread"], {"beer", "crisps"}])
    >>> list(baskets)
    [['bread', 'milk'], ['beer', 'crisps']]

    Args:
        records: The baskets, playlists or loans, each a list or set of strings.

    Raises:
        CorpusError: If `records` is a string, or cannot be iterated.
    """

    def __init__(self, records: Iterable[Iterable[str]]) -> None:
        if isinstance(records, str | bytes) or not isinstance(records, Iterable):
            raise CorpusError(
                f"Records got {records!r:.40}; pass an iterable of item lists, "
                "or use Records.from_csv(path)"
            )
        self._records = records

    @classmethod
    def from_csv(
        cls,
        path: Location,
        record: Column | None = None,
        item: Column | None = None,
        delimiter: str | None = None,
        *,
        encoding: str | None = None,
    ) -> "Records":
        """Gather a table with a row for each loan or purchase, in any order, into records.

        NumberedRows that lack their record or item are skipped, with a warning that counts them.

        Args:
            path: The path or URL of a CSV, TSV or JSON Lines file, compressed or not.
            record: The column that tells who borrowed or bought: its name, or its position from 0.
                It may be left out if there are only two columns, or if it has a usual name such
                as `user` or `order_id`.
            item: The column that tells what, given in the same way. Usual names are `book`,
                `product` and the like.
            delimiter: What stands between the cells. By default, whichever of tab, `,`, `;`, `|`
                and `::` makes a table of the file.
            encoding: The file's encoding. By default UTF-8, or what its byte order mark says.

        Returns:
            The records, in the order in which they first appear.

        Raises:
            FormatError: If the delimiter or the columns are unclear, or a row is malformed.
            SettingsError: If `delimiter`, `encoding` or a position is not valid.
            StorageError: If the file cannot be read.
        """
        location = as_text(path)
        table = Table(read_lines(location, encoding), shown(location), delimiter)
        records = _gather(table.read(_choose_columns(table, [record, item])), table.name)
        if not table.names and _starts_with_header(records):
            key = next(iter(records))
            logger.warning(
                "%s: its first row, %.100r, is taken for a header; if it is data, put one above it",
                *(table.name, [key, *records.pop(key)]),
            )
        return cls(list(records.values()))

    def __iter__(self) -> Iterator[Any]:
        for record in self._records:
            # Sorted, so that the model cannot depend on their order. What is not a list of
            # strings passes as it is, for the reader to explain.
            listed = isinstance(record, Iterable) and not isinstance(record, str | bytes | dict)
            yield sorted(record, key=str) if listed else record


def _top_row(table: Table, given: list[Column | None]) -> list[str]:
    """The table's header or, if it has none, its first row."""
    wanted = [c if isinstance(c, str) else u for c, u in zip(given, _USUAL_NAMES, strict=True)]
    if not table.find_header(wanted):
        if names := [column for column in given if isinstance(column, str)]:
            table.require_header(names)
        else:
            first = table.skip_titles()
            unnamed = (u for c, u in zip(given, _USUAL_NAMES, strict=True) if c is None)
            if usual := [name for name in unnamed if len(positions(name, first)) == 1]:
                table.find_header(usual)
            return first
    return table.names


def _choose_columns(table: Table, given: list[Column | None]) -> list[Column]:
    """The record's and the item's column: as given, else by its usual name, else the one left."""
    names = [cell.strip() for cell in _top_row(table, given)]
    found = [
        positions(usual, names) if column is None else [table.position(column)]
        for column, usual in zip(given, _USUAL_NAMES, strict=True)
    ]
    chosen = {role: places[0] for role, places in enumerate(found) if len(places) == 1}
    left = [at for at, cell in enumerate(names) if cell and at not in chosen.values()]
    if len(chosen) + len(left) == 2:
        for role, at in zip(sorted({0, 1} - set(chosen)), left, strict=True):
            chosen[role] = at
            if len(left) == 1 and table.names:
                logger.warning(
                    "%s: %r is taken as the %s column", table.name, names[at], _ROLES[role]
                )
    if len(set(chosen.values())) < 2 or (table.is_json and max(chosen.values()) >= len(names)):
        raise FormatError(
            f"{table.name} starts with the row {names!r:.400}; choose two columns with record= and "
            "item= (--record, --item), by their names in a header or by their positions from 0"
        )
    return [table.names[chosen[role]] if table.is_json else chosen[role] for role in (0, 1)]


def _gather(rows: NumberedRows, name: str) -> dict[str, list[str]]:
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
    """Whether the first row reads as names, and no later cell equals them but for its digits."""

    def stem(cell: str) -> str:
        return cell.rstrip("0123456789")

    (key, entries), *others = records.items()
    if len(entries) > 1 or not others or not all(map(_LIKE_A_NAME.fullmatch, [key, entries[0]])):
        return False
    key_stem, item_stem = stem(key), stem(entries[0])
    return not any(stem(k) == key_stem or item_stem in map(stem, items) for k, items in others)
