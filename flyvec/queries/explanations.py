"""Reading the bits: what a unit stands for, and why two hashes overlap."""

from typing import NamedTuple

import numpy as np

from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, row_blocks
from flyvec.queries.hashes import Hashes
from flyvec.queries.terms import Key, Neighbours, best_keys
from flyvec.runtime.checks import whole_number

#: How many of the most frequent words are candidates for describing a unit.
FREQUENT = 20_000


class SharedUnit(NamedTuple):
    """A unit that two hashes share, and the words that excite it most."""

    unit: int
    words: list[str]


class Explanations(Hashes):
    """Adds the queries that tell what bits stand for."""

    def unit_words(
        self, unit: int, topn: int = 10, restrict_vocab: int | None = FREQUENT
    ) -> Neighbours:
        """List the words that excite a unit most.

        >>> len(wv.unit_words(7, topn=3))
        3

        Args:
            unit: The unit's number, from 0.
            topn: How many words to return.
            restrict_vocab: Look only at so many of the first rows. None looks at all.

        Returns:
            (word, activity) pairs, the highest first. A model of hashes alone gives the most
            frequent words that have the unit.

        Raises:
            QueryError: If a number is out of range.
        """
        units = np.array([whole_number("unit", unit, 0, self.units - 1, QueryError)])
        return self._most_active(units, topn, restrict_vocab)[0]

    def explain(self, first: Key, second: Key, topn: int = 5) -> list[SharedUnit]:
        """List the units that two keys share.

        >>> len(wv.explain("bank", "river")) == wv.overlap("bank", "river")
        True

        Args:
            first: A word or hash.
            second: Another.
            topn: How many words describe each unit.

        Returns:
            (unit, words) pairs, the most telling first. The words are those of `unit_words`.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        bits = self._bits(first), self._bits(second)
        shared = np.flatnonzero(bits[0] & bits[1])
        if (synapses := self.model.synapses) is not None and len(shared):
            directions = np.array([synapses.to_full(np.arange(self.units) == u) for u in shared])
            fits = [directions @ synapses.to_full(hash_bits) for hash_bits in bits]
            shared = shared[np.argsort(-np.minimum(*fits), kind="stable")]
        found = zip(shared.tolist(), self._most_active(shared, topn, FREQUENT), strict=True)
        return [SharedUnit(unit, list(dict(words))) for unit, words in found]

    def _most_active(self, units: Array, topn: int, restrict: int | None) -> list[Neighbours]:
        """For each of `units`, the words that excite it most or, without weights, that have it."""
        synapses, rows = self.model.synapses, len(self._searched(restrict))
        activity_of = synapses.activity if synapses else self._vectors
        blocks = [activity_of(block)[:, units] for block in row_blocks(rows, 4096)]
        columns = np.concatenate(blocks, dtype=np.float32).T
        found = (best_keys(self.index_to_key, column, topn) for column in columns)
        return [[(word, level) for word, level in words if level] for words in found]
