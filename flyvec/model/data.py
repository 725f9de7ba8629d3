"""Everything that a `KeyedHashes` knows, as plain data."""

import hashlib
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from flyvec.model.weights import Synapses
from flyvec.numeric.arrays import Codes, Ints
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

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a hash depends on."""
        parts: list[Any] = [pack_strings(self.words), self.codes, self.hash_length, self.tokenizer]
        if self.synapses is not None:
            parts += [getattr(self.synapses, part.name) for part in fields(self.synapses)]
        digest = hashlib.sha256()
        for part in parts:
            is_array = isinstance(part, np.ndarray)
            digest.update(np.ascontiguousarray(part).data if is_array else repr(part).encode())
        return digest.hexdigest()[:32]
