"""Reading a key of a `KeyedHashes`: a word, or a hash in any form that we give out."""

from contextlib import suppress
from typing import Any

import numpy as np
from bitarray import bitarray

from flyvec.embedding.data import Model
from flyvec.errors import DataError, QueryError
from flyvec.numeric.arrays import Array
from flyvec.numeric.bits import from_bitarray, unpack
from flyvec.numeric.codes import as_codes
from flyvec.queries.terms import Term, vector_term

#: A shorter list of whole numbers could spell a hash by chance, so it is always taken as rows.
_FEWEST_LISTED = 8
#: A string this long is no word, whatever bits it spells.
_LONGER_THAN_WORDS = 65


def is_packed(key: Any) -> bool:
    """Whether `key` has a type that packed hashes come in."""
    is_row = isinstance(key, np.ndarray) and key.dtype == np.uint8 and key.ndim == 1
    return is_row or isinstance(key, bytes | bytearray | memoryview)


def listed_bits(model: Model, key: Any) -> Array | None:
    """The hash that `key` is, if it lists its bytes or its bits as whole numbers, as JSON does."""
    key = key.tolist() if isinstance(key, np.ndarray) and key.dtype.kind == "i" else key
    sizes = model.codes.shape[1], model.units
    if not (isinstance(key, list | tuple) and len(key) in sizes and len(key) >= _FEWEST_LISTED):
        return None
    most = 1 if len(key) == model.units else 255
    if not all(isinstance(number, int) and 0 <= number <= most for number in key):
        return None
    bits = np.array(key, np.uint8) if most == 1 else unpack(np.array(key, np.uint8), model.units)
    return bits if bits.sum() in (0, model.hash_length) else None


def spelled_bits(model: Model, text: object) -> Array | None:
    """The hash that `text` spells, in hexadecimal or in 0s and 1s, if it spells one."""
    if isinstance(text, str) and len(text) in (model.units, 2 * model.codes.shape[1]):
        with suppress(DataError):
            bits = unpack(as_codes([text], model.units)[0][0], model.units)
            # An unknown word or id, such as "face", may be as long as a small model's hashes.
            if len(text) >= _LONGER_THAN_WORDS or bits.sum() == model.hash_length:
                return bits
    return None


def read_term(model: Model, key: Any) -> Term:
    """A hash or a vector over the units."""
    size = model.codes.shape[1]
    if is_packed(key) and len(code := np.frombuffer(bytes(key), np.uint8)) == size:
        return Term(-1, unpack(code, model.units), model.hash_length)
    if isinstance(key, bytes | bytearray | memoryview):
        raise QueryError(
            f"a packed hash of this model has {size} bytes, and {bytes(key)!r:.40} has "
            f"{len(bytes(key))}; pass a hash of this model, or a word as str"
        )
    bits = from_bitarray(key) if isinstance(key, bitarray) else listed_bits(model, key)
    others = (
        f", a word, or a hash of as many bits or {size} packed bytes (uint8); "
        "for a dense vector (as from get_dense) call similar_by_dense"
    )
    term = vector_term(key if bits is None else bits, model.units, others)
    return term if bits is None else Term(-1, bits, model.hash_length)
