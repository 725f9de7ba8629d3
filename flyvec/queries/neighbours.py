"""The words most similar to a query."""

from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Real
from typing import Any, overload

import numpy as np
from bitarray import bitarray

from flyvec.errors import QueryError
from flyvec.model.data import Model
from flyvec.numeric.arrays import Array, Floats, Ints, unit_length
from flyvec.numeric.bits import unpack
from flyvec.queries.lookup import WORD_TYPES, Key, Lookup, Neighbours
from flyvec.runtime.checks import real_number, whole_number
from flyvec.search.searcher import Searcher, whole_weights

Keys = Key | Iterable[Key | tuple[Key, float]] | None

_FEWEST_RERANKED = 200


class NeighbourSearch(Lookup):
    """Exact search by overlap."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.searcher = Searcher(model.codes, model.units)

    @overload
    def most_similar(
        self,
        positive: Keys = None,
        negative: Keys = None,
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        rerank: bool = False,
    ) -> Neighbours: ...

    @overload
    def most_similar(
        self,
        positive: Keys = None,
        negative: Keys = None,
        *,
        topn: None,
        restrict_vocab: int | None = None,
    ) -> Floats: ...

    def most_similar(
        self,
        positive: Keys = None,
        negative: Keys = None,
        topn: int | None = 10,
        *,
        restrict_vocab: int | None = None,
        rerank: bool = False,
    ) -> Neighbours | Floats:
        """The `topn` words that overlap most with `positive` and least with `negative`.

        Keys are words, hashes or `(key, weight)` pairs; the words among them are left out of the
        answer. Ties go to the more frequent word. `restrict_vocab` searches only so many of the
        most frequent words, and `topn=None` gives every word's similarity. `rerank` orders the
        best candidates by the cosine of their dense vectors, and gives that.

        >>> "queen" in dict(wv.most_similar(["king", "woman"], ["man"], topn=3))
        True
        """
        terms = [*_weighted(positive, 1), *_weighted(negative, -1)]
        weights, scale = self._query(terms)
        rows = self._searched_rows(restrict_vocab)
        if topn is None:
            return (self.searcher.scores(weights, rows) / scale).astype(np.float32)
        topn = whole_number("topn", topn, 0, error=QueryError)
        own = {self.get_index(key) for key, _ in terms if isinstance(key, WORD_TYPES)}
        count = max(10 * topn, _FEWEST_RERANKED) if rerank else topn
        results = self.searcher.search(weights[None], count + len(own), rows)
        best, scores = results[0][0], results[1][0]
        if rerank:
            best, scores = self._reranked(best, terms)
            scale = 1.0
        words = self.index_to_key
        found = zip(best.tolist(), scores.tolist(), strict=True)
        return [(words[row], score / scale) for row, score in found if row not in own][:topn]

    def most_similar_batch(
        self,
        words: Iterable[Key],
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        workers: int | None = None,
    ) -> list[Neighbours]:
        """`most_similar` for each of many words or hashes, on `workers` threads (default: all).

        >>> wv.most_similar_batch(["cat", "violin"], topn=1)
        [[('dog', 0.5)], [('cello', ...)]]
        """
        if isinstance(words, str | bitarray):
            raise QueryError("most_similar_batch takes a list of words; for one, use most_similar")
        keys = list(words)
        topn = whole_number("topn", topn, 0, error=QueryError)
        own = np.array([self.get_index(k) if isinstance(k, WORD_TYPES) else -1 for k in keys], int)
        weights: Array = unpack(self.model.codes[own], self.units).astype(np.int16)
        for place in np.flatnonzero(own < 0):
            weights[place] = self._bits(keys[place])
        rows = self._searched_rows(restrict_vocab)
        answers: list[Neighbours] = []
        for part, best, scores in self.searcher.search_in_parts(weights, topn + 1, rows, workers):
            others = best != own[part, None]
            others &= others.cumsum(axis=1) <= topn
            names = map(self.index_to_key.__getitem__, best[others].tolist())
            found = zip(names, (scores[others] / self.hash_length).tolist(), strict=True)
            answers += [list(islice(found, size)) for size in others.sum(axis=1).tolist()]
        return answers

    def _query(self, terms: Sequence[tuple[Key, float]]) -> tuple[Array, float]:
        """The weight of each unit, and the score that counts as a similarity of 1."""
        if not terms:
            raise QueryError("most_similar has no key to start from; pass a word or a hash")
        if len(terms) == 1 and terms[0][1] == 1 and isinstance(terms[0][0], str | bitarray):
            return self._weights(terms[0][0]).astype(np.int16), self.hash_length
        total, mass = np.zeros(self.units), 0.0
        for key, weight in terms:
            weights = self._weights(key)
            total += weight * weights.astype(np.float64)
            size = self.hash_length if weights.dtype == np.uint8 else weights.clip(min=0).sum()
            mass += max(weight, 0) * float(size)
        return whole_weights(total), mass or self.hash_length

    def _reranked(self, rows: Ints, terms: Sequence[tuple[Key, float]]) -> tuple[Ints, Floats]:
        synapses = self._synapses("rerank")
        vectors = [
            self.get_dense(key)
            if isinstance(key, WORD_TYPES)
            else synapses.to_dense(self._weights(key))
            for key, _ in terms
        ]
        query = unit_length(np.array([weight for _, weight in terms]) @ np.array(vectors))
        cosines = synapses.dense(rows) @ query
        order = np.lexsort((rows, -cosines))
        return rows[order], cosines[order]


def _weighted(keys: Any, sign: int) -> list[tuple[Key, float]]:
    if keys is None:
        return []
    if isinstance(keys, str):
        return [(keys, sign)]
    is_vector = isinstance(keys, np.ndarray) and keys.ndim == 1 and keys.dtype.kind in "biuf"
    if isinstance(keys, bitarray) or is_vector or not isinstance(keys, Iterable):
        return [(keys, sign)]
    return [
        (key[0], sign * real_number("a key's weight", key[1], -1e9, 1e9, QueryError))
        if isinstance(key, tuple | list) and len(key) == 2 and isinstance(key[1], Real)
        else (key, sign)
        for key in keys
    ]
