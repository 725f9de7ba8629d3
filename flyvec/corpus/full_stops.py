"""`word_rules.FULL_STOP` on arrays of UTF-8, since the pattern would double the time to read."""

import functools
import re
from typing import Any

import numpy as np

from flyvec.corpus import word_rules as rules
from flyvec.numeric.arrays import Array, Bytes

_SPACE, _NEWLINE, _DOT = b" \n."


def cut_at_stops(data: Bytes) -> Array:
    """Turn the full stops of padded text into line ends. For each line end, tell if it is such."""
    marks, after, letter, capital, consonant, in_word = _classes()
    at = np.flatnonzero(np.frombuffer(data.tobytes().translate(marks.tobytes()), np.bool_))
    near = {step: data[at + step] for step in range(-6, 3)}
    sizes = 1 + (near[0] >= 0x80) + (near[0] >= 0xE0)
    codes = sum(near[n].astype(int) * (n < sizes) << 8 * n for n in range(3))
    found = np.isin(codes, [int.from_bytes(mark.encode(), "little") for mark in rules.OTHER_STOPS])

    def begins_word(step: int) -> Any:
        # 0xC2 and 0xE2 lead the punctuation beyond ASCII. Of that, U+2019 is an apostrophe.
        third, second, last = (near[step - back] for back in (3, 2, 1))
        is_sign = (second == 0xC2) | (third == 0xE2) & ((second != 0x80) | (last != 0x99))
        return np.where(last < 0x80, ~in_word[last], is_sign)

    two = capital[near[-2]] & begins_word(-2)
    three = consonant[near[-2]] & capital[near[-3]] & begins_word(-3)
    abbreviates = letter[near[-1]] & begins_word(-1) | consonant[near[-1]] & (two | three)
    is_end = near[0] == _NEWLINE
    found |= is_end | (sizes == 1) & after[near[1]] & ~(abbreviates & (near[0] == _DOT))
    for step in range(3):
        data[at[found & (step < sizes)] + step] = _SPACE if step else _NEWLINE
    return np.asarray(~is_end[found])


@functools.cache
def _classes() -> Array:
    """For each class of characters that the pattern has: whether a byte begins one of them."""
    marks = f"[\n{rules.ASCII_STOPS}{rules.OTHER_STOPS}]"
    classes = marks, rules.AFTER_STOP, rules.LETTER, rules.CAPITAL, rules.CONSONANT, rules.IN_WORD
    characters = "".join(map(chr, range(0x3000))) + rules.OTHER_STOPS
    members = (re.findall(pattern, characters) for pattern in classes)
    return np.array([np.isin(range(256), [c.encode()[0] for c in some]) for some in members])
