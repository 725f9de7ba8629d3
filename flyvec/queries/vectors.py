"""gensim's other queries. Each gives what gensim gives for the hashes as 0/1 vectors."""

import logging
import math
from collections.abc import Iterable, Sequence

import numpy as np

from flyvec.errors import QueryError, require
from flyvec.numeric.arrays import Array, Floats, unit_length
from flyvec.numeric.bits import unpack
from flyvec.queries.keys import (
    Query,
    is_one_key,
    is_unknown,
    known,
    listed,
    overlap,
    read_key,
    vectors_of,
)
from flyvec.queries.lexicon import Sentence
from flyvec.queries.lookup import Key, Lookup
from flyvec.queries.messages import warn_caller
from flyvec.queries.neighbours import LONG_VECTOR, similarities

logger = logging.getLogger(__name__)


def mean_vector(
    lookup: Lookup,
    keys: Iterable[Key],
    weights: Sequence[float] | None,
    pre_normalize: bool,
    ignore_missing: bool,
    query: str = "get_mean_vector",
) -> Floats:
    """The weighted mean of `keys`, or zeros. As in gensim, only words and hashes are normalised."""
    keys = listed(lookup, keys, query)
    weights = [1.0] * len(keys) if weights is None else weights
    if len(weights) != len(keys):
        raise QueryError(f"{len(keys)} keys have {len(weights)} weights; pass one for each")
    total, mass = np.zeros(lookup.model.units), 0.0
    if ignore_missing and all(is_unknown(lookup, key) for key in keys):
        warn_caller(f"{query} knows none of {keys!r:.200}, and takes their mean as zeros")
    for key, weight in zip(keys, weights, strict=True):
        if not (ignore_missing and is_unknown(lookup, key)):
            _, vector = term = read_key(lookup, key)
            scaled = pre_normalize and not term.is_vector
            total += float(weight) * (unit_length(vector) if scaled else vector)
            mass += abs(weight)
    return (total / (mass or 1)).astype(np.float32)


def set_similarity(lookup: Lookup, *sets: Iterable[Key]) -> float:
    lists = [listed(lookup, keys, "n_similarity") for keys in sets]
    if unknown := [key for keys in lists for key in keys if is_unknown(lookup, key)]:
        logger.warning("n_similarity leaves out the unknown words %.200r", unknown)
    first, second = (mean_vector(lookup, keys, None, False, True, "n_similarity") for keys in lists)
    return float(unit_length(first) @ unit_length(second))


def by_centrality(
    lookup: Lookup, words: Iterable[str], use_norm: bool, query: str
) -> list[tuple[float, str]]:
    """(product with the mean direction, word) for each known one of `words`, the highest first."""
    words = known(lookup, words, query)
    vectors = vectors_of(lookup, words).astype(np.float64)
    total = vectors.sum(axis=0)  # Whole numbers, so that equally central words tie exactly.
    scale = np.linalg.norm(total) * (math.sqrt(lookup.model.hash_length) if use_norm else 1)
    scored = zip((vectors @ total / (scale or 1)).tolist(), words, strict=True)
    return sorted(scored, key=lambda pair: (pair[0], str(pair[1])), reverse=True)


def distances(lookup: Lookup, key: Key, others: Iterable[Key]) -> Floats:
    term, words = read_key(lookup, key), range(len(lookup.model.words))
    if is_one_key(lookup.model, others):
        raise QueryError(f"other_words is {others!r:.60}; pass a list, or use distance")
    if not len(vectors := vectors_of(lookup, others)):
        return 1 - similarities(lookup, [(term, 1)], words)
    if term.is_vector:
        return 1 - cosines(term.weights, vectors)
    return (1 - vectors @ term.weights / lookup.model.hash_length).astype(np.float32)


def closer_than(lookup: Lookup, key: Key, other: Key) -> list[str]:
    term, words = read_key(lookup, key), lookup.model.words
    scores = lookup.searcher.scores(term.weights)
    closer = np.flatnonzero(scores > overlap(lookup, key, other))
    return [words[row] for row in closer.tolist() if row != term.row]


def cosmul_scores(lookup: Lookup, query: Query, rows: range) -> Floats:
    """3CosMul (Levy and Goldberg 2014): a ratio of products of cosines, shifted to 0 to 1."""
    above, below = np.ones((2, rows.stop))
    for term, weight in query:
        length = float(np.linalg.norm(term.weights))
        if term.is_vector and length > LONG_VECTOR:  # gensim takes a vector's length to be 1.
            warn_caller(f"3CosMul needs vectors of length 1, not {length:.3g}; scale this one")
        scale = math.sqrt(lookup.model.hash_length) * (1 if term.is_vector else length or 1)
        cosines = lookup.searcher.scores(term.weights, rows.stop) / scale
        product = above if weight > 0 else below
        product *= ((1 + cosines) / 2) ** abs(weight)
    return (above / (below + 1e-6)).astype(np.float32)


def cosines(vector: Array, others: Array) -> Floats:
    try:
        return unit_length(others) @ unit_length(vector)
    except (TypeError, ValueError):
        raise QueryError(
            "cosine_similarities takes a vector and a matrix with rows of its length; "
            "pass wv[word] and wv[words]"
        ) from None


def movers_distance(lookup: Lookup, first: Sentence, second: Sentence, norm: bool) -> float:
    """Word Mover's Distance (Kusner et al. 2015): the least cost of moving words onto others."""
    transport = require("ot", "POT", "wmdistance")
    lexicon, model = lookup.lexicon, lookup.model
    shares, vectors = [], []
    for document in (first, second):
        rows = lexicon.rows(lexicon.tokens(document))
        words, counts = np.unique(rows[rows >= 0], return_counts=True)
        if not len(words):
            logger.warning("%.80r has no known word, so its distance is infinite", document)
            return math.inf
        shares.append(counts / counts.sum())
        vectors.append(unpack(model.codes[words], model.units).astype(np.float64))
    left, right = vectors
    squares = left.sum(axis=1)[:, None] + right.sum(axis=1) - 2 * left @ right.T
    return float(transport.emd2(*shares, np.sqrt(squares / (model.hash_length if norm else 1))))
