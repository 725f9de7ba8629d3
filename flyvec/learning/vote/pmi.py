"""Pointwise mutual information (PMI) of each word with its contexts, and its principal components.

Where chance would give a cell the count e, its smoothed PMI is
`log((count + e + prior) / (2e + prior))`: about 0 wherever there is little evidence. Its
positive PMI is `max(log(count / (e + prior)), 0)`, which keeps a table of words sparse.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.binarisation import quantised
from flyvec.errors import nothing_to_learn
from flyvec.learning.vote.table import Row, Table, decode
from flyvec.numeric.arrays import Array, Floats, map_rows, read_only, row_blocks, unit_length
from flyvec.numeric.pca import whitened_axes
from flyvec.runtime.jit import bits_float, float_bits, float_kernel, inline, prefetch
from flyvec.runtime.threads import Pool

#: A table of up to so many columns gets smoothed PMI. A wider one is a table of words.
MOST_CLUSTERS = 1024
#: Each component is divided by this power of its eigenvalue; 0.5 would make all equal.
WHITENING = 0.4
#: For a table of words: the steps of subspace iteration, and a prior that only prevents 1 / 0.
_STEPS, _WORDS_PRIOR = 3, 1e-3
#: The row totals at which the projection of an empty row is tabulated: four to each doubling.
_TOTALS = np.exp2(np.arange(256, dtype=np.float32) / 4)


@dataclass(frozen=True, eq=False)
class Projection:
    """From a word's row of counts to its PMI, times a matrix of axes."""

    #: Each column's share of all counts.
    shares: Floats
    prior: float
    #: Row c of the matrix is `scales[c] * axes[c]`. Bytes stay in the cache where floats would not.
    axes: NDArray[np.int8]
    scales: Floats

    def onto(self, axes: Floats) -> "Projection":
        """The same PMI, times other `axes`."""
        peaks = np.abs(axes).max(axis=1)
        return Projection(self.shares, self.prior, quantised(axes), peaks / (peaks.max() or 1))

    @classmethod
    def without_axes(cls, table: Table, prior: float) -> "Projection":
        sums = table.column_sums()
        prior = prior if table.columns <= MOST_CLUSTERS else _WORDS_PRIOR
        return cls(
            (sums / sums.sum()).astype(np.float32), prior, np.empty(0, "i1"), np.empty(0, "f4")
        )

    def __call__(self, table: Table, rows: Array) -> Floats:
        """The projected `rows`, at unit length. A row without counts gives zeros."""
        return unit_length(self.product(table, rows))

    def product(self, table: Table, rows: Array) -> Floats:
        vectors = np.zeros((len(rows), self.axes.shape[1]), dtype=np.float32)
        shift = np.float32(len(self.shares) <= MOST_CLUSTERS)
        formula = read_only(self.shares), np.float32(self.prior), shift
        matrix = read_only(self.axes), read_only(self.scales), self._empty_rows
        scratch = table.new_row(), np.empty(table.columns + 4, dtype=np.float32)
        _project(table.as_input(), rows.astype(np.int64), *formula, *matrix, *scratch, vectors)
        return vectors

    def dense_pmi(self, table: Table, rows: Array) -> Floats:
        """The smoothed PMI of `rows`, as a matrix."""
        pmi, prior = np.zeros((len(rows), table.columns), np.float32), np.float32(self.prior)
        _dense_pmi(
            table.as_input(), rows.astype(np.int64), self.shares, prior, table.new_row(), pmi
        )
        return pmi

    @cached_property
    def _empty_rows(self) -> Floats:
        """For each of `_TOTALS`, the projection of a row with that total if no cell had a count."""
        if len(self.shares) > MOST_CLUSTERS:
            return np.zeros((len(_TOTALS), self.axes.shape[1]), dtype=np.float32)
        expected = np.outer(_TOTALS, self.shares)
        pmi = -np.log1p(expected / (expected + np.float32(self.prior)))
        projected: Floats = (pmi * self.scales) @ self.axes.astype(np.float32)
        return projected


def principal_projection(
    table: Table, prior: float, sample: Array, words: int, weights: Floats, power: float, pool: Pool
) -> Projection:
    """On the principal components of the `sample` rows of a table of clusters.

    There is a component for each of `weights`, which scale them. See `whitened_axes` for the rest.
    """
    if not np.diff(table.offsets)[sample].any():
        raise nothing_to_learn()
    pmi = Projection.without_axes(table, prior)

    def moments(block: slice) -> tuple[Floats, Floats]:
        rows = pmi.dense_pmi(table, sample[block])
        return rows.T @ rows, rows.sum(axis=0)

    scatter, total = np.zeros((table.columns,) * 2, dtype=np.float32), np.zeros_like(pmi.shares)
    for block_scatter, block_total in pool.map(moments, row_blocks(len(sample), 1024)):
        scatter += block_scatter
        total += block_total
    scatter -= np.outer(total, total / len(sample))
    start = np.random.default_rng(0)  # Of an iteration, whose result hardly depends on it.
    return pmi.onto(whitened_axes(scatter, len(weights), power, words, start) * weights)


