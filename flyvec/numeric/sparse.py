"""Products of sparse with dense matrices, and whitening: the steps of subspace iteration."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from flyvec.numeric.arrays import Array, Floats, Ids, Ints, aligned_empty, row_blocks, unit_length
from flyvec.numeric.pca import whitened_axes
from flyvec.runtime.jit import instruction, kernel
from flyvec.runtime.threads import Pool

#: A SciPy `csr_array` of float32.
Sparse = Any

#: A product takes so many of the dense matrix's columns at a time.
LANES = 64
ROWS = 1024
#: Principal components come from at most this many rows.
_PCA_ROWS = 1 << 14


def padded(width: int) -> int:
    """The least width from `width` up that `product` takes."""
    return -(-width // LANES) * LANES


def flat(matrix: Sparse) -> tuple[Ints, Ids, Floats]:
    """Where each row's cells start, their columns, and their values."""
    columns, values = np.asarray(matrix.indices, np.int32), np.asarray(matrix.data, np.float32)
    return matrix.indptr.astype(np.int64), columns, values


def product(matrix: Sparse, dense: Floats, pool: Pool) -> Floats:
    """`matrix @ dense`, whose width is `padded`. A row's result depends on no other row."""
    assert dense.shape == (matrix.shape[1], padded(dense.shape[1]))
    result = aligned_empty(np.float32, matrix.shape[0], dense.shape[1])
    (offsets, columns, values), dense = flat(matrix), np.ascontiguousarray(dense, np.float32)

    def multiply(rows: slice) -> None:
        _multiply(offsets[rows.start :], columns, values, dense, result[rows])

    pool.run(multiply, row_blocks(len(result), max(len(result) // (4 * pool.workers), 256)))
    return result


def principal_axes(sample: Floats, rank: int, power: float) -> Floats:
    """`rank` principal axes of centred rows, as columns, each over its eigenvalue to `power`.

    Axes that the rows do not fill are zeros.
    """
    # A row counts as six words, so the power is halved when there are as many rows as axes.
    return whitened_axes(sample.T @ sample, rank, power, 6 * len(sample), None)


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


@instruction
def _sum_lanes(_typing: Any, target: Any, source: Any, width: Any, rows: Any, weights: Any) -> Any:
    """Set `target[:LANES]` to the sum of `weights[i] * source[rows[i] * width :][:LANES]`.

    Written as a loop, the sum would be loaded and stored for each term. Here it stays in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = ir.VectorType(ir.FloatType(), LANES)
        out, dense, columns, factors = (
            context.make_array(signature.args[at])(context, builder, values[at])
            for at in (0, 1, 3, 4)
        )
        total, first = cgutils.alloca_once_value(builder, lanes(None)), cgutils.int32_t(0)
        with cgutils.for_range(builder, columns.nitems) as loop:
            row, weight = (
                builder.load(builder.gep(a.data, [loop.index])) for a in (columns, factors)
            )
            start = builder.gep(
                dense.data, [builder.mul(builder.sext(row, values[2].type), values[2])]
            )
            term = builder.load(builder.bitcast(start, lanes.as_pointer()), align=4)
            weight = builder.insert_element(lanes(None), weight, first)
            weight = builder.shuffle_vector(weight, weight, ir.VectorType(first.type, LANES)(None))
            builder.store(builder.fadd(builder.load(total), builder.fmul(weight, term)), total)
        builder.store(builder.load(total), builder.bitcast(out.data, lanes.as_pointer()), align=4)
        return context.get_dummy_value()

    return numba.void(target, source, width, rows, weights), generate


@kernel
def _multiply(offsets: Ints, columns: Ids, values: Floats, dense: Floats, result: Floats) -> None:
    """Write to each row of `result` that row of a sparse matrix, times `dense`."""
    for row in range(len(result)):
        cells = slice(offsets[row], offsets[row + 1])
        for lane in range(0, dense.shape[1], LANES):
            target, source = result[row, lane:], dense[0, lane:]
            _sum_lanes(target, source, dense.shape[1], columns[cells], values[cells])
