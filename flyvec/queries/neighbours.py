"""The words most similar to a query, by an exact search over their overlaps."""

import math
from collections.abc import Iterable
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Floats, offsets_of, ranked
from flyvec.queries import dense
from flyvec.queries.keys import Query, is_one_key, read_hash, read_key, read_keys
from flyvec.queries.lookup import Key, Lookup, Neighbours
from flyvec.queries.messages import warn_caller
from flyvec.runtime.checks import real_number, whole_number
from flyvec.search.searcher import whole_weights

Keys = Key | Iterable[Key | tuple[Key, float]] | None

#: A vector this long was not meant to stand where gensim expects one of length 1.
LONG_VECTOR = 1.5


def searched_rows(
    lookup: Lookup, restrict_vocab: int | None, clip_start: int = 0, clip_end: int | None = None
) -> range:
    """The rows to search. As in gensim, `restrict_vocab` overrules the other two, and 0 is none."""
    rows = range(len(lookup.model.words))
    if restrict_vocab:
        return rows[: whole_number("restrict_vocab", restrict_vocab, error=QueryError)]
    if clip_end:
        rows = rows[: whole_number("clip_end", clip_end, error=QueryError)]
    if clip_start:
        rows = rows[whole_number("clip_start", clip_start, 0, error=QueryError) :]
    return rows


def read_query(lookup: Lookup, positive: Keys, negative: Keys) -> Query:
    query = [*_weighted(lookup, positive, 1), *_weighted(lookup, negative, -1)]
    if not query:
        raise QueryError("most_similar has no key to start from; pass a word or a hash")
    lengths = [np.linalg.norm(term.weights) for term, _ in query if term.is_vector]
    if 0 < len(lengths) < len(query) and max(lengths) > LONG_VECTOR:
        warn_caller(
            f"a vector of length {max(lengths):.3g} outweighs the words beside it, which have "
            "length 1, as in gensim; pass get_vector(word, norm=True) or the word itself"
        )
    return query


def similarities(lookup: Lookup, query: Query, rows: range) -> Floats:
    """The similarity of each of `rows` to `query`."""
    weights, scale = _unit_weights(lookup, query)
    return (lookup.searcher.scores(weights, rows.stop)[rows.start :] / scale).astype(np.float32)


def most_similar(lookup: Lookup, query: Query, topn: int, rows: range, rerank: bool) -> Neighbours:
    topn = whole_number("topn", topn, 0, error=QueryError)
    weights, scale = _unit_weights(lookup, query)
    own = own_rows(query)
    count = (dense.candidates(topn) if rerank else topn) + len(own)
    if rows.start:  # The index cannot skip rows.
        scores = lookup.searcher.scores(weights, rows.stop)
        best = ranked(scores[rows.start :], count) + rows.start
        scores = scores[best]
    else:
        found = lookup.searcher.search(weights[None], count, rows.stop)
        best, scores = found[0][0], found[1][0]
    best, scores = dense.reranked(lookup, query, best) if rerank else (best, scores / scale)
    return lookup.named(best, scores, own)[:topn]


def own_rows(query: Query) -> set[int]:
    """The rows of the query's words, which its answer leaves out."""
    return {term.row for term, _ in query if term.row >= 0}


def most_similar_batch(
    lookup: Lookup, keys: Iterable[Key], topn: int, rows: range, workers: int | None
) -> list[Neighbours]:
    model = lookup.model
    if is_one_key(model, keys):
        raise QueryError("most_similar_batch takes a list of words; for one, use most_similar")
    topn = whole_number("topn", topn, 0, error=QueryError)
    own, weights = read_keys(lookup, keys, read_hash, np.int16)
    # Every result shares one of these objects, which is faster than making a float for each.
    similarity_of = (np.arange(model.hash_length + 1) / model.hash_length).astype(object)
    answers: list[Neighbours] = []
    parts = lookup.searcher.search_in_parts(weights, topn + 1, rows.stop, workers)
    for part, best, overlaps in parts:
        kept = best != own[part, None]
        if best.shape[1] > topn:
            kept[:, -1] &= ~kept.all(axis=1)
        words = lookup.word_array.take(best[kept]).tolist()
        found = list(zip(words, similarity_of.take(overlaps[kept]).tolist(), strict=True))
        bounds = offsets_of(kept.sum(axis=1)).tolist()
        answers += [found[start:end] for start, end in pairwise(bounds)]
    return answers


def _unit_weights(lookup: Lookup, query: Query) -> tuple[Array, float]:
    """The weight of each unit, and the score that counts as a similarity of 1.

    That is a perfect match's score for words and hashes. With a vector, similarities are cosines.
    """
    hash_length = lookup.model.hash_length
    term, weight = query[0]
    if len(query) == 1 and weight == 1 and not term.is_vector:
        return term.weights.astype(np.int16), hash_length
    vectors = sum(term.is_vector for term, _ in query)
    # gensim scales words to length 1 and leaves vectors alone. This is the same, in whole numbers.
    gain = math.sqrt(hash_length) if vectors < len(query) else 1.0
    parts = [t.weights * np.float64(w * gain if t.is_vector else w) for t, w in query]
    total = np.sum(parts, axis=0)
    if vectors:
        if np.abs(total).max() < 1e-6 * np.abs(parts).max():  # Only float32's rounding is left.
            total[:] = 0
        return whole_weights(total), math.sqrt(hash_length * (total @ total)) or 1
    return whole_weights(total), hash_length * (sum(max(weight, 0) for _, weight in query) or 1)


def _weighted(lookup: Lookup, keys: Any, sign: int) -> Query:
    """Read `positive` (sign 1) or `negative` (sign -1): a key, keys, or (key, weight) pairs."""
    if keys is None:
        return []
    is_vector = isinstance(keys, np.ndarray) and keys.ndim == 1 and keys.dtype.kind in "biuf"
    query: Query = []
    for key in [keys] if is_vector or is_one_key(lookup.model, keys) else keys:
        weight: float = sign
        if isinstance(key, tuple | list) and len(key) == 2 and isinstance(key[1], Real):
            key, weight = key[0], real_number("a key's weight", key[1], -1e9, 1e9, QueryError)
        if weight > 0 > sign:
            raise QueryError(
                f"{key!r:.60} is in negative with the weight {weight:g}, which gensim would add; "
                f"pass {-weight:g} to subtract it, or move it to positive"
            )
        query.append((read_key(lookup, key), weight))
    return query
