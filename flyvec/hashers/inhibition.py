"""Choosing a vector's bits so that, together, they point where it points.

Plain top-k picks similar units together and misses other directions. Here winners inhibit the
units that resemble them: a unit is swapped in for another while that brings the sum of the
active units' directions nearer to a multiple of the vector.
"""

import numpy as np

from flyvec.arrays import Bytes, Floats, Ids
from flyvec.hashes.winners import winners
from flyvec.jit import inline, kernel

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
        self._table: Ids | None = None
        if units > _MOST_UNITS:
            return
        activity = sample @ frame
        reach = _OVERSHOOT * float((activity * winners(activity, hash_length)).sum(axis=1).mean())
        likeness = frame.T @ frame
        # No gain exceeds this, as no activity and no likeness exceeds 1.
        bound = abs(reach) + 1 + float(np.sort(abs(likeness))[:, -hash_length - 1 :].sum(1).max())
        self._step = 1 << (units - 1).bit_length()
        scale = _RANGE / self._step / bound
        self._scale = np.float32(reach * scale)
        self._start = np.arange(units, dtype=np.int32) - self._fixed(
            likeness.diagonal() * scale / 2
        )
        self._table = self._fixed(likeness * scale)
        np.fill_diagonal(self._table, _ACTIVE)

    def _fixed(self, values: Floats) -> Ids:
        fixed: Ids = np.rint(values).astype(np.int32) * np.int32(self._step)
        return fixed

    def choose(self, activity: Floats) -> Bytes:
        """A 0/1 matrix with the chosen units of each row of `vectors @ frame`."""
        bits = winners(activity, self._hash_length)
        if self._table is not None:
            _swap(activity, self._scale, self._step, self._start, self._table, bits)
        return bits


@inline
def _shift(gains: Ids, table: Ids, unit: int, sign: int) -> int:
    """Lift a unit's inhibition and give the highest gain, or apply it and give the lowest."""
    extreme = np.int32(-(1 << 31) if sign > 0 else (1 << 31) - 1)
    for other in range(len(gains)):
        gains[other] = gain = np.int32(gains[other] + sign * table[unit, other])
        extreme = max(extreme, gain) if sign > 0 else min(extreme, gain)
    return extreme  # type: ignore[return-value]


@kernel
def _swap(
    activity: Floats, scale: np.float32, step: int, start: Ids, table: Ids, bits: Bytes
) -> None:
    units = activity.shape[1]
    gains, active = np.empty(units, dtype=np.int32), np.empty(units + 1, dtype=np.int64)
    for row in range(activity.shape[0]):
        count = 0
        for unit in range(units):
            gains[unit] = np.int32(activity[row, unit] * scale) * step + start[unit]
        for unit in range(units):
            active[count] = unit
            count += bits[row, unit]
        for place in range(count):
            winner = active[place]
            for unit in range(units):
                gains[unit] -= table[winner, unit]
        highest = gains[0]
        for unit in range(units):
            highest = max(highest, gains[unit])
        for _ in range(count):
            joining = highest & (step - 1)
            leaving = _shift(gains, table, joining, -1) & (step - 1)
            if leaving == joining:
                break
            highest = _shift(gains, table, leaving, 1)
            bits[row, joining], bits[row, leaving] = 1, 0
