"""Users' hashes, in any form that flyvec gives out, as packed rows. NumPy only."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from bitarray import bitarray

from flyvec.errors import DataError
from flyvec.numeric.arrays import Array, Codes
from flyvec.numeric.bits import code_bytes, pack
from flyvec.numeric.rows import Rows

_BYTES = (bytes, bytearray, memoryview)
_WHOLE_HASHES = (str, bitarray, *_BYTES)


def is_one_hash(hashes: Any) -> bool:
    """Whether `hashes` is a single hash, and not a list or matrix of them."""
    if isinstance(hashes, _WHOLE_HASHES):
        return True
    if isinstance(hashes, Iterator) or not _is_sequence(hashes):
        return False
    return isinstance(next(iter(hashes), None), int | float | np.number | np.bool_)


def as_codes(hashes: Any, units: int | None = None, packed: bool = False) -> tuple[Codes, int]:
    """A list or matrix of hashes as new packed rows, and their number of units.

    A hash is a row of 0s and 1s, a bitarray, a string of 0s and 1s, or packed: a row of bytes,
    `bytes`, or hexadecimal. Without `units`, packed hashes have eight to a byte, a row must be of
    uint8 and hold more than 0s and 1s unless `packed` says so, and an empty list has 0 units.
    """
    if isinstance(hashes, _WHOLE_HASHES):
        raise DataError("this is a single hash; pass a list of hashes, as in [hash]")
    if _is_sequence(hashes):
        hashes = list(hashes)
        if not hashes:
            return np.empty((0, code_bytes(units or 0)), dtype=np.uint8), units or 0
        if hashes and isinstance(hashes[0], (str, *_BYTES)):
            hashes, packed = _decoded(hashes, units, packed)
    rows = Rows(hashes)
    if packed or _looks_packed(rows, units):
        return _packed(rows.exact(slice(None)), units or 8 * rows.width)
    if units not in (None, rows.width):
        raise DataError(
            f"the hashes have {rows.width} units; give hashes of {units}, or packed ones of "
            f"{code_bytes(units or 0)} bytes"
        )
    codes = np.empty((rows.count, code_bytes(rows.width)), dtype=np.uint8)
    for block in rows.blocks():
        bits = rows.exact(block)
        if ((bits != 0) & (bits != 1)).any():
            raise DataError("a hash holds only 0s and 1s; transform vectors, or pass packed=True")
        codes[block] = pack(bits != 0)
    return codes, rows.width


def _is_sequence(items: object) -> bool:
    """Whether it can be iterated, and is no matrix or data frame."""
    return isinstance(items, Iterable) and len(getattr(items, "shape", [0])) == 1


def _decoded(hashes: Any, units: int | None, packed: bool) -> tuple[Array, bool]:
    """Strings or bytes as a matrix, and whether that is packed."""
    texts = [code.strip() for code in hashes if isinstance(code, str)]
    if not packed and len(texts) == len(hashes) and {*map(len, texts)} == {units or len(texts[0])}:
        digits = np.frombuffer("".join(texts).encode(errors="replace"), np.uint8) ^ ord("0")
        if digits.size and digits.max() <= 1:
            return digits.reshape(len(texts), -1).view(bool), False
    try:
        pieces = [bytes(h) if isinstance(h, _BYTES) else bytes.fromhex(h) for h in hashes]
    except (ValueError, TypeError) as error:
        raise DataError(
            f"one of these is not a hash ({error}); give bytes, hexadecimal or a string of 0s and "
            "1s, and for a word, wv.get_hash(word)"
        ) from None
    if len(lengths := {*map(len, pieces)}) > 1:
        raise DataError(
            f"the hashes have from {min(lengths)} to {max(lengths)} bytes; give equally long ones "
            "(NumPy's arrays of type S drop the zeros at the end)"
        )
    return np.frombuffer(b"".join(pieces), np.uint8).reshape(len(pieces), len(pieces[0])), True


def _looks_packed(rows: Rows, units: int | None) -> bool:
    dtype = rows.exact(slice(0)).dtype
    if units is None:
        return dtype == np.uint8 and any(rows.exact(block).max() > 1 for block in rows.blocks())
    return dtype.kind in "iu" and rows.width == code_bytes(units) != units


def _packed(matrix: Array, units: int) -> tuple[Codes, int]:
    if matrix.dtype.kind not in "iu" or not np.array_equal(matrix, matrix.astype(np.uint8)):
        raise DataError("packed hashes hold whole numbers from 0 to 255; use transform_packed")
    codes, spare_bits = matrix.astype(np.uint8, order="C"), (1 << -units % 8) - 1
    if codes.shape[1] != code_bytes(units) or (codes[:, -1] & spare_bits).any():
        raise DataError(
            f"these {codes.shape[1]} bytes are not a packed hash of {units} units; "
            "give hashes from the same model or hasher"
        )
    return codes, units
