"""Character n-grams, as in fastText: the 4- to 6-grams of `<word>`, and which words share each.

An n-gram's vector is the weighted mean of its words' vectors, shrunk where they are few. N-grams
are never stored: they follow from the vocabulary.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Floats, Ints, row_blocks

_SHORTEST, _LONGEST = 4, 6
#: A word seen this often has its full weight in an n-gram's mean.
_TRUSTED_COUNT = 40
#: The weight of the zero vector that each n-gram's mean includes.
_PRIOR = 1.0
# Ids that look alike are not alike, so tokens with digits have no n-grams. Nor have absurd ones.
_DIGIT, _MOST_LETTERS = re.compile(r"\d"), 64
_WORDS_AT_ONCE = 4096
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
        blocks = row_blocks(min(len(words), int(_ROW_MASK) + 1), _WORDS_AT_ONCE)
        self._grams = np.concatenate([_ngrams([]), *(_ngrams(words[b], b.start) for b in blocks)])
        self._grams.sort()
        self.weights = np.ones(len(words), np.float32) if counts is None else trust(counts)

    def relatives(self, word: str) -> tuple[Array, Floats]:
        """The known words that share an n-gram with `word`, and their weights in its vector."""
        grams, shares = self._grams, np.zeros(len(self.weights), dtype=np.float32)
        for gram in _ngrams([word]):
            found = grams[grams.searchsorted(gram) : grams.searchsorted(gram | _ROW_MASK, "right")]
            rows = found & _ROW_MASK
            shares[rows] += self.weights[rows] / (self.weights[rows].sum() + _PRIOR)
        return np.flatnonzero(shares), shares[shares != 0]
