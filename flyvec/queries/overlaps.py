"""The hashes that overlap most with a query, and their order by the dense vectors behind them."""

import math
from itertools import pairwise

import numpy as np

from flyvec.embedding.data import Model
from flyvec.numeric.arrays import Array, Floats, Ints, offsets_of, row_blocks, unit_length
from flyvec.queries.dense import synapses_of
from flyvec.queries.terms import Neighbours, Query, best_rows, summed
from flyvec.runtime.checks import flag
from flyvec.search.searcher import Searcher, whole_weights

_FEWEST_RERANKED = 200
#: So many more rows are fetched than are asked for, which nearly always takes in the last tie.
_SPARE = 8


def similarities(
    model: Model, searcher: Searcher, query: Query, rows: range, rerank: bool | None
) -> Floats:
    """The similarity of each of `rows` to `query`."""
    if _reranks(model, query, rerank):
        return _cosines(model, query, np.array(rows, np.int64))
    weights, scale = _unit_weights(model, query)
    return (searcher.scores(weights, rows.stop)[rows.start :] / scale).astype(np.float32)


def nearest(
    model: Model,
    searcher: Searcher,
    query: Query,
    topn: int,
    spare: int,
    rows: range,
    rerank: bool | None,
) -> tuple[Array, Array]:
    """The best `topn + spare` of `rows`, or more, and their similarities."""
    weights, scale = _unit_weights(model, query)
    reranks = _reranks(model, query, rerank)
    count = spare + (max(10 * topn, _FEWEST_RERANKED) if reranks else topn)
    own = None if reranks or rerank is not None else np.array([query[0][0].row])
    (best,), (scores,) = search(model, searcher, weights[None], own, count, rows)
    if not reranks:
        return best, scores / scale
    cosines = _cosines(model, query, best)
    order = np.lexsort((best, -cosines))[: topn + spare]
    return best[order], cosines[order]


def search(
    model: Model, searcher: Searcher, weights: Array, own: Ints | None, count: int, rows: range
) -> tuple[Ints, Array]:
    """The best `count` of `rows` for each row of unit `weights`, and their scores."""
    if rows.start:  # The index cannot skip rows.
        scores = searcher.scores(weights[0], rows.stop)
        best = best_rows(scores[rows.start :], count)[None] + rows.start
        return best, scores[best]
    return searcher.search(weights, count, rows.stop)


def batch(
    model: Model,
    searcher: Searcher,
    bits: Array,
    own: Ints,
    topn: int,
    rows: range,
    workers: int | None,
    rerank: bool | None,
) -> list[Neighbours]:
    # Every result shares one of these objects, which is faster than making a float for each.
    similarity_of = (np.arange(model.hash_length + 1) / model.hash_length).astype(object)
    answers: list[Neighbours] = []
    parts = searcher.search_in_parts(bits.astype(np.int16), topn + 1, rows.stop, workers)
    for part, best, overlaps in parts:
        kept = best != own[part, None]
        if best.shape[1] > topn:
            kept[:, -1] &= ~kept.all(axis=1)
        words = [model.words[row] for row in best[kept].tolist()]
        found = list(zip(words, similarity_of.take(overlaps[kept]).tolist(), strict=True))
        bounds = offsets_of(kept.sum(axis=1)).tolist()
        answers += [found[start:end] for start, end in pairwise(bounds)]
    return answers


def _reranks(model: Model, query: Query, rerank: bool | None) -> bool:
    if rerank is None:
        return len(query) > 1 and model.synapses is not None
    return flag("rerank", rerank)


def _cosines(model: Model, query: Query, rows: Ints) -> Floats:
    """The cosines of `query` with the whole dense vectors of `rows`."""
    synapses, parts = synapses_of(model, "rerank"), []
    for (term, weight), gain in zip(query, _gains(model, query), strict=True):
        row = slice(term.row, term.row + 1)
        vector = synapses.full(row)[0] if term.row >= 0 else synapses.to_full(term.weights)
        parts.append(vector * np.float64(weight * gain * term.length))
    direction = unit_length(summed(parts))
    blocks = (synapses.full(rows[block]) @ direction for block in row_blocks(len(rows), 4096))
    return np.concatenate([direction[:0], *blocks])


def _gains(model: Model, query: Query) -> list[float]:
    """What each term is multiplied by, so that a vector of length 1 counts as a word does.

    Beside words, a longer vector such as `wv["king"] - wv["man"]` counts no more than that.
    """
    if all(term.is_vector for term, _ in query):
        return [1] * len(query)
    word = math.sqrt(model.hash_length)
    return [word / max(term.length, 1) if term.is_vector else 1 for term, _ in query]


def _unit_weights(model: Model, query: Query) -> tuple[Array, float]:
    """The weight of each unit, and the score that counts as a similarity of 1.

    That is a perfect match's score for words and hashes. With a vector, similarities are cosines.
    """
    term, weight = query[0]
    if len(query) == 1 and weight == 1 and not term.is_vector:
        return term.weights.astype(np.int16), model.hash_length
    gains = zip(query, _gains(model, query), strict=True)
    total = summed([term.weights * np.float64(weight * gain) for (term, weight), gain in gains])
    if any(term.is_vector for term, _ in query):
        return whole_weights(total), math.sqrt(model.hash_length * (total @ total)) or 1
    return whole_weights(total), model.hash_length * (sum(max(w, 0) for _, w in query) or 1)
