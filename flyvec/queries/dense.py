"""Queries on the dense vectors behind the hashes."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from bitarray import bitarray

from flyvec.errors import QueryError
from flyvec.numeric.arrays import Floats, Ints, row_blocks, unit_length
from flyvec.queries.keys import Query
from flyvec.queries.lookup import Lookup, Neighbours

logger = logging.getLogger(__name__)

_FEWEST_RERANKED = 200
#: What `predict_word` multiplies a cosine by in its softmax.
_SHARPNESS = 10


def vectors_of(lookup: Lookup, words: Any) -> Floats:
    """One word's dense vector, or a row for each of several."""
    is_one = isinstance(words, str | bytes | bitarray) or not np.iterable(words)
    rows = np.fromiter(map(lookup.lexicon.get_index, [words] if is_one else words), np.int64)
    vectors = lookup.synapses("get_dense").dense(rows)
    return vectors[0] if is_one else vectors


def cosines(lookup: Lookup, vector: Any, rows: int) -> Floats:
    """The cosine of `vector` with the dense vector of each of the first `rows` words."""
    vectors = lookup.dense_vectors
    with suppress(TypeError, ValueError):
        numbers = np.asarray(vector, np.float64)
        if numbers.shape == vectors.shape[1:] and np.isfinite(numbers).all() and numbers.any():
            return (vectors @ unit_length(numbers))[:rows].clip(-1, 1)
    raise QueryError(
        f"similar_by_dense takes {vectors.shape[1]} finite numbers, not all 0, and got "
        f"{vector!r:.60}; pass get_dense(word) or a sum of such vectors, and for a word or a hash "
        "call most_similar"
    )


def candidates(topn: int) -> int:
    """How many of the nearest hashes are reranked."""
    return max(10 * topn, _FEWEST_RERANKED)


def reranked(lookup: Lookup, query: Query, rows: Ints) -> tuple[Ints, Floats]:
    """`rows` in the order of their whole dense vectors' cosines with `query`, and the cosines."""
    synapses = lookup.synapses("rerank")
    vectors = [
        synapses.full(slice(row, row + 1))[0] if row >= 0 else synapses.to_full(weights)
        for (row, weights), _ in query
    ]
    direction = unit_length(np.array([weight for _, weight in query]) @ np.array(vectors))
    cosines = synapses.full(rows) @ direction
    order = np.lexsort((rows, -cosines))
    return rows[order], cosines[order]


def predict_word(lookup: Lookup, context: Iterable[str | int], topn: int) -> Neighbours | None:
    """gensim's `predict_output_word`: words and probabilities, or None for an unknown context."""
    if isinstance(context, str):
        raise QueryError("the context is a string; pass a list of words")
    synapses = lookup.synapses("predict_output_word")
    rows = [row for row in map(lookup.lexicon.find, context) if row >= 0]
    if not rows:
        logger.warning("no context word is in the vocabulary, so nothing can be predicted")
        return None
    query = lookup.model.word_weights[rows] @ synapses.full(np.array(rows))
    direction, blocks = unit_length(query), row_blocks(len(lookup.model.words), 4096)
    weights = np.exp(_SHARPNESS * np.concatenate([synapses.full(b) @ direction for b in blocks]))
    return lookup.best_words(weights / weights.sum(), topn)
