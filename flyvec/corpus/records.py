"""Sentences whose order means nothing: baskets, playlists, loans."""

import logging
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from flyvec.corpus.word_rules import normalized
from flyvec.errors import CorpusError, FormatError
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.tables.columns import Column, NumberedRows, narrowed, number_in, positions
from flyvec.storage.tables.delimited import filled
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
_GENERIC_NAMES = re.compile(
    r"who|what|name|key|value|(.*[ _-])?id|(v|x|_?c|col|column|field)[ _]?\d+"
)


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

        Rows that lack their record or item are skipped, with a warning that counts them.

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
        return cls(list(records.values()))

    def __iter__(self) -> Iterator[Any]:
        for record in self._records:
            # Sorted, so that the model cannot depend on their order. What is not a list of
            # strings passes as it is, for the reader to explain.
            listed = isinstance(record, Iterable) and not isinstance(record, str | bytes | dict)
            yield sorted(record, key=str) if listed else record


def top_row(table: Table, given: list[Column | None], usual: list[re.Pattern[str]]) -> list[str]:
    """The table's header or else its first row. Columns that are not `given` have `usual` names."""
    wanted = [c if isinstance(c, str) else u for c, u in zip(given, usual, strict=True)]
    names = [column for column in given if isinstance(column, str)]
    if table.find_header(wanted):
        if names or table.is_json or not _has_data_above_header(table):
            return table.names
        table.start, table.names = 0, []
    if names:
        table.require_header(names)
        return table.names
    first = table.skip_titles()
    end = table.start + 1 + "".join(first).count("\n")
    if _is_header(first, _columns(table, end, first)):
        table.start, table.names = end, first
        logger.warning(
            "%s: its first row, %.100r, is taken for a header; if it is data, put one above it",
            *(table.name, first),
        )
    return first


def _columns(table: Table, start: int, row: list[str]) -> list[set[str]]:
    """The values in each column of the first rows after `start` lines, but for copies of `row`."""
    sample = table.sample(start).values()
    rows = [cells for cells in sample if len(cells) == len(row) and cells != row]
    return [{cells[at].strip() for cells in rows} - _MISSING for at in range(len(row))]


def _is_name_above_numbers(cell: str, column: set[str]) -> bool:
    is_name = cell.strip() not in _MISSING and number_in(cell) is None
    return is_name and bool(column) and None not in map(number_in, column)


def is_like_rows_below(table: Table) -> bool:
    """Whether a cell of what was taken for the header is one of its column, but for its digits."""
    return _is_like(table.names, _columns(table, table.start, table.names))


def _is_like(row: list[str], columns: list[set[str]]) -> bool:
    shape = partial(re.sub, r"\d+", "0")
    return any(shape(a.strip()) in map(shape, own) for a, own in zip(row, columns, strict=True))


def _is_header(row: list[str], columns: list[set[str]]) -> bool:
    """Whether some cell of `row` reads as a column's name, and none is like the cells below it."""
    if _is_like(row, columns):
        return False
    if len(positions(_GENERIC_NAMES, row)) > 1 or any(positions(u, row) for u in _USUAL_NAMES):
        return True
    return any(map(_is_name_above_numbers, row, columns))


def _has_data_above_header(table: Table) -> bool:
    """Whether what looks like the header is data: a row above it shares a value with one below."""
    below = _columns(table, table.start, table.names)
    if any(map(_is_name_above_numbers, table.names, below)):
        return False
    rows = table.sample(0)
    above = [rows[n] for n in rows if n < table.start and filled(rows[n]) == len(below)]
    if any(cell.strip() in cells for row in above for cell, cells in zip(row, below, strict=False)):
        return True
    if above:
        logger.warning("%s: the rows above %.100r are taken for titles", table.name, table.names)
    return False


def _choose_columns(table: Table, given: list[Column | None]) -> list[Column]:
    """The record's and the item's column: as given, else by its usual name, else the one left."""
    given = [column if column is None else table.resolved(column) for column in given]
    if table.is_json and all(isinstance(column, str) for column in given):
        return [str(column) for column in given]  # The first objects may leave out these keys.
    names = [cell.strip() for cell in top_row(table, given, _USUAL_NAMES)]
    found = [
        positions(usual, table.names) if column is None else [table.position(column)]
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
        text = "" if value is None else normalized("NFC", narrowed(str(value)))
        yield " ".join(text.split())
