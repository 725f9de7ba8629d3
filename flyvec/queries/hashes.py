"""The base of `KeyedHashes`: a model, and how its words and hashes are read as keys."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bitarray import bitarray, frozenbitarray

from flyvec.embedding.data import Model
from flyvec.errors import QueryError, UnknownWordError
from flyvec.numeric.arrays import Array
from flyvec.numeric.bits import pack, to_bitarray, unpack
from flyvec.queries import hash_forms, lexicon
from flyvec.queries.messages import MissingWord
from flyvec.queries.scoring import Scoring
from flyvec.queries.terms import WORD_TYPES, Key, Query, Term
from flyvec.search.searcher import Searcher


class Hashes(Scoring):
    """A model's words with their hashes. Subclasses add the queries that only hashes have."""

    index_to_key: list[str]

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise QueryError(
                "KeyedHashes cannot start empty; use BioWord(sentences).wv, KeyedHashes.load(path) "
                "or KeyedHashes.from_vectors(words, vectors)"
            )
        self.model, self.searcher = model, Searcher(model.codes, model.units)
        self.index_to_key, self.key_to_index = model.words, model.rows
        self.units = self.vector_size = model.units
        self.hash_length, self.tokenizer = model.hash_length, model.tokenizer.name

    def get_hash(self, word: Key) -> frozenbitarray:
        """Give a word's hash as bits.

        >>> (wv.get_hash("cat") & wv.get_hash("dog")).count()
        34

        Args:
            word: A word, or a hash in another form.

        Returns:
            `units` bits, of which `hash_length` are set. `tobytes()` packs them for a database.

        Raises:
            UnknownWordError: If the word is unknown.
        """
        row = self._find(word)
        code = self.model.codes[row] if row >= 0 else pack(self._bits(word))
        return to_bitarray(code, self.units)

    def overlap(self, first: Key, second: Key) -> int:
        """Count the active units that two keys share.

        >>> wv.overlap("cat", wv.get_hash("dog"))
        34

        Args:
            first: A word or hash.
            second: Another.

        Returns:
            A number from 0 to `hash_length`.

        Raises:
            QueryError: If a key is no hash of this model's size.
            UnknownWordError: If a word is unknown.
        """
        return int(np.count_nonzero(self._bits(first) & self._bits(second)))

    def _vectors(self, rows: Array | slice | int) -> Array:
        return unpack(self.model.codes[rows], self.units)

    def _attribute(self, name: str) -> Array | None:
        return self.model.counts if name == "count" else None

    def _find(self, key: Any) -> int:
        if isinstance(key, str):
            return lexicon.find(self.key_to_index, self.model.splitter, key)
        return super()._find(key)

    def _missing(self, key: object) -> UnknownWordError:
        return MissingWord(key, self.index_to_key, self.model.tokenizer)

    def _term(self, key: Key) -> Term:
        if not isinstance(key, WORD_TYPES):
            return hash_forms.read_term(self.model, key)
        if (row := self._find(key)) >= 0:
            return Term(row, self._vectors(row), self.hash_length)
        if (bits := hash_forms.spelled_bits(self.model, key)) is None:
            raise self._missing(key)
        return Term(-1, bits, self.hash_length)

    def _bits(self, key: Key) -> Array:
        """The 0s and 1s of a key that must be a hash."""
        if (term := self._term(key)).is_vector and not np.isin(term.weights, (0, 1)).all():
            raise QueryError("a hash holds only 0s and 1s; for other vectors use similar_by_vector")
        return term.weights.astype(np.uint8, copy=False)

    def _is_one(self, keys: Any) -> bool:
        return isinstance(keys, bitarray) or hash_forms.is_packed(keys) or super()._is_one(keys)

    def _words_of(self, document: Iterable[Any]) -> list[Any]:
        return list(lexicon.rows(self.model, lexicon.tokens(self.model, document)))

    def _weighted(self, keys: Any, sign: int) -> Query:
        is_hash = hash_forms.listed_bits(self.model, keys) is not None
        return super()._weighted([keys] if is_hash else keys, sign)
