"""Hashes in their three forms: 0/1 arrays, packed bytes and bitarrays."""

from typing import Any

import numpy as np
from bitarray import bitarray, frozenbitarray

from flyvec.numeric.arrays import Array, Bytes, Codes, highest


def code_bytes(units: int) -> int:
    return -(-units // 8)


def pack(bits: Array) -> Codes:
    return np.packbits(bits, axis=-1)


def unpack(codes: Codes, units: int) -> Bytes:
    return np.unpackbits(codes, axis=-1, count=units)


def to_bitarray(code: Codes, units: int) -> frozenbitarray:
    bits = frozenbitarray(code.tobytes(), endian="big")
    return bits if len(bits) == units else bits[:units]


def from_bitarray(bits: bitarray) -> Bytes:
    """Its 0s and 1s. `np.asarray` would give its packed bytes."""
    return np.frombuffer(bits.unpack(), dtype=np.uint8)


def as_array(rows: Any) -> Array:
    """`np.asarray`, except that a row that is a bitarray gives its bits."""
    if isinstance(rows, list | tuple):
        rows = [from_bitarray(row) if isinstance(row, bitarray) else row for row in rows]
    return np.asarray(rows)


def overlaps(codes: Codes, others: Codes) -> Array:
    """How many active units each of `codes` shares with `others`: one code, or one for each."""
    shared = codes & others
    if shared.shape[-1] % 8 == 0:
        shared = shared.view(np.uint64)
    counts: Array = np.bitwise_count(shared).sum(axis=-1, dtype=np.int32)
    return counts


def top_k(activity: Array, k: int, *, compiled: bool = False) -> Codes:
    """The hash of the `k` most active units of a vector, or of each row. Ties go to low units.

    For a matrix of float32, `compiled` gives the same much faster, once numba is loaded.
    """
    if not compiled:
        return pack(highest(activity, k))
    from flyvec.numeric.winners import winners

    return pack(winners(activity, k))
