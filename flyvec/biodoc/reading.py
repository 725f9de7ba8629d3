"""A corpus as documents with ids. Each keeps its row, even if it is empty or has many lines."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from flyvec.corpus.blocks import Origin
from flyvec.corpus.reading import as_corpus
from flyvec.corpus.text_corpus import TextCorpus, tokenizer_of
from flyvec.corpus.texts import column_of, each_text
from flyvec.corpus.tokenizer import DEFAULT, FUNCTION, Tokenizer, TokenizerLike
from flyvec.errors import CorpusError


class Documents:
    """A corpus as `read_corpus` must get it: with exactly one sentence for each document.

    Attributes:
        tokenizer: The one that is `named`, else the corpus's, else the default if it holds text.
        count: How many documents have been read.
    """

    def __init__(self, corpus: Any, named: TokenizerLike | None) -> None:
        corpus = as_corpus(corpus)
        own = tokenizer_of(corpus)
        self._texts, ahead = itertools.tee(_texts_of(corpus) if own.name else each_text(corpus))
        self._is_text = isinstance(next((text for text in ahead if text is not None), ""), str)
        if named is None and self._is_text:
            named = corpus.tokenizer if own.name and corpus.names_tokenizer else DEFAULT
        self.tokenizer, self._splitter = named, Tokenizer.of(named)
        self.count = 0

    def __iter__(self) -> Iterator[Any]:
        for text in self._texts:
            self.count += 1
            if not (self._is_text and isinstance(text, str | None)):
                yield [] if text is None else text
            elif self._splitter.name == FUNCTION:
                yield self._splitter.words(text or "")
            else:
                yield (text or "").replace("\n", " ").replace("\r", " ")


def _texts_of(corpus: TextCorpus) -> Iterator[str]:
    """The text of each row of tables, or each line of other files but for blank ones at the end."""
    in_row, blank, begun = False, 0, list[str]()
    for piece in itertools.chain(corpus.text(), [Origin(None)]):
        if isinstance(piece, Origin):
            if in_row:
                yield "".join(begun)
            in_row, blank, begun = piece.row is not None, 0, []
            continue
        *ends, rest = [piece] if in_row else piece.split("\n")
        for end in ends:
            line, begun = "".join([*begun, end]), []
            if line.strip():
                yield from [*[""] * blank, line]
            # Blank lines only part the paragraphs of wrapped text, which "\r" shows.
            in_paragraphs = corpus.paragraphs or blank < 0 or "\r" in line
            blank = -1 if in_paragraphs else 0 if line.strip() else blank + 1
        begun.append(rest)


def keys_of(ids: Iterable[object] | None, documents: int) -> list[str]:
    """A user's `ids` for so many `documents`, as distinct strings. By default, their numbers."""
    if isinstance(ids, str | set | frozenset) or not isinstance(ids, Iterable | None):
        raise CorpusError(f"ids is {ids!r:.40}; pass a list, in the order of the documents")
    ids = range(documents) if ids is None else ids
    given = itertools.islice(ids if isinstance(ids, dict) else column_of(ids), documents + 1)
    keys = [str(key[0] if isinstance(key, tuple) and len(key) == 1 else key) for key in given]
    if len(keys) != documents:
        found = "more" if len(keys) > documents else f"{len(keys):,}"
        raise CorpusError(
            f"{documents:,} documents came with {found} ids; give one for each, even if it is empty"
        )
    if not all(keys) or len(set(keys)) < documents:
        key, times = max(Counter(keys).items(), key=lambda entry: (not entry[0], entry[1]))
        raise CorpusError(
            f"the id {key!r:.60} is given {times} times; give each document an id of its own"
        )
    return keys
