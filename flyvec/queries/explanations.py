"""Reading the bits: what a unit stands for, and why two hashes overlap."""

from typing import NamedTuple

import numpy as np

from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Floats, row_blocks
from flyvec.numeric.bits import unpack
from flyvec.numeric.topk import ranked
from flyvec.queries.lookup import Key, Lookup, Neighbours
from flyvec.runtime.checks import whole_number

_FREQUENT = 20_000


class SharedUnit(NamedTuple):
    unit: int
    words: list[str]


class Explanations(Lookup):
    """Units, by their words."""

    def unit_words(
        self, unit: int, topn: int = 10, restrict_vocab: int | None = _FREQUENT
    ) -> Neighbours:
        """The frequent words that excite `unit` most, with their activity.

        A model of hashes alone gives the most frequent words that have the unit.

        >>> len(wv.unit_words(7, topn=3))
        3
        """
        unit = whole_number("unit", unit, 0, self.units - 1, QueryError)
        activity = self._activity_of(np.array([unit]), restrict_vocab)[:, 0]
        return self._most_active(activity, topn)

    def explain(self, first: Key, second: Key, topn: int = 5) -> list[SharedUnit]:
        """The units that two words or hashes share, the most telling first, with their words.

        >>> len(wv.explain("bank", "river")) == wv.overlap("bank", "river")
        True
        """
        bits = [self._bits(first), self._bits(second)]
        shared = np.flatnonzero(bits[0] & bits[1])
        if (synapses := self.model.synapses) is not None:
            directions = np.array([synapses.to_dense(row) for row in np.eye(self.units)[shared]])
            if len(shared):
                fits = [directions @ synapses.to_dense(hash_bits) for hash_bits in bits]
                shared = shared[np.argsort(-np.minimum(*fits), kind="stable")]
        activity = self._activity_of(shared, _FREQUENT)
        return [
            SharedUnit(int(unit), [word for word, _ in self._most_active(column, topn)])
            for unit, column in zip(shared, activity.T, strict=True)
        ]

    def _activity_of(self, units: Array, restrict_vocab: int | None) -> Floats:
        rows = min(self._searched_rows(restrict_vocab), len(self))
        synapses, codes = self.model.synapses, self.model.codes
        activity = np.empty((rows, len(units)), dtype=np.float32)
        for block in row_blocks(rows, 4096):
            whole = synapses.activity(block) if synapses else unpack(codes[block], self.units)
            activity[block] = whole[:, units]
        return activity

    def _most_active(self, activity: Floats, topn: int) -> Neighbours:
        best = ranked(activity, whole_number("topn", topn, 0, error=QueryError))
        return [(self.index_to_key[row], float(activity[row])) for row in best if activity[row]]
