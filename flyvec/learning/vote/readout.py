"""From tables of counts to dense vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.anchors import ANCHORS
from flyvec.embedding.binarisation import quantised
from flyvec.learning.job import Section
from flyvec.learning.settings import Recipe
from flyvec.learning.vote.clusters import TOPICS
from flyvec.learning.vote.counts import Counts, require
from flyvec.learning.vote.pmi import (
    WHITENING,
    Projection,
    principal_projection,
    word_projection,
)
from flyvec.learning.vote.table import Table
from flyvec.numeric.arrays import Array, Floats, Ints, map_rows
from flyvec.numeric.pca import whitened_axes
from flyvec.runtime.threads import Pool

#: By the name of a projection: the table that it reads. Only a model on a base has the last.
_TABLES = {"wide": "wide", "neighbours": "neighbours", "contexts": "wide"}
#: Principal components come from so many of the most frequent words: for a guess at those of a
#: table of words, for a table of topics, and otherwise.
_GUESS_WORDS, _TOPICS_WORDS, _PCA_WORDS = 6144, 8192, 16_384
#: Where two tables are joined, each is whitened to this power, and so is the result.
_JOINT_WHITENING = 0.3
#: A table of words gives this many numbers for each of a table of clusters, by way of these many.
_WORDS_SHARE, _SUBSPACE_SHARE = 0.625, 0.8
#: The same for the table of neighbours, then its prior, and its weight beside the wide table.
_NEIGHBOURS_SHARE, _NEIGHBOURS_PRIOR, _NEIGHBOURS_WEIGHT = 0.6, 2.0, 0.9
#: Far above what a sound file holds, and low enough that no product or sum overflows.
_LARGEST = 1e6

Projections = dict[str, Projection]


@dataclass(frozen=True, eq=False)
class Readout:
    """A word's *features* are its projections side by side. Its vector is linear in them."""

    projections: Projections
    mean: Floats
    join: Floats

    def vectors(self, counts: Counts, rows: Array, pool: Pool) -> NDArray[np.int8]:
        """The vectors of `rows`. A word without counts gets zeros."""
        projections = self.projections
        return map_rows(lambda some: self.of(_features(projections, counts, some)), rows, pool)

    def of(self, features: Floats) -> NDArray[np.int8]:
        return quantised((features - self.mean) @ self.join * features.any(axis=1, keepdims=True))

    def arrays(self) -> dict[str, Array]:
        arrays: dict[str, Array] = {"mean": self.mean, "join": self.join}
        for name, own in self.projections.items():
            parts: dict[str, Array] = {"shares": own.shares, "axes": own.axes, "scales": own.scales}
            parts["prior"] = np.array([own.prior], dtype=np.float32)
            arrays |= {f"{name}/{part}": array for part, array in parts.items()}
        return arrays

    @classmethod
    def read(
        cls, section: Section, has: Callable[[str], bool], counts: Counts, width: int
    ) -> "Readout":
        """The inverse of `arrays`, for vectors of `width`. `has` tells whether a section exists."""

        def numbers(name: str, least: float, *shape: int) -> Floats:
            array: Floats = section(name, np.float32, *shape)
            require(least <= array.min() <= array.max() < _LARGEST)
            return array

        projections = {}
        for name in (name for name in _TABLES if has(f"{name}/axes")):
            columns = _table(counts, name).columns
            shares, scales = (numbers(f"{name}/{own}", 0, columns) for own in ("shares", "scales"))
            axes, (prior,) = (
                section(f"{name}/axes", np.int8, columns, None),
                numbers(f"{name}/prior", 1e-4, 1),
            )
            projections[name] = Projection(shares, float(prior), axes, scales)
        size = sum(projection.axes.shape[1] for projection in projections.values())
        return cls(
            projections, numbers("mean", -1.1, size), numbers("join", -_LARGEST, size, width)
        )


def project(
    counts: Counts, rows: Array, prior: float, width: int, recipe: Recipe, pool: Pool
) -> Projections:
    """Each table's projection on its principal components. `rows` are the most frequent first."""
    is_joint = np.diff(counts.neighbours.offsets)[rows[:_PCA_WORDS]].any()
    power, size = (_JOINT_WHITENING, max(width, recipe.axes)) if is_joint else (WHITENING, width)

    def weights(share: float) -> Floats:
        return recipe.fading(size).take(np.arange(0, size, 1 / share).astype(int))

    def principal(table: Table, prior: float, share: float, words: int) -> Projection:
        return principal_projection(
            table, prior, rows[:words], len(rows), weights(share), power, pool
        )

    if counts.is_by_word:
        members = np.argsort(counts.columns)[-counts.wide.columns :]
        by_topic = Table.zeros(len(counts.topics), TOPICS.size)
        by_topic = by_topic.plus(counts.wide, pool, moves=counts.topics[members])
        rough = principal(by_topic, prior, _SUBSPACE_SHARE, _GUESS_WORDS)
        guess = map_rows(partial(rough, by_topic), members, pool)
        del by_topic
        wide = word_projection(counts.wide, members, guess, weights(_WORDS_SHARE), pool)
    else:
        wide = principal(counts.wide, prior, 1, _TOPICS_WORDS)
    if not is_joint:
        return {"wide": wide}
    narrow = principal(counts.neighbours, _NEIGHBOURS_PRIOR, _NEIGHBOURS_SHARE, _PCA_WORDS)
    return {"wide": wide, "neighbours": narrow}


def centring_weights(projections: Projections, frequencies: Ints, recipe: Recipe) -> Floats:
    """The share that each of the most frequent words has in the centre of all vectors."""
    power = recipe.centring if "neighbours" in projections else 0
    weights: Floats = frequencies[:ANCHORS].astype(np.float32) ** power
    weights /= weights.sum()
    return weights


def read_out(
    projections: Projections,
    counts: Counts,
    rows: Array,
    weights: Floats,
    fit_join: Callable[[Floats], Floats],
    pool: Pool,
) -> tuple[Readout, NDArray[np.int8]]:
    """A readout, and the vectors of `rows`.

    The first rows have `weights`, and give the mean. `fit_join` takes their centred features.
    """
    first, rest = np.split(rows, [len(weights)])
    features = map_rows(lambda some: _features(projections, counts, some), first, pool)
    mean = weights @ features
    readout = Readout(projections, mean, fit_join(features - mean))
    vectors = map_rows(readout.of, features, pool)
    del features
    return readout, np.concatenate([vectors, readout.vectors(counts, rest, pool)])


def principal_join(projections: Projections, width: int, words: int, centred: Floats) -> Floats:
    """From `centred` features to their first `width` principal components, whitened."""
    if len(projections) == 1:
        return np.eye(centred.shape[1], width, dtype=np.float32)
    weights = np.ones(centred.shape[1], dtype=np.float32)
    weights[projections["wide"].axes.shape[1] :] = _NEIGHBOURS_WEIGHT
    scatter = centred[:_PCA_WORDS].T @ centred[:_PCA_WORDS] * weights * weights[:, None]
    return whitened_axes(scatter, width, _JOINT_WHITENING, words, None) * weights[:, None]


def _table(counts: Counts, projection: str) -> Table:
    table: Table = getattr(counts, _TABLES[projection])
    return table


def _features(projections: Projections, counts: Counts, rows: Array) -> Floats:
    return np.hstack([own(_table(counts, name), rows) for name, own in projections.items()])
