"""Words with dense vectors, as `SkipGram` learns them."""

import dataclasses
from typing import Any

import numpy as np

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.interop.building import from_vectors
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Floats, Ints, unit_length
from flyvec.queries.keyed import Keyed
from flyvec.queries.lexicon import find
from flyvec.queries.terms import best_keys


class WordVectors(Keyed):
    """The `wv` of a `SkipGram`, which makes it. `wv[word]` is a word's vector.

    Args:
        words: The vocabulary, the most frequent first.
        counts: How often each word was seen.
        tokenizer: How the training text was split.
        vectors: A row for each word.
        by_distance: Whether similarity is minus the distance, instead of the cosine.
    """

    def __init__(
        self,
        words: list[str],
        counts: Ints,
        tokenizer: Tokenizer,
        vectors: Floats,
        by_distance: bool,
    ) -> None:
        self.index_to_key, self.key_to_index = words, {word: row for row, word in enumerate(words)}
        self.vectors, self.vector_size = vectors, vectors.shape[1]
        self._counts, self._given, self._by_distance = counts, tokenizer, by_distance

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_given" not in state:  # The first release kept only the tokenizer's name.
            self._given = Tokenizer.restored(state, [], self.index_to_key)

    def similarity(self, first: str, second: str) -> float:
        """Measure how alike two words are.

        Args:
            first: A word.
            second: Another word.

        Returns:
            Their cosine or, in a model of distances, minus their distance.

        Raises:
            UnknownWordError: If a word is not in the vocabulary.
        """
        return float(self._similarities(self[[first]], self[second])[0])

    def most_similar(self, word: str, topn: int = 10) -> list[tuple[str, float]]:
        """Find the other words that are most similar to one.

        Args:
            word: The word.
            topn: How many words to return.

        Returns:
            (word, similarity) pairs, the most similar first.

        Raises:
            UnknownWordError: If `word` is not in the vocabulary.
            QueryError: If `topn` is negative.
        """
        scores = self._similarities(self.vectors, self[word])
        return best_keys(self.index_to_key, scores, topn, {self.get_index(word)})

    def tokenize(self, text: str) -> list[str]:
        """Split a text as the training text was split.

        Args:
            text: The text.

        Returns:
            Its tokens.
        """
        return self._given.split(text)

    def to_hashes(
        self, units: int = 512, hash_length: int | None = None, seed: int = 1
    ) -> KeyedHashes:
        """Turn the vectors into hashes.

        Args:
            units: The bits in a hash.
            hash_length: The active bits in a hash. The default is an eighth of `units`.
            seed: Seeds the choice of units.

        Returns:
            A `KeyedHashes`, which has every query and can be saved.

        Raises:
            SettingsError: If an argument is out of range.
        """
        vectors = self.vectors - self.vectors.mean(axis=0) if self._by_distance else self.vectors
        model = from_vectors(self.index_to_key, vectors, units, hash_length, seed, self._counts)
        return KeyedHashes(dataclasses.replace(model, tokenizer=self._given))

    def _similarities(self, vectors: Floats, vector: Floats) -> Floats:
        if self._by_distance:
            return np.asarray(-np.linalg.norm(vectors - vector, axis=1))
        return unit_length(vectors) @ unit_length(vector)

    def _vectors(self, rows: Any) -> Floats:
        return np.array(self.vectors[rows])

    def _attribute(self, name: str) -> Ints | None:
        return self._counts if name == "count" else None

    def _find(self, key: Any) -> int:
        is_word = isinstance(key, str)
        return find(self.key_to_index, self._given, key) if is_word else super()._find(key)
