"""Sentences whose order means nothing: baskets, playlists, loans."""

from collections.abc import Iterable, Iterator
from typing import Any

from flyvec.corpus.record_tables import read_records
from flyvec.errors import CorpusError
from flyvec.storage.locations import Location, as_text
from flyvec.storage.tables import Column


class Records:
    """Marks each of `records` as a bag of items: every item is the context of every other.

    Items are strings. They get no subwords, since ids that look alike are not alike.

    >>> baskets = Records([["milk", "bread"], {"beer", "crisps"}])
    >>> list(baskets)
    [['bread', 'milk'], ['beer', 'crisps']]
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
        *,
        encoding: str | None = None,
    ) -> "Records":
        """Gather a table with a row for each loan or purchase, in any order, into records.

        `record` and `item` name the columns, or count them from 0. They may be left out if there
        are only two, or if their names are usual ones such as `user` and `book`.
        """
        return cls(read_records(as_text(path), record, item, encoding))

    def __iter__(self) -> Iterator[Any]:
        for record in self._records:
            # Sorted, so that the model cannot depend on their order. What is not a list of
            # strings passes as it is, for the reader to explain.
            listed = isinstance(record, Iterable) and not isinstance(record, str | bytes | dict)
            yield sorted(record, key=str) if listed else record
