"""Fitting a readout to vectors that exist: by a rotation, or by a regression on a base's."""

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.anchors import ANCHORS
from flyvec.embedding.binarisation import quantised
from flyvec.learning.vote.counts import Counts
from flyvec.numeric.arrays import Array, Floats, Ints, map_rows, unit_length
from flyvec.numeric.kmeans import add_rows
from flyvec.numeric.pca import procrustes, whitened_axes
from flyvec.runtime.threads import Pool

#: Far fewer words than this tell neither a mean nor a regression, and a base's contexts prevail.
FEW_WORDS = 1000
#: The penalty of the regression on a base's vectors. It weighs as about so many words an axis.
_RIDGE = 3.0
#: A context word with this share of a base's text counts half.
_FREQUENT_SHARE = 1e-3


def rotated_onto(join: Floats, centred: Floats, earlier: NDArray[np.int8]) -> Floats:
    """`join`, turned so that the words of `centred` come nearest to their `earlier` vectors.

    This is orthogonal Procrustes. Directions that these words leave open take the first components.
    """
    return join @ procrustes(unit_length(centred @ join), unit_length(earlier), prior=0.01)


def context_axes(counts: Counts, rows: Array, vectors: NDArray[np.int8], seen: Ints) -> Floats:
    """Axes for the wide table that give the mean of a word's contexts among a base's `vectors`.

    That is the input of *à la carte* embedding (Khodak et al. 2018). The frequent `rows` stand for
    their columns, and count the less the more often the base has `seen` them (Arora et al. 2017).
    """
    rows = rows[(counts.columns[rows] >= 0) & (seen[rows] > 0)][:ANCHORS]
    owners, columns = counts.columns[rows].astype(np.int32), counts.wide.columns
    sums = np.zeros((columns, vectors.shape[1]), dtype=np.float32)
    add_rows(unit_length(vectors[rows]), owners, sums)
    rarities = 1 / (1 + seen[rows] / (_FREQUENT_SHARE * seen.sum()))
    sizes = np.bincount(owners, minlength=columns).clip(min=1)
    weights = np.bincount(owners, rarities, columns) / sizes
    axes: Floats = unit_length(sums) * weights.astype(np.float32)[:, None]
    return axes


def regressed_onto(base: NDArray[np.int8], centred: Floats) -> Floats:
    """The ridge regression of words' `base` vectors, where they have one, on `centred` features.

    The features end in the base's contexts. With few words to fit, it takes these as they are.
    """
    centred, base, width = centred[known := base.any(axis=1)], base[known], base.shape[1]
    prior = np.eye(centred.shape[1], width, width - centred.shape[1], dtype=np.float32) / 2
    penalty = _RIDGE * (1 + FEW_WORDS / (len(centred) + 1))
    gram = centred.T @ centred + np.float32(penalty) * np.eye(centred.shape[1], dtype=np.float32)
    residuals = centred.T @ (unit_length(base) - centred @ prior)
    return (prior + np.linalg.solve(gram, residuals)).astype(np.float32)


def spread_out(vectors: NDArray[np.int8], sample: NDArray[np.int8], pool: Pool) -> NDArray[np.int8]:
    """`vectors`, centred and whitened as suits `sample`. Those of zeros stay."""
    known = unit_length(sample[:ANCHORS])
    mean = known.sum(axis=0) / (len(known) + 1)
    scatter = (known - mean).T @ (known - mean) + np.eye(len(mean), dtype=np.float32)
    axes = whitened_axes(scatter, len(mean), 0.5, len(known) + 1, None)
    return map_rows(
        lambda rows: quantised((unit_length(rows) - mean) @ axes * rows.any(axis=1, keepdims=True)),
        vectors,
        pool,
    )
