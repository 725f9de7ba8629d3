"""The queries that search all rows for the neighbours of a key."""

from abc import abstractmethod
from collections.abc import Iterable
from numbers import Real
from typing import Any, overload

import numpy as np

from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Floats
from flyvec.queries.comparing import Comparing
from flyvec.queries.terms import Key, Neighbours, Query, best_keys, best_rows, named
from flyvec.runtime.checks import real_number, whole_number

Keys = Key | Iterable[Key | tuple[Key, float]] | None


class Searching(Comparing):
    """Adds the queries that search. A subclass says how all rows are scored."""

    @overload
    def most_similar(
        self, positive: Keys = None, negative: Keys = None, topn: int = 10, *more: Any, **rest: Any
    ) -> Neighbours: ...

    @overload
    def most_similar(
        self, positive: Keys = None, negative: Keys = None, *, topn: None, **rest: Any
    ) -> Floats: ...

    def most_similar(  # type: ignore[misc]  # The overloads abridge the arguments.
        self,
        positive: Keys = None,
        negative: Keys = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: object = None,
        *,
        rerank: bool | None = None,
    ) -> Neighbours | Floats:
        """Find the words that are most similar to a query.

        >>> "her" in dict(wv.most_similar(["his", "she"], ["he"], topn=3))
        True

        Args:
            positive: A key, or several keys or (key, weight) pairs, which are added. A key may also
                be a vector of `vector_size` numbers. Beside it, a word has length 1.
            negative: The same, for keys that are subtracted. As in gensim, a weight here carries
                its own sign, so it must not be above 0.
            topn: How many words to return. None returns the similarity of every searched word.
            clip_start: The first row to search.
            clip_end: The row before which the search stops.
            restrict_vocab: Search only so many of the first rows, whatever the clips say. These
                are the most frequent words, but that further training puts new ones last.
            indexer: gensim's approximate index. It must be None.
            rerank: For hashes. True orders the best 200 (or `10 * topn`) by the cosines of their
                dense vectors, and returns these. False goes by the hashes alone, and ties go to the
                earlier row. By default, several keys are reranked, and one key gets its overlaps,
                with ties in the order of the dense cosine.

        Returns:
            (word, similarity) pairs, the most similar first, without the query's own words.

        Raises:
            QueryError: If there is no key, or a key or number is malformed.
            UnknownWordError: If a word is unknown.
        """
        if indexer is not None:
            raise QueryError("most_similar searches all words exactly; leave out indexer")
        query, own = self._query(positive, negative)
        rows = self._searched(restrict_vocab, clip_start, clip_end)
        if topn is None:
            return self._similarities(query, rows, rerank)
        topn = whole_number("topn", topn, 0, error=QueryError)
        best, scores = self._nearest(query, topn, len(own), rows, rerank)
        return named(self.index_to_key, best, scores, own)[:topn]

    def most_similar_cosmul(
        self,
        positive: Keys = None,
        negative: Keys = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """Find words by 3CosMul (Levy and Goldberg 2014), which multiplies the similarities.

        >>> "queen" in dict(wv.most_similar_cosmul(["king", "woman"], ["man"], topn=3))
        True

        Args:
            positive: A key, or several, whose similarities are multiplied. A vector that is longer
                than 1 is scaled to that length.
            negative: Keys by whose similarities the product is divided.
            topn: How many words to return. None returns the score of every searched word.
            restrict_vocab: Search only so many of the first rows.

        Returns:
            (word, score) pairs, the highest first, without the query's own words.

        Raises:
            QueryError: If there is no key, or a key or number is malformed.
            UnknownWordError: If a word is unknown.
        """
        (query, own), rows = self._query(positive, negative), self._searched(restrict_vocab)
        above, below = np.ones((2, len(rows)))
        for term, weight in query:
            cosines = self._similarities([(term, 1)], rows).clip(-1, 1)
            product = above if weight > 0 else below
            length = min(term.length, 1) if term.is_vector else 1
            product *= ((1 + length * cosines) / 2) ** abs(weight)
        scores = (above / (below + 1e-6)).astype(np.float32)
        return scores if topn is None else best_keys(self.index_to_key, scores, topn, own)

    def similar_by_key(
        self, key: Key, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """Call `most_similar` with one key.

        Args:
            key: A key.
            topn: How many words to return.
            restrict_vocab: Search only so many of the first rows.

        Returns:
            (word, similarity) pairs, the most similar first.

        Raises:
            UnknownWordError: If the word is unknown.
        """
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """Call `most_similar` with one word.

        Args:
            word: A word.
            topn: How many words to return.
            restrict_vocab: Search only so many of the first rows.

        Returns:
            (word, similarity) pairs, the most similar first.

        Raises:
            UnknownWordError: If the word is unknown.
        """
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: Array, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """Call `most_similar` with one vector.

        Args:
            vector: Any `vector_size` numbers, such as `wv["king"] - wv["man"]`.
            topn: How many words to return.
            restrict_vocab: Search only so many of the first rows.

        Returns:
            (word, similarity) pairs, the most similar first.

        Raises:
            QueryError: If the vector has another length, or is not finite.
        """
        return self.similar_by_key(vector, topn, restrict_vocab)

    def distances(self, word_or_vector: Key, other_words: Iterable[Key] = ()) -> Floats:
        """Give the cosine distances from one key to several.

        Args:
            word_or_vector: A key.
            other_words: Other keys. If there are none, all words.

        Returns:
            A distance for each of them, in their order.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        term = self._term(word_or_vector)
        if others := self._listed(other_words, "distances", may_be_empty=True):
            return 1 - np.array([term.cosine(self._term(key)) for key in others], np.float32)
        return 1 - self._similarities([(term, 1)], range(len(self)))

    def closer_than(self, key1: Key, key2: Key) -> list[Any]:
        """List the words that are more similar to one key than another key is.

        Args:
            key1: The key to measure from.
            key2: The key to beat.

        Returns:
            Those words, in the order of their rows, without `key1`.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        term, other = self._term(key1), self._term(key2)
        scores = self._similarities([(term, 1)], range(len(self)))
        bar = scores[other.row] if other.row >= 0 else np.float32(term.cosine(other))
        return [self.index_to_key[row] for row in np.flatnonzero(scores > bar) if row != term.row]

    def words_closer_than(self, word1: Key, word2: Key) -> list[Any]:
        """Call `closer_than` by its older name.

        Args:
            word1: The key to measure from.
            word2: The key to beat.

        Returns:
            The words that are more similar to `word1` than `word2` is.
        """
        return self.closer_than(word1, word2)

    def rank(self, key1: Key, key2: Key) -> int:
        """Find one key's place among the neighbours of another.

        Args:
            key1: The key whose neighbours count.
            key2: The key to place.

        Returns:
            The place, from 1. Equally similar words share theirs.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        return len(self.closer_than(key1, key2)) + 1

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Relate a similarity to those of the first key's neighbours (Leeuwenberg et al. 2016).

        Args:
            wa: A key.
            wb: Another.
            topn: How many neighbours of `wa` count.

        Returns:
            `similarity(wa, wb)` over the sum of the neighbours' similarities.

        Raises:
            QueryError: If `wa` has no neighbour.
            UnknownWordError: If a word is unknown.
        """
        if not (total := sum(score for _, score in self.similar_by_key(wa, topn))):
            raise QueryError(f"{wa!r:.60} has no neighbour to compare with; use similarity")
        return self.similarity(wa, wb) / total

    @abstractmethod
    def _similarities(self, query: Query, rows: range, rerank: bool | None = False) -> Floats:
        """The similarity of each of `rows` to `query`."""

    def _nearest(
        self, query: Query, topn: int, spare: int, rows: range, rerank: bool | None
    ) -> tuple[Array, Array]:
        """At least the `topn + spare` best of `rows`, the best first, and their similarities."""
        scores = self._similarities(query, rows)
        best = best_rows(scores, topn + spare)
        return best + rows.start, scores[best]

    def _searched(self, restrict: int | None, start: int = 0, end: int | None = None) -> range:
        """The rows to search. As in gensim, `restrict` overrules the other two, and 0 is none."""
        rows = range(len(self))
        if restrict:
            return rows[: whole_number("restrict_vocab", restrict, error=QueryError)]
        rows = rows[: whole_number("clip_end", end, error=QueryError)] if end else rows
        return rows[whole_number("clip_start", start, 0, error=QueryError) :] if start else rows

    def _query(self, positive: Keys, negative: Keys) -> tuple[Query, set[int]]:
        """The weighted terms, and the rows of their words, which an answer leaves out."""
        if not (query := self._weighted(positive, 1) + self._weighted(negative, -1)):
            raise QueryError("most_similar has no key to start from; pass a word")
        return query, {term.row for term, _ in query if term.row >= 0}

    def _weighted(self, keys: Any, sign: int) -> Query:
        """Read `positive` (sign 1) or `negative` (sign -1): a key, keys, or (key, weight) pairs."""
        if keys is None:
            return []
        is_vector = isinstance(keys, np.ndarray) and keys.ndim == 1 and keys.dtype.kind in "iu"
        query: Query = []
        for key in [keys] if is_vector or self._is_one(keys) else keys:
            weight: float = sign
            is_pair = isinstance(key, (tuple, list)) and len(key) == 2 and not self._is_one(key)
            if is_pair and isinstance(key[1], Real):
                key, weight = key[0], real_number("a key's weight", key[1], -1e9, 1e9, QueryError)
            if weight > 0 > sign:
                raise QueryError(
                    f"{key!r:.60} is in negative with the weight {weight:g}, which gensim would "
                    f"add; pass {-weight:g} to subtract it, or move it to positive"
                )
            query.append((self._term(key), weight))
        return query
