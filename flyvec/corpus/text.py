"""Corpora of text files, with a sentence on each line."""

import copy
import io
import itertools
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from flyvec.corpus.blocks import text_blocks
from flyvec.corpus.sources import expand
from flyvec.corpus.texts import as_lines, lines_of, noting_missing, warn_of_missing
from flyvec.corpus.tokenizer import Tokenizer, TokenizerLike
from flyvec.errors import CorpusError, FormatError, SettingsError
from flyvec.storage.locations import STDIN, Location, as_text, is_url, shown
from flyvec.storage.tables import Column, checked_delimiter, is_json_lines, read_field
from flyvec.storage.text import check_codec, read_text

logger = logging.getLogger(__name__)

OnRead = Callable[[int], None] | None

#: Consecutive files are read as one part until they have so many stored bytes.
_PART_BYTES = 1 << 20
_WIKIEXTRACTOR_TAG = re.compile(r'^(?:<doc id="[^\n]*>|</doc>)[ \t]*$', re.MULTILINE)


class _Default(str):
    """A tokenizer's name that the user did not choose, so that a model's own outranks it."""


_WORDS = _Default("words")


class TextCorpus:
    """Text from paths, folders, globs, URLs or `-` (standard input), compressed or not.

    Each line is a sentence. Iterating gives token lists, so gensim can train on the same object.

    Args:
        sources: Where the text is: one place, or several, which are read in order.
        tokenizer: `"words"`, `"terms"`, `"icu"`, `"whitespace"` or a function; see `tokenize`.
            If it is left out, that of the model being trained applies, or else `"words"`.
        encoding: The files' encoding. The default is UTF-8, and a byte order mark outranks it.
        errors: What to do with bytes that the encoding lacks: `"strict"`, `"replace"` or
            `"ignore"`.
        field: The name or number of the column that holds the text, if the files are CSV, JSON
            Lines or Parquet. Missing values are skipped, with a warning.
        delimiter: What parts the cells of a CSV file, if that is in doubt.

    Raises:
        SettingsError: If an option is unknown.
        CorpusError: If `sources` is an open file.

    >>> corpus = TextCorpus(["news/*.txt.gz", "https://example.org/books.txt"])
    """

    def __init__(
        self,
        sources: Location | Iterable[Location],
        tokenizer: TokenizerLike | None = _WORDS,
        *,
        encoding: str | None = None,
        errors: str = "strict",
        field: Column | None = None,
        delimiter: str | None = None,
    ) -> None:
        many = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
        if isinstance(sources, io.IOBase):
            raise CorpusError("TextCorpus opens files itself; pass the path, or use LineSentence")
        self.sources = [as_text(s) for s in sources] if many else [as_text(sources)]  # type: ignore[union-attr]
        Tokenizer.of(tokenizer)
        self.names_tokenizer = tokenizer is not None and tokenizer is not _WORDS
        self.tokenizer: Any = tokenizer if self.names_tokenizer else "words"
        check_codec(encoding, errors)
        self.encoding, self.errors, self.field = encoding, errors, field
        self.delimiter = checked_delimiter(delimiter)
        #: The files behind `sources`, if they have been listed already.
        self._files: list[str] | None = None

    def __iter__(self) -> Iterator[list[str]]:
        missing: list[str] = []
        lines = lines_of(noting_missing(self.text(), missing))
        yield from filter(None, map(Tokenizer.of(self.tokenizer).words, lines))
        warn_of_missing(len(missing))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({[shown(source) for source in self.sources]})"

    def replaced(self, **attributes: Any) -> Self:
        """Copy the corpus.

        Args:
            **attributes: What differs in the copy, such as `tokenizer`.

        Returns:
            The copy.
        """
        other = copy.copy(self)
        vars(other).update(attributes)
        return other

    def of(self, sources: list[str]) -> Self:
        """Make a corpus that reads other sources in the same way.

        Args:
            sources: Paths, folders, globs or URLs.

        Returns:
            The new corpus.
        """
        return self.replaced(sources=sources, _files=None)

    def is_divisible(self) -> bool:
        """Tell whether several machines can share the reading.

        Returns:
            Whether the corpus is just its sources, one after another.
        """
        return STDIN not in self.sources

    def stored_bytes(self) -> int | None:
        """Measure the files as they are stored.

        Returns:
            Their total size, or None unless all are local.
        """
        files = expand(self.sources)
        known = self.is_divisible() and all(map(os.path.isfile, files))
        return sum(map(os.path.getsize, files)) if known else None

    def divided(self) -> list[Self]:
        """Divide the corpus into parts that different threads may read at once.

        Returns:
            The parts, in order. Each is a large file, a URL, or a run of small files.
        """
        if not self.is_divisible():
            return [self]
        runs: list[list[str]] = []
        size = _PART_BYTES
        for location in expand(self.sources):
            if size >= _PART_BYTES:
                runs.append([])
                size = 0
            runs[-1].append(location)
            size += os.path.getsize(location) if os.path.isfile(location) else 0
            size += _PART_BYTES * is_url(location)
        return [self.replaced(sources=run, _files=run) for run in runs] or [self]

    def text(self, on_read: OnRead = None) -> Iterator[str]:
        """Read all the text.

        Args:
            on_read: Hears how many stored bytes each read took.

        Yields:
            Pieces of the text, which may end anywhere.
        """
        for location in self._files or expand(self.sources):
            yield from self._file_text(location, on_read)
            yield "\n"

    def _file_text(self, location: str, on_read: OnRead) -> Iterator[str]:
        if self.field is None:
            if self.delimiter is not None:
                raise SettingsError(
                    "delimiter= is for tables; also name the text's column with field= (--field)"
                )
            pieces = read_text(location, self.encoding, self.errors, on_read)
            return _plain_text(pieces, shown(location))
        how: dict[str, Any] = {"encoding": self.encoding, "errors": self.errors, "on_read": on_read}
        return map(as_lines, read_field(location, self.field, delimiter=self.delimiter, **how))


def _plain_text(pieces: Iterator[str], name: str) -> Iterator[str]:
    first = next(pieces, "")
    remedy = "name the text's field with field= (--field)"
    first_line = first.lstrip().partition("\n")[0]
    if is_json_lines(first_line):
        raise FormatError(f"{name} is JSON Lines, not plain text; {remedy}")
    if {"csv", "tsv", "json", "jsonl"} & set(os.path.basename(name).lower().split(".")[1:]):
        logger.warning(
            "%s is read as plain text, with all its columns; %s, or, if its rows are loans or "
            "ratings, use Records.from_csv (--records)",
            *(name, remedy),
        )
    pieces = itertools.chain([first], pieces)
    if _WIKIEXTRACTOR_TAG.match(first_line):
        return (_WIKIEXTRACTOR_TAG.sub("", block) for block in text_blocks(pieces))
    return pieces
