"""Pointwise mutual information (PMI) of each word with its contexts, and its principal components.

Where chance would give a cell the count e, its smoothed PMI is
`log((count + e + prior) / (2e + prior))`: about 0 wherever there is little evidence. Its
positive PMI is `max(log(count / (e + prior)), 0)`, which keeps a table of words sparse.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from flyvec.errors import nothing_to_learn
from flyvec.learning.vote.table import Table
from flyvec.numeric.arrays import Array, Floats, Ids, read_only, row_blocks, unit_length
from flyvec.numeric.pca import orthonormal, principal_components, whitening
from flyvec.runtime.jit import bits_float, float_bits, float_kernel, inline
from flyvec.runtime.threads import Pool

#: Principal components come from this many of the most frequent words.
PCA_WORDS = 16_384
#: Each component is divided by this power of its eigenvalue; 0.5 would make all equal.
WHITENING = 0.4
#: With more than this share of their cells filled, rows are projected faster as a dense matrix.
_DENSE_SHARE = 0.2
#: For a table of words: the steps of subspace iteration, and a prior that only prevents 1 / 0.
_STEPS, _WORDS_PRIOR = 3, 1e-3
#: The row totals at which the projection of an empty row is tabulated: four to each doubling.
_TOTALS = np.exp2(np.arange(256, dtype=np.float32) / 4)


@dataclass(frozen=True, eq=False)
class Projection:
    """From a word's row of counts to its smoothed PMI, times `axes`."""

    #: A filled cell adds `max(log(_SHIFT + count / (e + prior)), 0)` to what an empty one gives.
    _SHIFT: ClassVar[float] = 1.0

    #: Each column's share of all counts.
    shares: Floats
    prior: float
    axes: Floats

    @classmethod
    def principal(
        cls,
        table: Table,
        columns: int,
        prior: float,
        rows: Array,
        rank: int,
        pool: Pool,
        power: float = WHITENING,
    ) -> "Projection":
        """On `rank` whitened principal components of `rows`, the most frequent words first."""
        if not np.diff(table.offsets)[rows].any():
            raise nothing_to_learn()
        shares, sample = _shares(table, columns), rows[:PCA_WORDS]

        def moments(block: slice) -> tuple[Floats, Floats]:
            pmi = _dense_pmi(table, sample[block], shares, prior)
            return pmi.T @ pmi, pmi.sum(axis=0)

        scatter, total = np.zeros((columns, columns), dtype=np.float32), np.zeros_like(shares)
        for block_scatter, block_total in pool.map(moments, row_blocks(len(sample), 2048)):
            scatter += block_scatter
            total += block_total
        scatter -= np.outer(total, total / len(sample))
        start = np.random.default_rng(0)  # Of an iteration: the seed has no business here.
        return cls(shares, prior, whitened_axes(scatter, rank, power, len(rows), start))

    def __call__(self, table: Table, rows: Array) -> Floats:
        """The projected `rows`, at unit length. A row without counts gives zeros."""
        cells = (table.offsets[rows + 1] - table.offsets[rows]).sum()
        if cells > _DENSE_SHARE * len(rows) * len(self.shares):
            return unit_length(_dense_pmi(table, rows, self.shares, self.prior) @ self.axes)
        return unit_length(self._sparse_product(table, rows))

    def _sparse_product(self, table: Table, rows: Array) -> Floats:
        vectors = np.zeros((len(rows), self.axes.shape[1]), dtype=np.float32)
        scratch = np.empty(table.columns + 4, np.int32), np.empty(table.columns + 4, np.float32)
        formula = read_only(self.shares), np.float32(self.prior), np.float32(self._SHIFT)
        rows, axes = np.ascontiguousarray(rows), read_only(self.axes)
        _project(table.as_input(), rows, *formula, axes, self._empty_rows, *scratch, vectors)
        return vectors

    @cached_property
    def _empty_rows(self) -> Floats:
        """For each of `_TOTALS`, the projection of a row with that total if no cell had a count."""
        expected = np.outer(_TOTALS, self.shares)
        projected: Floats = -np.log1p(expected / (expected + np.float32(self.prior))) @ self.axes
        return projected


