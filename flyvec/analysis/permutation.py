"""A permutation test of whether words stand in other contexts in one set of documents than another.

Each word has a mean context vector in each document. Its statistic is the pseudo-F of PERMANOVA
(Anderson 2001): the scatter of those means between the two sides, over that within them. A *deal*
gives each document to one side. The means are computed once, so a deal costs one matrix product.
"""

from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import SENTENCE_END
from flyvec.numeric.arrays import Array, Floats, Ids, Ints, row_blocks, unit_length
from flyvec.runtime.jit import float_kernel
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool

_DEALS = 1000
_WINDOW = 5
#: A word in the window weighs `_WINDOW_WEIGHT * _SMOOTHING / (_SMOOTHING + its frequency)`.
_WINDOW_WEIGHT, _SMOOTHING = 0.5, 1e-3
#: A document with n uses of a word weighs `n / (n + _HALF_WEIGHT)`, so that none can dominate.
_HALF_WEIGHT = 20
_WORDS_AT_ONCE = 64


class Documents(NamedTuple):
    """Both corpora, end to end. The first `in_a` documents are corpus a."""

    #: Each token's vocabulary row, with `SENTENCE_END` before and after each sentence.
    rows: Ids
    #: Where each document starts in `rows`, and where the last ends.
    bounds: Ints
    in_a: int


def permutation_test(
    documents: Documents, vectors: Floats, min_count: int, seed: int, report: Report
) -> tuple[Array, Array]:
    """The change and the q-value of each word that occurs at least twice `min_count` times.

    `vectors` are the vocabulary's, the most frequent first, and must not depend on which side a
    document is on. The row after their last stands for any other word.
    """
    sides = np.tile(np.arange(len(documents.bounds) - 1) < documents.in_a, (_DEALS, 1))
    sides[1:] = np.random.default_rng(seed).permuted(sides[1:], axis=1)  # The first is the truth.
    deals = sides.T.astype(np.float32)
    totals = np.bincount(documents.rows + 1, minlength=len(vectors) + 2)[1:]
    words, frequencies = int(sum(totals[:-1] >= 2 * min_count)), totals / totals.sum()
    vectors = np.pad(vectors - frequencies[:-1] @ vectors, ((0, 1), (0, 0))).astype(np.float32)
    weights = (_WINDOW_WEIGHT * _SMOOTHING / (_SMOOTHING + frequencies)).astype(np.float32)

    def test(block: slice) -> tuple[Array, Array]:
        counts = np.zeros((block.stop - block.start, len(deals)), dtype=np.int64)
        sums = np.zeros((*counts.shape, 3, vectors.shape[1]), dtype=np.float32)
        _add_contexts(documents.rows, documents.bounds, block.start, vectors, weights, counts, sums)
        changes, f = _pseudo_f(counts, sums.reshape(*counts.shape, -1), deals)
        in_a = counts @ deals.astype(np.float64)
        # Every deal picks its words as the true one does, or rare words would bias the null.
        rarer = np.minimum(in_a, counts.sum(axis=1, keepdims=True) - in_a)
        return changes, np.where(rarer >= min_count, f, np.nan)

    blocks = list(row_blocks(words, _WORDS_AT_ONCE))
    with Pool() as pool:
        results = Stage(report, "dealing", len(blocks), "blocks").track(pool.map(test, blocks))
        changes, f = map(np.concatenate, zip(*results, strict=True))
    compared, q = ~np.isnan(f).all(axis=1), np.ones(words)
    q[compared] = q_values(f[compared])
    return changes, q


def q_values(f: Array) -> Array:
    """False discovery rates for column 0 of a matrix of words by deals. NaN is for no test.

    Each word is standardised over its deals, with the typical variance added to its own. At any
    score, the rate is the number of words that reach it in a mean deal, over that in the true one.
    """
    variances = np.nanvar(f, axis=1, keepdims=True)
    spreads = np.sqrt(variances + np.median(variances) + 1e-6)
    scores = np.nan_to_num((f - np.nanmean(f, axis=1, keepdims=True)) / spreads, nan=-np.inf)
    order = np.argsort(scores[:, 0])
    true = scores[order, 0]
    by_chance = (scores.size - np.searchsorted(np.sort(scores, axis=None), true)) / f.shape[1]
    rates = by_chance / (len(true) - np.searchsorted(true, true))
    q: Array = np.minimum.accumulate(rates.clip(max=1))[np.argsort(order)]
    return q


def _pseudo_f(counts: Ints, sums: Floats, deals: Floats) -> tuple[Array, Array]:
    """Each word's change in the first deal, and its F in each. The axes are words and documents."""
    means = sums / np.maximum(counts, 1, dtype=np.float32)[..., None]
    weights = (counts / (counts + _HALF_WEIGHT)).astype(np.float32)
    total, in_a = weights.sum(axis=1, keepdims=True), weights @ deals
    truth = deals[:, 0]
    a, b = (unit_length((weights * side)[:, None] @ means)[:, 0] for side in (truth, 1 - truth))
    means -= weights[:, None] @ means / total[..., None]
    scatter = np.einsum("wd,wdk,wdk->w", weights, means, means)[:, None]
    means *= weights[..., None]
    squares = np.einsum("wdn,dn->wn", means @ means.transpose(0, 2, 1) @ deals, deals)
    between = squares * total / np.maximum(in_a * (total - in_a), 1e-6)
    within = np.maximum(scatter - between, 1e-3 * scatter + 1e-6)  # Less would be rounding.
    f = between / within * (np.count_nonzero(counts, axis=1, keepdims=True) - 2)
    # By chance F is about 1, so 1 / F of the distance between the sides is noise.
    return (1 - (a * b).sum(axis=1)).clip(0, 1) * (1 - 1 / np.maximum(f[:, 0], 1)), f


@float_kernel
def _add_contexts(
    rows: Ids,
    bounds: Ints,
    first: int,
    vectors: Floats,
    weights: Floats,
    counts: Ints,
    sums: Floats,
) -> None:
    """For the words from row `first` on, count the uses in each document, and sum their contexts.

    A context is three vectors: the word before, the word after, and the window's weighted sum.
    """
    for document in range(len(bounds) - 1):
        for at in range(bounds[document], bounds[document + 1]):
            word = rows[at] - first
            if not 0 <= word < len(counts):
                continue
            counts[word, document] += 1
            for side in range(2):
                for distance in range(1, _WINDOW + 1):
                    row = rows[at + (2 * side - 1) * distance]
                    if row == SENTENCE_END:
                        break
                    for part, weight in ((side, np.float32(distance == 1)), (2, weights[row])):
                        for axis in range(vectors.shape[1] if weight else 0):
                            sums[word, document, part, axis] += weight * vectors[row, axis]
