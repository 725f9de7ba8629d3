"""Giving numbers to words, in open-addressing hash tables over flat arrays.

A word's key is a polynomial of its bytes. Up to seven bytes it is exact, so most lookups never
compare spellings; longer words have the top bit of their key set.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.blocks import Separated
from flyvec.numeric.arrays import Bytes, Ids, Ints
from flyvec.runtime.jit import inline, kernel, prefetch

#: Stands after each sentence in a stream of ids.
SENTENCE_END = -1
EMPTY = -1

_EXACT_BYTES = 7
_LONG = np.uint64(1 << 63)
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Words(NamedTuple):
    """Distinct words with counts. Word i is `spellings[ends[i] : ends[i + 1]]`, less a 0xFF."""

    spellings: Bytes
    ends: Ints
    keys: NDArray[np.uint64]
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


def empty_slots(words: int) -> Ids:
    """A table that `words` fill to at most a half."""
    return np.full(1 << (2 * words).bit_length(), EMPTY, dtype=np.int32)


def intern(block: Separated) -> tuple[Ids, Words]:
    """The block's distinct words, in order of appearance, and the block as ids into them."""
    data = np.frombuffer(block.data, dtype=np.uint8)
    ids = np.empty(len(data) + 1, dtype=np.int32)
    room = 1 << 15  # Enough for most blocks, and small enough to stay in the CPU's cache.
    while True:
        words = Words.with_room(room, len(data) + 1)
        length, size = _intern(data, block.space, block.newline, empty_slots(room), words, ids)
        if length >= 0:
            return ids[:length], words.first(size)
        room *= 4


@inline
def _home(slots: Ids, key: np.uint64) -> np.uint64:
    return ((key * _SPREAD) >> np.uint64(32)) & np.uint64(len(slots) - 1)


@inline
def _look_ahead(slots: Ids, table: Words, more: Words, word: int) -> None:
    """Fetch what the next words of `more` will need: a large table is not in the cache."""
    if word + 16 < len(more.keys):
        prefetch(slots, _home(slots, more.keys[word + 16]))
        found = slots[_home(slots, more.keys[word + 8])]
        prefetch(table.keys, found)
        prefetch(table.ends, found)
        prefetch(table.counts, found)


@inline
def _slot_of(
    slots: Ids, words: Words, key: np.uint64, data: Bytes, start: int, stop: int
) -> np.uint64:
    """The slot that holds the word `data[start:stop]`, or the empty one where it belongs."""
    slot = _home(slots, key)
    while slots[slot] != EMPTY:
        word = np.uint32(slots[slot])
        if words.keys[word] == key:
            if key < _LONG:
                break
            at = words.ends[word]
            differences = words.ends[word + 1] - 1 - at - (stop - start)
            if differences == 0:
                for offset in range(stop - start):
                    mine = words.spellings[np.uint64(at + offset)]
                    differences |= mine ^ data[np.uint64(start + offset)]
            if differences == 0:
                break
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@inline
def _append(words: Words, size: int, key: np.uint64, data: Bytes, start: int, stop: int) -> None:
    at = words.ends[size]
    for offset in range(stop - start):
        words.spellings[at + offset] = data[start + offset]
    words.spellings[at + stop - start] = 0xFF
    words.ends[size + 1] = at + stop - start + 1
    words.keys[size] = key
    words.counts[size] = 0


@kernel
def _intern(
    data: Bytes, space: int, newline: int, slots: Ids, words: Words, ids: Ids
) -> tuple[int, int]:
    """Fill `ids` and `words`; return their lengths, or -1 if `words` has too little room."""
    length = size = start = 0
    key = np.uint64(0)
    for at in range(len(data)):
        byte = data[at]
        if byte != space and byte != newline:
            key = key * np.uint64(257) + np.uint64(byte) + np.uint64(1)
            continue
        if at > start:
            if at - start > _EXACT_BYTES:
                key |= _LONG
            slot = _slot_of(slots, words, key, data, start, at)
            if slots[slot] == EMPTY:
                if size == len(words.keys):
                    return -1, size
                _append(words, size, key, data, start, at)
                slots[slot] = size
                size += 1
            words.counts[np.uint32(slots[slot])] += 1
            ids[np.uint64(length)] = slots[slot]
            length += 1
        if byte == newline:
            ids[length] = SENTENCE_END
            length += 1
        start, key = at + 1, np.uint64(0)
    return length, size


@kernel
def add_words(slots: Ids, table: Words, size: int, more: Words) -> int:
    """Add `more` and their counts to `table`, which has room for them. Return its new size."""
    for word in range(len(more.keys)):
        _look_ahead(slots, table, more, word)
        key, start, stop = more.keys[word], more.ends[word], more.ends[word + 1] - 1
        slot = _slot_of(slots, table, key, more.spellings, start, stop)
        if slots[slot] == EMPTY:
            _append(table, size, key, more.spellings, start, stop)
            slots[slot] = size
            size += 1
        table.counts[slots[slot]] += more.counts[word]
    return size


@kernel
def find_words(slots: Ids, table: Words, wanted: Words, found: Ids) -> None:
    """Write to `found` where each of `wanted` is in `table`, or `EMPTY`."""
    for word in range(len(wanted.keys)):
        start, stop = wanted.ends[word], wanted.ends[word + 1] - 1
        slot = _slot_of(slots, table, wanted.keys[word], wanted.spellings, start, stop)
        found[word] = slots[slot]
