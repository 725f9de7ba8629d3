"""gensim's corpora: text that is split at white space, with its case kept."""

import io
from collections.abc import Iterable, Iterator
from typing import IO, Any

from flyvec.corpus.blocks import text_blocks
from flyvec.corpus.sources import expand
from flyvec.corpus.text_corpus import Part, TextCorpus
from flyvec.runtime.checks import whole_number
from flyvec.storage.locations import Location, as_text
from flyvec.storage.streams import OnRead
from flyvec.storage.text import decode_blocks

#: gensim's default, and the most that it trains on.
_GENSIM_SENTENCE_LENGTH = 10_000


class _Pretokenized(TextCorpus):
    """Text that may be cut after `limit` lines, and into sentences of a greatest length."""

    def __init__(
        self, sources: Any, max_sentence_length: int | None, limit: int | None, **options: Any
    ) -> None:
        super().__init__(sources, "whitespace", paragraphs=False, **options)
        self.limit = None if limit is None else whole_number("limit", limit, 0)
        if max_sentence_length is not None:
            max_sentence_length = whole_number("max_sentence_length", max_sentence_length)
        self.max_sentence_length = max_sentence_length
        self._keeps_lines = max_sentence_length is None

    def _cut(self, pieces: Iterator[str]) -> Iterator[str]:
        if self.limit is not None:
            pieces = _first_lines(pieces, self.limit)
        if self.max_sentence_length is not None:
            pieces = _cut_sentences(pieces, self.max_sentence_length)
        return pieces


class LineSentence(_Pretokenized):
    """gensim's corpus: a sentence a line, split at white space, with its case kept.

    Args:
        source: A path, folder, glob or URL, or an open file.
        max_sentence_length: Longer lines are cut into sentences of so many tokens. By default
            they train whole.
        limit: How many lines to read. By default, all.
        encoding: The file's encoding. The default is UTF-8.
        errors: What to do with bytes that the encoding lacks, as in `TextCorpus`.

    Raises:
        SettingsError: If an option is unknown or out of range.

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
        self.source = source
        self._file: Any = source if hasattr(source, "read") else None
        sources: Any = source if self._file is None else []
        super().__init__(sources, max_sentence_length, limit, encoding=encoding, errors=errors)

    def is_divisible(self) -> bool:
        """Tell whether several machines can share the reading.

        Returns:
            False for an open file, or with a `limit`.
        """
        return super().is_divisible() and self._file is None and self.limit is None

    def parts(self, files: list[str], on_read: OnRead, notes: list[str]) -> list[Part]:
        """Divide the reading. An open file, or all the text up to `limit`, is one source.

        Args:
            files: The files and URLs behind `source`.
            on_read: Hears how many stored bytes each read took.
            notes: Gets a note of any harm to the text.

        Returns:
            The parts, in order.
        """
        parts = super().parts(files, on_read, notes)
        if self._file is not None:
            parts = [[self._open_file_text()]]
        elif self.limit is not None:
            parts = [[(piece for part in parts for source in part for piece in source)]]
        return [map(self._cut, part) for part in parts]

    def _open_file_text(self) -> Iterator[str]:
        if self._file.seekable():
            self._file.seek(0)
        nothing = self._file.read(0)
        pieces = iter(lambda: self._file.read(1 << 20), nothing)
        if isinstance(nothing, str):
            return map(io.IncrementalNewlineDecoder(None, translate=True).decode, pieces)
        return decode_blocks(pieces, "the open file", self.encoding, self.errors)


class PathLineSentences(_Pretokenized):
    """gensim's corpus: `LineSentence` of each file in a folder, in the order of their names.

    Args:
        source: A folder or a file. Subfolders are read too, and hidden files are not.
        max_sentence_length: Longer lines are cut into sentences of so many tokens.
        limit: How many lines to read of each file. By default, all.

    Raises:
        SettingsError: If a number is out of range.
        MissingFileError: If nothing is at `source`.
    """

    def __init__(
        self,
        source: Location,
        max_sentence_length: int | None = _GENSIM_SENTENCE_LENGTH,
        limit: int | None = None,
    ) -> None:
        self.source = source
        self.input_files = expand([as_text(source)])
        super().__init__(source, max_sentence_length, limit)

    def _file_text(self, location: str, on_read: OnRead, notes: list[str]) -> Iterator[str]:
        return self._cut(super()._file_text(location, on_read, notes))


class Text8Corpus(_Pretokenized):
    """gensim's corpus for text without sentences, such as text8. Line ends count as spaces.

    Args:
        fname: A path or URL.
        max_sentence_length: The text is cut into sentences of so many tokens.

    Raises:
        SettingsError: If `max_sentence_length` is out of range.
    """

    def __init__(self, fname: Location, max_sentence_length: int = _GENSIM_SENTENCE_LENGTH) -> None:
        self.fname = fname
        super().__init__(fname, max_sentence_length, None)

    def _file_text(self, location: str, on_read: OnRead, notes: list[str]) -> Iterator[str]:
        pieces = super()._file_text(location, on_read, notes)
        return self._cut(piece.replace("\n", " ") for piece in pieces)


def _first_lines(pieces: Iterable[str], lines: int) -> Iterator[str]:
    for piece in pieces:
        if piece.count("\n") >= lines:
            yield "\n".join([*piece.split("\n")[:lines], ""])
            return
        lines -= piece.count("\n")
        yield piece


def _cut_sentences(pieces: Iterable[str], length: int) -> Iterator[str]:
    # Ends a line after every `length` tokens, without ever holding a whole line.
    begun = 0  # The tokens of the current sentence that earlier blocks had.
    for block in text_blocks(pieces):
        lines = block.split("\n")
        for number, line in enumerate(lines):
            is_whole = number < len(lines) - 1
            if begun or len(line) > 2 * length or not is_whole:
                tokens = line.split()
                for last in range(length - begun - 1, len(tokens), length):
                    tokens[last] += "\n"
                lines[number] = " ".join([*tokens, ""])
                begun = 0 if is_whole else (begun + len(tokens)) % length
        yield "\n".join(lines)
