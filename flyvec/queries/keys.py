"""Reading the keys of a query: words, rows, and hashes in every form that we give out."""

import logging
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from bitarray import bitarray

from flyvec.errors import QueryError
from flyvec.model.data import Model
from flyvec.numeric.arrays import Array, Floats
from flyvec.numeric.bits import from_bitarray, unpack
from flyvec.queries.lookup import Key, Lookup

logger = logging.getLogger(__name__)

_BYTES = (bytes, bytearray, memoryview)
_HEXADECIMAL = re.compile("[0-9a-fA-F]+")
#: A string this long is no word, whatever bits it spells.
_LONGER_THAN_WORDS = 65


class Term(NamedTuple):
    """A key, read."""

    #: The word's row, or -1 for a hash or a vector.
    row: int
    #: A number for each unit: uint8 for a word or a hash, and floats for a vector.
    weights: Array


def read_key(lookup: Lookup, key: Key) -> Term:
    model = lookup.model
    if isinstance(key, str | int | np.integer):
        if (row := lookup.lexicon.get_index(key, -1)) < 0:
            if isinstance(key, str) and (bits := _spelled_bits(model, key)) is not None:
                return Term(-1, bits)
            raise lookup.lexicon.missing(key)
        return Term(row, unpack(model.codes[row], model.units))
    if _is_packed(model, key):
        return Term(-1, _unpacked(model, key))
    weights: Array
    try:
        weights = from_bitarray(key) if isinstance(key, bitarray) else np.asarray(key, np.float64)
    except (TypeError, ValueError):
        weights = np.array(np.nan)
    if weights.shape != (model.units,) or not np.isfinite(weights).all():
        raise QueryError(
            f"a key must be a word, or a hash of {model.units} bits, {model.codes.shape[1]} packed "
            f"bytes (uint8) or {model.units} finite numbers, and this is a {type(key).__name__} of "
            f"shape {weights.shape}; pass a hash of this model"
        )
    return Term(-1, weights)


def read_hash(lookup: Lookup, key: Key) -> Term:
    """`read_key`, for a query that takes no vectors but those of 0s and 1s."""
    row, weights = read_key(lookup, key)
    if weights.dtype != np.uint8 and not np.isin(weights, (0, 1)).all():
        raise QueryError("a hash holds only 0s and 1s; for other vectors use similar_by_vector")
    return Term(row, weights.astype(np.uint8, copy=False))


def overlap(lookup: Lookup, first: Key, second: Key) -> int:
    shared = read_hash(lookup, first).weights & read_hash(lookup, second).weights
    return int(np.count_nonzero(shared))


def vectors_of(lookup: Lookup, keys: Any) -> Floats:
    """One key's 0/1 vector, or a row for each of several."""
    if is_one_key(lookup.model, keys):
        return read_key(lookup, keys).weights.astype(np.float32)
    rows = [read_key(lookup, key).weights for key in keys]
    return np.array(rows, dtype=np.float32).reshape(-1, lookup.model.units)


def is_one_key(model: Model, keys: object) -> bool:
    """Whether `keys` is a single key. Iterating over a word or a hash would not fail."""
    if isinstance(keys, str | bitarray) or _is_packed(model, keys):
        return True
    return not isinstance(keys, Iterable)


def is_unknown(lookup: Lookup, key: object) -> bool:
    """Whether `key` is a string that is neither a known word nor a hash."""
    if not isinstance(key, str) or key in lookup.lexicon:
        return False
    return _spelled_bits(lookup.model, key) is None


def listed(lookup: Lookup, keys: Iterable[Any], query: str) -> list[Any]:
    """`keys` as a list, which must not be empty."""
    if is_one_key(lookup.model, keys) or not (several := list(keys)):
        raise QueryError(f"{query} got {keys!r:.60}; pass a list with at least one word")
    return several


def known(lookup: Lookup, keys: Iterable[Any], query: str) -> list[Any]:
    """`keys` without the unknown words, which are logged. At least one must remain."""
    keys = listed(lookup, keys, query)
    if unknown := [key for key in keys if is_unknown(lookup, key)]:
        if len(unknown) == len(keys):
            raise QueryError(f"{query} knows none of {unknown!r:.200}; pass a known word")
        logger.warning("%s leaves out the unknown words %.200r", query, unknown)
    return [key for key in keys if not is_unknown(lookup, key)]


def entries(lookup: Lookup, words: Iterable[str]) -> list[str]:
    """`words` as the tokenizer writes them, unless that splits them or loses characters."""
    lexicon, splitter = lookup.lexicon, lookup.model.tokenizer
    words = listed(lookup, words, "with_vectors")
    if not all(isinstance(word, str) for word in words):
        raise QueryError(f"the words are {words!r:.60}; pass strings")
    return [
        word if word in lexicon.key_to_index or splitter.lost(word) else splitter.key(word) or word
        for word in words
    ]


def _is_packed(model: Model, key: object) -> bool:
    if isinstance(key, np.ndarray):
        return key.dtype == np.uint8 and key.shape == model.codes.shape[1:]
    return isinstance(key, _BYTES)


def _unpacked(model: Model, key: Any) -> Array:
    code = np.frombuffer(bytes(key), dtype=np.uint8)
    if len(code) != model.codes.shape[1]:
        raise QueryError(
            f"a packed hash of this model has {model.codes.shape[1]} bytes, and {bytes(key)!r:.40} "
            f"has {len(code)}; pass a hash of this model, or a word as str"
        )
    return unpack(code, model.units)


def _spelled_bits(model: Model, text: str) -> Array | None:
    """The hash that `text` spells, in hexadecimal or in 0s and 1s, if it spells one."""
    if len(text) == model.units and not text.strip("01"):
        bits = from_bitarray(bitarray(text))
    elif len(text) == 2 * model.codes.shape[1] and _HEXADECIMAL.fullmatch(text):
        bits = _unpacked(model, bytes.fromhex(text))
    else:
        return None
    # An unknown word or id, such as "face", may be as long as a small model's hashes.
    return bits if len(text) >= _LONGER_THAN_WORDS or bits.sum() == model.hash_length else None
