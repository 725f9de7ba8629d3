"""The learned weights: from words, alone or in context, to the activity of the units."""

import math
from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Codes, Floats, Ints, row_blocks, unit_length
from flyvec.numeric.bits import unpack

Rows = Array | slice


def frequencies(counts: Ints | None, words: int) -> Array:
    """Each word's share of the text. Without counts, their order and Zipf's law stand in."""
    amounts = 1 / np.arange(1, words + 1) if counts is None else counts
    # A word that was added by hand has a count of 0, and weighs as if it had been seen once.
    shares: Array = np.where(amounts > 0, amounts, 1) / max(amounts.sum(), 1)
    return shares


class ContextTable(NamedTuple):
    """A context is the sum over its words of `row * scale * weight * (1 + cosine) ** attention`.

    The cosine is that of `row * scale` with the target: words akin to it say most of its sense.
    """

    rows: Array
    scales: Floats
    weights: Floats
    attention: int


@dataclass(frozen=True, eq=False)
class Synapses(ABC):
    """A K x 2V matrix, and the weight and window that contextual hashes take by default."""

    #: The names of the arrays that have a row for each word, beside hashes and counts.
    BY_WORD: ClassVar[tuple[str, ...]]

    context_weight: float
    context_window: int
    #: The words' frequencies, if they no longer follow the counts: see `Model.frequencies_after`.
    fixed_frequencies: NDArray[np.float64] | None = field(default=None, kw_only=True)
    #: In a distinctive hash, the length of a word's signature beside that of its activity.
    signature: float = field(default=1.5, kw_only=True)
    #: In a distinctive hash a word weighs `s / (s + its frequency)`. 0: `log(frequency) ** 2`.
    sentence_smoothing: float = field(default=0.0, kw_only=True)

    @property
    @abstractmethod
    def contexts(self) -> ContextTable:
        """How words make a context."""

    @abstractmethod
    def dense(self, rows: Rows) -> Floats:
        """The words' dense vectors as `get_dense` gives them, of unit length."""

    @abstractmethod
    def full(self, rows: Rows) -> Floats:
        """The words' vectors with every stored number, of unit length. Hashes come from these."""

    @abstractmethod
    def to_dense(self, weights: Array) -> Floats:
        """The `dense` vector that weights over the units stand for."""

    @abstractmethod
    def to_full(self, weights: Array) -> Floats:
        """The `full` vector that weights over the units stand for."""

    @abstractmethod
    def activity(self, rows: Rows, contexts: Floats | None = None, weight: float = 0.0) -> Floats:
        """The units' activity for each word, alone or with `weight` times its context."""

    @abstractmethod
    def context_activity(self, contexts: Floats) -> Floats:
        """The units' activity for contexts alone."""

    def optional_parts(self) -> dict[str, Any]:
        """The fields that are not at their defaults. Files of version 1 have none."""
        values = ((part, getattr(self, part.name)) for part in fields(self))
        return {
            part.name: value
            for part, value in values
            if part.default is not MISSING
            and (isinstance(value, np.ndarray) or value != part.default)
        }

    def context_of(self, target: Floats, around: Array, weights: Floats | None = None) -> Floats:
        """The context that the words at the rows `around` give to a target with a `full` vector.

        `weights` has one for each of them, in place of the model's own.
        """
        table = self.contexts
        weights = table.weights[around] if weights is None else weights
        vectors = table.rows[around] * table.scales[around, None]
        cosines = vectors @ target
        context: Floats = (weights * (1 + cosines) ** table.attention) @ vectors
        return context

    def centroids(self) -> Floats:
        """The whole matrix: a row for each unit; V context columns, then V target columns."""
        table = self.contexts
        words = len(table.rows)
        matrix = np.empty((self.activity(slice(1)).shape[1], 2, words), dtype=np.float32)
        for rows in row_blocks(words, 4096):
            matrix[:, 0, rows] = self.context_activity(
                table.rows[rows] * (table.scales[rows] * table.weights[rows])[:, None]
            ).T
            matrix[:, 1, rows] = self.activity(rows).T
        return matrix.reshape(len(matrix), -1)


