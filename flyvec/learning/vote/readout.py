"""From a word's rows of counts to its dense vector, in a new space or in one that exists."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from flyvec.learning.origin import Base
from flyvec.learning.vote.counting import Clusters
from flyvec.learning.vote.pmi import PCA_WORDS, Projection, whitened_axes
from flyvec.learning.vote.table import Table
from flyvec.numeric.arrays import Array, Floats, unit_length
from flyvec.numeric.kmeans import add_rows
from flyvec.numeric.pca import procrustes

#: The weight of the table of neighbours, beside that of topics.
_NEIGHBOURS_WEIGHT = 0.9
#: The penalty of the regression on a base's vectors. It weighs as about so many words an axis.
_RIDGE = 3.0
#: Far fewer words than this tell neither a mean nor a regression, and a base's contexts prevail.
FEW_WORDS = 1000
#: A context word with this share of a base's text counts half.
_FREQUENT_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class Readout:
    """A word's *features* are its projections side by side. Its vector is linear in them."""

    #: By the name of the table that it projects.
    projections: dict[str, Projection]
    mean: Floats
    join: Floats

    def vectors(self, features: Floats) -> Floats:
        """Of unit length, or zeros for a word without counts."""
        vectors = unit_length((features - self.mean) @ self.join)
        vectors[~features.any(axis=1)] = 0
        return vectors


def features_of(
    projections: dict[str, Projection], tables: dict[str, Table], rows: Array
) -> Floats:
    """The features of the words at `rows`."""
    return np.hstack([project(tables[name], rows) for name, project in projections.items()])


def principal_join(centred: Floats, wide: int, rank: int, words: int, power: float) -> Floats:
    """From centred features to `rank` principal components, whitened to this `power`.

    The first `wide` features are those of the wide window, and any others those of neighbours.
    """
    if centred.shape[1] == wide <= rank:
        return np.eye(wide, rank, dtype=np.float32)
    weights = np.where(np.arange(centred.shape[1]) < wide, 1, _NEIGHBOURS_WEIGHT).astype("f4")
    sample = centred[:PCA_WORDS] * weights
    axes = whitened_axes(sample.T @ sample, rank, power, words, None)
    axes *= weights[:, None]
    return axes


def rotated_onto(join: Floats, centred: Floats, earlier: NDArray[np.int8]) -> Floats:
    """`join`, turned so that the words of `centred` come nearest to their `earlier` vectors.

    This is orthogonal Procrustes. Directions that these words leave open take the first components.
    """
    return join @ procrustes(unit_length(centred @ join), unit_length(earlier), prior=0.01)


def with_base_contexts(
    topics: Projection, clusters: Clusters, rows: Array, base: Base
) -> Projection:
    """`topics`, with axes that give the mean vector of a word's contexts in a base model.

    That is the input of *à la carte* embedding (Khodak et al. 2018). The frequent `rows` stand for
    their clusters, and count the less the more frequent they are in the base (Arora et al. 2017).
    """
    rows = rows[(clusters[rows] >= 0) & (base.counts[rows] > 0)]
    owners, columns = clusters[rows].astype(np.int32), len(topics.shares)
    sums = np.zeros((columns, base.vectors.shape[1]), dtype=np.float32)
    add_rows(unit_length(base.vectors[rows]), owners, sums)
    rarities = 1 / (1 + base.counts[rows] / (_FREQUENT_SHARE * base.counts.sum()))
    sizes = np.bincount(owners, minlength=columns).clip(min=1)
    weights = np.bincount(owners, rarities, columns) / sizes
    return replace(topics, axes=unit_length(sums) * weights.astype(np.float32)[:, None])


def regressed_onto(centred: Floats, base: NDArray[np.int8]) -> Floats:
    """The ridge regression of words' `base` vectors on their features, which end in its contexts.

    With few words to fit, it tends to taking the contexts as they are.
    """
    width = base.shape[1]
    prior = np.eye(centred.shape[1], width, width - centred.shape[1], dtype=np.float32) / 2
    penalty = _RIDGE * (1 + FEW_WORDS / (len(centred) + 1))
    gram = centred.T @ centred + np.float32(penalty) * np.eye(centred.shape[1], dtype=np.float32)
    residuals = centred.T @ (unit_length(base) - centred @ prior)
    return (prior + np.linalg.solve(gram, residuals)).astype(np.float32)
