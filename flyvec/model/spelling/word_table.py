"""A hash table of a vocabulary's words, which also finds those near a misspelled one.

Two words are one typing slip apart only if they are equal once at most one letter is deleted from
each. So, as in Garbe's SymSpell, the table holds the words' deletions too.
"""

import functools
from collections.abc import Sequence

import numpy as np

from flyvec.model.spelling.kernels import KEY_MASK, KEY_SHIFT, ROW_MASK, ROW_SHIFT, SLOT_SHIFT
from flyvec.numeric.arrays import Array, Ints

#: Words are shorter than this.
_WIDTH = 32
#: A string's key is the sum of its characters times these.
_MULTIPLIERS = np.array([pow(0x5DEECE66D, 7 * n + 7, KEY_MASK + 1) for n in range(_WIDTH)])
_VOWELS = set("aeiouy")
#: The probability of a slip whose cost is 1.
_SLIP = 1e-4


def _entries(words: Sequence[str]) -> Ints:
    """The entries of each word: whole, and, if it has only letters, with each of them deleted."""
    letters = np.array([f"\0{word}" for word in words], f"U{_WIDTH}").view("u4").reshape(-1, _WIDTH)
    # A letter before the deleted one keeps its multiplier, and a later one takes the one before.
    kept, moved = letters * _MULTIPLIERS, letters * np.roll(_MULTIPLIERS, 1)
    keys = (kept - moved).cumsum(axis=1) - kept + moved.sum(axis=1, keepdims=True)
    keys[:, 0], places = kept.sum(axis=1), np.arange(_WIDTH)
    rows, places = np.nonzero(places <= np.array([len(w) * w.isalpha() for w in words])[:, None])
    keys, deleted = keys[rows, places] & KEY_MASK, letters[rows, places] & 31
    return np.sort(keys << KEY_SHIFT | rows << ROW_SHIFT | places << 5 | deleted)


class WordTable:
    """The table of some folded words, the most frequent first."""

    def __init__(self, words: Sequence[str], frequencies: Array) -> None:
        self._words, self._frequencies, self._entries = words, frequencies, _entries(words)
        starts = self._entries.searchsorted(np.arange(0, KEY_MASK, 1 << SLOT_SHIFT) << KEY_SHIFT)
        #: What `kernels.sum_words` needs: sorted entries, and where those of each slot start.
        self.arrays = self._entries, starts.astype(np.int32), _MULTIPLIERS

    def meant(self, word: str) -> int:
        """The row of the word that was most likely meant, up to about two slips away, or -1."""
        if not word.isalpha() or len(word) >= _WIDTH:
            return -1
        places, rows = range(len(word)), set()
        variants = [word[:at] + word[at] * n + word[at + 1 :] for at in places for n in (0, 1, 2)]
        for first in np.unique(_entries(variants) >> KEY_SHIFT) << KEY_SHIFT:
            start, stop = np.searchsorted(self._entries, [first, first | (1 << KEY_SHIFT) - 1])
            rows.update((self._entries[start:stop] >> ROW_SHIFT & ROW_MASK).tolist())
        costs = {row: _edit_cost(word, self._words[row]) for row in sorted(rows)}
        near = [row for row, cost in costs.items() if cost <= len(word) / 3]
        return max(near, key=lambda row: self._frequencies[row] * _SLIP ** costs[row], default=-1)


@functools.lru_cache(4096)
def _edit_cost(typed: str, meant: str) -> float:
    """Damerau's edit distance, in which the slips that people often make count less."""
    if not typed or not meant:
        return 1.5 * len(typed + meant)  # The first letter is seldom wrong.
    last = {typed[-1], meant[-1]}
    costs = [
        _edit_cost(typed[:-1], meant[:-1]) + (len(last) > 1) * (0.8 if last <= _VOWELS else 1.2),
        _edit_cost(typed[:-1], meant) + (0.6 if typed[-1] == typed[-2:-1] else 1.2),
        _edit_cost(typed, meant[:-1]) + (0.4 if meant[-1] == meant[-2:-1] else 0.8),
    ]
    if typed[-2:] == meant[:-3:-1]:
        costs.append(_edit_cost(typed[:-2], meant[:-2]) + 0.6)
    return min(costs)
