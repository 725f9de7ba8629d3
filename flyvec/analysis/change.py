"""Semantic change: the words whose neighbours differ most between two models."""

import numpy as np

from flyvec.analysis.uses import checked_model
from flyvec.embedding.alignment import shared_rows, vectors_of
from flyvec.embedding.data import Model
from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Array, Floats, Ints, ranked, row_blocks, unit_length
from flyvec.numeric.neighbours import best_matches
from flyvec.runtime.checks import whole_number

_FEWEST_WORDS = 10
#: A word's neighbours are sought among so many of the most frequent shared words.
_NEIGHBOURS, _CANDIDATES = 25, 10_000
#: Noise is measured in up to so many bands of frequency, each of at least so many words.
_BANDS, _BAND_WORDS = 20, 40
#: The usual loss in a band is this quantile. In case more of its words have truly changed, it is
#: at most so many median absolute deviations above the median.
_USUAL, _MOST_DEVIATIONS = 0.95, 8


def changed_words(
    a: KeyedHashes, b: KeyedHashes, topn: int = 20, min_count: int = 50
) -> list[tuple[str, float]]:
    """Find the words whose use differs most between two models.

    A word has changed if its nearest neighbours in each model are far from it in the other. So the
    models need not share a space or a size. Rare words have noisy neighbours, and therefore only
    what exceeds the usual difference at a word's frequency counts.

    There is no control: 5% of the words score above 0 whatever the models are, and two halves of
    one author's books differ by 0.2 in some. For a result to cite, use `compare_corpora`.

    Args:
        a: A model of one corpus.
        b: A model of another corpus, in the same language.
        topn: How many words to return.
        min_count: Compare only words that each corpus has this often. It does not apply to a
            model that was imported without counts.

    Returns:
        (word, change) pairs, the most changed first. The change is the cosine that the word loses
        with its neighbours, beyond noise: 0 for none, and about 0.2 for another meaning.

    Raises:
        QueryError: If the models share fewer than 10 such words, or an argument is out of range.

    >>> swapped = wv.with_vectors(["sea", "tax"], [wv.get_dense("tax"), wv.get_dense("sea")])
    >>> sorted(word for word, change in changed_words(wv, swapped, topn=2, min_count=5000))
    ['sea', 'tax']
    """
    models = checked_model(a), checked_model(b)
    topn = whole_number("topn", topn, 0, error=QueryError)
    rows, noise = _compared_rows(*models, whole_number("min_count", min_count, 0, error=QueryError))
    losses = _neighbour_losses(*map(_centred, models, rows))
    changes = losses - _usual_losses(losses, noise)
    words = models[0].words
    return [(words[rows[0][at]], max(float(changes[at]), 0.0)) for at in ranked(changes, topn)]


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


def _usual_losses(losses: Array, noise: Array) -> Array:
    """For each word, the loss that few words of its frequency exceed. `noise` must be sorted."""
    bands = np.array_split(np.arange(len(losses)), np.clip(len(losses) // _BAND_WORDS, 1, _BANDS))
    bounds = []
    for band in bands:
        middle = np.median(losses[band])
        most = middle + _MOST_DEVIATIONS * np.median(np.abs(losses[band] - middle))
        bounds.append(min(np.quantile(losses[band], _USUAL), most))
    usual: Array = np.interp(noise, [np.median(noise[band]) for band in bands], bounds)
    return usual