@dataclass(frozen=True, eq=False)
class Factors(Synapses):
    """Weights in factors: a short vector for each word, times the `frame`.

    A word's own units get its `boosts` on top. That is the least that makes them its most active
    ones, where they were chosen with more care than by top-k (see `hashers.inhibition`).
    """

    BY_WORD = ("vectors", "boosts")

    vectors: NDArray[np.int8]
    frame: Floats
    codes: Codes
    boosts: Floats
    counts: Ints | None
    #: A context word weighs `smoothing / (smoothing + its frequency)` (Arora et al. 2017).
    smoothing: float
    attention: int
    #: How many of a vector's first numbers make its dense vector. None: all of them.
    rank: int | None = None
    #: Beside a context of weight w, the boosts shrink by the factor `exp(-fading * w)`.
    fading: float = 0.0

    @classmethod
    def new(
        cls,
        vectors: NDArray[np.int8],
        frame: Floats,
        codes: Codes,
        boosts: Floats,
        counts: Ints | None,
        rank: int | None = None,
    ) -> Self:
        """Weights with this release's constants. A file keeps those that it was made with."""
        return cls(
            context_weight=1.2,
            context_window=20,
            vectors=vectors,
            frame=frame,
            codes=codes,
            boosts=boosts,
            counts=counts,
            smoothing=1e-3,
            attention=4,
            rank=rank if rank is not None and rank < vectors.shape[1] else None,
        )

    @cached_property
    def contexts(self) -> ContextTable:
        vectors, shares = self.vectors, self.fixed_frequencies
        if shares is None:
            shares = frequencies(self.counts, len(vectors))
        weights = self.smoothing / (self.smoothing + shares)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32).clip(min=1))
        return ContextTable(vectors, 1 / lengths, weights.astype(np.float32), self.attention)

    @cached_property
    def is_tight(self) -> bool:
        """Whether the frame's rows are orthonormal, so that activity is as long as its vector."""
        rank, units = self.frame.shape
        return rank <= units and np.allclose(self.frame @ self.frame.T, np.eye(rank), 0, 1e-6)

    def faded_boosts(self, rows: Rows, weight: float) -> Floats:
        """The words' boosts beside a context of `weight`."""
        return self.boosts[rows] * np.float32(math.exp(-self.fading * weight))

    def dense(self, rows: Rows) -> Floats:
        return unit_length(self.vectors[rows, : self.rank])

    def full(self, rows: Rows) -> Floats:
        return unit_length(self.vectors[rows])

    def to_dense(self, weights: Array) -> Floats:
        return unit_length(self.frame[: self.rank] @ weights)

    def to_full(self, weights: Array) -> Floats:
        return unit_length(self.frame @ weights)

    def activity(self, rows: Rows, contexts: Floats | None = None, weight: float = 0.0) -> Floats:
        vectors = self.full(rows)
        if contexts is not None:
            vectors += np.float32(weight) * unit_length(contexts)
        activity: Floats = vectors @ self.frame
        boosts = unpack(self.codes[rows], self.frame.shape[1]).astype(np.float32)
        boosts *= self.faded_boosts(rows, weight)[:, None]
        activity += boosts
        return activity

    def context_activity(self, contexts: Floats) -> Floats:
        activity: Floats = contexts @ self.frame
        return activity


@dataclass(frozen=True, eq=False)
class Tables(Synapses):
    """Weights in full, as the published rule has them: two V x K tables."""

    BY_WORD = ("context", "target")

    context: Floats
    target: Floats

    @cached_property
    def contexts(self) -> ContextTable:
        ones = np.ones(len(self.context), dtype=np.float32)
        return ContextTable(self.context, ones, ones, 0)

    def dense(self, rows: Rows) -> Floats:
        return unit_length(self.target[rows])

    def to_dense(self, weights: Array) -> Floats:
        return unit_length(weights)

    full, to_full = dense, to_dense

    def activity(self, rows: Rows, contexts: Floats | None = None, weight: float = 0.0) -> Floats:
        activity = np.array(self.target[rows])
        if contexts is not None:
            activity += np.float32(weight) * contexts
        return activity

    def context_activity(self, contexts: Floats) -> Floats:
        return contexts
