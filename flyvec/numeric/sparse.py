"""Products of sparse with dense matrices, and whitening: the steps of subspace iteration."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flyvec.numeric.arrays import Array, Floats, Ids, Ints, row_blocks, unit_length
from flyvec.numeric.pca import principal_components, whitening
from flyvec.runtime.jit import float_kernel, prefetch
from flyvec.runtime.threads import Pool

#: A SciPy `csr_array` of float32.
Sparse = Any

ROWS = 1024
#: Principal components come from at most this many rows.
_PCA_ROWS = 1 << 14


def product(matrix: Sparse, dense: Floats, pool: Pool) -> Floats:
    """`matrix @ dense`. Each row of the result is the same whatever the other rows are."""
    result = np.zeros((matrix.shape[0], dense.shape[1]), dtype=np.float32)
    offsets, columns = matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32)
    dense = np.ascontiguousarray(dense)

    def multiply(rows: slice) -> None:
        _add_product(offsets[rows.start :], columns, matrix.data, dense, result[rows])

    pool.run(multiply, row_blocks(len(result), ROWS))
    return result


def principal_axes(sample: Floats, rank: int, power: float) -> Floats:
    """`rank` principal axes of centred rows, as columns, each over its eigenvalue to `power`.

    Axes that the rows do not fill are zeros.
    """
    eigenvalues, axes = principal_components(sample.T @ sample, rank)
    # With few rows for each axis, most axes are noise, which whitening would amplify.
    power *= len(sample) / (len(sample) + rank)
    axes *= whitening(eigenvalues, power, 1e-5) * (eigenvalues > 1e-5 * eigenvalues[0])
    return np.pad(axes, ((0, 0), (0, rank - axes.shape[1])))


def whitener(vectors: Floats, power: float, pool: Pool) -> Callable[[Floats], Floats]:
    """A function that centres rows like `vectors`, and whitens them to length 1, in place."""
    sample = unit_length(some_rows(vectors))
    sample = sample[sample.any(axis=1)]
    mean = sample.sum(axis=0) / np.float32(len(sample) + 1)  # So that equal rows do not vanish.
    axes = principal_axes(sample - mean, len(mean), power)

    def whiten(matrix: Floats) -> Floats:
        def turn(rows: slice) -> None:
            centred = unit_length(matrix[rows]) - mean * matrix[rows].any(axis=1, keepdims=True)
            matrix[rows] = unit_length(centred @ axes)

        pool.run(turn, row_blocks(len(matrix), ROWS))
        return matrix

    return whiten


def some_rows(rows: Array, most: int = _PCA_ROWS) -> Array:
    """A fixed random sample of `rows`, or all of them if there are no more than `most`."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


@float_kernel
def _add_product(offsets: Ints, columns: Ids, values: Floats, dense: Floats, sums: Floats) -> None:
    """Add to each row of `sums` that row of a sparse matrix, times `dense`."""
    width, last = dense.shape[1], len(columns) - 1
    for row in range(len(sums)):
        at, stop = offsets[row], offsets[row + 1]
        while at + 1 < stop:  # Two at a time, so that the sum is stored less often.
            for ahead in range(at + 8, at + 10):
                prefetch(dense, columns[min(ahead, last)] * width)
            i, j = np.uint32(columns[at]), np.uint32(columns[at + 1])
            a, b = values[at], values[at + 1]
            for axis in range(width):
                sums[row, axis] += a * dense[i, axis] + b * dense[j, axis]
            at += 2
        if at < stop:
            i, a = np.uint32(columns[at]), values[at]
            for axis in range(width):
                sums[row, axis] += a * dense[i, axis]
