"""Queries on the dense vectors behind the hashes."""

import logging
from collections.abc import Callable, Iterable

import numpy as np

from flyvec.errors import QueryError
from flyvec.numeric.arrays import Floats, Ints, row_blocks, unit_length
from flyvec.queries.keys import Query
from flyvec.queries.lookup import Lookup, Neighbours

logger = logging.getLogger(__name__)

_FEWEST_RERANKED = 200
#: What `predict_word` multiplies a cosine by in its softmax.
_SHARPNESS = 10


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
    weights = np.exp(_SHARPNESS * _cosines(synapses.full, len(lookup.model.words), query))
    return lookup.best_words(weights / weights.sum(), topn)


def _cosines(vectors: Callable[[slice], Floats], rows: int, query: Floats) -> Floats:
    """The cosine of `query` with each of the first `rows` of `vectors`, which have length 1."""
    direction = unit_length(query)
    return np.concatenate([vectors(block) @ direction for block in row_blocks(rows, 4096)])
