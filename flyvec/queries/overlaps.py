"""The hashes that overlap most with a query, and their order by the dense vectors behind them."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from flyvec.embedding.weights import Factors
from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Floats, Ints, offsets_of, read_only, row_blocks
from flyvec.numeric.bits import pack, unpack
from flyvec.queries.dense import synapses_of
from flyvec.queries.hashes import Hashes
from flyvec.queries.terms import Key, Neighbours, Query, best_rows, summed
from flyvec.runtime.checks import flag, whole_number
from flyvec.search.searcher import whole_weights

_FEWEST_RERANKED = 200
#: So many more rows are fetched than are asked for, which nearly always takes in the last tie.
_TIES = 21


class Overlaps(Hashes):
    """Searches by overlap."""

    def most_similar_batch(
        self,
        words: Iterable[Key],
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        workers: int | None = None,
    ) -> list[Neighbours]:
        """Find the neighbours of many keys at once, faster than one at a time.

        >>> wv.most_similar_batch(["cat", "violin"], topn=1)
        [[('cats', 0.703125)], [('violinist', 0.75)]]

        Args:
            words: Words or hashes, or a matrix of packed hashes.
            topn: How many neighbours to return for each.
            restrict_vocab: Search only so many of the first rows.
            workers: How many threads search. By default, one for each core.

        Returns:
            For each key, what `most_similar` returns.

        Raises:
            QueryError: If `words` is a single key, or a key or number is malformed.
            UnknownWordError: If a word is unknown.
        """
        count = whole_number("topn", topn, 0, error=QueryError) + 1
        (own, bits), rows = self._read_batch(words), self._searched(restrict_vocab)
        ties = 0 if self.model.synapses is None else _TIES
        bits = bits.astype(np.int16)
        parts = self.searcher.search_in_parts(bits, count, rows.stop, workers, ties)
        # Every result shares one of these objects, which is faster than making a float for each.
        similarity_of = (np.arange(self.hash_length + 1) / self.hash_length).astype(object)
        answers: list[Neighbours] = []
        for part, best, scores in parts:
            if ties:
                best, scores = self._untied(bits[part], own[part], best, scores, count, rows)
            kept = best != own[part, None]
            if best.shape[1] > topn:
                kept[:, -1] &= ~kept.all(axis=1)
            found = self._words.take(best[kept]).tolist(), similarity_of.take(scores[kept]).tolist()
            pairs = list(zip(*found, strict=True))
            answers += [pairs[a:b] for a, b in pairwise(offsets_of(kept.sum(axis=1)).tolist())]
        return answers

    def _read_batch(self, words: Any) -> tuple[Ints, Array]:
        """Each key's row, or -1, and its bits."""
        is_packed = isinstance(words, np.ndarray) and words.dtype == np.uint8
        if is_packed and words.shape[1:] == self.model.codes.shape[1:]:
            return np.full(len(words), -1), unpack(words, self.units)
        keys, row_of = self._listed(words, "most_similar_batch", True), self.key_to_index.get
        own = np.array([row_of(key, -1) if isinstance(key, str) else -1 for key in keys], np.int64)
        bits = self._vectors(own)
        for place in np.flatnonzero(own < 0).tolist():
            own[place], bits[place] = self._find(keys[place]), self._bits(keys[place])
        return own, bits

    def _similarities(self, query: Query, rows: range, rerank: bool | None = False) -> Floats:
        if self._reranks(len(query), rerank):
            return self._cosines(query, np.array(rows, np.int64))
        weights, scale = self._unit_weights(query)
        return (self.searcher.scores(weights, rows.stop)[rows.start :] / scale).astype(np.float32)

    def _nearest(
        self, query: Query, topn: int, spare: int, rows: range, rerank: bool | None
    ) -> tuple[Array, Array]:
        (weights, scale), reranks = self._unit_weights(query), self._reranks(len(query), rerank)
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

    def _analogues(
        self, questions: Ints, topn: int, rows: range, rerank: bool | None
    ) -> Iterator[Array]:
        reranks = self._reranks(3, rerank)
        count = 3 + (max(10 * topn, _FEWEST_RERANKED) if reranks else topn)
        for block in row_blocks(len(questions), 1024):
            a, b, c = self._vectors(questions[block].T).astype(np.int16)
            for part, found, _ in self.searcher.search_in_parts(b + c - a, count, rows.stop, None):
                for question, best in zip(questions[block][part], found, strict=True):
                    if reranks:
                        full = synapses_of(self.model, "rerank").full(np.append(question, best))
                        best = best[np.lexsort((best, full[3:] @ (full[0] - full[1] - full[2])))]
                    yield best

    @cached_property
    def _words(self) -> Array:
        """The words as an array, which is faster than the list to index with many rows."""
        return np.array(self.model.words, dtype=object)

    def _fetch(self, weights: Array, count: int, rows: range, ties: int) -> tuple[Ints, Array]:
        if not rows.start:
            return self.searcher.search(weights, count, rows.stop, ties)
        scores = self.searcher.scores(weights[0], rows.stop)  # The index cannot skip rows.
        best = best_rows(scores[rows.start :], count and count + ties)[None] + rows.start
        return best, scores[best]

    def _untied(
        self, weights: Array, own: Ints, best: Ints, scores: Array, count: int, rows: range
    ) -> tuple[Ints, Array]:
        """The first `count` columns of what `_fetch` gave, with equal scores by dense cosine."""
        count, synapses = min(count, best.shape[1]), self.model.synapses
        if own.min() < 0:  # A hash that is a word's stands for that word.
            is_word = (pack(weights > 0) == self.model.codes[best[:, 0]]).all(axis=1)
            own = np.where((own < 0) & is_word, best[:, 0], own)
        vectors = getattr(synapses, "vectors" if isinstance(synapses, Factors) else "target")
        frame = self._frame
        if frame is not None and scores.dtype == np.int64 and self.searcher.warmup.use_kernels(0):
            from flyvec.search.ties import tie_keys

            keys = tie_keys(read_only(vectors), frame, weights, own, best, scores, count)
            order = keys.argsort(kind="stable")
        else:
            order = np.empty((len(best), count), np.int64)
            for query, direction in enumerate(weights.astype(np.float64)):
                if own[query] >= 0:
                    direction = vectors[own[query], : None if frame is None else frame.shape[1]]
                elif frame is not None:
                    direction = direction[direction != 0] @ frame[direction != 0]
                    direction = np.rint(direction * (127 / (np.abs(direction).max() or 1)))
                levels = scores[query, scores[query] >= scores[query, count - 1]]
                found = vectors[best[query, : len(levels)], : len(direction)].astype(np.float64)
                squares = np.vecdot(found, found) * np.square(direction, dtype=np.float64).sum()
                cosines = found @ direction / np.sqrt(squares.clip(1e-30))
                order[query] = np.lexsort((-cosines, -levels))[:count]
        ordered = best[np.arange(len(best))[:, None], order[:, :count]]
        cut = np.flatnonzero(scores[:, -1] == scores[:, count - 1])  # More rows may tie.
        if len(cut) and best.shape[1] < len(rows) and len(cut := cut[weights[cut].any(axis=1)]):
            more = self._fetch(whole_weights(weights[cut]), count, rows, 7 * best.shape[1])
            ordered[cut] = self._untied(weights[cut], own[cut], *more, count, rows)[0]
        return ordered, scores[:, :count]

    @cached_property
    def _frame(self) -> Array | None:
        """Each unit's dense vector as int8, so that sums are exact. None for weights in full."""
        if not isinstance(synapses := self.model.synapses, Factors):
            return None
        frame = synapses.frame[: synapses.rank].T
        return np.ascontiguousarray(np.rint(frame * (127 / (np.abs(frame).max() or 1))), np.int8)

    def _reranks(self, keys: int, rerank: bool | None) -> bool:
        if rerank is None:
            return keys > 1 and self.model.synapses is not None
        return flag("rerank", rerank)

    def _cosines(self, query: Query, rows: Ints) -> Floats:
        """The cosines of `query` with the whole dense vectors of `rows`."""
        synapses = synapses_of(self.model, "rerank")
        vectors = synapses.full(np.array([term.row for term, _ in query]))
        for place, (term, _) in enumerate(query):
            if term.row < 0:
                vectors[place] = synapses.to_full(term.weights)
        gains = self._weights(query) * [term.length for term, _ in query]
        total, length = summed(list(vectors * gains[:, None]))
        direction = (total / (length or 1)).astype(np.float32)
        blocks = (synapses.full(rows[block]) @ direction for block in row_blocks(len(rows), 4096))
        return np.concatenate([direction[:0], *blocks])

    def _weights(self, query: Query) -> Array:
        """What each term is multiplied by, so that a vector of length 1 counts as a word does.

        Beside words, a longer vector such as `wv["king"] - wv["man"]` counts no more than that.
        """
        word, is_mixed = math.sqrt(self.hash_length), not all(t.is_vector for t, _ in query)
        gains = [word / max(t.length, 1) if t.is_vector and is_mixed else 1.0 for t, _ in query]
        return np.multiply(gains, [weight for _, weight in query])

    def _unit_weights(self, query: Query) -> tuple[Array, float]:
        """The weight of each unit, and the score that counts as a similarity of 1.

        That is a perfect match's for words and hashes. With a vector, similarities are cosines.
        """
        (term, weight), length = query[0], self.hash_length
        if len(query) == 1 and weight == 1 and not term.is_vector:
            return term.weights.astype(np.int16), length
        parts = zip(query, self._weights(query), strict=True)
        total, norm = summed([term.weights * weight for (term, _), weight in parts])
        if any(term.is_vector for term, _ in query):
            return whole_weights(total), math.sqrt(length) * norm or 1
        return whole_weights(total), length * (sum(max(weight, 0) for _, weight in query) or 1)
