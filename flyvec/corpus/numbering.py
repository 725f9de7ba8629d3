"""From a block of tokens to its distinct words, and an id for each token.

A loop over a word's bytes would mispredict its last branch, so the usual path has none. Tokens are
found with bit masks, and compared by their *heads*: up to 15 bytes and the length, in two uint64.
"""

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.blocks import Separated
from flyvec.corpus.interning import (
    EMPTY,
    LONG,
    SENTENCE_END,
    STOP,
    Words,
    eight_bytes,
    empty_slots,
    home_slot,
    same_bytes,
)
from flyvec.numeric.arrays import Array, Bytes, Ids
from flyvec.runtime.jit import inline, kernel, mix, trailing_zeros

Heads = NDArray[np.uint64]

_HEAD_BYTES = 15
#: By a word's length: which bits of a head its bytes fill.
_HEAD_MASKS = (np.tri(_HEAD_BYTES + 1, 16, -1, dtype=np.uint8) * np.uint8(255)).view(np.uint64)
_LENGTH_SHIFT = np.uint64(56)
#: Spaces after a block, so that it fills whole lanes of 64 bytes, and any head can be loaded.
_PADDING = 64


def intern(block: Separated) -> tuple[Ids, Words]:
    """The block's distinct words, in order of appearance, and the block as ids into them."""
    data = np.frombuffer(block.data + bytes([block.space]) * _PADDING, dtype=np.uint8)
    starts, lasts = _token_bounds(data, block.space, block.newline)
    ids = np.empty(len(starts), dtype=np.int32)
    # Enough for most blocks, and small enough to stay in the CPU's cache.
    room, size = min(len(ids), (1 << 15) - 1), -1
    while size < 0:
        heads, firsts = np.empty((room, 2), dtype=np.uint64), np.empty(room, dtype=np.int32)
        size = _number(data, starts, lasts, block.newline, empty_slots(room), heads, firsts, ids)
        room *= 4
    starts, lasts = starts[firsts[:size]], lasts[firsts[:size]]
    words = Words.with_room(size, int((lasts - starts + 2).sum()) + _PADDING)
    _describe(data, starts, lasts, heads, ids, words)
    if block.is_stop is not None:
        ids[np.flatnonzero(ids == SENTENCE_END)[block.is_stop]] = STOP
    return ids, words.first(size)


def _token_bounds(data: Bytes, space: int, newline: int) -> tuple[Ids, Ids]:
    """The places of each token's first byte, and of its last. A newline counts as a token."""
    data = data[: len(data) // 64 * 64]
    newlines = lanes_of(data == newline)
    letters = ~(lanes_of(data == space) | newlines)
    # The bits move by one place, also across lanes. The last bit is padding, and so 0.
    starts = letters & ~(letters << 1 | np.roll(letters, 1) >> 63)
    lasts = letters & ~(letters >> 1 | np.roll(letters, -1) << 63)
    return set_places(starts | newlines), set_places(lasts | newlines)


def lanes_of(mask: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """`mask` with 64 of its values in each number, the first in the lowest bit."""
    bits = np.packbits(mask, bitorder="little")
    return np.append(bits, np.zeros(-len(bits) % 8, dtype=np.uint8)).view(np.uint64)


def set_places(lanes: Array) -> Ids:
    """`np.flatnonzero` of the mask behind `lanes`, and a few times as fast."""
    places = np.empty(int(np.bitwise_count(lanes).sum()) + 64, dtype=np.int32)
    return places[: _set_bits(lanes, places)]


@kernel
def _set_bits(lanes: NDArray[np.uint64], places: Ids) -> int:
    """List the set bits of `lanes` in `places`, which has room to spare. Return their number."""
    length = 0
    for number in range(len(lanes)):
        lane, at = lanes[number], length
        while lane:
            for _ in range(16):  # A fixed number, since the true one cannot be predicted.
                places[np.uint64(at)] = 64 * number + trailing_zeros(lane)
                length += lane != 0
                lane &= lane - np.uint64(1)
                at += 1
    return length


@inline
def _long_hash(data: Bytes, start: int, stop: int) -> np.uint64:
    value = np.uint64(0)
    for at in range(start, stop):
        value = value * np.uint64(257) + np.uint64(data[np.uint64(at)]) + np.uint64(1)
    return value


@kernel
def _number(
    data: Bytes,
    starts: Ids,
    lasts: Ids,
    newline: int,
    slots: Ids,
    heads: Heads,
    firsts: Ids,
    ids: Ids,
) -> int:
    """Fill `ids`, and each word's head and first token. Return the number of words, or -1 if full.

    A word that is too long for a head has a hash and its length there, and is compared in full.
    """
    size = 0
    for token in range(len(starts)):
        start = int(starts[token])
        length = lasts[token] + 1 - start
        if data[np.uint64(start)] == newline:
            ids[token] = SENTENCE_END
            continue
        if length <= _HEAD_BYTES:
            low = eight_bytes(data, start) & _HEAD_MASKS[np.uint64(length), 0]
            high = eight_bytes(data, start + 8) & _HEAD_MASKS[np.uint64(length), 1]
            high |= np.uint64(length) << _LENGTH_SHIFT
        else:
            low, high = _long_hash(data, start, start + length), LONG | np.uint64(length)
        slot = home_slot(slots, low + high * np.uint64(0x10001))
        while True:
            word = int(slots[slot])
            if word == EMPTY:
                if size == len(firsts):
                    return -1
                word = size
                slots[slot], firsts[size], heads[size, 0], heads[size, 1] = size, token, low, high
                size += 1
                break
            if not (heads[np.uint64(word), 0] ^ low) | (heads[np.uint64(word), 1] ^ high):
                if length <= _HEAD_BYTES:
                    break
                if same_bytes(data, starts[firsts[word]], data, start, length):
                    break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        ids[token] = word
    return size


@kernel
def _describe(data: Bytes, starts: Ids, lasts: Ids, heads: Heads, ids: Ids, words: Words) -> None:
    """Fill `words`, whose spellings have room to spare, from each word's bounds and head."""
    spellings, end = words.spellings, 0
    for word in range(len(starts)):
        start, length = starts[word], lasts[word] + 1 - starts[word]
        for at in range(max(length, _HEAD_BYTES + 1)):
            spellings[np.uint64(end + at)] = data[np.uint64(start + at)]
        spellings[end + length] = 0xFF
        end += length + 1
        low, high = heads[word, 0], heads[word, 1]
        words.keys[word] = low | high if length < 8 else mix(low + mix(high)) | LONG
        words.ends[word + 1], words.counts[word] = end, 0
    counts = words.counts
    for word in ids:
        if word != SENTENCE_END:
            counts[np.uint32(word)] += 1
