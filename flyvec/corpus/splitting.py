"""The tokenizers at the speed of a kernel.

ASCII is rewritten by a table. The distinct pieces with other characters are gathered, rewritten by
the Python tokenizer in one call, and put back. Pieces end at white space, across which neither
lower-casing nor NFC looks, so the tokens are exactly those of `tokenize`. For "terms", a last
step looks at each connector's neighbours. "icu" has no fast form.
"""

import functools
import re

import numpy as np

from flyvec.corpus import word_rules
from flyvec.corpus.blocks import Separated
from flyvec.corpus.full_stops import cut_at_stops
from flyvec.corpus.interning import eight_bytes
from flyvec.corpus.numbering import intern, lanes_of, set_places
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.corpus.word_rules import Rule
from flyvec.numeric.arrays import Bytes, Ids, Ints
from flyvec.runtime.jit import inline, kernel

_SPACE, _NEWLINE, _FIRST_NON_ASCII = 32, 10, 128
_NON_ASCII_BITS = np.uint64(0x8080808080808080)
_OTHER_SPACE = re.compile(r"[^\S \n]")
# The kinds of bytes that decide where a term ends.
_GAP, _LETTER, _DIGIT, _INNER, _UNDERSCORE, _COMMA, _CLOSING = range(7)
_HYPHEN, _APOSTROPHE, _S = b"-'s"
_VOWELS = tuple(b"aeiouyh")
_WORD_LISTS = [
    np.array([int.from_bytes(word.encode(), "little") for word in words])
    for words in (word_rules.CONTRACTED, word_rules.ELIDED)
]
_PROSE = [(False, *_WORD_LISTS), (True, *_WORD_LISTS)]


def separate(text: str, tokenizer: Tokenizer) -> Separated:
    """The tokens of `text` by a named tokenizer, parted by spaces, with its line ends kept."""
    data = _utf8(tokenizer.edition.stripped(text))
    data, is_stop = cut_at_stops(data) if tokenizer.notes_stops else (data, None)
    return Separated(_spaced(data, tokenizer), is_stop=is_stop)


def _utf8(text: str) -> Bytes:
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), dtype=np.uint8)


