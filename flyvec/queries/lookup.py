"""Looking up hashes, and comparing two."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from bitarray import bitarray, frozenbitarray

from flyvec.errors import QueryError
from flyvec.model.data import Model
from flyvec.model.weights import Synapses
from flyvec.numeric.arrays import Array, Codes, Floats
from flyvec.numeric.bits import from_bitarray, to_bitarray, unpack
from flyvec.queries.lexicon import Lexicon
from flyvec.runtime.checks import whole_number

Word = str | int
#: A word, its row, or a hash: a bitarray or an array with a number for each unit.
Key = Word | bitarray | Array
Neighbours = list[tuple[str, float]]
WORD_TYPES = (str, int, np.integer)


class Lookup(Lexicon):
    """Words' hashes."""

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise QueryError(
                "KeyedHashes cannot start empty; use BioWord(sentences).wv, KeyedHashes.load(path) "
                "or KeyedHashes.from_vectors(words, vectors)"
            )
        super().__init__(model.words, model.counts, model.tokenizer)
        self.model = model
        self.units = self.vector_size = model.units
        self.hash_length = model.hash_length

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)

    def __repr__(self) -> str:
        shape = f"{len(self)} words, {self.hash_length} of {self.units} units"
        return f"<{type(self).__name__}: {shape}>"

    def __getitem__(self, keys: Word | Iterable[Word]) -> Floats:
        """A word's hash as 0s and 1s, or a row for each of several.

        >>> wv["cat"].shape, wv[["cat", "dog"]].shape
        ((512,), (2, 512))
        """
        single = isinstance(keys, WORD_TYPES) or not isinstance(keys, Iterable)
        rows = self.get_index(keys) if single else list(map(self.get_index, keys))  # type: ignore[arg-type]
        return unpack(self.model.codes[rows], self.units).astype(np.float32)

    @property
    def fingerprint(self) -> str:
        """Changes whenever a hash may have. Keep it beside the hashes that you store."""
        return self.model.fingerprint

    @property
    def packed(self) -> Codes:
        """All hashes, read-only, as `np.packbits` packs them: `units / 8` bytes a row."""
        codes = self.model.codes.view()
        codes.flags.writeable = False
        return codes

    @cached_property
    def vectors(self) -> Floats:
        """All hashes as a read-only 0/1 matrix. It takes 32 times the memory of `packed`."""
        vectors = unpack(self.model.codes, self.units).astype(np.float32)
        vectors.flags.writeable = False
        return vectors

    def get_hash(self, word: Word) -> frozenbitarray:
        """A word's hash as bits.

        >>> (wv.get_hash("cat") & wv.get_hash("dog")).count()
        32
        """
        return to_bitarray(self.model.codes[self.get_index(word)], self.units)

    def get_activity(self, word: Word) -> Floats:
        """The units' activity for a word. Its hash marks the `hash_length` highest.

        >>> wv.get_hash("cat")[wv.get_activity("cat").argmax()]
        1
        """
        row = self.get_index(word)
        activity: Floats = self._synapses("get_activity").activity(slice(row, row + 1))[0]
        return activity

    def get_dense(self, word: Word) -> Floats:
        """The dense vector, of unit length, that a word's hash was made from.

        >>> wv.get_dense("cat").shape
        (100,)
        """
        row = self.get_index(word)
        vector: Floats = self._synapses("get_dense").dense(slice(row, row + 1))[0]
        return vector

    def overlap(self, first: Key, second: Key) -> int:
        """How many active units two words or hashes share.

        >>> wv.overlap("cat", wv.get_hash("dog"))
        32
        """
        return int(np.count_nonzero(self._bits(first) & self._bits(second)))

    def similarity(self, w1: Key, w2: Key) -> float:
        """The overlap as a share of the hash length: 1 for equal hashes.

        >>> wv.similarity("cat", "dog")
        0.5
        """
        return self.overlap(w1, w2) / self.hash_length

    def _synapses(self, purpose: str) -> Synapses:
        if self.model.synapses is None:
            raise QueryError(
                f"{purpose} needs weights, and this model was imported as hashes alone; "
                "train a model, or import dense vectors"
            )
        return self.model.synapses

    def _searched_rows(self, restrict_vocab: int | None) -> int:
        if restrict_vocab is None:
            return len(self)
        return whole_number("restrict_vocab", restrict_vocab, error=QueryError)

    def _weights(self, key: Key) -> Array:
        """A number for each unit: uint8 for a word or a bitarray, and floats for an array."""
        if isinstance(key, WORD_TYPES):
            return unpack(self.model.codes[self.get_index(key)], self.units)
        weights: Array
        if isinstance(key, bitarray):
            weights = from_bitarray(key)
        else:
            try:
                weights = np.asarray(key, dtype=np.float64)
            except (TypeError, ValueError):
                weights = np.array(np.nan)
        if weights.shape != (self.units,) or not np.isfinite(weights).all():
            raise QueryError(
                f"a key must be a word, or a hash of {self.units} bits or finite numbers, and this "
                f"is a {type(key).__name__} of shape {weights.shape}; pass a hash of this model"
            )
        return weights

    def _bits(self, key: Key) -> Array:
        weights = self._weights(key)
        if weights.dtype != np.uint8 and not np.isin(weights, (0, 1)).all():
            raise QueryError("a hash holds only 0s and 1s; for other vectors use similar_by_vector")
        return weights.astype(np.uint8, copy=False)
