"""Bit-sliced counters: plane p holds bit p of 512 rows' scores. Carry-save adders fill them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Ints
from flyvec.runtime.jit import inline, prefetch
from flyvec.search.lanes import WIDTH, filled, load, store

Bitmaps = NDArray[np.uint64]

#: A tile holds every unit's bitmap for 2,048 rows, so a batch of queries finds it in the cache.
TILE_LANES = 32
#: The bitmaps that one tree of adders takes, and the planes that it keeps in registers.
GROUP, LOW_PLANES = 16, 4


@inline
def _add(first: Any, second: Any, third: Any) -> tuple[Any, Any]:
    """The carry and the sum of three bits, 512 times over."""
    odd = first ^ second
    return (first & second) | (odd & third), odd ^ third


@inline
def _fetch(bitmaps: Bitmaps, at: int) -> Any:
    """Load a piece of a bitmap, and ask for the same piece of the next tile."""
    prefetch(bitmaps, at + bitmaps.shape[1] * TILE_LANES)
    return load(bitmaps, at)


@inline
def _add_four(
    bitmaps: Bitmaps, at: int, terms: Ints, term: int, ones: Any, twos: Any
) -> tuple[Any, Any, Any]:
    first, second = at + terms[np.uint64(term)], at + terms[np.uint64(term + 1)]
    left, ones = _add(_fetch(bitmaps, first), _fetch(bitmaps, second), ones)
    first, second = at + terms[np.uint64(term + 2)], at + terms[np.uint64(term + 3)]
    right, ones = _add(_fetch(bitmaps, first), _fetch(bitmaps, second), ones)
    carry, twos = _add(left, right, twos)
    return carry, ones, twos


@inline
def add_bitmaps(
    bitmaps: Bitmaps, at: int, terms: Ints, start: int, stop: int, planes: Bitmaps, depth: int
) -> None:
    """Add the bitmaps `terms[start:stop]` into the counters in `planes`."""
    ones, twos = load(planes, 0), load(planes, WIDTH)
    fours, eights = load(planes, 2 * WIDTH), load(planes, 3 * WIDTH)
    for term in range(start, stop, GROUP):
        left, ones, twos = _add_four(bitmaps, at, terms, term, ones, twos)
        right, ones, twos = _add_four(bitmaps, at, terms, term + 4, ones, twos)
        first, fours = _add(left, right, fours)
        left, ones, twos = _add_four(bitmaps, at, terms, term + 8, ones, twos)
        right, ones, twos = _add_four(bitmaps, at, terms, term + 12, ones, twos)
        second, fours = _add(left, right, fours)
        carry, eights = _add(first, second, eights)
        for plane in range(LOW_PLANES, depth):
            bits = load(planes, plane * WIDTH)
            store(planes, plane * WIDTH, bits ^ carry)
            carry = bits & carry
    store(planes, 0, ones)
    store(planes, WIDTH, twos)
    store(planes, 2 * WIDTH, fours)
    store(planes, 3 * WIDTH, eights)


@inline
def exceeding(planes: Bitmaps, depth: int, level: int) -> Any:
    """Which counters are above `level`."""
    above = filled(level < 0)
    for plane in range(depth if level >= 0 else 0):
        bits = load(planes, plane * WIDTH)
        above = bits & above if level >> plane & 1 else bits | above
    return above
