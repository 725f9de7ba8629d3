"""Winner-take-all for many rows at once: `ranking.highest` as a kernel."""

import numpy as np

from flyvec.numeric.arrays import Bytes, Floats
from flyvec.runtime.jit import float_kernel, inline


def winners(activity: Floats, k: int) -> Bytes:
    """A 0/1 matrix that marks the `k` most active units of each row."""
    bits = np.empty(activity.shape, dtype=np.uint8)
    _mark_winners(np.ascontiguousarray(activity, dtype=np.float32), k, bits)
    return bits


@inline
def _count_above(activity: Floats, row: int, level: np.float32) -> int:
    count = np.int32(0)
    for unit in range(activity.shape[1]):
        count = np.int32(count + np.int32(activity[row, unit] > level))
    return count  # type: ignore[return-value]


@float_kernel
def _mark_winners(activity: Floats, k: int, bits: Bytes) -> None:
    """Bisect for a level that `k` units pass. Counting vectorises, where sorting does not."""
    units = activity.shape[1]
    for row in range(activity.shape[0]):
        energy = np.float32(0)
        for unit in range(units):
            energy += activity[row, unit] * activity[row, unit]
        # Fewer than k units can pass `high`, and at least k must pass `low`.
        high = np.float32(min(1.01 * np.sqrt(energy / k) + 1e-15, 1e38))
        low = np.float32(max(-1.01 * np.sqrt(energy / (units - k + 1)) - 1e-15, -1e38))
        passing = 0
        while passing < k:
            middle = np.float32(0.5) * (low + high)
            if not low < middle < high:
                break
            count = _count_above(activity, row, middle)
            if count > k:
                low = middle
            else:
                high, passing = middle, count
        for unit in range(units):
            bits[row, unit] = activity[row, unit] > high
        if passing < k:  # Several units tie for the last places.
            for unit in range(units):
                if passing < k and low < activity[row, unit] <= high:
                    bits[row, unit] = 1
                    passing += 1
