"""Choosing a vector's bits so that, together, they point where it points.

Plain top-k picks similar units together and misses other directions. Here winners inhibit the
units that resemble them: a unit is swapped in for another while that brings the sum of the
active units' directions nearer to a multiple of the vector.
"""

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Bytes, Floats, Ids
from flyvec.numeric.winners import winners
from flyvec.runtime.jit import inline, kernel

Table = NDArray[np.int16]

#: How far past the reach of plain top-k the sum should aim. More reach leaves fewer bits to noise.
_OVERSHOOT = 1.25
#: Beyond this the table of inhibitions is large, and plain top-k loses little.
_MOST_UNITS = 4096
# Gains are int32 with the unit's number in the low bits, so that a plain maximum, which
# vectorises, is an argmax. An active unit inhibits itself by `_ACTIVE`, which sinks it below all.
_RANGE = 1 << 28
_ACTIVE = 1 << 30


class Inhibition:
    """Hashes unit-length vectors by `frame`. `sample` shows how strong their activity is."""

    def __init__(self, frame: Floats, hash_length: int, sample: Floats) -> None:
        self._hash_length, units = hash_length, frame.shape[1]
        self._table: Table | None = None
        if units > _MOST_UNITS:
            return
        activity = sample @ frame
        reach = _OVERSHOOT * float((activity * winners(activity, hash_length)).sum(axis=1).mean())
        likeness = frame.T @ frame
        # No gain exceeds this, as no activity and no likeness exceeds 1.
        bound = abs(reach) + 1 + float(np.sort(abs(likeness))[:, -hash_length - 1 :].sum(1).max())
        self._shift = (units - 1).bit_length()
        scale = min((_RANGE >> self._shift) / bound, 2**15 - 2)
        self._scale = np.float32(reach * scale)
        own = np.rint(likeness.diagonal() * scale / 2).astype(np.int32)
        self._start = np.arange(units, dtype=np.int32) - (own << self._shift)
        self._table = np.rint(likeness * scale).astype(np.int16)
        np.fill_diagonal(self._table, 0)

    def choose(self, activity: Floats) -> Bytes:
        """A 0/1 matrix with the chosen units of each row of `vectors @ frame`."""
        bits = winners(activity, self._hash_length)
        if self._table is not None:
            gains = ((activity * self._scale).astype(np.int32) << self._shift) + self._start
            _swap(gains, self._table, self._shift, np.empty(len(self._table) + 1, np.int32), bits)
        return bits


@inline
def _switch(gains: Ids, table: Table, shift: int, unit: int, on: bool) -> int:
    """Switch a unit on and give the lowest gain, or off and give the highest."""
    gains[unit] += -_ACTIVE if on else _ACTIVE
    extreme = np.int32((1 << 31) - 1 if on else -(1 << 31))
    for other in range(len(gains)):
        change = np.int32(table[unit, other] << (shift & 15))
        gains[other] = gain = np.int32(gains[other] - change if on else gains[other] + change)
        extreme = min(extreme, gain) if on else max(extreme, gain)
    return int(extreme)


@kernel
def _swap(all_gains: Ids, table: Table, shift: int, active: Ids, bits: Bytes) -> None:
    """Improve each row of `bits`, given its units' gains before any inhibition."""
    mask = (1 << shift) - 1
    for row in range(len(bits)):
        gains, count = all_gains[row], 0
        for unit in range(len(gains)):
            active[np.uint64(count)] = unit
            count += bits[row, unit]
        for winner in active[:count]:
            _switch(gains, table, shift, winner, True)
        highest = gains[0]
        for unit in range(len(gains)):
            highest = max(highest, gains[unit])
        for _ in range(count):
            joining = highest & mask
            leaving = _switch(gains, table, shift, joining, True) & mask
            if leaving == joining:
                break
            highest = _switch(gains, table, shift, leaving, False)
            bits[row, joining], bits[row, leaving] = 1, 0