class WordProjection(Projection):
    """From a word's row in the table of words to its positive PMI, times `axes`."""

    _SHIFT = 0.0

    @classmethod
    def from_guess(
        cls, table: Table, members: Array, guess: Floats, rank: int, pool: Pool
    ) -> "WordProjection":
        """On `rank` whitened singular vectors, which subspace iteration finds from a `guess`.

        Column c is the word of the row `members[c]`, and `guess[c]` is a rough vector of it. The
        table is symmetric, so that projecting those rows is one step.
        """
        step = cls(_shares(table, len(members)), _WORDS_PRIOR, guess)
        for _ in range(_STEPS):
            step = replace(step, axes=orthonormal(guess.T).T.copy())
            parts = (members[block] for block in row_blocks(len(members), 256))
            guess = np.concatenate(list(pool.map(partial(step._sparse_product, table), parts)))
        axes = guess @ whitened_axes(guess.T @ guess, rank, 0.5 + WHITENING, len(members), None)
        return replace(step, axes=axes / np.abs(axes).max().clip(min=1e-20))

    def __call__(self, table: Table, rows: Array) -> Floats:
        return unit_length(self._sparse_product(table, rows))

    @cached_property
    def _empty_rows(self) -> Floats:
        return np.zeros((len(_TOTALS), self.axes.shape[1]), dtype=np.float32)


def _shares(table: Table, columns: int) -> Floats:
    sums = table.column_sums(columns)
    shares: Floats = (sums / sums.sum()).astype(np.float32)
    return shares


def _dense_pmi(table: Table, rows: Array, shares: Floats, prior: float) -> Floats:
    pmi = table.dense(rows, len(shares))
    to_pmi(pmi, shares, np.float32(prior))
    return pmi


def whitened_axes(
    scatter: Floats, rank: int, power: float, words: int, rng: np.random.Generator | None
) -> Floats:
    """`rank` principal axes as columns, each over its eigenvalue to `power`. Missing ones are 0."""
    eigenvalues, axes = principal_components(scatter, rank, rng)
    # With few words for each axis, most axes are noise, which whitening would amplify.
    power *= words / (words + 6 * rank)
    axes *= whitening(eigenvalues, power, 1e-5) * (eigenvalues > 1e-5 * eigenvalues[0])
    return np.pad(axes, ((0, 0), (0, rank - axes.shape[1])))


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
def to_pmi(counts: Floats, shares: Floats, prior: np.float32) -> None:
    """Replace each count of a dense matrix by its smoothed PMI."""
    for row in range(counts.shape[0]):
        total = np.float32(0)
        for column in range(counts.shape[1]):
            total += counts[row, column]
        for column in range(counts.shape[1]):
            expected = total * shares[column]
            surplus = (counts[row, column] - expected) / (expected + expected + prior)
            counts[row, column] = _log(np.float32(1) + surplus)


@float_kernel
def _project(
    table: Table,
    rows: Array,
    shares: Floats,
    prior: np.float32,
    shift: np.float32,
    axes: Floats,
    empty_rows: Floats,
    columns: Ids,
    values: Floats,
    vectors: Floats,
) -> None:
    """Write the projections of `rows`: that of an empty row, plus what each cell adds to it."""
    for place, row in enumerate(rows):
        length, total, last, count = 0, 0, -1, 0
        for cell in table.cells[table.offsets[row] : table.offsets[row + 1]]:
            column, part = int(cell & (1 << table.bits) - 1), int(cell >> table.bits)
            length += column != last
            count = part if column != last else count + part
            columns[np.uint64(length - 1)], values[np.uint64(length - 1)] = column, count
            total, last = total + part, column
        if not total:
            continue
        for at in range(length):
            expected = np.float32(total) * shares[np.uint32(columns[at])]
            values[at] = _log(max(shift + values[at] / (expected + prior), np.float32(1)))
        below = min(int(4 * np.log2(total)), len(_TOTALS) - 2)
        above = np.float32((total - _TOTALS[below]) / (_TOTALS[below + 1] - _TOTALS[below]))
        for axis in range(axes.shape[1]):
            low, high = empty_rows[below, axis], empty_rows[below + 1, axis]
            vectors[place, axis] = low + above * (high - low)
        for at in range(length, length + 3):
            columns[at], values[at] = 0, 0
        for at in range(0, length, 4):  # Four at a time, so that the sum is stored less often.
            a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
            i, j = np.uint32(columns[at]), np.uint32(columns[at + 1])
            k, m = np.uint32(columns[at + 2]), np.uint32(columns[at + 3])
            for axis in range(axes.shape[1]):
                vectors[place, axis] += (
                    a * axes[i, axis] + b * axes[j, axis] + c * axes[k, axis] + d * axes[m, axis]
                )
