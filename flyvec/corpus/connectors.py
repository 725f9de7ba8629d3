"""Which hyphens, apostrophes and the like stay in a token: `word_rules` for that, as kernels."""

from typing import Any

import numpy as np

from flyvec.corpus import word_rules
from flyvec.corpus.scanning import LANE, PADDING, lane_bits
from flyvec.numeric.arrays import Bytes, Ints
from flyvec.runtime.jit import inline, kernel, subroutine, trailing_zeros

_GAP, _LETTER, _DIGIT, _INNER, _UNDERSCORE, _COMMA, _CLOSING = range(7)
_KINDS = np.full(256, _LETTER, dtype=np.uint8)
for _kind, _members in enumerate([b" \n", b"", b"0123456789", b"-'.", b"_", b",", b"+#"]):
    _KINDS[list(_members)] = _kind
_SPACE, _HYPHEN, _APOSTROPHE, _S, _HASH, _DOT, _LOW_LINE = b" -'s#._"
_VOWELS, _LOWER_CASE = tuple(b"aeiouyh"), 0x20
_WORD_LISTS = [
    np.array([int.from_bytes(word.encode(), "little") for word in words])
    for words in (word_rules.CONTRACTED, word_rules.ELIDED)
]


def trim_connectors(data: Bytes, is_prose: bool) -> None:
    """Turn into spaces the connectors that `word_rules.terms` drops, or `word_rules.prose`.

    `data` holds only words, connectors, spaces and line ends. It ends in `PADDING` spaces, so the
    place before its first byte is a space too.
    """
    _trim(data, is_prose, *_WORD_LISTS)


@inline
def _in_word(byte: int) -> bool:
    return bool(_LETTER <= _KINDS[byte] <= _DIGIT)


@subroutine
def _past_short_part(data: Bytes, at: int, step: Any) -> int:
    """The place beyond the one or two letters beside `at`, or `at` if the part is not so short."""
    end, letters = at + step, 0
    while letters < 3 and _KINDS[data[end]] == _LETTER:
        letters += data[end] & 0xC0 != 0x80
        end += step
    return int(end) if letters < 3 and _KINDS[data[end]] != _DIGIT else at


@inline
def _hyphen_holds(data: Bytes, at: int, previous: int) -> bool:
    """Whether prose keeps the hyphen at `at`. The one before it was at `previous`."""
    step = np.int64(1)  # A literal would compile the kernel once for each value.
    before, after = _past_short_part(data, at, -step), _past_short_part(data, at, step)
    return bool(
        (_KINDS[data[at - 1]] == _LETTER and _KINDS[data[at + 1]] == _DIGIT)
        or (before != previous and _KINDS[data[before]] == _GAP)
        or not (data[after] == _HYPHEN and _in_word(data[after + 1]))
    )


@inline
def _is_among(number: int, numbers: Ints) -> bool:
    """`number in numbers`, for which numba would compile a routine for arrays of any shape."""
    found = False
    for at in range(len(numbers)):
        found |= numbers[at] == number
    return found


@inline
def _apostrophe_holds(data: Bytes, at: int, contracted: Ints, elided: Ints) -> bool:
    """Whether prose keeps the apostrophe at `at`. The lists hold words' bytes, as numbers."""
    word, start, following = 0, at - 1, data[at + 1] | _LOWER_CASE
    while _in_word(data[start]):
        word, start = word << 8 | data[start] | _LOWER_CASE, start - 1
    if following == _S and not _in_word(data[at + 2]):
        return _is_among(word, contracted)
    return not (_is_among(word, elided) and (following >= 0x80 or following in _VOWELS))


@kernel
def _trim(data: Bytes, is_prose: bool, contracted: Ints, elided: Ints) -> None:
    stop, hyphen = 0, -2
    for lane in range(0, len(data) - PADDING, LANE):
        places = lane_bits(data, lane, _HASH, _DOT) | lane_bits(data, lane, _LOW_LINE, _LOW_LINE)
        while places:
            at, places = lane + trailing_zeros(places), places & places - np.uint64(1)
            if at < stop:
                continue
            kind, stop = _KINDS[data[at]], at + 1
            while kind in (_UNDERSCORE, _CLOSING) and _KINDS[data[stop]] == kind:
                stop += 1
            if _in_word(data[stop]) == (kind == _CLOSING) or not _in_word(data[at - 1]):
                kept = False
            elif kind == _COMMA:
                kept = _KINDS[data[at - 1]] == _KINDS[data[stop]] == _DIGIT
            elif is_prose and data[at] == _HYPHEN:
                kept, hyphen = _hyphen_holds(data, at, hyphen), at
            else:
                is_apostrophe = is_prose and data[at] == _APOSTROPHE
                kept = not is_apostrophe or _apostrophe_holds(data, at, contracted, elided)
            for place in range(at, at if kept else stop):
                data[place] = _SPACE
