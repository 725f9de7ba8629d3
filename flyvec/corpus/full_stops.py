"""`word_rules.FULL_STOP` as a kernel on UTF-8, since the pattern would double the time to read."""

import functools
import re

import numpy as np

from flyvec.corpus import word_rules as rules
from flyvec.corpus.scanning import PADDING, eight_bytes
from flyvec.numeric.arrays import Array, Bytes, Ints
from flyvec.runtime.jit import kernel

_MARK, _AFTER, _LETTER, _CAPITAL, _CONSONANT, _IN_WORD = range(6)
_SPACE, _NEWLINE, _DOT = b" \n."


def cut_at_stops(data: Bytes) -> tuple[Bytes, Array]:
    """Padded text with a line end for each full stop, and for each line end whether it is such."""
    cut, is_stop = data.copy(), np.empty(len(data), dtype=np.bool_)
    others = np.array([int.from_bytes(mark.encode(), "little") for mark in rules.OTHER_STOPS])
    return cut, is_stop[: _cut(data, _classes(), others, cut, is_stop)]


@functools.cache
def _classes() -> Array:
    """For `_MARK`, `_AFTER` and so on: whether each byte begins a character of that class."""
    marks = f"[\n{rules.ASCII_STOPS}{rules.OTHER_STOPS}]"
    classes = marks, rules.AFTER_STOP, rules.LETTER, rules.CAPITAL, rules.CONSONANT, rules.IN_WORD
    characters = "".join(map(chr, range(0x3000))) + rules.OTHER_STOPS
    members = (re.findall(pattern, characters) for pattern in classes)
    return np.array([np.isin(range(256), [c.encode()[0] for c in some]) for some in members])


@kernel
def _begins_word(data: Bytes, at: int, classes: Array) -> bool:
    if data[at - 1] < 0x80:
        return not classes[_IN_WORD, data[at - 1]]
    # 0xC2 and 0xE2 lead the punctuation beyond ASCII. Of that, U+2019 is an apostrophe.
    is_apostrophe = data[at - 2] == 0x80 and data[at - 1] == 0x99
    return bool(data[at - 2] == 0xC2 or (data[at - 3] == 0xE2 and not is_apostrophe))


@kernel
def _ends_sentence(data: Bytes, mark: int, classes: Array) -> bool:
    """Whether a mark of ASCII stands at the end of a word, and not of an abbreviation."""
    if not classes[_AFTER, data[mark + 1]]:
        return False
    for start in range(mark - 1, mark - 4, -1):
        first = _LETTER if start == mark - 1 else _CAPITAL
        if classes[first, data[start]] and _begins_word(data, start, classes):
            return bool(data[mark] != _DOT)
        if not classes[_CONSONANT, data[start]]:
            break
    return True


@kernel
def _cut(data: Bytes, classes: Array, others: Ints, cut: Bytes, is_stop: Array) -> int:
    """Fill in `cut`, a copy of `data`, and `is_stop`. Return the number of line ends."""
    ends, marks = 0, classes[_MARK]
    for at in range(len(data) - PADDING):
        byte = data[np.uint64(at)]
        if not marks[byte]:
            continue
        size, found = 1 + (byte >= 0x80) + (byte >= 0xE0), byte == _NEWLINE
        for other in others:
            found |= np.int64(eight_bytes(data, at)) & ((1 << 8 * size) - 1) == other
        if found or (size == 1 and _ends_sentence(data, at, classes)):
            cut[at], is_stop[ends] = _NEWLINE, byte != _NEWLINE
            for place in range(at + 1, at + size):
                cut[place] = _SPACE
            ends += 1
    return ends
