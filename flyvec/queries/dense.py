"""Queries on the dense vectors behind the hashes."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.weights import Synapses
from flyvec.errors import QueryError
from flyvec.numeric.arrays import Floats, row_blocks, unit_length
from flyvec.queries.terms import Neighbours, best_keys

logger = logging.getLogger(__name__)

#: What `predict_word` multiplies a cosine by in its softmax.
_SHARPNESS = 10


def synapses_of(model: Model, purpose: str) -> Synapses:
    """The model's weights, or an error that says that `purpose` needs them."""
    if model.synapses is None:
        raise QueryError(
            f"{purpose} needs weights, and this model was imported as hashes alone; "
            "train a model, or import dense vectors"
        )
    return model.synapses


def cosines(vectors: Floats, vector: Any) -> Floats:
    """The cosine of a caller's `vector` with each of `vectors`, which have length 1."""
    with suppress(TypeError, ValueError):
        numbers = np.asarray(vector, np.float64)
        if numbers.shape == vectors.shape[1:] and np.isfinite(numbers).all() and numbers.any():
            return (vectors @ unit_length(numbers)).clip(-1, 1)
    raise QueryError(
        f"similar_by_dense takes {vectors.shape[1]} finite numbers, not all 0, and got "
        f"{vector!r:.60}; pass get_dense(word) or a sum of such vectors, and for a word or a hash "
        "call most_similar"
    )


def predict_word(wv: Any, context: Iterable[str | int], topn: int) -> Neighbours | None:
    """gensim's `predict_output_word`: words and probabilities, or None for an unknown context."""
    if isinstance(context, str):
        raise QueryError("the context is a string; pass a list of words")
    model, synapses = wv.model, synapses_of(wv.model, "predict_output_word")
    rows = [wv.get_index(word) for word in context if word in wv]
    if not rows:
        logger.warning("no context word is in the vocabulary, so nothing can be predicted")
        return None
    query = model.word_weights[rows] @ synapses.full(np.array(rows))
    direction, blocks = unit_length(query), row_blocks(len(model.words), 4096)
    weights = np.exp(_SHARPNESS * np.concatenate([synapses.full(b) @ direction for b in blocks]))
    return best_keys(model.words, weights / weights.sum(), topn)