def _spaced(data: Bytes, tokenizer: Tokenizer) -> bytes:
    edition, name = tokenizer.edition, str(tokenizer.name)

    def by_python(utf8: Bytes, rule: Rule) -> Bytes:
        spaced = edition.spaced(str(utf8.data, "utf-8", "surrogatepass"), rule)
        return _utf8(spaced if name not in ("icu", "whitespace") else _OTHER_SPACE.sub(" ", spaced))

    if name == "icu":
        return by_python(data, word_rules.icu).tobytes()
    has_connectors = name in ("prose", "terms")
    rule = word_rules.words_and_connectors if has_connectors else word_rules.RULES[name]
    gathered = np.empty(len(data) + 1, dtype=np.uint8)
    spans = np.empty((len(data) // 3 + 1, 4), dtype=np.int32)
    pieces, length = _gather_non_ascii(data, spans, gathered)
    ids, distinct = intern(Separated(gathered[:length].tobytes(), _NEWLINE, 0xFE))
    rewritten = by_python(np.where(distinct.spellings == 0xFF, _NEWLINE, distinct.spellings), rule)
    ends = np.append(-1, np.flatnonzero(rewritten == _NEWLINE))
    spans[:pieces, 2], spans[:pieces, 3] = ends[ids] + 1, ends[ids + 1]
    result = np.empty(len(data) + np.diff(ends)[ids].sum(), dtype=np.uint8)
    result = result[: _splice(data, _ascii_table(rule), spans[:pieces], rewritten, result)]
    if has_connectors:
        # Of the bytes from "#" to ".", only connectors are left.
        connectors = (result - np.uint8(ord("#")) <= ord(".") - ord("#")) | (result == ord("_"))
        _trim_terms(
            result, set_places(lanes_of(connectors)), _byte_kinds(), *_PROSE[name == "prose"]
        )
    return result.tobytes()


@functools.cache
def _ascii_table(rule: Rule) -> Bytes:
    return _utf8(_OTHER_SPACE.sub(" ", "".join(rule(chr(c), str) for c in range(_FIRST_NON_ASCII))))


@functools.cache
def _byte_kinds() -> Bytes:
    kinds = np.full(256, _LETTER, dtype=np.uint8)
    others = b" \n", b"", b"0123456789", b"-'.", b"_", b",", b"+#"
    for kind, members in enumerate(others):
        kinds[list(members)] = kind
    return kinds


@kernel
def _gather_non_ascii(data: Bytes, spans: Ids, gathered: Bytes) -> tuple[int, int]:
    """Copy each piece with a non-ASCII byte to a line of `gathered`, and note its span."""
    pieces = length = at = 0
    while at < len(data):
        while at + 8 <= len(data) and not eight_bytes(data, at) & _NON_ASCII_BITS:
            at += 8
        if at == len(data) or data[np.uint64(at)] < _FIRST_NON_ASCII:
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


@inline
def _is_letter(kind: int) -> bool:
    return _LETTER <= kind <= _DIGIT


@inline
def _kind(data: Bytes, at: int, kinds: Bytes) -> int:
    return int(kinds[data[at]]) if 0 <= at < len(data) else _GAP


@kernel
def _past_short_part(data: Bytes, at: int, step: int, kinds: Bytes) -> int:
    """The place beyond the one or two letters beside `at`, or `at` if the part is not so short."""
    end, letters = at + step, 0
    while letters < 3 and _kind(data, end, kinds) == _LETTER:
        letters += data[end] & 0xC0 != 0x80
        end += step
    return end if letters < 3 and _kind(data, end, kinds) != _DIGIT else at


@kernel
def _hyphen_holds(data: Bytes, at: int, previous: int, kinds: Bytes) -> bool:
    """Whether "prose" keeps the hyphen at `at`. The one before it was at `previous`."""
    if kinds[data[at - 1]] == _LETTER and kinds[data[at + 1]] == _DIGIT:
        return True
    before, after = _past_short_part(data, at, -1, kinds), _past_short_part(data, at, 1, kinds)
    goes_on = _is_letter(_kind(data, after + 1, kinds)) and data[after] == _HYPHEN
    return not goes_on or (before != previous and _kind(data, before, kinds) == _GAP)


@kernel
def _apostrophe_holds(data: Bytes, at: int, kinds: Bytes, contracted: Ints, elided: Ints) -> bool:
    """Whether "prose" keeps the apostrophe at `at`. The lists hold words' bytes, as numbers."""
    word, start, following = 0, at - 1, data[at + 1]
    while _is_letter(_kind(data, start, kinds)):
        word, start = word << 8 | data[start], start - 1
    if following == _S and not _is_letter(_kind(data, at + 2, kinds)):
        return word in contracted
    return not (word in elided and (following >= _FIRST_NON_ASCII or following in _VOWELS))


@kernel
def _trim_terms(
    data: Bytes, connectors: Ids, kinds: Bytes, is_prose: bool, contracted: Ints, elided: Ints
) -> None:
    """Turn into spaces those of the places `connectors` that `word_rules.terms` drops."""
    stop, hyphen = 0, -2
    for at in connectors:
        if at < stop:
            continue
        kind, before = kinds[data[at]], kinds[data[at - 1]] if at else _GAP
        stop = at + 1
        while kind in (_UNDERSCORE, _CLOSING) and stop < len(data) and kinds[data[stop]] == kind:
            stop += 1
        after = kinds[data[stop]] if stop < len(data) else _GAP
        if kind == _COMMA:
            kept = before == _DIGIT and after == _DIGIT
        else:
            kept = _is_letter(before) and _is_letter(after) != (kind == _CLOSING)
        if kept and is_prose and data[at] == _HYPHEN:
            kept, hyphen = _hyphen_holds(data, at, hyphen, kinds), at
        elif kept and is_prose and data[at] == _APOSTROPHE:
            kept = _apostrophe_holds(data, at, kinds, contracted, elided)
        if not kept:
            for place in range(at, stop):
                data[place] = _SPACE
