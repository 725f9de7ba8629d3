"""The vote rule's passes over a corpus: two rounds that find clusters, and the epochs.

The name is from the picture that each context word votes for its cluster in its target's row.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.binarisation import quantised
from flyvec.learning.job import Job
from flyvec.learning.vote.clusters import CLASSES, TOPICS, cluster
from flyvec.learning.vote.counting import Clusters, Windows, count
from flyvec.learning.vote.counts import CONTEXT_WORDS, Counts
from flyvec.learning.vote.pmi import WHITENING, principal_projection
from flyvec.learning.vote.table import Table
from flyvec.numeric.arrays import Array, Ints, map_rows

#: A word without a cluster is counted in one of so many, at random.
_RANDOM_CLUSTERS = 256
#: The first round clusters the words that make up this share of the text, in this way.
_FIRST_SHARE, _FIRST_GROUPING = 0.93, TOPICS._replace(sample=16_384)
#: The first round has only frequent words, so this many tokens are enough.
_FIRST_TOKENS = 5_000_000
#: A round's PCA takes so many of the most frequent words for each axis.
_WORDS_AN_AXIS = 64
#: Word order needs more tokens of frequent words than the epochs: it multiplies `sample` by this.
_ORDER_FACTOR = 8

#: Takes a round's table and the clusters that are its columns, and may add counts from elsewhere.
Supplement = Callable[[Table, Clusters], Table]


def own_columns(job: Job) -> Clusters:
    """A column for each of the most frequent words."""
    return _spread(job, np.arange(min(len(job.rows), CONTEXT_WORDS)))


def first_round(job: Job, supplement: Supplement, counts: Counts, stage: str) -> Counts:
    """From random clusters to rough ones, of the frequent words alone."""
    shares = np.cumsum(job.counts[job.rows]) / job.counts.sum()
    size = np.clip(np.searchsorted(shares, _FIRST_SHARE), 4 * TOPICS.size, CONTEXT_WORDS)
    rows, rng = job.rows[:size], _rng(job, 0)
    rank, tokens = job.recipe.round_axes * 3 // 4, min(job.recipe.round_tokens, _FIRST_TOKENS)
    random = _spread(job, rng.integers(_RANDOM_CLUSTERS, size=len(rows)))
    vectors = _round_vectors(job, supplement, random, rows, rank, tokens, rng, stage)
    topics = cluster(
        vectors, counts.topics[rows], _FIRST_GROUPING, job.recipe.round_steps, rng, job.pool
    )
    return counts._replace(topics=_spread(job, topics))


def last_round(job: Job, supplement: Supplement, counts: Counts, stage: str) -> Counts:
    """Count with the topics as they are, and choose the tables' columns from the result."""
    rows, rng, steps = job.rows, _rng(job, 1), job.recipe.round_steps
    rank, tokens = job.recipe.round_axes, job.recipe.round_tokens
    vectors = _round_vectors(job, supplement, counts.topics, rows, rank, tokens, rng, stage)
    topics, classes = counts.topics.copy(), counts.classes.copy()
    topics[rows] = cluster(vectors, topics[rows], TOPICS, steps, rng, job.pool)
    if not job.corpus.unordered:
        classes[rows] = cluster(vectors, classes[rows], CLASSES, steps, rng, job.pool)
    is_small = job.counts.sum() < job.recipe.word_table_until
    return Counts.of_clusters(topics, own_columns(job) if is_small else topics, classes)


def epoch(job: Job, counts: Counts, number: int) -> Counts:
    """`counts` after one more pass, which adds rows for `job.rare_places`."""
    subsampling = job.subsampling(job.sample, 1, number)
    if number == 0 and counts.classes.max() >= 0 and not job.corpus.unordered:
        weights, size = np.array([2, 1][: job.settings.window]), CLASSES.size
        targets = job.subsampling(job.sample * _ORDER_FACTOR, 3)._replace(keeps_contexts=True)
        windows = Windows(targets, counts.classes, weights, 2 * size, size)
        table = count(job.corpus, windows, job.pool, job.stage("word order"))
        counts = counts._replace(neighbours=table)
    windows = Windows(subsampling, counts.columns, _distance_weights(job), counts.wide.columns)
    stage = job.stage(f"epoch {number + 1}/{job.settings.epochs}")
    table = count(job.corpus, windows, job.pool, stage)
    return counts._replace(wide=table.plus(counts.wide, job.pool) if number else table)


def _round_vectors(
    job: Job,
    supplement: Supplement,
    clusters: Clusters,
    rows: Array,
    rank: int,
    tokens: int,
    rng: np.random.Generator,
    stage: str,
) -> NDArray[np.int8]:
    """Centred vectors of `rows`, from about so many `tokens`. It skips all other words."""
    drawn = job.subsampling(job.sample)
    thresholds = np.zeros(len(clusters), dtype=np.uint32)
    thresholds[rows] = drawn.thresholds[rows]
    subsampling = drawn._replace(
        thresholds=np.pad(thresholds, (0, len(job.rare_places))),
        stream=int(rng.integers(1 << 62)),
        share=min(tokens / max(job.corpus.summary.tokens, 1), 1),
    )
    windows = Windows(subsampling, clusters, _distance_weights(job), int(clusters.max()) + 1)
    table = supplement(count(job.corpus, windows, job.pool, job.stage(stage)), clusters)
    prior, weights = 2 * job.settings.window, np.ones(rank, dtype=np.float32)
    sample = rows[: _WORDS_AN_AXIS * job.recipe.round_axes]
    project = principal_projection(table, prior, sample, len(rows), weights, WHITENING, job.pool)
    mean = project(table, rows[:16_384:16]).mean(axis=0)
    return map_rows(lambda some: quantised(project(table, some) - mean), rows, job.pool)


def _spread(job: Job, clusters: Array) -> Clusters:
    """From the `clusters` of the most frequent words to those of all, by row."""
    by_row = np.full(len(job.counts), -1, dtype=np.int16)
    by_row[job.rows[: len(clusters)]] = clusters
    return by_row


def _rng(job: Job, purpose: int) -> np.random.Generator:
    """For clustering, which takes no seed: its luck would be most of what seeds differ by."""
    return np.random.default_rng([job.number, purpose, 1])


def _distance_weights(job: Job) -> Ints:
    """What a context word counts from each distance."""
    window = job.settings.window
    if job.corpus.unordered:
        return np.full(window, (window + 1) // 2, dtype=np.int64)
    return np.rint(1.5 * window / np.arange(1, window + 1) ** (2 / 3)).astype(np.int64)
