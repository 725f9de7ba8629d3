"""Everything that a `KeyedHashes` knows, as plain data."""

import hashlib
import itertools
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from flyvec.corpus.tokenizer import Function, Tokenizer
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
    #: How its text was split. It has no name if the words came as token lists.
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    #: How the model was made, for people to read.
    settings: dict[str, Any] = field(default_factory=dict)
    #: The `space` of the model that this one continues. None if it starts a space of its own.
    kept_space: str | None = None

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
        parts: list[Any] = [pack_strings(self.words), self.codes, self.hash_length]
        parts.append(self.tokenizer.identity)
        if self.synapses is not None:
            required = (part.name for part in fields(self.synapses) if part.default is MISSING)
            parts += [getattr(self.synapses, name) for name in required]
            parts += itertools.chain(*self.synapses.optional_parts().items())
        digest = hashlib.sha256()
        for part in parts:
            is_array = isinstance(part, np.ndarray)
            digest.update(np.ascontiguousarray(part).data if is_array else repr(part).encode())
        return digest.hexdigest()[:32]

    def __reduce__(self) -> tuple[Any, ...]:
        from flyvec.model.file import to_bytes

        return _from_bytes, (to_bytes(self), self.tokenizer.function)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Load a pickle of the first release, which holds the fields and the tokenizer's name."""
        tokenizer = Tokenizer.restored(state, [], state["words"])
        self.__dict__.update(state, tokenizer=tokenizer)


def _from_bytes(data: bytes, function: Function | None) -> Model:
    """Pickles name this function, so it must stay here."""
    from flyvec.model.file import container_of, read_model

    model = read_model(container_of(data))
    return replace(model, tokenizer=model.tokenizer.given(function))
