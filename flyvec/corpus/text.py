"""Corpora of text files, with a sentence on each line or in each paragraph."""

import copy
import importlib
import io
import itertools
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

from flyvec.corpus.blocks import Origin, lines_of, text_blocks
from flyvec.corpus.sources import expand
from flyvec.corpus.texts import Texts, as_lines, some_of, warn_of
from flyvec.corpus.tokenizer import DEFAULT, Tokenizer, TokenizerLike
from flyvec.corpus.wrapping import unwrapped
from flyvec.errors import CorpusError, FlyvecError, SettingsError
from flyvec.storage.locations import STDIN, Location, as_text, is_url, shown
from flyvec.storage.tables import Column, check_plain_text, checked_delimiter, read_numbered_field
from flyvec.storage.tables.columns import MissingFieldError
from flyvec.storage.text import DecodingError, check_codec, read_text

OnRead = Callable[[int], None] | None

#: Consecutive files are read as one part until they have so many stored bytes.
_PART_BYTES = 1 << 20
_WIKIEXTRACTOR_TAG = re.compile(r'^(?:<doc id="[^\n]*>|</doc>)[ \t]*$', re.MULTILINE)


class TextCorpus:
    """Text from paths, folders, globs, URLs or `-` (standard input), compressed or not.

    Each line is a sentence, unless `paragraphs` is set. Iterating gives token lists, so gensim can
    train on the same object.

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
        paragraphs: Read up to each blank line, or to the end of a file or cell, as one sentence.
            That suits text that is wrapped at some column: books, mail, text from PDFs.

    Raises:
        SettingsError: If an option is unknown.
        CorpusError: If `sources` is an open file.

    >>> corpus = TextCorpus(["news/*.txt.gz", "https://example.org/books.txt"])
    """

    # Pickles from earlier releases lack these.
    paragraphs, names_tokenizer = False, True
    delimiter: str | None = None
    #: The files behind `sources`, if they have been listed already.
    _files: list[str] | None = None
    _keeps_lines = True
    #: If this is a part of a corpus, all that corpus's files.
    _whole: list[str] | None = None
    #: Where to note missing texts and harm to the text. Without a list, `text` warns of them.
    reading_notes: list[str] | None = None

    def __init__(
        self,
        sources: Location | Iterable[Location],
        tokenizer: TokenizerLike | None = DEFAULT,
        *,
        encoding: str | None = None,
        errors: str = "strict",
        field: Column | None = None,
        delimiter: str | None = None,
        paragraphs: bool = False,
    ) -> None:
        many = isinstance(sources, Iterable) and not isinstance(sources, str | bytes)
        if isinstance(sources, io.IOBase):
            raise CorpusError("TextCorpus opens files itself; pass the path, or use LineSentence")
        self.sources = [as_text(s) for s in sources] if many else [as_text(sources)]  # type: ignore[union-attr]
        Tokenizer.of(tokenizer)
        self.names_tokenizer = tokenizer is not None and tokenizer is not DEFAULT
        self.tokenizer: Any = tokenizer if self.names_tokenizer else str(DEFAULT)
        check_codec(encoding, errors)
        self.encoding, self.errors, self.field = encoding, errors, field
        self.delimiter, self.paragraphs = checked_delimiter(delimiter), paragraphs

    def __iter__(self) -> Iterator[list[str]]:
        lines = lines_of(self.text(), self.paragraphs)
        yield from filter(None, map(Tokenizer.of(self.tokenizer).words, lines))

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
        for location in (files := expand(self.sources)):
            if size >= _PART_BYTES:
                runs.append([])
                size = 0
            runs[-1].append(location)
            size += os.path.getsize(location) if os.path.isfile(location) else 0
            size += _PART_BYTES * is_url(location)
        return [self.replaced(sources=run, _files=run, _whole=files) for run in runs] or [self]

    def text(self, on_read: OnRead = None) -> Iterator[str]:
        """Read all the text.

        Args:
            on_read: Hears how many stored bytes each read took.

        Yields:
            Pieces of the text, which may end anywhere. "\\n" ends a sentence, and "\\r" stands
            for a line end inside a paragraph.
        """
        notes = [] if self.reading_notes is None else self.reading_notes
        for location in self._files or expand(self.sources):
            yield Origin(shown(location), keeps_lines=self._keeps_lines)
            try:
                yield from self._file_text(location, on_read, notes)
            except DecodingError as error:
                raise self._among_others(error) from None
            except MissingFieldError:
                # Spark leaves out null values, so one of its files may lack the field altogether.
                if not any(self._has_text(other) for other in self._listed() if other != location):
                    raise
                notes.append(f"{shown(location)} has no field {self.field!r}, and is skipped")
            yield "\n"
        if self.reading_notes is None:
            warn_of(notes)

    def _file_text(self, location: str, on_read: OnRead, notes: list[str]) -> Iterator[str]:
        name = shown(location)
        how: dict[str, Any] = {"encoding": self.encoding, "errors": self.errors}
        how.update(on_read=on_read, warn=notes.append)
        if self.field is not None:
            rows = read_numbered_field(location, self.field, delimiter=self.delimiter, **how)
            for line, value in rows:
                yield Origin(name, line)
                text = [as_lines(value, notes)]
                yield from unwrapped(text) if self.paragraphs else text
        elif self.delimiter is not None:
            raise SettingsError(
                "delimiter= is for tables; also name the text's column with field= (--field)"
            )
        else:
            pieces = _plain_text(read_text(location, **how), name)
            yield from unwrapped(pieces) if self.paragraphs else pieces

    def _listed(self) -> list[str]:
        """The files of the whole corpus that can be read a second time."""
        return [file for file in self._whole or expand(self.sources) if file != STDIN]

    def _has_text(self, location: str) -> bool:
        with suppress(MissingFieldError):
            return any(map(str.strip, self._file_text(location, None, [])))
        return False

    def _among_others(self, error: DecodingError) -> DecodingError:
        """`error`, with the names of all local files that fail like its own."""
        files, failing = list(filter(os.path.isfile, self._listed())), []
        for file in files if len(files) > 1 else ():
            try:
                deque(read_text(file, self.encoding, warn=lambda _: None), maxlen=0)
            except DecodingError:
                failing.append(file)
            except FlyvecError:
                pass  # Another fault, which has its own error.
        if not 0 < len(failing) < len(files):
            return error
        return DecodingError(
            f"{error}. Either applies to all {len(files):,} files, but only {len(failing):,} fail, "
            f"so rather convert these to {self.encoding or 'UTF-8'}: {some_of(failing, ', ')}"
        )


def __getattr__(name: str) -> Any:
    """The first release had `LineSentence` here, and its pickles name it so."""
    if name != "LineSentence":
        raise AttributeError(name)
    return importlib.import_module("flyvec.corpus.gensim_corpora").LineSentence


def tokenizer_of(corpus: Any) -> Tokenizer:
    """The corpus's tokenizer. It is nameless for token lists, and if a subclass iterates itself."""
    is_files = isinstance(corpus, TextCorpus) and type(corpus).__iter__ is TextCorpus.__iter__
    return Tokenizer.of(corpus.tokenizer if is_files or isinstance(corpus, Texts) else None)


def _plain_text(pieces: Iterator[str], name: str) -> Iterator[str]:
    first = next(pieces, "")
    check_plain_text(first_line := first.lstrip().partition("\n")[0], name)
    pieces = itertools.chain([first], pieces)
    if _WIKIEXTRACTOR_TAG.match(first_line):
        return (_WIKIEXTRACTOR_TAG.sub("", block) for block in text_blocks(pieces))
    return pieces
