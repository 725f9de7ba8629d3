"""Reading the keys of a query: words, rows, and hashes in every form that we give out."""

import logging
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from bitarray import bitarray, frozenbitarray

from flyvec.embedding.data import Model
from flyvec.errors import DataError, QueryError
from flyvec.numeric.arrays import Array, Floats, Ints
from flyvec.numeric.bits import from_bitarray, pack, to_bitarray, unpack
from flyvec.numeric.codes import as_codes
from flyvec.queries.lookup import Key, Lookup

logger = logging.getLogger(__name__)

#: Sums of numbers up to this size stay within float32.
_LARGEST = 1e30
#: A shorter list of whole numbers could spell a hash by chance, so it is always taken as rows.
_FEWEST_LISTED = 8
#: A string this long is no word, whatever bits it spells.
_LONGER_THAN_WORDS = 65


class _NoKeys(QueryError, ZeroDivisionError):
    """Also a `ZeroDivisionError`, which gensim's `n_similarity` raises for an empty list."""


class Term(NamedTuple):
    """A word, hash or vector of a query, as numbers."""

    #: The word's row, or -1 for a hash or a vector.
    row: int
    #: A number for each unit: uint8 for a word or a hash, and floats for a vector.
    weights: Array

    @property
    def is_vector(self) -> bool:
        return self.weights.dtype != np.uint8


#: The keys of a query, each with its weight.
Query = list[tuple[Term, float]]


def read_key(lookup: Lookup, key: Key) -> Term:
    model = lookup.model
    if isinstance(key, str | int | np.integer):
        if (row := lookup.lexicon.get_index(key, -1)) >= 0:
            return Term(row, unpack(model.codes[row], model.units))
        if isinstance(key, str) and (bits := _spelled_bits(model, key)) is not None:
            return Term(-1, bits)
        raise lookup.lexicon.missing(key)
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
            f"shape {weights.shape}; pass a hash of this model, or for a dense vector (as from "
            "get_dense) call similar_by_dense"
        )
    if weights.dtype != np.uint8 and np.abs(weights).max() > _LARGEST:
        raise QueryError(f"a vector holds numbers above {_LARGEST:g}; scale it down")
    return Term(-1, weights)


def read_hash(lookup: Lookup, key: Key) -> Term:
    """Like `read_key`, but refuses a vector with numbers other than 0 and 1."""
    row, weights = term = read_key(lookup, key)
    if not term.is_vector:
        return term
    if not np.isin(weights, (0, 1)).all():
        raise QueryError("a hash holds only 0s and 1s; for other vectors use similar_by_vector")
    return Term(row, weights.astype(np.uint8))


def read_keys(
    lookup: Lookup, keys: Any, read: Callable[[Lookup, Key], Term], dtype: type
) -> tuple[Ints, Array]:
    """The rows and the weights that `read` gives for many keys, as two arrays."""
    model, row_of = lookup.model, lookup.lexicon.key_to_index.get
    is_bytes = isinstance(keys, np.ndarray) and keys.dtype == np.uint8
    if is_bytes and keys.shape[1:] == model.codes.shape[1:]:
        return np.full(len(keys), -1), unpack(keys, model.units).astype(dtype)
    keys = list(keys)
    rows = np.array([row_of(key, -1) if isinstance(key, str) else -1 for key in keys], np.int64)
    weights: Array = unpack(model.codes[rows], model.units).astype(dtype)
    for place in np.flatnonzero(rows < 0).tolist():
        rows[place], weights[place] = read(lookup, keys[place])
    return rows, weights


def hash_of(lookup: Lookup, key: Key) -> frozenbitarray:
    if isinstance(key, str) and (row := lookup.lexicon.key_to_index.get(key)) is not None:
        return to_bitarray(lookup.model.codes[row], lookup.model.units)
    return to_bitarray(pack(read_hash(lookup, key).weights), lookup.model.units)


def overlap(lookup: Lookup, first: Key, second: Key) -> int:
    shared = read_hash(lookup, first).weights & read_hash(lookup, second).weights
    return int(np.count_nonzero(shared))


