"""Words with dense vectors, as `SkipGram` learns them."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import QueryError
from flyvec.interop.building import from_vectors
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Floats, Ints, ranked, unit_length
from flyvec.queries.lexicon import Lexicon
from flyvec.runtime.checks import whole_number


class WordVectors(Lexicon):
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
        super().__init__(words, counts, tokenizer)
        self.vectors, self.vector_size, self._by_distance = vectors, vectors.shape[1], by_distance

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_given" not in state:  # The first release kept only the tokenizer's name.
            words = state["index_to_key"]
            super().__init__(words, state["_counts"], Tokenizer.restored(state, [], words))
        vars(self).update(state)

    def __getitem__(self, keys: str | Iterable[str]) -> Floats:
        if isinstance(keys, str) or not isinstance(keys, Iterable):
            return np.array(self.vectors[self.get_index(keys)])
        return self.vectors[list(map(self.get_index, keys))]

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
        topn, own = whole_number("topn", topn, 0, error=QueryError), self.get_index(word)
        scores = self._similarities(self.vectors, self[word])
        best = [row for row in ranked(scores, topn + 1) if row != own][:topn]
        return [(self.index_to_key[row], float(scores[row])) for row in best]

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
        return KeyedHashes(dataclasses.replace(model, tokenizer=self.splitter))

    def _similarities(self, vectors: Floats, vector: Floats) -> Floats:
        scores: Floats = (
            -np.linalg.norm(vectors - vector, axis=1)
            if self._by_distance
            else unit_length(vectors) @ unit_length(vector)
        )
        return scores
