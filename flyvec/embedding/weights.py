"""The learned weights: each word's vector, and the activity that it gives the units."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Codes, Floats, gather, unit_length
from flyvec.numeric.bits import unpack

#: Which words, by their rows in the vocabulary.
Selection = Array | slice


@dataclass(frozen=True, eq=False)
class Synapses(ABC):
    """A model's weights. `formulas` says how contexts and sentences combine them."""

    #: What a file calls this kind of weights.
    SHAPE: ClassVar[str]
    #: The names of the arrays that have a row for each word.
    BY_WORD: ClassVar[tuple[str, ...]]

    @abstractmethod
    def full(self, rows: Selection) -> Floats:
        """The words' vectors with every stored number, of unit length. Hashes come from these."""

    @abstractmethod
    def to_full(self, weights: Array) -> Floats:
        """The `full` vector that weights over the units stand for."""

    @abstractmethod
    def activity(self, rows: Selection) -> Floats:
        """The units' activity for each word alone. A word's hash marks its top k."""

    @abstractmethod
    def context_activity(self, rows: Selection) -> Floats:
        """The activity that each word brings as a context word, before any weighting."""

    def dense(self, rows: Selection) -> Floats:
        """The words' dense vectors as `get_dense` gives them, of unit length."""
        return self.full(rows)

    def of_words(self, rows: Array) -> Self:
        """The weights of another vocabulary, whose words have `rows` here. -1 gives zeros."""
        return replace(self, **{name: gather(getattr(self, name), rows) for name in self.BY_WORD})


@dataclass(frozen=True, eq=False)
class Factors(Synapses):
    """Weights in factors: a short vector for each word, times the `frame`.

    `binarisation` chooses a word's hash with more care than by top-k. The word's boost is the
    least amount that, added to the units of its hash, makes them its most active ones.
    """

    SHAPE = "factors"
    BY_WORD = ("vectors", "codes", "boosts")

    vectors: NDArray[np.int8]
    frame: Floats
    codes: Codes
    boosts: Floats
    #: How many of a vector's first numbers make its dense vector. None: all of them.
    rank: int | None = None

    @cached_property
    def is_tight(self) -> bool:
        """Whether the frame's rows are orthonormal, so that activity is as long as its vector."""
        rank, units = self.frame.shape
        return rank <= units and np.allclose(self.frame @ self.frame.T, np.eye(rank), 0, 1e-6)

    def dense(self, rows: Selection) -> Floats:
        return unit_length(self.vectors[rows, : self.rank])

    def full(self, rows: Selection) -> Floats:
        return unit_length(self.vectors[rows])

    def to_full(self, weights: Array) -> Floats:
        return unit_length(self.frame @ weights)

    def activity(self, rows: Selection) -> Floats:
        bits = unpack(self.codes[rows], self.frame.shape[1])
        return self.context_activity(rows) + bits * self.boosts[rows, None]

    def context_activity(self, rows: Selection) -> Floats:
        return self.full(rows) @ self.frame


@dataclass(frozen=True, eq=False)
class Tables(Synapses):
    """Weights in full, as the published rule has them: two V x K tables."""

    SHAPE = "tables"
    BY_WORD = ("context", "target")

    context: Floats
    target: Floats

    def full(self, rows: Selection) -> Floats:
        return unit_length(self.target[rows])

    def to_full(self, weights: Array) -> Floats:
        return unit_length(weights)

    def activity(self, rows: Selection) -> Floats:
        return np.array(self.target[rows])

    def context_activity(self, rows: Selection) -> Floats:
        return self.context[rows]
