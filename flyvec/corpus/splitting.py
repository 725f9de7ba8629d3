"""The tokenizers at the speed of a kernel.

ASCII is rewritten by a table. The few pieces with other characters are gathered, rewritten by
the Python tokenizer in one call, and put back. Pieces end at white space, across which neither
lower-casing nor NFC looks, so the tokens are exactly those of `tokenize`.
"""

import functools
import re

import numpy as np

from flyvec.corpus.blocks import Separated
from flyvec.corpus.tokenizer import TOKENIZERS
from flyvec.numeric.arrays import Bytes, Ints
from flyvec.runtime.jit import kernel

_SPACE, _NEWLINE, _FIRST_NON_ASCII = 32, 10, 128
_OTHER_SPACE = re.compile(r"[^\S \n]")


def _rewrite(text: str, tokenizer: str) -> bytes:
    return _OTHER_SPACE.sub(" ", TOKENIZERS[tokenizer](text)).encode("utf-8", "surrogatepass")


@functools.cache
def _ascii_table(tokenizer: str) -> Bytes:
    table = b"".join(_rewrite(chr(code), tokenizer) for code in range(_FIRST_NON_ASCII))
    return np.frombuffer(table, dtype=np.uint8)


def separate(text: str, tokenizer: str) -> Separated:
    """The tokens of `text`, parted by spaces, with its line ends kept."""
    data = np.frombuffer(text.encode("utf-8", "surrogatepass"), dtype=np.uint8)
    gathered = np.empty(len(data) + 1, dtype=np.uint8)
    spans = np.empty((len(data) // 3 + 1, 2), dtype=np.int64)
    pieces, length = _gather_non_ascii(data, spans, gathered)
    foreign = gathered[:length].tobytes().decode("utf-8", "surrogatepass")
    rewritten = np.frombuffer(_rewrite(foreign, tokenizer), dtype=np.uint8)
    result = np.empty(len(data) + len(rewritten), dtype=np.uint8)
    length = _splice(data, _ascii_table(tokenizer), spans[:pieces], rewritten, result)
    return Separated(result[:length].tobytes())


@kernel
def _gather_non_ascii(data: Bytes, spans: Ints, gathered: Bytes) -> tuple[int, int]:
    """Copy each piece with a non-ASCII byte to a line of `gathered`, and note its span."""
    pieces = length = at = 0
    while at < len(data):
        if data[np.uint64(at)] < _FIRST_NON_ASCII:
            at += 1
            continue
        while at > 0 and data[at - 1] != _SPACE and data[at - 1] != _NEWLINE:
            at -= 1
        spans[pieces, 0] = at
        while at < len(data) and data[at] != _SPACE and data[at] != _NEWLINE:
            gathered[length] = data[at]
            length += 1
            at += 1
        spans[pieces, 1] = at
        gathered[length] = _NEWLINE
        length += 1
        pieces += 1
    return pieces, length


@kernel
def _splice(data: Bytes, table: Bytes, spans: Ints, rewritten: Bytes, result: Bytes) -> int:
    """Fill `result` with `data` mapped by `table`, and the lines of `rewritten` for `spans`."""
    length = start = taken = 0
    for piece in range(len(spans) + 1):
        plain = data[start : spans[piece, 0] if piece < len(spans) else len(data)]
        mapped = result[length:]
        for at in range(len(plain)):
            mapped[at] = table[plain[at]]
        length += len(plain)
        if piece < len(spans):
            while rewritten[taken] != _NEWLINE:
                result[length] = rewritten[taken]
                length += 1
                taken += 1
            taken += 1
            start = spans[piece, 1]
    return length
