"""Sentences whose order means nothing: baskets, playlists, loans."""

from collections.abc import Iterable, Iterator
from typing import Any

from flyvec.corpus.record_tables import read_records
from flyvec.errors import CorpusError
from flyvec.storage.locations import Location, as_text
from flyvec.storage.tables import Column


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
        return cls(read_records(as_text(path), record, item, delimiter, encoding))

    def __iter__(self) -> Iterator[Any]:
        for record in self._records:
            # Sorted, so that the model cannot depend on their order. What is not a list of
            # strings passes as it is, for the reader to explain.
            listed = isinstance(record, Iterable) and not isinstance(record, str | bytes | dict)
            yield sorted(record, key=str) if listed else record
