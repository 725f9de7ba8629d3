"""Sentences whose order means nothing: baskets, playlists, loans."""

from collections.abc import Iterable, Iterator
from typing import Any

from flyvec.errors import CorpusError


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
                "or Records(LineSentence(path)) for a file with a record on each line"
            )
        self._records = records

    def __iter__(self) -> Iterator[Any]:
        for record in self._records:
            # Sorted, so that the model cannot depend on their order. What is not a list of
            # strings passes as it is, for the reader to explain.
            listed = isinstance(record, Iterable) and not isinstance(record, str | bytes | dict)
            yield sorted(record, key=str) if listed else record
