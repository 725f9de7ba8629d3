"""The learned weights: from words, alone or in context, to the activity of the units."""

import math
from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Codes, Floats, Ints, row_blocks, unit_length
from flyvec.numeric.bits import unpack

Rows = Array | slice

_SHARPNESS = 2.5
#: Far above the rounding of float64, and far below any gap that means something.
_TIE_BREAK = 1e-12
#: The background of sentences comes from this many of the most frequent words. A smaller
#: vocabulary gets none, as it would cancel the very words of a sentence.
_COMMON_WORDS = 1024


def frequencies(counts: Ints | None, words: int) -> Array:
    """Each word's share of the text. Without counts, their order and Zipf's law stand in."""
    amounts = 1 / np.arange(1, words + 1) if counts is None else counts
    # A word that was added by hand has a count of 0, and weighs as if it had been seen once.
    shares: Array = np.where(amounts > 0, amounts, 1) / max(amounts.sum(), 1)
    return shares


def sharpened(activity: Floats) -> Array:
    """Each row as 1 at its peak, and `exp(-_SHARPNESS)` one standard deviation below that."""
    wide = activity.astype(np.float64)
    spread = wide.std(axis=1, keepdims=True).clip(min=1e-30)
    sharp: Array = np.exp((wide - wide.max(axis=1, keepdims=True)) * (_SHARPNESS / spread))
    return sharp


def rank_weights(vectors: NDArray[np.int8], frame: Floats) -> Array:
    """For each word, `(2 / (2 + rank)) ** 2` for each unit. The most active unit has rank 0.

    So each word brings the same amount to a sentence, mostly on a few units that a classifier can
    know it by. Ties go to low units.
    """
    units = np.arange(frame.shape[1])
    # In float64, unlike `unit_length`: float32's rounding would reorder units.
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1)
    order = np.argsort(_TIE_BREAK * units - (vectors / lengths) @ frame, axis=1)
    weights = np.empty(order.shape)
    np.put_along_axis(weights, order, np.square(2 / (2 + units))[None], axis=1)
    return weights


@dataclass(frozen=True, eq=False)
class Synapses(ABC):
    """A model's weights. formats/README.md has the formulas. Defaults are those of version 1."""

    #: The names of the arrays that have a row for each word, beside hashes and counts.
    BY_WORD: ClassVar[tuple[str, ...]]

    #: What contextual hashes take by default.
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
    def word_weights(self) -> Floats:
        """How much each word counts in a context, whatever the target."""

    @abstractmethod
    def full(self, rows: Rows) -> Floats:
        """The words' vectors with every stored number, of unit length. Hashes come from these."""

    @abstractmethod
    def to_full(self, weights: Array) -> Floats:
        """The `full` vector that weights over the units stand for."""

    @abstractmethod
    def activity(self, rows: Rows) -> Floats:
        """The units' activity for each word alone. A word's hash marks its top k."""

    @abstractmethod
    def activity_in_context(self, row: int, around: Array, weight: float) -> Floats:
        """The activity for the word at `row`, with the words `around` it at that `weight`."""

    @abstractmethod
    def context_activity(self, rows: Rows) -> Floats:
        """The activity that each word brings as a context word, before any weighting."""

    def dense(self, rows: Rows) -> Floats:
        """The words' dense vectors as `get_dense` gives them, of unit length."""
        return self.full(rows)

    def sentence_terms(self, rows: Rows) -> Array:
        """What each word adds to the activity of a sentence."""
        return sharpened(self.activity(rows))

    def distinctive_activity(self, rows: Rows) -> Floats:
        """The activity by which each word stands in a distinctive hash."""
        return self.activity(rows)

    def centroids(self) -> Floats:
        """The whole matrix: a row for each unit; V context columns, then V target columns."""
        words = len(self.word_weights)
        matrix = np.empty((self.activity(slice(1)).shape[1], 2, words), dtype=np.float32)
        for rows in row_blocks(words, 4096):
            matrix[:, 0, rows] = self.context_activity(rows).T * self.word_weights[rows]
            matrix[:, 1, rows] = self.activity(rows).T
        return matrix.reshape(len(matrix), -1)

    def optional_parts(self) -> dict[str, Any]:
        """The fields that are not at their defaults. Files of version 1 have none."""
        values = ((part, getattr(self, part.name)) for part in fields(self))
        return {
            part.name: value
            for part, value in values
            if part.default is not MISSING
            and (isinstance(value, np.ndarray) or value != part.default)
        }


