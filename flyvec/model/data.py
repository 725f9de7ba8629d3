"""Everything that a `KeyedHashes` knows, as plain data."""

import hashlib
from dataclasses import MISSING, dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from flyvec.model.subwords import Subwords
from flyvec.model.weights import Synapses, frequencies
from flyvec.numeric.arrays import Array, Codes, Ints
from flyvec.storage.strings import pack_strings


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
    #: None if the words came as token lists.
    tokenizer: str | None = None
    #: How the model was made, for people to read.
    settings: dict[str, Any] = field(default_factory=dict)
    #: The `space` of the model that this one continues. None if it starts a space of its own.
    kept_space: str | None = None

    @property
    def space(self) -> str:
        """A name that models share only if their hashes can be compared."""
        return self.kept_space or self.fingerprint

    @cached_property
    def subwords(self) -> Subwords:
        """Which words share each character n-gram."""
        return Subwords(self.words, self.counts)

    @cached_property
    def frequencies(self) -> Array:
        """Each word's share of the text, by which it is weighted in contexts and sentences."""
        if self.synapses is not None and self.synapses.fixed_frequencies is not None:
            return self.synapses.fixed_frequencies
        return frequencies(self.counts, len(self.words))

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
    def fingerprint(self) -> str:
        """A digest of all that a hash depends on."""
        parts: list[Any] = [pack_strings(self.words), self.codes, self.hash_length, self.tokenizer]
        if self.synapses is not None:
            # Optional parts count only if they are set, so that older models keep their digests.
            for part in fields(self.synapses):
                value = getattr(self.synapses, part.name)
                if part.default is MISSING:
                    parts.append(value)
                elif value is not part.default:
                    parts += [part.name, value]
        digest = hashlib.sha256()
        for part in parts:
            is_array = isinstance(part, np.ndarray)
            digest.update(np.ascontiguousarray(part).data if is_array else repr(part).encode())
        return digest.hexdigest()[:32]
