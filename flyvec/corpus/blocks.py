"""Cutting a corpus into blocks of about a megabyte, so that memory does not grow with its size."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from flyvec.errors import CorpusError

BLOCK_SIZE = 1 << 20
_TOKENS_AT_ONCE = 1 << 16


class Separated(NamedTuple):
    """Tokens in UTF-8, with one byte value between tokens and another after each sentence."""

    data: bytes
    space: int = ord(" ")
    newline: int = ord("\n")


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
        tokens = iter(_checked_sentence(sentence, number))
        while some := list(itertools.islice(tokens, _TOKENS_AT_ONCE)):
            yield _pack(some, number) + b"\xff"
        yield b"\xfe"


def _pack(tokens: list[Any], number: int) -> bytes:
    try:
        joined = " ".join(tokens).encode("utf-8", "surrogatepass")
    except TypeError:
        odd = next(token for token in tokens if not isinstance(token, str))
        remedy = "decode each token" if isinstance(odd, bytes) else "convert each with str(token)"
        if isinstance(odd, list | tuple):
            remedy = "pass a list of sentences, each a flat list of words"
        raise CorpusError(
            f"sentence {number} holds {odd!r:.40}, which is {type(odd).__name__}, "
            f"not a string; {remedy}"
        ) from None
    if joined.count(b" ") < len(tokens):
        return joined.translate(_SPACE_TO_FF)
    return b"\xff".join([token.encode("utf-8", "surrogatepass") for token in tokens])


def _checked_sentence(sentence: Any, number: int) -> Iterable[Any]:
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
    return sentence