@dataclass(frozen=True, eq=False)
class Factors(Synapses):
    """Weights in factors: a short vector for each word, times the `frame`.

    A word's own units get its `boosts` on top. That is the least that makes them its most active
    ones, as they were chosen with more care than by top-k (see `binarisation`).
    """

    BY_WORD = ("vectors", "boosts")

    vectors: NDArray[np.int8]
    frame: Floats
    codes: Codes
    boosts: Floats
    counts: Ints | None
    #: A context word weighs `smoothing / (smoothing + its frequency)` (Arora et al. 2017).
    smoothing: float
    #: And `(1 + its cosine with the target) ** attention`: akin words say most of the sense.
    attention: int
    #: How many of a vector's first numbers make its dense vector. None: all of them.
    rank: int | None = None
    #: In a context of weight w, `exp(-fading * w)` of the boosts is left. They suit the word
    #: alone, and are noise once it has moved.
    fading: float = 0.0
    #: As the boosts fade, a vector's numbers shrink, the last by `exp(-taper)`. Plain top-k keeps
    #: more of a vector that has fewer strong directions.
    taper: float = 0.0
    #: How much the target counts where it comes again in its own context.
    repeats: float = 1.0
    #: The mean `rank_weights` of running text. They are taken off each word's, or the units of
    #: common words would be active in all sentences. If None, sentences sum `sharpened` activity.
    background: Floats | None = None
    #: If set, distinctive hashes take a word's activity from this frame, without boosts.
    sentence_frame: Floats | None = None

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
        factors = cls(0.5, 20, vectors, frame, codes, boosts, counts, smoothing=3e-3, attention=4)
        factors = replace(factors, fading=6.0, repeats=0.0)
        if rank is not None and rank < vectors.shape[1]:
            factors = replace(factors, rank=rank)
        if len(vectors) < _COMMON_WORDS:
            return factors
        shares = frequencies(counts, len(vectors))[:_COMMON_WORDS, None]
        terms = rank_weights(vectors[:_COMMON_WORDS], frame)
        background = (shares * terms).sum(axis=0) / shares.sum()
        return replace(factors, background=background.astype(np.float32))

    @cached_property
    def word_weights(self) -> Floats:
        shares = self.fixed_frequencies
        if shares is None:
            shares = frequencies(self.counts, len(self.vectors))
        return (self.smoothing / (self.smoothing + shares)).astype(np.float32)

    @property
    def is_of_version_1(self) -> bool:
        """Whether the space began in a file of that version. Only there boosts do not fade."""
        return not self.fading

    @cached_property
    def is_tight(self) -> bool:
        """Whether the frame's rows are orthonormal, so that activity is as long as its vector."""
        rank, units = self.frame.shape
        return rank <= units and np.allclose(self.frame @ self.frame.T, np.eye(rank), 0, 1e-6)

    def dense(self, rows: Rows) -> Floats:
        return unit_length(self.vectors[rows, : self.rank])

    def full(self, rows: Rows) -> Floats:
        return unit_length(self.vectors[rows])

    def to_full(self, weights: Array) -> Floats:
        return unit_length(self.frame @ weights)

    def tapered(self, rows: Rows, weight: float) -> Floats:
        """The words' vectors in a context of `weight`, of unit length."""
        slope = self.taper * (1 - math.exp(-self.fading * weight)) / len(self.frame)
        scales = np.exp(-slope * np.arange(len(self.frame))).astype(np.float32)
        return unit_length(self.vectors[rows] * scales)

    def faded_boosts(self, rows: Rows, weight: float) -> Floats:
        """The words' boosts in a context of `weight`."""
        return self.boosts[rows] * np.float32(math.exp(-self.fading * weight))

    def activity(self, rows: Rows) -> Floats:
        bits = unpack(self.codes[rows], self.frame.shape[1])
        return self.context_activity(rows) + bits * self.boosts[rows, None]

    def activity_in_context(self, row: int, around: Array, weight: float) -> Floats:
        own = slice(row, row + 1)
        (target,), vectors = self.tapered(own, weight), self.tapered(around, weight)
        shares = self.word_weights[around] * (1 + vectors @ target) ** self.attention
        shares[around == row] *= self.repeats
        activity: Floats = (
            target + np.float32(weight) * unit_length(shares @ vectors)
        ) @ self.frame
        activity += unpack(self.codes[row], len(activity)) * self.faded_boosts(own, weight)
        return activity

    def context_activity(self, rows: Rows) -> Floats:
        return self.full(rows) @ self.frame

    def sentence_terms(self, rows: Rows) -> Array:
        if self.background is None:
            return super().sentence_terms(rows)
        terms: Array = rank_weights(self.vectors[rows], self.frame) - self.background
        return terms

    def distinctive_activity(self, rows: Rows) -> Floats:
        if self.sentence_frame is None:
            return self.activity(rows)
        return self.full(rows) @ self.sentence_frame


@dataclass(frozen=True, eq=False)
class Tables(Synapses):
    """Weights in full, as the published rule has them: two V x K tables."""

    BY_WORD = ("context", "target")

    context: Floats
    target: Floats

    @cached_property
    def word_weights(self) -> Floats:
        return np.ones(len(self.context), dtype=np.float32)

    def full(self, rows: Rows) -> Floats:
        return unit_length(self.target[rows])

    def to_full(self, weights: Array) -> Floats:
        return unit_length(weights)

    def activity(self, rows: Rows) -> Floats:
        return np.array(self.target[rows])

    def activity_in_context(self, row: int, around: Array, weight: float) -> Floats:
        activity: Floats = self.target[row] + np.float32(weight) * self.context[around].sum(axis=0)
        return activity

    def context_activity(self, rows: Rows) -> Floats:
        return self.context[rows]
