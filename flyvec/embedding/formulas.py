"""How a model mixes a context into a word, and the constants by which it sums a sentence.

A model keeps the formulas and constants that it was made with, so that its hashes stay
comparable. formats/README.md states them all.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.weights import Factors, Selection
from flyvec.numeric.arrays import Array, Bytes, Floats, aligned_empty, unit_length
from flyvec.numeric.bits import unpack

#: Far above the rounding of float64, and far below any gap that means something.
_TIE_BREAK = 1e-12
#: The background of sentences comes from this many of the most frequent words. A smaller
#: vocabulary gets zeros, as it would cancel the very words of a sentence.
_COMMON_WORDS = 1024
#: The loops of `window_sums` run at full speed over multiples of this many numbers.
_STRIDE = 64


class WindowWeights(NamedTuple):
    """A context formula in the form that `window_sums` takes, with a row for each distinct word."""

    #: A context word adds `added * weights * (1 + cosine of the vectors) ** attention`.
    added: Floats
    weights: Floats
    vectors: Floats
    attention: int
    #: That is multiplied by this, if the context word is the same word as the target.
    repeats: float
    #: A context is divided by its length in the columns from this one on, if there are any.
    length_from: int
    #: A target's own activity is `own + boosts * bits`. `added` starts with the same units.
    own: Floats
    boosts: Floats
    bits: Bytes


@dataclass(frozen=True)
class PlainSum:
    """The published formula for contexts, with `Tables`: all context words count the same."""

    def word_weights(self, frequencies: Array) -> Floats:
        """How much each word counts in a context, whatever the target."""
        return np.ones(len(frequencies), dtype=np.float32)

    def activity(
        self, synapses: Any, row: int, around: Array, weights: Floats, weight: float
    ) -> Floats:
        """The activity of the word at `row`, whose context `around` counts `weight` times it.

        `weights` are the `word_weights` of the context's words.
        """
        context = synapses.context[around].sum(axis=0)
        activity: Floats = synapses.target[row] + np.float32(weight) * context
        return activity

    def for_windows(
        self, synapses: Any, rows: Array, weights: Floats, weight: float
    ) -> WindowWeights:
        """The same formula for the kernel, for the words at `rows`, which have `weights`."""
        context, target = synapses.context[rows], synapses.target[rows]
        no_vectors, units = aligned_empty(np.float32, len(rows), 0), target.shape[1]
        no_bits = np.zeros(target.shape, np.uint8)
        return WindowWeights(context, weights, no_vectors, 0, 1.0, units, target, weights, no_bits)


@dataclass(frozen=True)
class Attention:
    """Contexts with `Factors`: a word counts more if it is rare, or similar to the target."""

    #: A context word weighs `smoothing / (smoothing + its frequency)` (Arora et al. 2017),
    smoothing: float
    #: times `(1 + its cosine with the target) ** attention`.
    attention: int
    #: In a context of weight w, `exp(-fading * w)` of the boosts is left. They were chosen
    #: for the word without a context, and only add noise to it in one.
    fading: float
    #: As the boosts fade, a vector's numbers shrink, the last by `exp(-taper)`. Plain top-k keeps
    #: more of a vector that has fewer strong directions.
    taper: float
    #: How much the target counts where it comes again in its own context.
    repeats: float

    def word_weights(self, frequencies: Array) -> Floats:
        return (self.smoothing / (self.smoothing + frequencies)).astype(np.float32)

    def tapered(self, synapses: Factors, rows: Selection, weight: float) -> Floats:
        """The words' vectors in a context of `weight`, of unit length."""
        width = len(synapses.frame)
        slope = self.taper * (1 - math.exp(-self.fading * weight)) / width
        scales = np.exp(-slope * np.arange(width)).astype(np.float32)
        return unit_length(synapses.vectors[rows] * scales)

    def faded_boosts(self, synapses: Factors, rows: Selection, weight: float) -> Floats:
        """The words' boosts in a context of `weight`."""
        return synapses.boosts[rows] * np.float32(math.exp(-self.fading * weight))

    def activity(
        self, synapses: Any, row: int, around: Array, weights: Floats, weight: float
    ) -> Floats:
        own = slice(row, row + 1)
        (target,), vectors = (self.tapered(synapses, rows, weight) for rows in (own, around))
        shares = weights * (1 + vectors @ target) ** self.attention
        shares[around == row] *= self.repeats
        mixed = target + np.float32(weight) * unit_length(shares @ vectors)
        activity: Floats = mixed @ synapses.frame
        bits = unpack(synapses.codes[row], len(activity))
        return activity + bits * self.faded_boosts(synapses, own, weight)

    def for_windows(
        self, synapses: Any, rows: Array, weights: Floats, weight: float
    ) -> WindowWeights:
        width, units = synapses.frame.shape
        vectors = aligned_empty(np.float32, len(rows), width + -width % _STRIDE)
        vectors[:, :width], vectors[:, width:] = self.tapered(synapses, rows, weight), 0
        own = aligned_empty(np.float32, len(rows), units)
        np.matmul(vectors[:, :width], synapses.frame, out=own)
        # Through a tight frame, a context keeps its length. Otherwise its vector is summed too.
        added, length_from = (own, 0) if synapses.is_tight else (np.hstack([own, vectors]), units)
        constants = self.attention, float(self.repeats), length_from
        boosts = self.faded_boosts(synapses, rows, weight)
        bits = unpack(synapses.codes[rows], units)
        return WindowWeights(added, weights, vectors, *constants, own, boosts, bits)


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
class Distinctive:
    """The constants of a hash that sums each word's activity and signature, weighted by rarity.

    A signature is a random direction that depends on the spelling alone. So unknown words count,
    and further training changes a sentence's hash little.
    """

    #: The length of a word's signature, where its activity has 1.
    signature: float = 1.7
    #: A word of frequency f weighs `s / (s + f)` (Arora et al. 2017), or `log(f) ** 2` if s is 0.
    sentence_smoothing: float = 5e-4
    #: If 1, words that begin alike share part of their signatures, a word counts once, and only
    #: its strong units count: its hash, or its squared positive activity in the `sentence_frame`.
    stems: int = 1
    #: If there is one, a word's activity is its vector times this, with no boost.
    sentence_frame: Floats | None = None
    #: A word's weight is multiplied by `exp(salience * the last number of its vector)`.
    salience: float = 0.0


class Formulas(NamedTuple):
    """A model's formulas, with their constants. The defaults suit `Tables`."""

    #: What contextual hashes take by default.
    context_weight: float = 1.0
    context_window: int = 5
    mixing: PlainSum | Attention = PlainSum()
    #: The mean `rank_weights` of running text. The plain sum takes them off each word's, or the
    #: units of common words would be active in all sentences. None: it sums sharpened activity.
    background: Floats | None = None
    distinctive: Distinctive = Distinctive()
    #: 1 if a sentence's hash is distinctive unless the caller says otherwise, or else 0.
    distinctive_by_default: int = 1

    @classmethod
    def for_factors(cls, factors: Factors, frequencies: Array) -> Self:
        """The formulas of a new model, whose most frequent words come first."""
        mixing = Attention(smoothing=3e-3, attention=4, fading=6.0, taper=0.0, repeats=0.0)
        shares = frequencies[:_COMMON_WORDS, None]
        terms = rank_weights(factors.vectors[:_COMMON_WORDS], factors.frame)
        background = (shares * terms).sum(axis=0) / shares.sum() * (len(shares) == _COMMON_WORDS)
        return cls(0.5, 20, mixing, background.astype(np.float32))
