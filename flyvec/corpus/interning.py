"""Tables of distinct words: open-addressing hash tables over flat arrays.

The key of a word of up to seven bytes is those bytes and their number, so most lookups never
compare spellings. A longer word's key is a hash, with the bit `LONG` set.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Bytes, Ids, Ints
from flyvec.runtime.jit import inline, instruction, kernel, prefetch

#: Stands after each sentence in a stream of ids.
SENTENCE_END = -1
#: Stands for a full stop inside a sentence, in a corpus that was read for phrases.
STOP = -2
EMPTY = -1

LONG = np.uint64(1 << 63)
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Words(NamedTuple):
    """Distinct words with counts. `spellings[ends[i] : ends[i + 1]]` is word i, and then 0xFF."""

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
    """The slots of a hash table that is at most half full with so many `words`."""
    return np.full(1 << (2 * words).bit_length(), EMPTY, dtype=np.int32)


@instruction
def eight_bytes(_typing: Any, array: Any, _index: Any) -> Any:
    """The bytes of `array` from `index` on, as a little-endian uint64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = context.get_value_type(numba.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), pointer), align=1)

    return numba.uint64(array, numba.intp), generate


@inline
def same_bytes(one: Bytes, start: int, other: Bytes, other_start: int, length: int) -> bool:
    """Whether two runs of `length` bytes, which is at least eight, are equal."""
    last = length - 8
    differs = eight_bytes(one, start + last) ^ eight_bytes(other, other_start + last)
    for at in range(0, last, 8):
        differs |= eight_bytes(one, start + at) ^ eight_bytes(other, other_start + at)
    return not differs


@inline
def home_slot(slots: Ids, key: np.uint64) -> np.uint64:
    """Where the search for `key` begins."""
    return (((key ^ key >> np.uint64(32)) * _SPREAD) >> np.uint64(32)) & np.uint64(len(slots) - 1)


@inline
def _look_ahead(slots: Ids, table: Words, more: Words, word: int) -> None:
    """Fetch what the next words of `more` will need: a large table is not in the cache."""
    if word + 16 < len(more.keys):
        prefetch(slots, home_slot(slots, more.keys[word + 16]))
        found = slots[home_slot(slots, more.keys[word + 8])]
        prefetch(table.keys, found)
        prefetch(table.ends, found)
        prefetch(table.counts, found)
        found = slots[home_slot(slots, more.keys[word + 4])]
        prefetch(table.spellings, table.ends[max(found, 0)])


@inline
def _slot_of(slots: Ids, table: Words, more: Words, wanted: int) -> np.uint64:
    """The slot that holds word `wanted` of `more`, or the empty one where it belongs."""
    key, start = more.keys[wanted], more.ends[wanted]
    size, slot = more.ends[wanted + 1] - start, home_slot(slots, key)
    while slots[slot] != EMPTY:
        word = np.uint32(slots[slot])
        if table.keys[word] == key:
            if key < LONG:
                break
            at = table.ends[word]
            as_long = table.ends[word + 1] - at == size
            if as_long and same_bytes(table.spellings, at, more.spellings, start, size):
                break
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@kernel
def add_words(slots: Ids, table: Words, size: int, more: Words) -> int:
    """Add `more` and their counts to `table`, which has room for them. Return its new size."""
    for word in range(len(more.keys)):
        _look_ahead(slots, table, more, word)
        slot = _slot_of(slots, table, more, word)
        if slots[slot] == EMPTY:
            shift = table.ends[size] - more.ends[word]
            for at in range(more.ends[word], more.ends[word + 1]):
                table.spellings[np.uint64(at + shift)] = more.spellings[np.uint64(at)]
            table.ends[size + 1] = more.ends[word + 1] + shift
            table.keys[size], table.counts[size] = more.keys[word], 0
            slots[slot] = size
            size += 1
        table.counts[slots[slot]] += more.counts[word]
    return size


@kernel
def find_words(slots: Ids, table: Words, wanted: Words, found: Ids) -> None:
    """Write to `found` where each of `wanted` is in `table`, or `EMPTY`."""
    for word in range(len(wanted.keys)):
        found[word] = slots[_slot_of(slots, table, wanted, word)]
