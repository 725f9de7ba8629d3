"""Cutting a corpus into blocks of about a megabyte, so that memory does not grow with its size."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from flyvec.errors import CorpusError
from flyvec.numeric.arrays import Array

BLOCK_SIZE = 1 << 20
_TOKENS_AT_ONCE = 1 << 16
#: A line end inside a paragraph. It is white space to every tokenizer, and means nothing else,
#: since reading turns all other line ends into "\n".
SOFT_BREAK = "\r"


class Separated(NamedTuple):
    """Tokens in UTF-8, with one byte value between tokens and another after each sentence."""

    data: bytes
    space: int = ord(" ")
    newline: int = ord("\n")
    #: For each `newline` in turn, whether it stands for a full stop inside a sentence instead.
    is_stop: Array | None = None


class Origin(str):
    """An empty piece of text that tells where the pieces after it come from."""

    __slots__ = ("file", "keeps_lines", "row")
    file: str | None
    #: The line of a table's row, or None outside tables.
    row: int | None
    #: Whether the pieces have the line ends of the file, so that counting them gives a line.
    keeps_lines: bool

    def __new__(cls, file: str | None, row: int | None = None, keeps_lines: bool = False) -> Self:
        origin = super().__new__(cls)
        origin.file, origin.row, origin.keeps_lines = file, row, keeps_lines
        return origin


def text_blocks(pieces: Iterable[str], size: int = BLOCK_SIZE) -> Iterator[str]:
    """Join and cut `pieces` into blocks of about `size` characters that end between tokens."""
    waiting: list[str] = []
    length, enough = 0, size // 2
    for piece in pieces:
        waiting.append(piece)
        length += len(piece)
        if length < enough:
            continue
        text, start = "".join(waiting), 0
        while len(text) - start >= size // 2 and (end := _cut(text, start, size)) > start:
            yield text[start:end]
            start = end
        waiting, length = [text[start:]], len(text) - start
        enough = size // 2 if length < size // 2 else 2 * size  # A long line has begun.
    text, start = "".join(waiting) + "\n", 0
    while start < len(text):
        end = _cut(text, start, size)
        yield text[start:end]
        start = end


def _cut(text: str, start: int, size: int) -> int:
    """The end of the block that begins at `start`, or `start` if more text is needed to tell."""
    stop = start + 2 * size
    if (end := text.rfind("\n", start, stop) + 1) > start:
        return end
    if stop > len(text):
        return start
    # Only a line longer than a block is cut, and where it is cut does not depend on other lines.
    if (end := text.rfind(" ", start, stop) + 1) > start:
        return end
    # Megabytes without a space: tabs, Chinese, a list with commas, or one absurd token.
    for pattern in (r"\s", r"[\u4e00-\u9fff,;|]"):
        if match := re.compile(f".*{pattern}", re.DOTALL).match(text, start, stop):
            return match.end()
    return stop


def lines_of(pieces: Iterable[str], paragraphs: bool = False) -> Iterator[str]:
    """The lines that are not blank, without their ends.

    A line comes whole, however long. One of `paragraphs` is cut, as it may be a whole file.
    """
    begun = ""
    for block in text_blocks(pieces, BLOCK_SIZE // 8):
        lines = block.replace(SOFT_BREAK, " ").split("\n")
        if paragraphs or len(lines) > 1:
            lines[0], begun = begun + lines[0], ""
            yield from filter(str.strip, lines)
        else:  # Only the part of a long line has no line end.
            begun += block


def token_blocks(sentences: Iterable[Any], size: int = BLOCK_SIZE) -> Iterator[Separated]:
    """Check that `sentences` are lists of strings, and pack them into blocks."""
    parts: list[bytes] = []
    length = 0
    for part in _packed_sentences(sentences):
        parts.append(part)
        length += len(part)
        if length >= size:
            yield Separated(b"".join(parts), 0xFF, 0xFE)
            parts, length = [], 0
    yield Separated(b"".join(parts), 0xFF, 0xFE)


_SPACE_TO_FF = bytes.maketrans(b" ", b"\xff")


def _packed_sentences(sentences: Iterable[Any]) -> Iterator[bytes]:
    """Tokens may hold any character, so they are parted by bytes that UTF-8 never uses."""
    for number, sentence in enumerate(sentences, 1):
        if type(sentence) is list and len(sentence) <= _TOKENS_AT_ONCE:
            yield _pack(sentence, number) + b"\xfe"
            continue
        yield from (_pack(tokens, number) + b"\xff" for tokens in token_runs(sentence, number))
        yield b"\xfe"


def _pack(tokens: list[Any], number: int) -> bytes:
    joined = joined_tokens(tokens, number).encode("utf-8", "surrogatepass")
    if joined.count(b" ") < len(tokens):
        return joined.translate(_SPACE_TO_FF)
    return b"\xff".join([token.encode("utf-8", "surrogatepass") for token in tokens])


def joined_tokens(tokens: list[Any], number: int) -> str:
    """The `tokens` of sentence `number`, which must be strings, with spaces between them."""
    try:
        return " ".join(tokens)
    except TypeError:
        odd = next(token for token in tokens if not isinstance(token, str))
        remedy = "decode each token" if isinstance(odd, bytes) else "pass str(token) for each"
        if isinstance(odd, list | tuple):
            remedy = "pass a list of sentences, each a flat list of words"
        raise CorpusError(
            f"sentence {number} holds {odd!r:.40}, which is {type(odd).__name__}, "
            f"not a string; {remedy}"
        ) from None


def token_runs(sentence: Any, number: int, size: int = _TOKENS_AT_ONCE) -> Iterator[list[Any]]:
    """The tokens of sentence `number`, which must be in an order, up to `size` at a time."""
    if isinstance(sentence, str | bytes):
        raise CorpusError(
            f"sentence {number} is a string, not a list of words; name a tokenizer, as in "
            'BioWord(texts, tokenizer="words"), pass text.split() or flyvec.tokenize(text) for '
            "each sentence, or, if these are paths, pass TextCorpus(paths)"
        )
    if isinstance(sentence, set | frozenset):
        raise CorpusError(
            f"sentence {number} is a set, which has no order; pass a list, or use Records"
        )
    if isinstance(sentence, Mapping) or not isinstance(sentence, Iterable):
        raise CorpusError(
            f"sentence {number} is {sentence!r:.40}, not a list of words; "
            "pass a list of strings for each sentence, or TextCorpus(paths) for files"
        )
    tokens = iter(sentence)
    return iter(lambda: list(itertools.islice(tokens, size)), [])
