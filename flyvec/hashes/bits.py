"""Hashes in their three forms: 0/1 arrays, packed bytes and bitarrays. NumPy only."""

import sys

import numpy as np
from bitarray import frozenbitarray

from flyvec.arrays import Array, Bytes, Codes


def code_bytes(units: int) -> int:
    return -(-units // 8)


def pack(bits: Array) -> Codes:
    return np.packbits(bits, axis=-1)


def unpack(codes: Codes, units: int) -> Bytes:
    return np.unpackbits(codes, axis=-1, count=units)


def to_bitarray(code: Codes, units: int) -> frozenbitarray:
    bits = frozenbitarray(code.tobytes(), endian="big")
    return bits if len(bits) == units else bits[:units]


def overlaps(codes: Codes, others: Codes) -> Array:
    """How many active units each of `codes` shares with `others`: one code, or one for each."""
    shared = codes & others
    if shared.shape[-1] % 8 == 0:
        shared = shared.view(np.uint64)
    counts: Array = np.bitwise_count(shared).sum(axis=-1, dtype=np.int32)
    return counts


def top_k(activity: Array, k: int) -> Codes:
    """The hash of the `k` most active units of a vector, or of each row. Ties go to low units."""
    kth = np.partition(activity, -k, axis=-1)[..., -k, None]
    above, tied = activity > kth, activity == kth
    spare = k - above.sum(axis=-1, keepdims=True)
    return pack(above | (tied & (tied.cumsum(axis=-1) <= spare)))


class Warmup:
    """Decides when a kind of query moves from NumPy to kernels.

    Loading numba takes most of a second, so a program's first query goes without it.
    """

    def __init__(self) -> None:
        self.free_queries = 1

    def use_kernels(self) -> bool:
        self.free_queries -= 1
        return self.free_queries < 0 or "flyvec.jit" in sys.modules
