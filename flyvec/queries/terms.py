"""The keys of a query as numbers, and its answer as keys."""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from bitarray import bitarray

from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Ints
from flyvec.runtime.checks import whole_number

#: A word, or its row.
Word = str | int
#: A word, a vector, or a hash in any of the forms that `hash_forms` reads.
Key = Word | bitarray | bytes | bytearray | memoryview | Array
Neighbours = list[tuple[Any, float]]

WORD_TYPES = (str, int, np.integer)
#: Sums of numbers up to this size stay within float32.
_LARGEST = 1e30


class Term(NamedTuple):
    """A word, hash or vector of a query."""

    #: The word's row, or -1.
    row: int
    #: Its numbers: uint8 for the bits of a hash, and otherwise float64.
    weights: Array
    #: Its squared length. For a hash that is the model's hash length.
    square: float
    #: Whether the caller gave the numbers. As in gensim, these are not scaled to length 1.
    is_vector: bool = False

    @property
    def length(self) -> float:
        return math.sqrt(self.square) or 1.0

    def cosine(self, other: "Term") -> float:
        product = float(self.weights @ other.weights.astype(np.float64))
        return product / (math.sqrt(self.square * other.square) or 1)


#: The keys of a query, each with its weight.
Query = list[tuple[Term, float]]


def finite_vector(key: Any, size: int, advice: str) -> Array:
    """A caller's vector, checked. An error ends with `advice`."""
    try:
        vector = np.asarray(key, np.float64)
    except (TypeError, ValueError):
        vector = np.array(np.nan)
    if vector.shape != (size,) or not np.isfinite(vector).all():
        raise QueryError(
            f"a key is a {type(key).__name__} of shape {vector.shape}; "
            f"pass {size} finite numbers{advice}"
        )
    return vector


def vector_term(key: Any, size: int, advice: str = ", or a word") -> Term:
    """The same, as a key of a query."""
    if np.abs(vector := finite_vector(key, size, advice)).max(initial=0) > _LARGEST:
        raise QueryError(f"a vector holds numbers above {_LARGEST:g}; scale it down")
    return Term(-1, vector, float(vector @ vector), True)


def summed(parts: list[Array]) -> tuple[Array, float]:
    """The sum of some vectors, and its length. Both are 0 if only float32's rounding is left."""
    total = sum(parts[1:], parts[0])
    square = float(total.dot(total))
    if len(parts) > 1 and square < 1e-12 * parts[0].dot(parts[0]):
        return np.zeros_like(total), 0.0
    return total, math.sqrt(square)


def best_rows(scores: Array, count: int) -> Ints:
    """The places of the `count` highest scores, the highest first. Ties go to the earlier."""
    # The best of a sample are a bar that few others pass, and are quickly found.
    sample = scores[:: math.isqrt(len(scores) // (16 * count + 1)) + 1]
    bar = np.partition(sample, -count)[-count] if 0 < count <= len(sample) else -np.inf
    (near,) = (scores >= bar).nonzero()
    return near[(-scores[near]).argsort(kind="stable")[:count]]


def named(keys: Sequence[Any], rows: Array, scores: Array, without: Collection[int]) -> Neighbours:
    """The key of each of `rows` with its score, leaving out the rows `without`."""
    found = zip(rows.tolist(), scores.tolist(), strict=True)
    return [(keys[row], score) for row, score in found if row not in without]


def best_keys(
    keys: Sequence[Any], scores: Array, topn: int, without: Collection[int] = ()
) -> Neighbours:
    """The `topn` keys with the highest `scores`, leaving out the rows `without`."""
    best = best_rows(scores, whole_number("topn", topn, 0, error=QueryError) + len(without))
    return named(keys, best, scores[best], without)[:topn]
