"""Choosing a word's bits so that its overlaps with other hashes match its vector's cosines.

Plain top-k picks similar units together, and ignores what other words' hashes hold. Here a word
swaps one unit for another while that lowers the squared error of its overlaps with all anchors,
plus, at a higher weight, that of its overlaps with its nearest anchors. The error is quadratic
in the bits, so each active unit lowers the gain of the units that it often occurs with: lateral
inhibition.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.anchors import ANCHORS, Neighbours
from flyvec.numeric.arrays import (
    Array,
    Bytes,
    Codes,
    Floats,
    Ids,
    aligned_empty,
    row_blocks,
    unit_length,
)
from flyvec.numeric.bits import unpack
from flyvec.numeric.neighbours import list_marked
from flyvec.runtime.jit import inline, instruction, kernel, prefetch
from flyvec.runtime.threads import Pool

Units = NDArray[np.uint16]

#: Beyond this the table of inhibitions is large, and plain top-k loses little.
MOST_UNITS = 4096
#: On a scale from 0 (chance) to 1 (the hash length), an overlap should be this times the cosine.
_SLOPE = 0.76
#: The weight of a nearest anchor's error, where that of any anchor is 1.
NEAR_WEIGHT = 100
#: Differences among a word's neighbours are stretched by this, so that their order survives.
#: That helps word similarity, and costs analogies.
SPREAD = 0.4
#: The frame counts as this many anchors, so that it guides a small vocabulary.
_FRAME_WEIGHT = 2000
#: What a unit must gain to replace one of a word's earlier hash, in squared overlap.
_LOYALTY = 320
#: A swap must gain more than this, in squared overlap. Smaller gains only cost time.
_LEAST_GAIN = 120
#: An active unit's gain is lowered by this, which sinks it below all others.
_ACTIVE = 1 << 30


def wanted_share(cosines: Floats, spread: float = SPREAD) -> Floats:
    """The wanted overlaps with a word's neighbours, from 0 (chance) to 1 (the hash length).

    Equal vectors get 1.
    """
    eighth_power = np.square(np.square(cosines * cosines.clip(min=0)))
    shares: Floats = _SLOPE * cosines + (1 - _SLOPE) * eighth_power
    mean = cosines.sum(axis=-1, keepdims=True) / max(cosines.shape[-1], 1)
    shares += spread * (cosines - mean)
    return shares.clip(max=1)


class Matcher:
    """Improves hashes against those that the anchors, the first of `vectors`, have in `codes`."""

    def __init__(
        self,
        vectors: NDArray[np.int8],
        codes: Codes,
        frame: Floats,
        hash_length: int,
        pool: Pool,
        spread: float = SPREAD,
    ) -> None:
        (width, units), anchors = frame.shape, min(len(vectors), ANCHORS)
        share = np.float32(hash_length / units)
        self._chance, self._span = hash_length * share, hash_length * (1 - share)
        self._spread = spread
        self._active = np.empty((anchors, hash_length), dtype=np.uint16)

        def moments(rows: slice) -> tuple[Floats, Floats]:
            bits = unpack(codes[rows], units)
            self._active[rows] = _units_of(bits, hash_length)
            centred = bits - share
            return centred.T @ centred, unit_length(vectors[rows]).T @ centred

        # The moments of `_FRAME_WEIGHT` random vectors whose hashes are the frame's image of them.
        reach = np.float32(_SLOPE * self._span)
        weight = np.float32(_FRAME_WEIGHT / min(width, units))
        gram, cross = weight * reach * (frame.T @ frame), weight * np.sqrt(reach) * frame
        for block_gram, block_cross in pool.map(moments, row_blocks(anchors, 1024)):
            gram += block_gram
            cross += block_cross
        scale = np.float32(ANCHORS / (anchors + _FRAME_WEIGHT))
        #: `vector @ drive` is each unit's gain before any inhibition.
        self.drive: Floats = cross * (scale * reach)
        self.own_inhibition = gram.diagonal() * (scale / 2)
        self.inhibition = np.rint(gram * scale).astype(np.int16)
        np.fill_diagonal(self.inhibition, 0)

    def replace(self, anchors: Array, codes: Codes) -> None:
        """Use `codes` from now on for these `anchors`, wherever they are a word's neighbours."""
        self._active[anchors] = _units_of(unpack(codes, self.drive.shape[1]), self._active.shape[1])

    def improve(self, vectors: Floats, neighbours: Neighbours, earlier: Bytes, bits: Bytes) -> None:
        """Improve `bits`, the hashes of the words that have these `vectors` and `neighbours`.

        `earlier` has a bonus for each unit of a word's earlier hash, in multiples of `_LOYALTY`.
        """
        gains = vectors @ self.drive
        gains -= self.own_inhibition
        wanted = self._chance + self._span * wanted_share(neighbours.cosines, self._spread)
        kinds = np.int32, np.int64, np.uint32
        scratch = _Scratch(*(aligned_empty(kind, bits.shape[1]) for kind in kinds))
        near = neighbours.anchors
        _match(gains, earlier, self.inhibition, self._active, near, wanted, scratch, bits)