def vectors_of(lookup: Lookup, keys: Any) -> Floats:
    """One key's 0/1 vector, or a row for each of several."""
    if is_one_key(lookup.model, keys):
        return read_key(lookup, keys).weights.astype(np.float32)
    return read_keys(lookup, keys, read_key, np.float32)[1]


def is_one_key(model: Model, keys: Any) -> bool:
    """Whether `keys` is a single key. Iterating over a word or a hash would not fail."""
    is_single = isinstance(keys, str | bitarray) or not np.iterable(keys)
    return is_single or _is_packed(model, keys) or _is_vector(model, keys)


def is_unknown(lookup: Lookup, key: object) -> bool:
    """Whether `key` is a word or row that the model lacks, and no hash."""
    if not isinstance(key, str | int | np.integer) or key in lookup.lexicon:
        return False
    return not isinstance(key, str) or _spelled_bits(lookup.model, key) is None


def listed(lookup: Lookup, keys: Iterable[Any], query: str) -> list[Any]:
    """`keys` as a list, which must not be empty."""
    if is_one_key(lookup.model, keys):
        raise QueryError(f"{query} got {keys!r:.60}; pass a list of words")
    if not (several := list(keys)):
        raise _NoKeys(f"{query} got no keys; pass a list with at least one word")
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
    if is_one_key(lookup.model, words):
        raise QueryError(f"the words are {words!r:.60}; pass a list of strings")
    words = list(words)
    if others := [word for word in words if not isinstance(word, str)]:
        raise QueryError(f"{others[0]!r:.60} is not a word; pass a list of strings")
    return [
        word if word in lexicon.key_to_index or splitter.lost(word) else splitter.key(word) or word
        for word in words
    ]


def _is_packed(model: Model, key: Any) -> bool:
    """Whether `key` is a packed hash. JSON gives one back as a list, like a list of rows."""
    if isinstance(key, np.ndarray) and key.dtype == np.uint8:
        return bool(key.shape == model.codes.shape[1:])
    if (active := _bits_set(key, model.codes.shape[1], 255)) is not None:
        return active == model.hash_length or (not active and isinstance(key, list))
    return isinstance(key, bytes | bytearray | memoryview)


def _is_vector(model: Model, key: Any) -> bool:
    """Whether `key` is a sequence of numbers that are no rows: floats, or the bits of a hash."""
    first = next(iter(key), None) if isinstance(key, list | tuple | np.ndarray) else None
    is_float = isinstance(first, float | np.floating | np.bool_)
    return is_float or _bits_set(key, model.units, 1) == model.hash_length


def _bits_set(key: Any, length: int, most: int) -> int | None:
    """How many bits are 1 in `key`, if it is `length` whole numbers from 0 to `most`."""
    key = key.tolist() if isinstance(key, np.ndarray) and key.shape == (length,) else key
    fits = isinstance(key, list | tuple) and len(key) == length >= _FEWEST_LISTED
    if fits and all(isinstance(number, int) and 0 <= number <= most for number in key):
        return sum(map(int.bit_count, key))
    return None


def _unpacked(model: Model, key: Any) -> Array:
    code = np.frombuffer(bytes(key.tolist() if isinstance(key, np.ndarray) else key), np.uint8)
    if len(code) != model.codes.shape[1]:
        raise QueryError(
            f"a packed hash of this model has {model.codes.shape[1]} bytes, and {bytes(key)!r:.40} "
            f"has {len(code)}; pass a hash of this model, or a word as str"
        )
    return unpack(code, model.units)


def _spelled_bits(model: Model, text: str) -> Array | None:
    """The hash that `text` spells, in hexadecimal or in 0s and 1s, if it spells one."""
    if len(text) not in (model.units, 2 * model.codes.shape[1]):
        return None
    try:
        bits = unpack(as_codes([text], model.units)[0][0], model.units)
    except DataError:
        return None
    # An unknown word or id, such as "face", may be as long as a small model's hashes.
    return bits if len(text) >= _LONGER_THAN_WORDS or bits.sum() == model.hash_length else None
