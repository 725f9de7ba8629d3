"""Semantic change: the words whose neighbours differ most between two models."""

import numpy as np
from scipy.special import ndtr, ndtri

from flyvec.analysis.uses import checked_model
from flyvec.embedding.alignment import WIDEST, shared_rows, vectors_of
from flyvec.embedding.data import Model
from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Array, Floats, Ints, ranked, row_blocks, unit_length
from flyvec.numeric.neighbours import best_matches
from flyvec.numeric.pca import procrustes
from flyvec.runtime.checks import whole_number

_FEWEST_WORDS = 10
#: A word's neighbours are sought among so many of the most frequent shared words.
_NEIGHBOURS, _CANDIDATES = 25, 10_000
#: Chance is measured in up to so many bands of frequency, each of at least so many words.
_BANDS, _BAND_WORDS = 6, 300
#: The chance that any word is listed where none has changed, the share of the listed words that may
#: be there by chance where some have, and the least change that is listed.
_FALSE_ALARMS, _FALSE_DISCOVERIES, _LEAST_CHANGE = 0.01, 0.05, 0.1


def changed_words(
    a: KeyedHashes, b: KeyedHashes, topn: int = 20, min_count: int = 50
) -> list[tuple[str, float]]:
    """Find the words whose use differs most between two models.

    A word has changed if its nearest neighbours in each model are far from it in the other. So the
    models need not share a space or a size. Any two models differ, the more so in rare words. A
    word is listed only if it stands out from those of its frequency by more than chance allows
    among so many words. That takes most words to be unchanged, which `compare_corpora` need not.

    Args:
        a: A model of one corpus.
        b: A model of another corpus, in the same language.
        topn: The most words to return.
        min_count: Compare only words that each corpus has this often. It does not apply to a
            model that was imported without counts.

    Returns:
        (word, change) pairs, the most changed first. The change is the cosine that the word loses
        with its neighbours, beyond the usual loss: about 0.3 for another meaning.

    Raises:
        QueryError: If the models share fewer than 10 such words, or an argument is out of range.

    >>> swapped = wv.with_vectors(["sea", "tax"], [wv.get_dense("tax"), wv.get_dense("sea")])
    >>> sorted(word for word, change in changed_words(wv, swapped, min_count=5000))
    ['sea', 'tax']
    """
    models = checked_model(a), checked_model(b)
    topn = whole_number("topn", topn, 0, error=QueryError)
    rows, noise = _compared_rows(*models, whole_number("min_count", min_count, 0, error=QueryError))
    in_a, in_b = map(_centred, models, rows)
    if max(in_a.shape[1], in_b.shape[1]) > WIDEST:
        raise QueryError(f"comparing takes at most {WIDEST:,} numbers a word; use fewer units")
    losses = _neighbour_losses(in_a, in_b)
    distances = 1 - (in_a @ procrustes(in_a, in_b) * in_b).sum(axis=1)
    # Chance gives a topic's words high losses, and vague words far vectors, but few words both.
    # The cube root makes the skewed product nearly normal (Wilson and Hilferty 1931).
    scores = np.cbrt(losses.clip(min=0) * distances)
    usual, spread = _by_chance(scores, noise)
    excess = np.minimum(losses, distances) - _by_chance(losses, noise)[0]
    changes = excess * _discoveries((scores - usual) / spread.clip(min=1e-6))
    found = (at for at in ranked(changes, topn) if changes[at] >= _LEAST_CHANGE)
    return [(models[0].words[rows[0][at]], float(changes[at])) for at in found]


def _compared_rows(a: Model, b: Model, min_count: int) -> tuple[list[Ints], Array]:
    """Each model's rows of the words to compare, by frequency, and their noise: log(1 / count)."""
    rows = shared_rows(a, b)
    kept, variance = np.ones(len(rows[0]), dtype=bool), np.zeros(len(rows[0]))
    for model, own in zip((a, b), rows, strict=True):
        if model.counts is not None:
            kept &= model.counts[own] >= min_count
            variance += 1 / model.counts[own].clip(min=1)
    if a.counts is None and b.counts is None:  # By Zipf's law, 1 / count grows as the rank does.
        variance += rows[0] + rows[1] + 1
    if kept.sum() < _FEWEST_WORDS:
        remedy = (
            f"lower min_count (--min-count) from {min_count}"
            if len(kept) >= _FEWEST_WORDS
            else "check that they have the same language and tokenizer"
        )
        raise QueryError(
            f"the models share {len(kept):,} words, {kept.sum()} of them frequent enough in both, "
            f"and comparing takes {_FEWEST_WORDS}; {remedy}"
        )
    order = np.flatnonzero(kept)[np.argsort(variance[kept], kind="stable")]
    return [own[order] for own in rows], np.log(variance[order])


def _centred(model: Model, rows: Ints) -> Floats:
    """The words' vectors less their mean, at unit length."""
    vectors = vectors_of(model, rows)
    return unit_length(vectors - vectors.mean(axis=0))


def _neighbour_losses(a: Floats, b: Floats) -> Array:
    """How much each word's mean cosine with its neighbours in one model falls in the other."""
    count, losses = int(np.clip(len(a) // 8, 2, _NEIGHBOURS)), np.zeros(len(a))
    selves = np.where(np.arange(len(a)) < _CANDIDATES, np.arange(len(a)), -1)
    for rows in row_blocks(len(a), 256):
        for own, other in ((a, b), (b, a)):
            near, _ = best_matches(own[rows], own[:_CANDIDATES], count, selves[rows])
            here, there = ((v[rows] * v[near].mean(axis=1)).sum(axis=1) for v in (own, other))
            losses[rows] += (here - there) / 2
    return losses


def _discoveries(z: Array) -> Array:
    """Which of these normal scores are too high for chance (Benjamini and Hochberg 1995)."""
    falling = -np.sort(-z)
    rates = ndtr(-falling) * len(z) / np.arange(1, len(z) + 1)
    allowed = _FALSE_DISCOVERIES if rates.min() <= _FALSE_ALARMS else -1
    passed: Array = z >= falling[rates <= allowed].min(initial=np.inf)
    return passed


def _by_chance(values: Array, noise: Array) -> list[Array]:
    """The median and standard deviation of `values` at each word's `noise`, which is sorted."""
    bands = np.array_split(np.arange(len(values)), np.clip(len(values) // _BAND_WORDS, 1, _BANDS))
    low, middle, high = np.transpose([np.quantile(values[band], [0.2, 0.5, 0.9]) for band in bands])
    # The upper side tells the spread, unless true changes have made it far wider than the lower.
    spread = np.minimum(high - middle, 3 * (middle - low)) / ndtri(0.9)
    centres = [np.median(noise[band]) for band in bands]
    return [np.interp(noise, centres, of_bands) for of_bands in (middle, spread)]
