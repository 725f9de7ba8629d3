"""The queries that compare given keys with each other."""

import logging
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from flyvec.errors import QueryError, require
from flyvec.numeric.arrays import Array, Floats, unit_length
from flyvec.queries.keyed import Keyed
from flyvec.queries.terms import Key

logger = logging.getLogger(__name__)


class Comparing(Keyed):
    """Adds the queries that compare given keys. Wherever they take a word, they take a vector."""

    def similarity(self, w1: Key, w2: Key) -> float:
        """Give the cosine of two keys. For hashes, that is their overlap over the hash length.

        >>> wv.similarity("cat", "dog") == wv.overlap("cat", "dog") / wv.hash_length
        True

        Args:
            w1: A key.
            w2: Another.

        Returns:
            1 for equal keys. Unrelated vectors get about 0, and hashes `hash_length / units`.

        Raises:
            QueryError: If a hash or vector is not of this model's size.
            UnknownWordError: If a word is unknown.
        """
        return self._term(w1).cosine(self._term(w2))

    def distance(self, w1: Key, w2: Key) -> float:
        """Give the cosine distance between two keys.

        Args:
            w1: A key.
            w2: Another.

        Returns:
            `1 - similarity(w1, w2)`.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Iterable[Key], ws2: Iterable[Key]) -> float:
        """Compare two sets of words. Unknown words are left out, and logged.

        Args:
            ws1: Some keys.
            ws2: Others.

        Returns:
            The cosine between the two sets' mean vectors. If a set has no known word, 0, with a
            warning.

        Raises:
            QueryError: If a set is empty.
        """
        sets = [self._listed(keys, "n_similarity") for keys in (ws1, ws2)]
        self._known(sets[0] + sets[1], "n_similarity")
        first, second = (self.get_mean_vector(keys, None, False, True) for keys in sets)
        return float(first @ second)

    def most_similar_to_given(self, key1: Key, keys_list: Iterable[Key]) -> Any:
        """Choose the most similar among some keys.

        Args:
            key1: A key.
            keys_list: The keys to choose from.

        Returns:
            The first of those that are most similar to `key1`.

        Raises:
            QueryError: If there are none to choose from.
            UnknownWordError: If a word is unknown.
        """
        keys, term = self._listed(keys_list, "most_similar_to_given"), self._term(key1)
        return max(keys, key=lambda key: term.cosine(self._term(key)))

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[float, Any]]:
        """Order words by how near they are to their mean. Unknown words are left out, and logged.

        Args:
            words: Several words.
            use_norm: Whether to scale each vector to length 1, which makes the scores cosines.

        Returns:
            (score, word) pairs, the most central first.

        Raises:
            QueryError: If no word is known.
        """
        keys = self._listed(words, "ranking by centrality")
        if not (terms := self._known(keys, "ranking by centrality")):
            raise QueryError(f"the model knows none of {keys!r:.200}; pass a known word")
        vectors = np.array([t.weights / (t.length if use_norm else 1) for t in terms.values()])
        total = vectors.sum(axis=0)
        # Rounding makes equally central hashes tie exactly, whatever the order of the sums.
        scores = (vectors @ total / (np.linalg.norm(total) or 1)).astype(np.float32)
        scored = zip(scores.tolist(), (keys[place] for place in terms), strict=True)
        return sorted(scored, key=lambda pair: (pair[0], str(pair[1])), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Any:
        """Find the odd one out. Unknown words are left out, and logged.

        >>> wv.doesnt_match(["breakfast", "lunch", "dinner", "volcano"])
        'volcano'

        Args:
            words: Several words.

        Returns:
            The one that is least like the others.

        Raises:
            QueryError: If no word is known.
        """
        return self.rank_by_centrality(words)[-1][1]

    def wmdistance(
        self, document1: Iterable[Any], document2: Iterable[Any], norm: bool = True
    ) -> float:
        """Give the Word Mover's Distance (Kusner et al. 2015). Unknown words are left out.

        Args:
            document1: Text, or its tokens.
            document2: Another.
            norm: Whether to scale the vectors to length 1.

        Returns:
            The least cost of moving one text's words onto the other's. It is infinite if a text has
            no known word.

        Raises:
            MissingDependencyError: If POT is not installed.
        """
        transport, shares, vectors = require("ot", "POT", "wmdistance"), [], []
        from scipy.spatial.distance import cdist

        for document in (document1, document2):
            if not (terms := self._known(self._words_of(document)).values()):
                logger.warning("%.80r has no known word, so its distance is infinite", document)
                return math.inf
            rows = [term.weights / (term.length if norm else 1) for term in terms]
            distinct, counts = np.unique(rows, axis=0, return_counts=True)
            vectors.append(distinct)
            shares.append(counts / counts.sum())
        return float(transport.emd2(*shares, cdist(*vectors)))

    @staticmethod
    def cosine_similarities(vector_1: Array, vectors_all: Array) -> Floats:
        """Give the cosines between one vector and several.

        Args:
            vector_1: A vector, such as `wv[word]`.
            vectors_all: A matrix with a vector in each row, such as `wv[words]`.

        Returns:
            A cosine for each row.

        Raises:
            QueryError: If the shapes do not fit.
        """
        try:
            return unit_length(vectors_all) @ unit_length(vector_1)
        except (TypeError, ValueError):
            raise QueryError(
                "cosine_similarities takes a vector and a matrix with rows of its length; "
                "pass wv[word] and wv[words]"
            ) from None

    def _words_of(self, document: Iterable[Any]) -> list[Any]:
        """The keys in a text, or in a list of tokens."""
        return document.split() if isinstance(document, str) else list(document)
