"""Character n-grams, as in fastText: the 4- to 6-grams of `<word>`, and which words share each.

An n-gram's vector is the weighted mean of its words' vectors, shrunk where they are few. N-grams
are never stored: they follow from the vocabulary.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Floats, Ids, Ints, row_blocks

_SHORTEST, _LONGEST = 4, 6
#: A word seen this often has its full weight in an n-gram's mean.
_TRUSTED_COUNT = 40
#: The weight of the zero vector that each n-gram's mean includes.
PRIOR = 1.0
# Ids that look alike are not alike, so tokens with digits have no n-grams. Nor have absurd ones.
_DIGIT, _MOST_LETTERS = re.compile(r"\d"), 64
_WORDS_AT_ONCE = 4096
_ROW_BITS = np.uint64(24)
_ROW_MASK = np.uint64((1 << 24) - 1)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def is_spelled(word: str) -> bool:
    """Whether the letters of `word` may say something of its meaning."""
    return 0 < len(word) <= _MOST_LETTERS and (word.isalpha() or not _DIGIT.search(word))


def trust(counts: Array) -> Floats:
    """From 0 to 1, how far the vectors of words with these `counts` can be relied on."""
    return np.minimum(counts / _TRUSTED_COUNT, 1).astype(np.float32)


def _ngrams(words: Sequence[str], first_row: int = 0) -> NDArray[np.uint64]:
    """Each word's distinct n-grams, sorted: a 40-bit hash of the n-gram above the word's row."""
    marked = [f"<{word}>" if is_spelled(word) else "" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), dtype="<u4")
    rows = np.repeat(np.arange(len(marked), dtype=np.uint32) + first_row, list(map(len, marked)))
    hashes = np.zeros(len(letters) + 1, dtype=np.uint64)
    found = []
    for length in range(1, _LONGEST + 1):
        hashes = (hashes[:-1] + letters[length - 1 :]) * _MULTIPLIER
        if length >= _SHORTEST:
            first = rows[: len(hashes)]
            found.append((hashes & ~_ROW_MASK | first)[first == rows[length - 1 :]])
    grams = np.concatenate(found)
    grams.sort()
    return np.delete(grams, np.flatnonzero(grams[1:] == grams[:-1]))


class Subwords:
    """Which words of a vocabulary share each n-gram."""

    def __init__(self, words: Sequence[str], counts: Ints | None) -> None:
        # In blocks and in place, since a word has about 20 n-grams.
        blocks = row_blocks(min(len(words), 1 << int(_ROW_BITS)), _WORDS_AT_ONCE)
        letters = np.fromiter(map(len, words), np.int64).clip(max=_MOST_LETTERS).sum()
        room, used = np.empty(3 * letters, np.uint64), 0
        for rows in blocks:
            found = _ngrams(words[rows], rows.start)
            room[used : used + len(found)] = found
            used += len(found)
        grams = room[:used]
        grams.sort()
        #: N-gram g belongs to the words `members[offsets[g] : offsets[g + 1]]`.
        self.members: Ids = grams.astype(np.int32)
        self.members &= int(_ROW_MASK)
        grams >>= _ROW_BITS
        borders = np.ones(used + 1, dtype=np.bool_)
        np.not_equal(grams[1:], grams[:-1], out=borders[1:-1])
        self.offsets: Ints = np.flatnonzero(borders)
        self._hashes = grams[borders[:-1]]
        self.weights = np.ones(len(words), np.float32) if counts is None else trust(counts)

    def relatives(self, word: str) -> tuple[Array, Floats]:
        """The known words that share an n-gram with `word`, and their weights in its vector."""
        wanted = _ngrams([word]) >> _ROW_BITS
        shares = np.zeros(len(self.weights), dtype=np.float32)
        for gram, hashed in zip(np.searchsorted(self._hashes, wanted), wanted, strict=True):
            if gram < len(self._hashes) and self._hashes[gram] == hashed:
                rows = self.members[self.offsets[gram] : self.offsets[gram + 1]]
                shares[rows] += self.weights[rows] / (self.weights[rows].sum() + PRIOR)
        return np.flatnonzero(shares), shares[shares != 0]
