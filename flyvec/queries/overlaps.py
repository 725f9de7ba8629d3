"""The hashes that overlap most with a query, and their order by the dense vectors behind them."""

import math
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.weights import Factors
from flyvec.numeric.arrays import (
    Array,
    Floats,
    Ints,
    offsets_of,
    read_only,
    row_blocks,
    unit_length,
)
from flyvec.numeric.bits import pack
from flyvec.queries.dense import synapses_of
from flyvec.queries.terms import Neighbours, Query, best_rows, summed
from flyvec.runtime.checks import flag
from flyvec.search.searcher import Searcher, whole_weights

_FEWEST_RERANKED = 200
#: So many more rows are fetched than are asked for, which nearly always takes in the last tie.
_TIES = 21


class Overlaps(Searcher):
    """Searches a model's hashes for the terms of a query."""

    def __init__(self, model: Model) -> None:
        super().__init__(model.codes, model.units)
        self.model = model

    def similarities(self, query: Query, rows: range, rerank: bool | None) -> Floats:
        """The similarity of each of `rows` to `query`."""
        if self._reranks(query, rerank):
            return self._cosines(query, np.array(rows, np.int64))
        weights, scale = self._unit_weights(query)
        return (self.scores(weights, rows.stop)[rows.start :] / scale).astype(np.float32)

    def nearest(
        self, query: Query, topn: int, spare: int, rows: range, rerank: bool | None
    ) -> tuple[Array, Array]:
        """The best `topn + spare` of `rows`, and their similarities."""
        (weights, scale), reranks = self._unit_weights(query), self._reranks(query, rerank)
        count = spare + (max(10 * topn, _FEWEST_RERANKED) if reranks else topn)
        ties = _TIES * (rerank is None and not reranks and self.model.synapses is not None)
        found = self._fetch(weights[None], count, rows, ties)
        if ties and found[0].size:
            own = np.array([query[0][0].row if query[0][1] > 0 else -1])
            found = self._untied(weights[None], own, *found, count, rows)
        (best,), (scores,) = found
        if not reranks:
            return best, scores / scale
        cosines = self._cosines(query, best)
        order = np.lexsort((best, -cosines))[: topn + spare]
        return best[order], cosines[order]

    def batch(
        self, bits: Array, own: Ints, topn: int, rows: range, workers: int | None
    ) -> list[Neighbours]:
        """The neighbours of each row of `bits`, but for its word's row in `own`."""
        model, weights = self.model, bits.astype(np.int16)
        # Every result shares one of these objects, which is faster than making a float for each.
        similarity_of = (np.arange(model.hash_length + 1) / model.hash_length).astype(object)
        count, ties = topn + 1, 0 if model.synapses is None else _TIES
        answers: list[Neighbours] = []
        for part, best, scores in self.search_in_parts(weights, count, rows.stop, workers, ties):
            if ties:
                best, scores = self._untied(bits[part], own[part], best, scores, count, rows)
            kept = best != own[part, None]
            if best.shape[1] > topn:
                kept[:, -1] &= ~kept.all(axis=1)
            words = self._words.take(best[kept]).tolist()
            pairs = list(zip(words, similarity_of.take(scores[kept]).tolist(), strict=True))
            answers += [pairs[a:b] for a, b in pairwise(offsets_of(kept.sum(axis=1)).tolist())]
        return answers

    @cached_property
    def _words(self) -> Array:
        """The words as an array, which is faster than the list to index with many rows."""
        return np.array(self.model.words, dtype=object)

    def _fetch(self, weights: Array, count: int, rows: range, ties: int) -> tuple[Ints, Array]:
        if not rows.start:
            return self.search(weights, count, rows.stop, ties)
        scores = self.scores(weights[0], rows.stop)  # The index cannot skip rows.
        best = best_rows(scores[rows.start :], count and count + ties)[None] + rows.start
        return best, scores[best]

    def _untied(
        self, weights: Array, own: Ints, best: Ints, scores: Array, count: int, rows: range
    ) -> tuple[Ints, Array]:
        """The first `count` columns of what `_fetch` gave, with equal scores by dense cosine."""
        count, (vectors, directions) = min(count, best.shape[1]), self._dense(weights, own, best)
        if vectors.dtype == np.int8 and scores.dtype == np.int64 and self.warmup.use_kernels(0):
            from flyvec.search.ties import fill_keys

            fill_keys(read_only(vectors), directions, best, scores, count, keys := -4.0 * scores)
            order = keys.argsort(kind="stable")
        else:
            order = np.empty((len(best), count), np.int64)
            for query, direction in enumerate(directions.astype(np.float64)):
                levels = scores[query, scores[query] >= scores[query, count - 1]]
                found = vectors[best[query, : len(levels)], : len(direction)].astype(np.float64)
                lengths = np.sqrt((np.vecdot(found, found) * (direction @ direction)).clip(1e-30))
                order[query] = np.lexsort((-found @ direction / lengths, -levels))[:count]
        ordered = best[np.arange(len(best))[:, None], order[:, :count]]
        cut = np.flatnonzero(scores[:, -1] == scores[:, count - 1])  # More rows may tie.
        if len(cut) and best.shape[1] < len(rows) and len(cut := cut[weights[cut].any(axis=1)]):
            more = self._fetch(whole_weights(weights[cut]), count, rows, 7 * best.shape[1])
            ordered[cut] = self._untied(weights[cut], own[cut], *more, count, rows)[0]
        return ordered, scores[:, :count]

    def _dense(self, weights: Array, own: Ints, best: Ints) -> tuple[Array, Array]:
        """All words' vectors as they are stored, and a dense vector of that type for each query."""
        synapses: Any = self.model.synapses
        is_int8 = isinstance(synapses, Factors)
        vectors, rank = (synapses.vectors, synapses.rank) if is_int8 else (synapses.target, None)
        directions = vectors[own, :rank]
        if len(hashes := np.flatnonzero(own < 0)):
            asked, first = weights[hashes], best[hashes, 0]
            suggested = asked.astype(np.float32)
            if is_int8:
                suggested = np.rint(127 * unit_length(suggested @ synapses.frame[:rank].T))
            # A hash that is a word's stands for that word.
            is_word = (pack(asked > 0) == self.codes[first]).all(axis=1, keepdims=True)
            directions[hashes] = np.where(is_word, vectors[first, :rank], suggested)
        return vectors, directions

    def _reranks(self, query: Query, rerank: bool | None) -> bool:
        if rerank is None:
            return len(query) > 1 and self.model.synapses is not None
        return flag("rerank", rerank)

    def _cosines(self, query: Query, rows: Ints) -> Floats:
        """The cosines of `query` with the whole dense vectors of `rows`."""
        synapses, parts = synapses_of(self.model, "rerank"), []
        for (term, _), weight in zip(query, self._weights(query), strict=True):
            row = slice(term.row, term.row + 1)
            vector = synapses.full(row)[0] if term.row >= 0 else synapses.to_full(term.weights)
            parts.append(vector * (weight * term.length))
        direction = unit_length(summed(parts))
        blocks = (synapses.full(rows[block]) @ direction for block in row_blocks(len(rows), 4096))
        return np.concatenate([direction[:0], *blocks])

    def _weights(self, query: Query) -> Array:
        """What each term is multiplied by, so that a vector of length 1 counts as a word does.

        Beside words, a longer vector such as `wv["king"] - wv["man"]` counts no more than that.
        """
        word, is_mixed = math.sqrt(self.model.hash_length), not all(t.is_vector for t, _ in query)
        gains = [word / max(t.length, 1) if t.is_vector and is_mixed else 1.0 for t, _ in query]
        return np.multiply(gains, [weight for _, weight in query])

    def _unit_weights(self, query: Query) -> tuple[Array, float]:
        """The weight of each unit, and the score that counts as a similarity of 1.

        That is a perfect match's for words and hashes. With a vector, similarities are cosines.
        """
        (term, weight), length = query[0], self.model.hash_length
        if len(query) == 1 and weight == 1 and not term.is_vector:
            return term.weights.astype(np.int16), length
        parts = zip(query, self._weights(query), strict=True)
        total = summed([term.weights * weight for (term, _), weight in parts])
        if any(term.is_vector for term, _ in query):
            return whole_weights(total), math.sqrt(length * (total @ total)) or 1
        return whole_weights(total), length * (sum(max(weight, 0) for _, weight in query) or 1)
