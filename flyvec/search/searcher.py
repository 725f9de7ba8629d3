"""Exact search among hashes. A query weighs each unit; a hash scores the sum over its units."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from flyvec.numeric.arrays import Array, Codes, Ints, row_blocks
from flyvec.numeric.bits import overlaps, pack, unpack
from flyvec.numeric.topk import ranked
from flyvec.runtime.warmup import Warmup

_SCAN_ROWS = 1 << 13
_QUERIES_AT_ONCE = 64
#: A query with larger weights than this, or with fractions, is a scan.
_MOST_WEIGHT = 32


def whole_weights(weights: Array) -> Array:
    """`weights` as int16 if they are small whole numbers, which the index can add; else floats."""
    if np.all(np.abs(weights) <= _MOST_WEIGHT) and np.array_equal(weights, np.rint(weights)):
        return weights.astype(np.int16)
    return weights.astype(np.float64)


class Searcher:
    """Finds the best of `codes`: by a scan at first, and then through the bitmap index."""

    def __init__(self, codes: Codes, units: int) -> None:
        self.codes, self.units = codes, units
        self.warmup = Warmup()

    def scores(self, weights: Array, rows: int | None = None) -> Array:
        """The score of each of the first `rows` hashes, by a scan."""
        codes = self.codes[:rows]
        scores = np.zeros(len(codes), dtype=np.result_type(weights, np.int64))
        levels = set(weights.tolist()) - {0}
        for block in row_blocks(len(codes), _SCAN_ROWS):
            if len(levels) > 8:
                scores[block] = unpack(codes[block], self.units) @ weights.astype(np.float64)
            else:
                for level in levels:
                    scores[block] += level * overlaps(codes[block], pack(weights == level))
        return scores

    def scan(self, weights: Array, count: int, rows: int) -> tuple[Ints, Array]:
        """The best `count` of the first `rows` hashes and their scores. Ties go to early rows."""
        scores = self.scores(weights, rows)
        best = ranked(scores, count)
        return best, scores[best]

    def search(self, weights: Array, count: int, rows: int | None = None) -> tuple[Ints, Array]:
        """What `scan` gives for each row of `weights`. The index serves those of type int16."""
        rows = len(self.codes) if rows is None else min(rows, len(self.codes))
        count = min(count, rows)
        if not count or not len(weights):
            nothing = np.empty((len(weights), count), dtype=np.int64)
            return nothing, nothing
        if weights.dtype == np.int16 and (len(weights) > 1 or self.warmup.use_kernels()):
            return self._index(weights, rows, count)
        found = [self.scan(query, count, rows) for query in weights]
        return np.stack([best for best, _ in found]), np.stack([score for _, score in found])

    def search_in_parts(
        self, weights: Array, count: int, rows: int | None, workers: int | None
    ) -> Iterator[tuple[slice, Ints, Array]]:
        """`search` on threads. The caller can use each part while the next are searched."""
        from flyvec.runtime.threads import Pool

        if len(weights) > 1:
            self._index  # noqa: B018  # Built once, not by each thread.
        with Pool(workers, serial_blas=False) as pool:
            parts = row_blocks(len(weights), _QUERIES_AT_ONCE)
            yield from pool.map(
                lambda part: (part, *self.search(weights[part], count, rows)), parts
            )

    @cached_property
    def _index(self) -> Callable[[Array, int, int], tuple[Ints, Ints]]:
        from flyvec.search.bitmaps import best_rows, build_bitmaps

        return partial(best_rows, build_bitmaps(self.codes, self.units))
