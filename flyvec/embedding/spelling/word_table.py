"""A hash table of a vocabulary's words, which also finds those near a misspelled one.

Two words are one typing slip apart only if they are equal once at most one letter is deleted from
each. So, as in Garbe's SymSpell, the table holds the words' deletions too.
"""

import functools
from collections.abc import Sequence

import numpy as np

from flyvec.embedding.spelling.kernels import KEY_MASK, KEY_SHIFT, ROW_MASK, ROW_SHIFT, SLOT_SHIFT
from flyvec.numeric.arrays import Array, Ints, offsets_of

#: Words are shorter than this.
_WIDTH = 32
#: A string's key is the sum of its characters times these.
_MULTIPLIERS = np.array([pow(0x5DEECE66D, 7 * n + 7, KEY_MASK + 1) for n in range(_WIDTH)])
_VOWELS = set("aeiouy")
#: The probability of a slip whose cost is 1.
_SLIP = 1e-4


def _entries(words: Sequence[str]) -> Ints:
    """The entries of each word: whole, and, if it has only letters, with each of them deleted."""
    text = "\0".join(["", *(word[: _WIDTH - 1] for word in words)])
    letters = np.frombuffer(text.encode("utf-32-le"), "<i4")
    starts, rows = np.flatnonzero(letters == 0), np.cumsum(letters == 0) - 1
    places = np.arange(len(letters)) - starts[rows]
    # A letter before the deleted one keeps its multiplier, and a later one takes the one before.
    kept, moved = letters * _MULTIPLIERS[places], letters * _MULTIPLIERS[places - 1]
    gains = np.cumsum(kept - moved)
    keys = gains - kept + (np.add.reduceat(moved, starts) - gains[starts])[rows]
    keys[starts] = np.add.reduceat(kept, starts)
    entries = (keys & KEY_MASK) << KEY_SHIFT | rows << ROW_SHIFT | places << 5 | letters & 31
    return np.sort(entries[np.fromiter(map(str.isalpha, words), bool)[rows] | (places == 0)])


class WordTable:
    """The table of some folded words, the most frequent first."""

    def __init__(self, words: Sequence[str], frequencies: Array) -> None:
        self._words, self._frequencies, self._entries = words, frequencies, _entries(words)
        slots = self._entries >> KEY_SHIFT + SLOT_SHIFT
        starts = offsets_of(np.bincount(slots, minlength=KEY_MASK + 1 >> SLOT_SHIFT))[:-1]
        #: What `kernels.sum_words` needs: sorted entries, and where those of each slot start.
        self.arrays = self._entries, starts.astype(np.int32), _MULTIPLIERS

    def meant(self, word: str, rival: float = 0.0) -> int:
        """The row of the word that was most likely meant, up to about two slips away, or -1.

        It must be likelier than `rival`, the probability that `word` is spelled as it was meant.
        """
        if not word.isalpha() or len(word) >= _WIDTH:
            return -1
        places, rows = range(len(word)), set()
        variants = [word[:at] + word[at] * n + word[at + 1 :] for at in places for n in (0, 1, 2)]
        for first in np.unique(_entries(variants) >> KEY_SHIFT) << KEY_SHIFT:
            start, stop = np.searchsorted(self._entries, [first, first | (1 << KEY_SHIFT) - 1])
            rows.update((self._entries[start:stop] >> ROW_SHIFT & ROW_MASK).tolist())
        costs = {row: _edit_cost(word, self._words[row]) for row in sorted(rows)}
        near = [row for row, cost in costs.items() if cost <= len(word) / 3]
        chances = {row: self._frequencies[row] * _SLIP ** costs[row] for row in near} | {-1: rival}
        return max(chances, key=chances.__getitem__)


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
