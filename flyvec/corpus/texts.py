"""The one way to read many texts that a program holds: a list, a column, a database's rows."""

import itertools
import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import CorpusError, FlyvecError
from flyvec.storage.locations import is_url

logger = logging.getLogger(__name__)

#: How Python, NumPy and pandas write a missing value.
_MISSING_VALUES = ("None", "nan", "<NA>", "NaT")
_ROWS_AT_ONCE = 1024
#: Among the notes of a reading, this stands for a missing text. The others are messages.
MISSING = ""
_MOST_NAMED = 20


def each_text(
    texts: Any, words: Collection[str] = (), error: type[FlyvecError] = CorpusError
) -> Iterator[Any]:
    """For each row of `texts`, as it is read: a string, its tokens, or None if it is missing.

    A tuple may be a table's row or a sentence's tokens; a model's `words` help to tell which.
    What is not texts raises `error`.

    >>> list(each_text(["a text", ("a row's cell",), ["its", "tokens"], float("nan")]))
    ['a text', "a row's cell", ['its', 'tokens'], None]
    """
    if isinstance(texts, str | os.PathLike):
        raise error(
            f"{texts!r:.60} is one text or path, where several texts belong; put a text in a "
            "list, or read a file with TextCorpus(path)"
        )
    return (
        item if type(item) in (str, list) else _text(item, number, words, error)
        for number, item in enumerate(column_of(texts, error), 1)
    )


def column_of(source: Any, error: type[FlyvecError] = CorpusError) -> Iterable[Any]:
    """The values of a table or a query's result that has one column, or else `source` itself."""
    if hasattr(source, "fetchall"):  # DuckDB's cannot be iterated, and SQLAlchemy's has columns.
        return (row[0] if _is_row(row) and len(row) == 1 else row for row in _fetched(source))
    kind = type(source)
    if isinstance(source, Sized) and (hasattr(kind, "columns") or hasattr(kind, "column_names")):
        table: Any = source
        names = list(table.column_names if hasattr(kind, "column_names") else table.columns)
        if len(names) != 1:
            raise error(
                f"the texts are a table with the columns {names!r:.100}; pass the one with the "
                'text, as in frame["text"]'
            )
        source = table[names[0]]
    if isinstance(source, Mapping):
        raise error(
            f"the texts are a dict, with the keys {list(itertools.islice(source, 3))!r:.100}; "
            "pass its .values(), or the one value that lists the texts"
        )
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise error(f"the corpus is {source!r:.40}; pass texts or token lists, or a TextCorpus")
    if hasattr(source, "to_pylist"):  # Arrow
        return (value.as_py() for value in source)
    return (row[0] for row in source) if getattr(source, "shape", ())[1:] == (1,) else source


def _fetched(cursor: Any) -> Iterator[Any]:
    if not hasattr(cursor, "fetchmany"):
        yield from cursor.fetchall()
        return
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        yield from rows


def _is_row(item: Any) -> bool:
    """Whether `item` may be a database's row: a tuple, or a driver's own kind of row."""
    return isinstance(item, tuple) or (type(item).__name__ == "Row" and isinstance(item, Sized))


def _text(item: Any, number: int, words: Collection[str], error: type[FlyvecError]) -> Any:
    """What `each_text` gives for an item that is not a plain string or list."""
    if _is_row(item) and len(item) == 1 and not (isinstance(item[0], str) and item[0] in words):
        item = item[0]
    elif isinstance(item, Mapping) or (_is_row(item) and number == 1 and _is_data(item, words)):
        column = '"text"' if isinstance(item, Mapping) else 0
        raise error(
            f"text {number} is a row of a table, {item!r:.60}; select the text's column alone, or "
            f"pass (row[{column}] for row in rows)"
        )
    if hasattr(item, "as_py"):
        item = item.as_py()
    if isinstance(item, Iterable) and not isinstance(item, bytes):
        return item
    if str(item) in _MISSING_VALUES:
        return None
    hint = " (decode it)" if isinstance(item, bytes) else ""
    raise error(
        f"text {number} is {item!r:.40}, of type {type(item).__name__}; pass text{hint}, or a "
        "list of strings, or, for files, TextCorpus(paths)"
    )


def _is_data(row: Any, words: Collection[str]) -> bool:
    """Whether a cell of `row` is no token: it is no string, or has a space, unlike all `words`."""
    if not all(isinstance(cell, str) for cell in row):
        return True
    return any(" " in cell.strip() for cell in row) and not any(" " in word for word in words)


class Texts:
    """An iterable of strings, with the tokenizer that splits them. It is read once."""

    paragraphs = False

    def __init__(self, items: Iterable[Any], tokenizer: Tokenizer) -> None:
        self._items, self.tokenizer = items, tokenizer

    def text(self, notes: list[str]) -> Iterator[str]:
        """Yield each text as whole lines, and add the missing ones to `notes`."""
        for number, text in enumerate(each_text(self._items), 1):
            if not (text is None or isinstance(text, str)):
                raise CorpusError(
                    f"text {number} is {text!r:.40}, among strings; pass texts alone, or token "
                    "lists alone"
                )
            yield as_lines(text, notes)


def texts_or_sentences(corpus: Any, tokenizer: Tokenizer) -> Texts | Iterable[Any]:
    """`Texts` of `corpus` if it holds strings, and its items as they are if it holds lists."""
    items, ahead = itertools.tee(column_of(corpus))
    first = next((text for text in each_text(ahead) if text is not None), "")
    if not isinstance(first, str):
        return items
    if (os.sep in first or "." in first) and os.path.isfile(first):
        raise CorpusError(f"text 1 names a file, {first!r:.200}; pass TextCorpus(paths)")
    if isinstance(corpus, list | tuple) and first and all(map(_is_address, corpus)):
        logger.warning(
            "each text is a URL, and is read as text; to read what they point to, pass "
            "TextCorpus(urls)"
        )
    return Texts(items, tokenizer)


def _is_address(item: object) -> bool:
    return isinstance(item, str) and is_url(item) and len(item.split()) == 1


def as_lines(value: str | None, notes: list[str]) -> str:
    """A cell's text as whole lines. If it is missing, that is added to `notes`."""
    if value is None:
        notes.append(MISSING)
    return (value or "").replace("\r\n", "\n").replace("\r", "\n") + "\n"


def warn_of(notes: Sequence[str]) -> None:
    """Log one warning for all missing texts, and one for all other notes."""
    if count := notes.count(MISSING):
        logger.warning("skipped %d missing %s", count, "text" if count == 1 else "texts")
    if messages := sorted(set(notes) - {MISSING}):
        more = f"; and {len(messages) - _MOST_NAMED:,} more" if len(messages) > _MOST_NAMED else ""
        logger.warning("%s%s", "; ".join(messages[:_MOST_NAMED]), more)
