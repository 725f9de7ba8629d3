"""Queries on the dense vectors behind the hashes."""

import logging
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.weights import Synapses
from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Floats, row_blocks, unit_length
from flyvec.queries.hashes import Hashes
from flyvec.queries.terms import Neighbours, Word, best_keys, finite_vector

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


class DenseVectors(Hashes):
    """Adds the queries on the dense vectors."""

    def get_activity(self, word: Word) -> Floats:
        """Give the units' activity for a word. Its hash marks the `hash_length` highest.

        >>> wv.get_hash("cat")[wv.get_activity("cat").argmax()]
        1

        Args:
            word: A word.

        Returns:
            `units` numbers.

        Raises:
            QueryError: If the model has hashes alone.
            UnknownWordError: If the word is unknown.
        """
        rows = np.array([self.get_index(word)])
        activity: Floats = synapses_of(self.model, "get_activity").activity(rows)[0]
        return activity

    def get_dense(self, word: Word | Iterable[Word]) -> Floats:
        """Give the dense vector behind a word's hash, or a row for each of several words.

        >>> wv.get_dense("cat").shape, wv.get_dense(["cat", "dog"]).shape
        ((100,), (2, 100))

        Args:
            word: A word, or several.

        Returns:
            Vectors of length 1, with as many numbers as the `rank` that the model was trained at.

        Raises:
            QueryError: If the model has hashes alone.
            UnknownWordError: If a word is unknown.
        """
        words: Any = [word] if (is_one := self._is_one(word)) else word
        rows = np.fromiter(map(self.get_index, words), np.int64)
        vectors = synapses_of(self.model, "get_dense").dense(rows)
        return vectors[0] if is_one else vectors

    def similar_by_dense(
        self, vector: Array, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """Rank all words by the cosine of their dense vectors with any dense vector.

        >>> she, he = wv.get_dense(["she", "he"])
        >>> "her" in dict(wv.similar_by_dense(she - he))
        True

        Args:
            vector: As many numbers as `get_dense` gives, such as a sum of its vectors.
            topn: How many words to return.
            restrict_vocab: Search only so many of the first rows.

        Returns:
            (word, cosine) pairs, the most similar first.

        Raises:
            QueryError: If the vector has another length, is zero or is not finite, or the model has
                hashes alone.
        """
        vectors, rows = self._dense_vectors, self._searched(restrict_vocab)
        advice = "; similar_by_dense takes what get_dense gives, and most_similar words and hashes"
        if not (numbers := finite_vector(vector, vectors.shape[1], advice)).any():
            raise QueryError(f"the vector is all zeros, so it has no direction{advice}")
        cosines = (vectors @ unit_length(numbers))[: rows.stop].clip(-1, 1)
        return best_keys(self.index_to_key, cosines, topn)

    @cached_property
    def _dense_vectors(self) -> Floats:
        return synapses_of(self.model, "similar_by_dense").dense(slice(None))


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
