"""From a block of tokens to its distinct words, and an id for each token.

A loop over a word's bytes would mispredict its last branch, so the usual path has none: tokens are
found with bit masks, and a key is made of two loads.
"""

from collections.abc import Callable

import numpy as np

from flyvec.corpus import interning
from flyvec.corpus.blocks import Separated
from flyvec.corpus.interning import EMPTY, SENTENCE_END, STOP, Keys, Words, append, slot_of
from flyvec.corpus.scanning import LANE, PADDING, eight_bytes, lane_bits, padded
from flyvec.numeric.arrays import Bytes, Ids
from flyvec.runtime.jit import inline, kernel, mix, subroutine, trailing_zeros
from flyvec.storage.container import pack_strings, unpack_strings

#: By a number of bytes below 16: which bits of two uint64 they fill.
_MASKS = (np.tri(16, 16, -1, dtype=np.uint8) * np.uint8(255)).view(np.uint64)
#: Enough for most blocks, and few enough to stay in the CPU's cache.
_USUAL_WORDS = (1 << 15) - 1
#: The keys of so many bytes are made before any is looked up, so that no lookup waits for one.
_STRETCH = 2048
_ONE = np.uint64(1)


def intern(block: Separated) -> tuple[Ids, Words]:
    """The block's distinct words, in order of appearance, and the block as ids into them."""
    data, size = padded(block.data, block.space), -1
    ids, room = np.empty(len(data), dtype=np.int32), min(len(data), _USUAL_WORDS)
    scratch = np.empty(_STRETCH, dtype=np.uint64), np.empty((_STRETCH, 2), dtype=np.int32)
    while size < 0:
        slots, words = interning.empty_slots(room), Words.with_room(room, len(data))
        length, size = _number(data, block.space, block.newline, slots, words, ids, *scratch)
        room *= 4
    ids = ids[:length]
    if block.is_stop is not None:
        ids[np.flatnonzero(ids == SENTENCE_END)[block.is_stop]] = STOP
    return ids, words.first(size)


def respelled(
    ids: Ids, words: Words, respell: Callable[[list[str]], list[str]]
) -> tuple[Ids, Words]:
    """A block whose words are as `respell` gives them. Those that become equal are one word."""
    new_ids, new = intern(
        Separated(pack_strings(respell(unpack_strings(words.spellings))), 0xFF, 0xFE)
    )
    new.counts[:] = np.bincount(new_ids, words.counts)
    return np.append(new_ids, np.array([STOP, SENTENCE_END], dtype=np.int32))[ids], new


@inline
def _gaps(data: Bytes, at: int, space: int, newline: int) -> np.uint64:
    return np.uint64(lane_bits(data, at, space, space) | lane_bits(data, at, newline, newline))


@inline
def _key(data: Bytes, start: int, stop: int) -> np.uint64:
    """A word's key. The digests of texts, which files hold, depend on it."""
    key = np.uint64(stop - start) << np.uint64(56)
    while stop - start >= 16:
        key, start = mix(key) ^ eight_bytes(data, start), start + 8
    low = eight_bytes(data, start) & _MASKS[np.uint64(stop - start), 0]
    high = eight_bytes(data, start + 8) & _MASKS[np.uint64(stop - start), 1]
    return np.uint64(mix(key * np.uint64(0x9E3779B97F4A7C15) ^ high) ^ low)


@subroutine
def _find_tokens(data: Bytes, first: int, space: int, newline: int, keys: Keys, spans: Ids) -> int:
    """List the keys and spans of the tokens that start in a stretch. A line end has no length."""
    count, after_gap = 0, np.uint64(data[first - 1] in (space, newline))
    for lane in range(first, min(first + _STRETCH, len(data) - PADDING), LANE):
        gaps = _gaps(data, lane, space, newline)
        starts = ~gaps & (gaps << _ONE | after_gap) | lane_bits(data, lane, newline, newline)
        after_gap = gaps >> np.uint64(LANE - 1)
        while starts:
            start, step, at = lane + trailing_zeros(starts), LANE, np.uint64(count)
            starts, stop, count = starts & starts - _ONE, start, count + 1
            while step == LANE:
                step = trailing_zeros(_gaps(data, stop, space, newline))
                stop += step
            keys[at], spans[at, 0], spans[at, 1] = _key(data, start, stop), start, stop
    return count


@kernel
def _number(
    data: Bytes,
    space: int,
    newline: int,
    slots: Ids,
    words: Words,
    ids: Ids,
    keys: Keys,
    spans: Ids,
) -> tuple[int, int]:
    """Fill `ids` and `words`, and return the number of each, or -1 if the words lack room."""
    length = size = 0
    for first in range(0, len(data) - PADDING, _STRETCH):
        for token in range(_find_tokens(data, first, space, newline, keys, spans)):
            start, stop, word = spans[token, 0], spans[token, 1], SENTENCE_END
            if stop > start:
                slot = slot_of(slots, words.keys, keys[token])
                if slots[slot] == EMPTY:
                    if size == len(words.keys):
                        return -1, -1
                    append(words, size, keys[token], data, start, stop)
                    slots[slot], size = size, size + 1
                word = slots[slot]
                words.counts[np.uint32(word)] += 1
            ids[np.uint64(length)], length = word, length + 1
    return length, size
