"""Tables of distinct words: open-addressing hash tables over flat arrays.

A word is known by its *key*, a 64-bit hash of its bytes, so no lookup compares spellings. Among
four million distinct words, the chance that any two share a key is one in two million.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Bytes, Ids, Ints
from flyvec.runtime.jit import inline, kernel

#: Stands after each sentence in a stream of ids.
SENTENCE_END = -1
#: Stands for a full stop inside a sentence, in a corpus that was read for phrases.
STOP = -2
EMPTY = -1

_SPREAD = np.uint64(0x9E3779B97F4A7C15)

Keys = NDArray[np.uint64]


class Words(NamedTuple):
    """Distinct words with counts. `spellings[ends[i] : ends[i + 1]]` is word i, and then 0xFF."""

    spellings: Bytes
    ends: Ints
    keys: Keys
    counts: Ints

    @classmethod
    def with_room(cls, words: int, letters: int) -> "Words":
        ends = np.empty(words + 1, dtype=np.int64)
        ends[0] = 0
        keys, counts = np.empty(words, dtype=np.uint64), np.empty(words, dtype=np.int64)
        return cls(np.empty(letters, dtype=np.uint8), ends, keys, counts)

    def first(self, size: int) -> "Words":
        spellings = self.spellings[: self.ends[size]]
        return Words(spellings, self.ends[: size + 1], self.keys[:size], self.counts[:size])


NO_WORDS = Words.with_room(0, 0)


def empty_slots(words: int) -> Ids:
    """The slots of a hash table that is at most half full with so many `words`."""
    return np.full(1 << (2 * words).bit_length(), EMPTY, dtype=np.int32)


@inline
def slot_of(slots: Ids, keys: Keys, key: np.uint64) -> np.uint64:
    """The slot that holds the place of `key` among `keys`, or the empty one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = (((key ^ key >> np.uint64(32)) * _SPREAD) >> np.uint64(32)) & mask
    while slots[slot] != EMPTY and keys[np.uint32(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def append(table: Words, size: int, key: np.uint64, source: Bytes, start: int, stop: int) -> None:
    """Make `source[start:stop]` the word after the first `size` of `table`, with a count of 0."""
    shift = table.ends[size] - start
    for at in range(start, stop):
        table.spellings[np.uint64(at + shift)] = source[np.uint64(at)]
    table.spellings[stop + shift], table.ends[size + 1] = 0xFF, stop + shift + 1
    table.keys[size], table.counts[size] = key, 0


@kernel
def add_words(slots: Ids, table: Words, size: int, more: Words) -> int:
    """Add `more` and their counts to `table`, which has room for them. Return its new size."""
    for word, key in enumerate(more.keys):
        slot = slot_of(slots, table.keys, key)
        if slots[slot] == EMPTY:
            append(table, size, key, more.spellings, more.ends[word], more.ends[word + 1] - 1)
            slots[slot] = size
            size += 1
        table.counts[np.uint32(slots[slot])] += more.counts[word]
    return size


@kernel
def find_words(slots: Ids, table: Words, wanted: Words, found: Ids) -> None:
    """Write to `found` where each of `wanted` is in `table`, or `EMPTY`. Only their keys count."""
    for word, key in enumerate(wanted.keys):
        found[word] = slots[slot_of(slots, table.keys, key)]
