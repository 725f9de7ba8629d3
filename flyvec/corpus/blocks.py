"""Cutting a corpus into blocks of about a megabyte, so that memory does not grow with its size."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import CorpusError
from flyvec.numeric.arrays import Array, Bytes

BLOCK_SIZE = 1 << 20
_TOKENS_AT_ONCE = 1 << 16
#: A line end inside a paragraph. It is white space to every tokenizer, and means nothing else,
#: since reading turns all other line ends into "\n".
SOFT_BREAK = "\r"
#: Where a long line is cut, if it can be: after a space, other white space, a list's commas, before
#: a Han character, or, in one absurd token, before any character.
_PLACES_TO_CUT = [
    re.compile(b".*%s" % place, re.DOTALL)
    for place in (b" (?=.)", rb"\s(?=.)", rb"[,;|](?=.)|.+(?=[\xe5-\xe9])", rb".(?=[^\x80-\xbf])")
]
_SPACE_TO_FF = bytes.maketrans(b" ", b"\xff")


class Separated(NamedTuple):
    """Tokens in UTF-8, with one byte value between tokens and another after each sentence."""

    data: bytes | Bytes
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


def to_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def from_utf8(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def peeked(pieces: Iterable[str], size: int) -> tuple[str, Iterator[str]]:
    """The first `size` characters of `pieces`, and all the pieces still."""
    rest, first, length = iter(pieces), [], 0
    while length < size and (piece := next(rest, None)) is not None:
        first.append(piece)
        length += len(piece)
    return "".join(first)[:size], itertools.chain(first, rest)


def utf8_blocks(pieces: Iterable[str], size: int = BLOCK_SIZE) -> Iterator[bytes]:
    """Join and cut `pieces` into blocks of about `size` bytes that end between tokens."""
    waiting: list[bytes] = []
    length, enough = 0, size
    for piece in map(to_utf8, pieces):
        waiting.append(piece)
        if (length := length + len(piece)) < enough:
            continue
        text, start = b"".join(waiting), 0
        while len(text) - start >= size // 2 and (end := _cut(text, start, size)) > start:
            yield text[start:end]
            start = end
        waiting, length = [text[start:]], len(text) - start
        enough = size if length < size // 2 else 2 * size  # A long line has begun.
    text, start = b"".join([*waiting, b"\n"]), 0
    while start < len(text):
        yield text[start : (start := _cut(text, start, size))]


def text_blocks(pieces: Iterable[str], size: int = BLOCK_SIZE) -> Iterator[str]:
    """`utf8_blocks` as text."""
    return map(from_utf8, utf8_blocks(pieces, size))


def _cut(text: bytes, start: int, size: int) -> int:
    """The end of the block that begins at `start`, or `start` if more text is needed to tell."""
    stop = start + 2 * size
    if (end := text.rfind(b"\n", start, stop) + 1) > start or stop >= len(text):
        return max(end, start)
    # Only a line longer than a block is cut, and where it is cut does not depend on other lines.
    matches = (place.match(text, start, stop + 1) for place in _PLACES_TO_CUT)
    return next(filter(None, matches)).end()


def lines_of(pieces: Iterable[str], paragraphs: bool | None = False) -> Iterator[str]:
    """The lines that are not blank, without their ends.

    A line comes whole, however long. A paragraph is cut, as it may be a whole file.
    """
    begun = ""
    for block in text_blocks(pieces, BLOCK_SIZE // 8):
        lines = block.replace(SOFT_BREAK, " ").split("\n")
        if paragraphs or len(lines) > 1 or SOFT_BREAK in block:
            lines[0], begun = begun + lines[0], ""
            yield from filter(str.strip, lines)
        else:  # Only the part of a long line has no line end.
            begun += block


def token_blocks(sentences: Iterable[Any], size: int = BLOCK_SIZE) -> Iterator[Separated]:
    """Check that `sentences` are lists of strings, and pack them into blocks.

    Tokens may hold any character, so bytes that UTF-8 never uses part them (0xFF) and end each
    sentence (0xFE).
    """
    block = bytearray()
    for number, sentence in enumerate(sentences, 1):
        if len(block) >= size:
            yield Separated(bytes(block), 0xFF, 0xFE)
            block.clear()
        if type(sentence) is list and len(sentence) <= _TOKENS_AT_ONCE:
            block += _packed(sentence, number)
        else:
            for run, tokens in enumerate(token_runs(sentence, number)):
                if run:  # So a long sentence is always cut at the same places.
                    yield Separated(bytes(block), 0xFF, 0xFE)
                    block.clear()
                block += _packed(tokens, number)
        block.append(0xFE)
    yield Separated(bytes(block), 0xFF, 0xFE)


def _packed(tokens: list[Any], number: int) -> bytes:
    joined = to_utf8(joined_tokens(tokens, number))
    if joined.count(b" ") < len(tokens):
        return joined.translate(_SPACE_TO_FF)
    return b"\xff".join(map(to_utf8, tokens))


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
        name = Tokenizer("prose").for_script(str(sentence[:_TOKENS_AT_ONCE])).name
        raise CorpusError(
            f"sentence {number} is a string, not a list of words; name a tokenizer, as in "
            f'BioWord(texts, tokenizer="{name}"), pass text.split() or flyvec.tokenize(text) for '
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
