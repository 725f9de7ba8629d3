"""Everything that a `KeyedHashes` knows, as plain data."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.embedding.formulas import Formulas
from flyvec.embedding.partners import Partners
from flyvec.embedding.parts import Part, stored_parts
from flyvec.embedding.subwords import Subwords
from flyvec.embedding.weights import Factors, Synapses
from flyvec.migration.pickles import restore_model
from flyvec.numeric.arrays import Array, Codes, Floats, Ints, row_blocks
from flyvec.numeric.bits import top_k
from flyvec.storage.container import pack_strings


def frequencies(counts: Ints | None, words: int) -> Array:
    """Each word's share of the text. Without counts, their order and Zipf's law stand in."""
    amounts = 1 / np.arange(1, words + 1) if counts is None else counts
    # A word that was added by hand has a count of 0, and weighs as if it had been seen once.
    shares: Array = np.where(amounts > 0, amounts, 1) / max(amounts.sum(), 1)
    return shares


@dataclass(frozen=True, eq=False)
class Model:
    """Words, the most frequent first, with their hashes and the weights behind these."""

    words: list[str]
    counts: Ints | None
    codes: Codes
    units: int
    hash_length: int
    #: None for hashes that were imported without weights.
    synapses: Synapses | None = None
    #: How its text was split. It has no name if the words came as token lists.
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    #: How the model was made, for people to read.
    settings: dict[str, Any] = field(default_factory=dict)
    #: The `space` of the model that this one continues. None if it starts a space of its own.
    kept_space: str | None = None
    formulas: Formulas = field(default_factory=Formulas)
    #: The words' frequencies, if they no longer follow the counts: see `frequencies_after`.
    fixed_frequencies: Array | None = None
    #: What `recommend` needs beside the vectors. No hash depends on it.
    partners: Partners | None = None

    @classmethod
    def of_factors(
        cls, words: list[str], counts: Ints | None, factors: Factors, hash_length: int, **more: Any
    ) -> Self:
        """A new model with these weights, this release's formulas, and `more` of the fields."""
        formulas = Formulas.for_factors(factors, frequencies(counts, len(words)))
        shape = factors.frame.shape[1], hash_length
        return cls(words, counts, factors.codes, *shape, factors, formulas=formulas, **more)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tokenizer", Tokenizer.of(self.tokenizer))

    @property
    def space(self) -> str:
        """A name that models share only if their hashes can be compared."""
        return self.kept_space or self.fingerprint

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each word's row."""
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def rows_of(self, words: Iterable[str]) -> Ints:
        """The row of each of `words`, or -1 if it is unknown."""
        return np.array([self.rows.get(word, -1) for word in words], dtype=np.int64)

    @cached_property
    def splitter(self) -> Tokenizer:
        """The tokenizer, without the phrases that have no hash, so that their words still count."""
        return self.tokenizer.within(self.words)

    @cached_property
    def subwords(self) -> Subwords:
        """Which words share each character n-gram."""
        return Subwords(self.words, self.counts)

    @cached_property
    def frequencies(self) -> Array:
        """Each word's share of the text, by which it is weighted in contexts and sentences."""
        if self.fixed_frequencies is not None:
            return self.fixed_frequencies
        return frequencies(self.counts, len(self.words))

    @cached_property
    def word_weights(self) -> Floats:
        """How much each word counts in a context, whatever the target."""
        return self.formulas.mixing.word_weights(self.frequencies)

    def hash_of(self, activity: Array, *, compiled: bool = False) -> Codes:
        """The hash for the units' `activity`, or for each of its rows. See `bits.top_k`.

        All of a model's hashes come about so. For its words, `binarisation` chooses the hash
        first, and then adds to the activity what it takes to give that hash.
        """
        return top_k(activity, self.hash_length, compiled=compiled)

    def centroids(self) -> Floats:
        """The whole matrix: a row for each unit; V context columns, then V target columns."""
        assert self.synapses is not None
        matrix = np.empty((self.units, 2, len(self.words)), dtype=np.float32)
        for rows in row_blocks(len(self.words), 4096):
            matrix[:, 0, rows] = self.synapses.context_activity(rows).T * self.word_weights[rows]
            matrix[:, 1, rows] = self.synapses.activity(rows).T
        return matrix.reshape(self.units, -1)

    def frequencies_after(self, rows: Array, counts: Ints | None) -> Array:
        """`fixed_frequencies` for a later model, in which this one's words must weigh as here.

        `rows` has each of its words' row here, or -1 for a new word. That gets its share of the
        later `counts`; where they are None or 0, it gets the frequency of the rarest word here.
        """
        shares = np.where(rows >= 0, self.frequencies[rows], self.frequencies.min())
        if counts is not None:
            counted = (rows < 0) & (counts > 0)
            shares[counted] = counts[counted] / counts.sum()
        return shares

    @cached_property
    def parts(self) -> dict[Part, Any]:
        """What a file holds of the weights and the formulas."""
        if self.synapses is None:
            return {}
        own = {"counts": self.counts, "fixed_frequencies": self.fixed_frequencies}
        return stored_parts(self.synapses, self.formulas, **own)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a hash depends on."""
        values = [pack_strings(self.words), self.codes, self.hash_length, self.tokenizer.identity]
        for part, value in self.parts.items():
            values += [part.name, value] if part.optional else [value]
        digest = hashlib.sha256()
        for value in values:
            is_array = isinstance(value, np.ndarray)
            digest.update(np.ascontiguousarray(value).data if is_array else repr(value).encode())
        return digest.hexdigest()[:32]

    __setstate__ = restore_model
