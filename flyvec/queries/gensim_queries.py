"""The other queries of gensim's `KeyedVectors`, under its names and with its arguments."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Floats, unit_length
from flyvec.queries.lookup import Key, Neighbours, Word
from flyvec.queries.neighbours import NeighbourSearch

logger = logging.getLogger(__name__)


class GensimQueries(NeighbourSearch):
    """Each gives what gensim gives for the 0/1 `vectors`.

    >>> wv.doesnt_match(["breakfast", "lunch", "dinner", "volcano"])
    'volcano'
    """

    def get_vector(self, key: Word, norm: bool = False) -> Floats:
        """`wv[key]`, scaled to unit length if `norm`."""
        return unit_length(self[key]) if norm else self[key]

    def get_normed_vectors(self) -> Floats:
        return unit_length(self.vectors)

    def get_mean_vector(
        self,
        keys: Iterable[Key],
        weights: Sequence[float] | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """The weighted mean of several keys' vectors."""
        keys = _listed(keys, "get_mean_vector")
        weights = [1.0] * len(keys) if weights is None else weights
        if len(weights) != len(keys):
            raise QueryError(f"{len(keys)} keys have {len(weights)} weights; pass one for each")
        total, mass = np.zeros(self.units, dtype=np.float32), 0.0
        for key, weight in zip(keys, weights, strict=True):
            if not (ignore_missing and isinstance(key, str) and key not in self):
                vector = self._weights(key).astype(np.float32)
                total += weight * (unit_length(vector) if pre_normalize else vector)
                mass += abs(weight)
        return unit_length(total) if post_normalize else total / np.float32(mass or 1)

    def similar_by_word(
        self, word: Word, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        return self.most_similar([word], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_key(
        self, key: Word, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        return self.similar_by_word(key, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: Array, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """The words nearest to any `units` numbers, such as `wv["king"] - wv["man"]`."""
        return self.most_similar([vector], topn=topn, restrict_vocab=restrict_vocab)

    def distance(self, w1: Key, w2: Key) -> float:
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Key, other_words: Iterable[Word] = ()) -> Floats:
        """The distance to each of `other_words`, or to every word if there are none."""
        rows = [self.get_index(word) for word in other_words]
        return 1 - self.most_similar([word_or_vector], topn=None)[rows or slice(None)]

    def n_similarity(self, ws1: Iterable[Key], ws2: Iterable[Key]) -> float:
        """The cosine between the means of two sets of words. Unknown words are left out."""
        first, second = (self._known(words, "n_similarity") for words in (ws1, ws2))
        means = [self.get_mean_vector(words, post_normalize=True) for words in (first, second)]
        return float(means[0] @ means[1])

    def doesnt_match(self, words: Iterable[str]) -> str:
        """The word that overlaps least with the others. Unknown words are left out."""
        known = self._known(words, "doesnt_match")
        vectors = self[known]
        return str(min(zip((vectors @ vectors.sum(axis=0)).tolist(), known, strict=True))[1])

    def most_similar_to_given(self, key1: Key, keys_list: Iterable[Word]) -> Word:
        """The word of `keys_list` that is most similar to `key1`."""
        keys = _listed(keys_list, "most_similar_to_given")
        return max(keys, key=lambda key: self.similarity(key1, key))  # type: ignore[no-any-return]

    def closer_than(self, key1: Word, key2: Word) -> list[str]:
        """The words that are more similar to `key1` than `key2` is."""
        similarities = self.most_similar(key1, topn=None)
        closer = np.flatnonzero(similarities > similarities[self.get_index(key2)])
        return [self.index_to_key[row] for row in closer[closer != self.get_index(key1)]]

    def rank(self, key1: Word, key2: Word) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def _known(self, keys: Iterable[Any], query: str) -> list[Any]:
        keys = _listed(keys, query)
        if unknown := [key for key in keys if isinstance(key, str) and key not in self]:
            if len(unknown) == len(keys):
                raise QueryError(f"{query} knows none of {unknown!r:.200}; pass a known word")
            logger.warning("%s leaves out the unknown words %.200r", query, unknown)
        return [key for key in keys if not isinstance(key, str) or key in self]


def _listed(keys: Iterable[Any], query: str) -> list[Any]:
    if isinstance(keys, str) or not (listed := list(keys)):
        raise QueryError(f"{query} got {keys!r:.60}; pass a list with at least one word")
    return listed
