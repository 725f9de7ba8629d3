"""Corpora of text files, with a sentence on each line."""

import copy
import io
import itertools
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, Self

from flyvec.corpus.sources import expand
from flyvec.corpus.tokenizer import TOKENIZERS, tokenize
from flyvec.errors import CorpusError, FormatError
from flyvec.runtime.checks import one_of, whole_number
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.tables import Column, is_json_lines, read_columns
from flyvec.storage.text import check_codec, decode_blocks, read_text, split_lines

logger = logging.getLogger(__name__)


class TextCorpus:
    """Text from paths, folders, globs, URLs or `-` (standard input), compressed or not.

    Each line is a sentence. `field` names the text in JSON Lines or CSV. Iterating gives token
    lists, so gensim can train on the same object.

    >>> corpus = TextCorpus(["news/*.txt.gz", "https://example.org/books.txt"])
    """

    def __init__(
        self,
        sources: Location | Iterable[Location],
        tokenizer: str = "words",
        *,
        encoding: str | None = None,
        errors: str = "strict",
        field: Column | None = None,
    ) -> None:
        many = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
        if isinstance(sources, io.IOBase):
            raise CorpusError("TextCorpus opens files itself; pass the path, or use LineSentence")
        self.sources = [as_text(s) for s in sources] if many else [as_text(sources)]  # type: ignore[union-attr]
        self.tokenizer = one_of("tokenizer", tokenizer, TOKENIZERS)
        check_codec(encoding, errors)
        self.encoding, self.errors, self.field = encoding, errors, field

    def __iter__(self) -> Iterator[list[str]]:
        lines = split_lines(self.text())
        return filter(None, (tokenize(line, self.tokenizer) for line in lines))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({[shown(source) for source in self.sources]})"

    def of(self, sources: list[str]) -> Self:
        """A corpus that reads other `sources` in the same way."""
        other = copy.copy(self)
        other.sources = sources
        return other

    def is_divisible(self) -> bool:
        """Whether the corpus is just its sources, one after another."""
        return True

    def stored_bytes(self) -> int | None:
        """The size of the files as they are stored, if all are local."""
        files = expand(self.sources)
        known = self.is_divisible() and all(map(os.path.isfile, files))
        return sum(map(os.path.getsize, files)) if known else None

    def text(self, on_read: Callable[[int], None] | None = None) -> Iterator[str]:
        """Yield all the text, in pieces that may end anywhere."""
        for location in expand(self.sources):
            pieces = read_text(location, self.encoding, self.errors, on_read)
            if self.field is None:
                yield from _plain_text(pieces, shown(location))
            else:
                yield from _field_text(pieces, shown(location), self.field)
            yield "\n"


def _plain_text(pieces: Iterator[str], name: str) -> Iterator[str]:
    first = next(pieces, "")
    remedy = "name the text's field with field= (--field)"
    if is_json_lines(first.lstrip().partition("\n")[0]):
        raise FormatError(f"{name} is JSON Lines, not plain text; {remedy}")
    if {"csv", "tsv", "json", "jsonl"} & set(os.path.basename(name).lower().split(".")[1:]):
        logger.warning(
            "%s is read as plain text, with all its columns; %s, or, if its rows are loans or "
            "ratings, use Records.from_csv (--records)",
            *(name, remedy),
        )
    return itertools.chain([first], pieces)


def _field_text(pieces: Iterator[str], name: str, field: Column) -> Iterator[str]:
    for line, (value,) in read_columns(split_lines(pieces), name, [field]):
        if isinstance(value, str):
            yield value.replace("\r", "\n") + "\n"
        elif value is not None:
            raise FormatError(
                f"{name}, line {line}: the field {field!r} holds a {type(value).__name__}, "
                "not text; name a field of text"
            )


class LineSentence(TextCorpus):
    """gensim's corpus: a sentence a line, split at white space, with its case kept.

    `source` may also be an open file. `limit` reads only so many lines. Sentences train whole
    unless `max_sentence_length` cuts them.

    >>> corpus = LineSentence("tokenised.txt", limit=1000)
    """

    def __init__(
        self,
        source: Location | IO[Any],
        max_sentence_length: int | None = None,
        limit: int | None = None,
        *,
        encoding: str | None = None,
        errors: str = "strict",
    ) -> None:
        self._file: Any = source if hasattr(source, "read") else None
        sources: Any = source if self._file is None else []
        super().__init__(sources, "whitespace", encoding=encoding, errors=errors)
        self.limit = None if limit is None else whole_number("limit", limit, 0)
        if max_sentence_length is not None:
            max_sentence_length = whole_number("max_sentence_length", max_sentence_length)
        self.max_sentence_length = max_sentence_length

    def is_divisible(self) -> bool:
        return self._file is None and self.limit is None

    def text(self, on_read: Callable[[int], None] | None = None) -> Iterator[str]:
        pieces = super().text(on_read) if self._file is None else self._file_text()
        if self.limit is not None:
            pieces = itertools.islice(split_lines(pieces), self.limit)
        if self.max_sentence_length is not None:
            pieces = _cut_sentences(split_lines(pieces), self.max_sentence_length)
        return pieces

    def _file_text(self) -> Iterator[str]:
        if self._file.seekable():
            self._file.seek(0)
        nothing = self._file.read(0)
        pieces = iter(lambda: self._file.read(1 << 20), nothing)
        if isinstance(nothing, str):
            return (piece.replace("\r", "\n") for piece in pieces)
        return decode_blocks(pieces, "the open file", self.encoding, self.errors)


def _cut_sentences(lines: Iterable[str], length: int) -> Iterator[str]:
    for line in lines:
        tokens = line.split()
        for start in range(0, len(tokens), length):
            yield " ".join(tokens[start : start + length]) + "\n"
