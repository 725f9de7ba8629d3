"""Texts that a program already holds: a list, a data frame's column, a database cursor."""

import itertools
import logging
import math
import os
from collections.abc import Iterable, Iterator, Sized
from typing import Any

from flyvec.corpus.blocks import text_blocks
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import CorpusError
from flyvec.storage.locations import is_url

logger = logging.getLogger(__name__)


class _Missing(str):
    pass


#: Stands for a missing value among pieces of text. It is empty, and told from "" by identity.
MISSING = _Missing()


class Texts:
    """An iterable of strings, with the tokenizer that splits them. It is read once."""

    def __init__(self, items: Iterable[Any], tokenizer: Tokenizer) -> None:
        self._items, self.tokenizer = items, tokenizer

    def text(self) -> Iterator[str]:
        """Yield each text as whole lines."""
        for number, item in enumerate(self._items, 1):
            value = item if type(item) is str else _value(item)
            if value is None or isinstance(value, str):
                yield as_lines(value)
            else:
                remedy = "decode it" if isinstance(value, bytes) else "convert it with str(text)"
                raise CorpusError(
                    f"text {number} is {value!r:.40}, which is {type(value).__name__}, not a "
                    f"string; {remedy}, or pass None to skip it"
                )


def texts_or_sentences(corpus: Any, tokenizer: Tokenizer) -> Texts | Iterable[Any]:
    """`Texts` of `corpus` if it holds strings, and its items as they are if it holds lists."""
    items = iter(only_column(corpus))
    missing = 0
    for item in items:
        if (first := _value(item)) is not None:
            break
        missing += 1
    else:
        return Texts(itertools.repeat(None, missing), tokenizer)
    items = itertools.chain(itertools.repeat(None, missing), [item], items)
    if _is_location(first):
        raise CorpusError(f"text 1 names a file, {first!r:.200}; pass TextCorpus(paths)")
    if _is_row(first) and any(not isinstance(cell, str) or " " in cell for cell in first):
        raise CorpusError(
            f"text 1 is a row of {len(first)} values, {tuple(first)!r:.60}; select the text's "
            "column alone, or pass (row[0] for row in rows)"
        )
    is_sentence = isinstance(first, Iterable) and not isinstance(first, str | bytes)
    return items if is_sentence else Texts(items, tokenizer)


def only_column(corpus: Any) -> Any:
    """A data frame's one column: iterating over the frame would give its columns' names."""
    kind = type(corpus)
    if not hasattr(kind, "columns"):
        return corpus
    names = list(corpus.column_names if hasattr(kind, "column_names") else corpus.columns)
    if len(names) != 1:
        raise CorpusError(
            f"the corpus is a table with the columns {names!r:.100}; pass the one with the text, "
            'as in frame["text"]'
        )
    return corpus[names[0]]


def _is_location(item: Any) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if is_url(item):
        return len(item.split()) == 1
    return (os.sep in item or "." in item) and os.path.isfile(item)


def _is_row(item: Any) -> bool:
    """Whether `item` is what a database cursor yields: a tuple, or a driver's own kind of row."""
    return isinstance(item, tuple) or (type(item).__name__ == "Row" and isinstance(item, Sized))


def _value(item: Any) -> Any:
    """`item` as plain Python: a row's only cell, an Arrow scalar's value, or None if missing."""
    if _is_row(item) and len(item) == 1:
        item = item[0]
    if hasattr(item, "as_py"):
        item = item.as_py()
    is_nan = isinstance(item, float) and math.isnan(item)
    return None if is_nan or type(item).__name__ in ("NAType", "NaTType") else item


def as_lines(value: str | None) -> str:
    """A cell's text as whole lines, or `MISSING`."""
    return MISSING if value is None else value.replace("\r", "\n") + "\n"


def noting_missing(pieces: Iterable[str], missing: list[str]) -> Iterator[str]:
    """Yield `pieces`, and append each `MISSING` to `missing`, which threads may share."""
    for piece in pieces:
        if piece is MISSING:
            missing.append(piece)
        yield piece


def lines_of(pieces: Iterable[str]) -> Iterator[str]:
    """The lines that are not blank, however long, and without their ends."""
    begun: list[str] = []
    for block in text_blocks(pieces):
        *lines, rest = block.split("\n")
        if lines:
            lines[0], begun = "".join([*begun, lines[0]]), []
        begun.append(rest)
        yield from filter(str.strip, lines)


def warn_of_missing(count: int) -> None:
    if count:
        logger.warning("skipped %d missing %s", count, "text" if count == 1 else "texts")