def word_projection(
    table: Table, members: Array, guess: Floats, weights: Floats, pool: Pool
) -> Projection:
    """On the singular vectors of a table of words, which subspace iteration finds from a `guess`.

    Column c is the word of the row `members[c]`, and `guess[c]` is a rough vector of it. The
    table is symmetric, so that projecting those rows is one step. `weights` scale the vectors.
    """
    pmi = Projection.without_axes(table, 0)
    for _ in range(_STEPS):
        orthonormal = guess @ whitened_axes(guess.T @ guess, guess.shape[1], 0.5, np.inf, None)
        step = partial(pmi.onto(orthonormal).product, table)
        guess = map_rows(step, members, pool, 256)
    axes = whitened_axes(guess.T @ guess, len(weights), 0.5 + WHITENING, len(members), None)
    return pmi.onto(guess @ (axes * weights))


@inline
def _log(value: np.float32) -> np.float32:
    """The logarithm to 1e-4, in steps that vectorise: the exponent, and a series for the rest."""
    bits = float_bits(value)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # The rest is within sqrt(2) of 1.
    rest = bits_float(np.int32(bits - np.int32(exponent << 23)))
    ratio = (rest - np.float32(1)) / (rest + np.float32(1))
    series = ratio * (np.float32(2) + np.float32(2 / 3) * ratio * ratio)
    return series + np.float32(exponent) * np.float32(0.69314718)  # type: ignore[no-any-return]


@float_kernel
def _dense_pmi(
    table: Table, rows: Array, shares: Floats, prior: np.float32, row: Row, pmi: Floats
) -> None:
    for place, number in enumerate(rows):
        total = 0
        for at in range(decode(table, number, row)):
            pmi[place, np.uint32(row.columns[at])] = row.counts[at]
            total += row.counts[at]
        for column in range(pmi.shape[1]):
            expected = np.float32(total) * shares[column]
            surplus = (pmi[place, column] - expected) / (expected + expected + prior)
            pmi[place, column] = _log(np.float32(1) + surplus)


@float_kernel
def _project(
    table: Table,
    rows: Array,
    shares: Floats,
    prior: np.float32,
    shift: np.float32,
    axes: NDArray[np.int8],
    scales: Floats,
    empty_rows: Floats,
    row: Row,
    values: Floats,
    vectors: Floats,
) -> None:
    """Write the projections of `rows`: that of an empty row, plus what each count adds to it.

    That is `max(log(shift + count / (e + prior)), 0)`, times the axes of its column.
    """
    columns = row.columns
    for place, number in enumerate(rows):
        length, total, kept = decode(table, number, row), 0, 0
        if not length:
            continue
        for at in range(length):
            total += row.counts[at]
        for at in range(length):
            expected = np.float32(total) * shares[np.uint32(columns[at])]
            values[at] = shift + np.float32(row.counts[at]) / (expected + prior)
        for at in range(length):
            values[at] = _log(max(values[at], np.float32(1)))
        for at in range(length):
            column, value = columns[at], values[at] * scales[np.uint32(columns[at])]
            columns[np.uint64(kept)], values[np.uint64(kept)] = column, value
            kept += value > 0
        below = min(int(4 * np.log2(total)), len(_TOTALS) - 2)
        above = np.float32((total - _TOTALS[below]) / (_TOTALS[below + 1] - _TOTALS[below]))
        for axis in range(axes.shape[1]):
            low, high = empty_rows[below, axis], empty_rows[below + 1, axis]
            vectors[place, axis] = low + above * (high - low)
        for at in range(kept, kept + 3):
            columns[at], values[at] = 0, 0
        for at in range(0, kept, 4):  # Four at a time, so that the sum is stored less often.
            for soon in range(at + 8, min(at + 12, kept)):
                prefetch(axes, np.int64(columns[soon]) * axes.shape[1])
                prefetch(axes, np.int64(columns[soon]) * axes.shape[1] + 64)
            a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
            i, j = np.uint32(columns[at]), np.uint32(columns[at + 1])
            k, m = np.uint32(columns[at + 2]), np.uint32(columns[at + 3])
            for axis in range(axes.shape[1]):
                first = a * np.float32(axes[i, axis]) + b * np.float32(axes[j, axis])
                second = c * np.float32(axes[k, axis]) + d * np.float32(axes[m, axis])
                vectors[place, axis] += first + second
