"""How far words' neighbourhoods differ between two models, and how much of that is noise."""

import numpy as np

from flyvec.errors import QueryError
from flyvec.model.alignment import shared_rows, vectors_of
from flyvec.model.data import Model
from flyvec.numeric.arrays import Array, Floats, Ints, row_blocks, unit_length

_FEWEST_WORDS = 10
#: A word's neighbours are sought among so many of the most frequent shared words.
_NEIGHBOURS, _CANDIDATES = 25, 10_000
#: Noise is measured in up to so many bands of frequency, each of at least so many words.
_BANDS, _BAND_WORDS = 20, 40
#: The usual loss in a band is this quantile. In case more of its words have truly changed, it is
#: at most so many median absolute deviations above the median.
_USUAL, _MOST_DEVIATIONS = 0.95, 8


def compared_rows(a: Model, b: Model, min_count: int) -> tuple[list[Ints], Array]:
    """The compared words' rows in each model, the most frequent first, and the log of 1 / count."""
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


def centred(model: Model, rows: Ints) -> Floats:
    """The words' vectors less their mean, at unit length."""
    vectors = vectors_of(model, rows)
    return unit_length(vectors - vectors.mean(axis=0))


def neighbour_losses(a: Floats, b: Floats) -> Array:
    """For each word: its mean cosine with its neighbours in one model, less that in the other."""
    count, losses = int(np.clip(len(a) // 8, 2, _NEIGHBOURS)), np.zeros(len(a))
    for rows in row_blocks(len(a), 256):
        in_a, in_b = (vectors[rows] @ vectors[:_CANDIDATES].T for vectors in (a, b))
        for cosines in (in_a, in_b):
            np.fill_diagonal(cosines[:, rows], -2)  # No word is its own neighbour.
        for own, other in ((in_a, in_b), (in_b, in_a)):
            near = np.argpartition(own, -count, axis=1)[:, -count:]
            lost = np.take_along_axis(own, near, 1) - np.take_along_axis(other, near, 1)
            losses[rows] += lost.mean(axis=1) / 2
    return losses


def usual_losses(losses: Array, noise: Array) -> Array:
    """The loss that few unchanged words exceed, at each word's level of `noise`, which ascends."""
    bands = np.array_split(np.arange(len(losses)), np.clip(len(losses) // _BAND_WORDS, 1, _BANDS))
    bounds = []
    for band in bands:
        middle = np.median(losses[band])
        most = middle + _MOST_DEVIATIONS * np.median(np.abs(losses[band] - middle))
        bounds.append(min(np.quantile(losses[band], _USUAL), most))
    usual: Array = np.interp(noise, [np.median(noise[band]) for band in bands], bounds)
    return usual
