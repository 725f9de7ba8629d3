"""Corpora of text files, with a sentence on each line or in each paragraph."""

import copy
import io
import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

from flyvec.corpus.blocks import Origin, lines_of, peeked
from flyvec.corpus.plain_text import plain_text
from flyvec.corpus.sources import expand, runs_of
from flyvec.corpus.texts import Texts, as_lines, warn_of
from flyvec.corpus.tokenizer import DEFAULT, Tokenizer, TokenizerLike, is_default
from flyvec.corpus.wrapping import by_sentence
from flyvec.errors import CorpusError, SettingsError
from flyvec.storage.locations import STDIN, Location, as_text, shown
from flyvec.storage.streams import OnRead
from flyvec.storage.tables import Column, checked_delimiter, read_numbered_field
from flyvec.storage.tables.columns import MissingFieldError
from flyvec.storage.text import check_codec, read_text

#: While iterating, so much of the text tells its script.
_SAMPLED_CHARACTERS = 1 << 15
#: The text of one source, and that of several in turn.
Pieces = Iterator[str]
Part = Iterable[Pieces]


class TextCorpus:
    """Text from paths, folders, globs, URLs or `-` (standard input), compressed or not.

    A sentence is a line, or a paragraph if the file is wrapped at some column, as books are.
    Iterating gives token lists, so gensim can train on the same object.

    Args:
        sources: Where the text is: one place, or several, which are read in order.
        tokenizer: A tokenizer's name, or a function; see `tokenize`. If it is left out, that of
            the model being trained applies, or else the default.
        encoding: The files' encoding. The default is UTF-8, and a byte order mark outranks it.
        errors: What to do with bytes that the encoding lacks: `"strict"`, `"replace"` or
            `"ignore"`.
        field: The name or number of the column that holds the text, if the files are CSV, JSON
            Lines or Parquet. Missing values are skipped, with a warning.
        delimiter: What parts the cells of a CSV file, if that is in doubt.
        paragraphs: Whether a sentence runs up to a blank line, or to the end of its file or cell,
            instead of a line's end. By default it does in each file or cell that is wrapped.

    Raises:
        SettingsError: If an option is unknown.
        CorpusError: If `sources` is an open file.

    >>> corpus = TextCorpus(["news/*.txt.gz", "https://example.org/books.txt"])
    """

    # Pickles from earlier releases lack these.
    paragraphs: bool | None = False
    delimiter: str | None = None
    names_tokenizer = _keeps_lines = True

    def __init__(
        self,
        sources: Location | Iterable[Location],
        tokenizer: TokenizerLike | None = DEFAULT,
        *,
        encoding: str | None = None,
        errors: str = "strict",
        field: Column | None = None,
        delimiter: str | None = None,
        paragraphs: bool | None = None,
    ) -> None:
        many = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
        if isinstance(sources, io.IOBase):
            raise CorpusError("TextCorpus opens files itself; pass the path, or use LineSentence")
        self.sources = [as_text(s) for s in sources] if many else [as_text(sources)]  # type: ignore[union-attr]
        Tokenizer.of(tokenizer)
        self.names_tokenizer = tokenizer is not None and not is_default(tokenizer)
        self.tokenizer: Any = tokenizer if self.names_tokenizer else str(DEFAULT)
        check_codec(encoding, errors)
        self.encoding, self.errors, self.field = encoding, errors, field
        self.delimiter, self.paragraphs = checked_delimiter(delimiter), paragraphs

    def __iter__(self) -> Iterator[list[str]]:
        sample, pieces = peeked(self.text(), _SAMPLED_CHARACTERS)
        tokenizer = Tokenizer.of(self.tokenizer)
        tokenizer = tokenizer if self.names_tokenizer else tokenizer.for_script(sample)
        yield from filter(None, map(tokenizer.words, lines_of(pieces, self.paragraphs)))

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

    def is_divisible(self) -> bool:
        """Tell whether several machines can share the reading.

        Returns:
            Whether the corpus is just its sources, one after another.
        """
        return STDIN not in self.sources

    def text(self, on_read: OnRead = None) -> Iterator[str]:
        """Read all the text.

        Args:
            on_read: Hears how many stored bytes each read took.

        Yields:
            Pieces of the text, which may end anywhere. "\\n" ends a sentence, and "\\r" stands
            for a line end inside a paragraph.
        """
        notes: list[str] = []
        for part in self.parts(expand(self.sources), on_read, notes):
            yield from itertools.chain.from_iterable(part)
        warn_of(notes)

    def parts(self, files: list[str], on_read: OnRead, notes: list[str]) -> list[Part]:
        """Divide the reading, so that several threads can share it.

        Args:
            files: The files and URLs behind `sources`.
            on_read: Hears how many stored bytes each read took.
            notes: Gets a note of each missing text, and of any harm to the text.

        Returns:
            The parts, in order.
        """
        return [(self._source(f, files, on_read, notes) for f in run) for run in runs_of(files)]

    def _source(self, file: str, files: list[str], on_read: OnRead, notes: list[str]) -> Pieces:
        yield Origin(shown(file), keeps_lines=self._keeps_lines)
        try:
            yield from self._file_text(file, on_read, notes)
        except MissingFieldError:
            # Spark leaves out null values, so one of its files may lack the field altogether.
            if not any(self._has_text(other) for other in files if other not in (file, STDIN)):
                raise
            notes.append(f"{shown(file)} has no field {self.field!r}, and is skipped")
        yield "\n"

    def _file_text(self, location: str, on_read: OnRead, notes: list[str]) -> Iterator[str]:
        name = shown(location)
        how: Any = {"encoding": self.encoding, "errors": self.errors}
        how.update(on_read=on_read, warn=notes.append)
        if self.field is not None:
            rows = read_numbered_field(location, self.field, delimiter=self.delimiter, **how)
            for line, value in rows:
                yield Origin(name, line)
                yield from by_sentence([as_lines(value, notes)], self.paragraphs)
        elif self.delimiter is not None:
            raise SettingsError(
                "delimiter= is for tables; also name the text's column with field= (--field)"
            )
        else:
            is_split = Tokenizer.of(self.tokenizer).name == "whitespace"
            pieces = plain_text(read_text(location, **how), name, is_split)
            yield from by_sentence(pieces, self.paragraphs)

    def _has_text(self, location: str) -> bool:
        with suppress(MissingFieldError):
            return any(map(str.strip, self._file_text(location, None, [])))
        return False


def tokenizer_of(corpus: Any) -> Tokenizer:
    """The corpus's tokenizer. It is nameless for token lists, and if a subclass iterates itself."""
    is_files = isinstance(corpus, TextCorpus) and type(corpus).__iter__ is TextCorpus.__iter__
    return Tokenizer.of(corpus.tokenizer if is_files or isinstance(corpus, Texts) else None)
