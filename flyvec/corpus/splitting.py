"""The tokenizers at the speed of a kernel.

ASCII is rewritten by a table. The distinct pieces with other characters are gathered, rewritten by
the Python tokenizer in one call, and put back. Pieces end at white space, across which neither
lower-casing nor NFC looks, so the tokens are exactly those of `tokenize`. A last step looks at each
connector's neighbours, if the tokenizer keeps any. "icu" has no fast form.
"""

import functools
import re

import numpy as np

from flyvec.corpus import word_rules
from flyvec.corpus.blocks import Separated, from_utf8, to_utf8
from flyvec.corpus.connectors import trim_connectors
from flyvec.corpus.full_stops import cut_at_stops
from flyvec.corpus.numbering import intern
from flyvec.corpus.scanning import LANE, PADDING, lane_bits, padded
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.corpus.word_rules import Rule
from flyvec.numeric.arrays import Bytes, Ids
from flyvec.runtime.jit import kernel, trailing_zeros

_SPACE, _NEWLINE, _FIRST_NON_ASCII = 32, 10, 128
_OTHER_SPACE = re.compile(r"[^\S \n]")


def separate(text: bytes, tokenizer: Tokenizer) -> Separated:
    """The tokens of UTF-8 `text` by a named tokenizer, parted by spaces, with its line ends."""
    if b"\x1b" in text:
        text = to_utf8(tokenizer.edition.stripped(from_utf8(text)))
    data = padded(text, _SPACE)
    is_stop = cut_at_stops(data) if tokenizer.notes_stops else None
    return Separated(_spaced(data, tokenizer), is_stop=is_stop)


def _spaced(data: Bytes, tokenizer: Tokenizer) -> Bytes:
    name = str(tokenizer.name)
    rule = word_rules.WITH_CONNECTORS.get(name, word_rules.RULES[name])

    def by_python(utf8: bytes) -> Bytes:
        spaced = tokenizer.edition.spaced(from_utf8(utf8), rule)
        spaced = _OTHER_SPACE.sub(" ", spaced) if name in ("icu", "whitespace") else spaced
        return np.frombuffer(to_utf8(spaced), dtype=np.uint8)

    if name == "icu":
        return by_python(data.tobytes())
    gathered, spans = np.empty_like(data), np.empty((len(data) // 3, 4), dtype=np.int32)
    pieces, length = _gather_non_ascii(data, spans, gathered)
    ids, distinct = intern(Separated(gathered[:length], _NEWLINE, 0xFE))
    rewritten = by_python(distinct.spellings.tobytes().replace(b"\xff", b"\n"))
    ends = np.append(-1, np.flatnonzero(rewritten == _NEWLINE))
    spans[:pieces, 2], spans[:pieces, 3] = ends[ids] + 1, ends[ids + 1]
    result = np.empty(len(data) + np.diff(ends)[ids].sum(), dtype=np.uint8)
    result = result[: _splice(data, _ascii_table(rule), spans[:pieces], rewritten, result)]
    if name in word_rules.WITH_CONNECTORS:
        trim_connectors(result, is_prose=name != "terms")
    return result


@functools.cache
def _ascii_table(rule: Rule) -> Bytes:
    rewritten = "".join(rule(chr(code), str) for code in range(_FIRST_NON_ASCII))
    return np.frombuffer(_OTHER_SPACE.sub(" ", rewritten).encode(), dtype=np.uint8)


@kernel
def _gather_non_ascii(data: Bytes, spans: Ids, gathered: Bytes) -> tuple[int, int]:
    """Copy each piece with a non-ASCII byte to a line of `gathered`, and note its span."""
    pieces = length = at = 0
    while at < len(data) - PADDING:
        skipped = trailing_zeros(lane_bits(data, at, _FIRST_NON_ASCII, 0xFF))
        at += skipped
        if skipped == LANE:
            continue
        while data[at - 1] != _SPACE and data[at - 1] != _NEWLINE:  # The padding is at -1.
            at -= 1
        spans[pieces, 0] = at
        while data[at] != _SPACE and data[at] != _NEWLINE:
            gathered[length] = data[at]
            length, at = length + 1, at + 1
        spans[pieces, 1], gathered[length] = at, _NEWLINE
        length, pieces = length + 1, pieces + 1
    return pieces, length


@kernel
def _splice(data: Bytes, table: Bytes, spans: Ids, rewritten: Bytes, result: Bytes) -> int:
    """Fill `result` with `data` mapped by `table`, but with each span replaced.

    A span is its start and stop in `data`, and those of its replacement in `rewritten`.
    """
    length = start = 0
    for piece in range(len(spans) + 1):
        plain = data[start : spans[piece, 0] if piece < len(spans) else len(data)]
        mapped = result[length:]
        for at in range(len(plain)):
            mapped[at] = table[plain[at]]
        length += len(plain)
        if piece < len(spans):
            for at in range(spans[piece, 2], spans[piece, 3]):
                result[length] = rewritten[at]
                length += 1
            start = spans[piece, 1]
    return length