class _Scratch(NamedTuple):
    """One word's working arrays."""

    #: By unit: how much switching it on would lower the error, given the other active units.
    gains: Ids
    #: By unit: its gain from the neighbours in the high half, and `holders` in the low one.
    sums: NDArray[np.int64]
    #: By unit: a bit for each neighbour that has it.
    holders: NDArray[np.uint32]


@instruction
def _popcount(_typing: Any, _value: Any) -> Any:
    """How many bits of a uint32 are set."""
    return numba.int32(numba.uint32), lambda _c, builder, _s, values: builder.ctpop(values[0])


def _units_of(bits: Bytes, hash_length: int) -> Units:
    """The units that each row of `bits` marks."""
    units = np.empty((len(bits), hash_length), dtype=np.int32)
    list_marked(bits, units)
    return units.astype(np.uint16)


@inline
def _switch(gains: Ids, inhibition: Array, holders: Array, unit: int, on: bool) -> int:
    """Switch a unit on and return the lowest gain, or off and return the highest."""
    held = holders[unit]
    # A unit does not inhibit itself: this undoes what the loop does to it.
    own = _ACTIVE - NEAR_WEIGHT * _popcount(held)
    gains[unit] += -own if on else own
    extreme = np.int32((1 << 31) - 1 if on else -(1 << 31))
    for other in range(len(gains)):
        near = np.int32(_popcount(np.uint32(held & holders[other])) * np.int32(NEAR_WEIGHT))
        change = np.int32(np.int32(inhibition[unit, other]) + near)
        gains[other] = gain = np.int32(gains[other] - change if on else gains[other] + change)
        extreme = min(extreme, gain) if on else max(extreme, gain)
    return int(extreme)


@inline
def _unit_with(gains: Ids, gain: int) -> int:
    """The last unit that has `gain`. A maximum vectorises, where a search does not."""
    found = np.int32(0)
    for unit in range(len(gains)):
        found = max(found, np.int32(unit) if gains[unit] == np.int32(gain) else np.int32(0))
    return int(found)


@kernel
def _match(
    drives: Floats,
    earlier: Bytes,
    inhibition: NDArray[np.int16],
    active: Units,
    near: Units,
    wanted: Floats,
    scratch: _Scratch,
    bits: Bytes,
) -> None:
    """Swap units in each row of `bits` while that clearly lowers its error. See `improve`."""
    gains, sums, holders = scratch
    length = active.shape[1]
    for word in range(len(bits)):
        for anchor in near[min(word + 1, len(bits) - 1)]:
            prefetch(active, np.int64(anchor) * length)
            prefetch(active, np.int64(anchor) * length + length - 1)
        for unit in range(len(sums)):
            sums[unit] = 0
        for place, anchor in enumerate(near[word]):
            lack = np.int64(NEAR_WEIGHT * (wanted[word, place] - 0.5))
            for at in range(length):
                lack -= NEAR_WEIGHT * np.int64(bits[word, active[anchor, at]])
            term = lack << 32 | 1 << place
            for at in range(length):
                sums[active[anchor, at]] += term
        for unit in range(len(gains)):
            holders[unit] = sums[unit]
            loyalty = np.int32(earlier[word, unit]) * _LOYALTY
            gains[unit] = np.int32(drives[word, unit]) + (sums[unit] >> 32) + loyalty
        for unit in range(len(gains)):
            if bits[word, unit]:
                gains[unit] -= _ACTIVE - NEAR_WEIGHT * _popcount(holders[unit])
                for other in range(len(gains)):
                    gains[other] -= inhibition[unit, other]
        highest = gains[0]
        for unit in range(len(gains)):
            highest = max(highest, gains[unit])
        for _ in range(length):
            joining = _unit_with(gains, highest)
            lowest = _switch(gains, inhibition, holders, joining, True)
            if gains[joining] - lowest <= _LEAST_GAIN:
                break
            leaving = _unit_with(gains, lowest)
            highest = _switch(gains, inhibition, holders, leaving, False)
            bits[word, joining], bits[word, leaving] = 1, 0
