"""Names for the arrays that pass between modules, and small helpers on their rows."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from flyvec.runtime.threads import Pool

Array = NDArray[Any]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Ints = NDArray[np.int64]
#: Packed hashes, one a row: unit u is bit 7 - u % 8 of byte u // 8, as `np.packbits` has it.
Codes = NDArray[np.uint8]


def row_blocks(rows: int, size: int) -> Iterator[slice]:
    """Cut `rows` into slices of `size`, so that no step needs a copy of a whole table."""
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def read_only(array: Array) -> Array:
    """A view of `array` that cannot be written."""
    view = array.view()
    view.flags.writeable = False
    return view


def aligned_empty(dtype: type, *shape: int) -> Array:
    """An empty array that starts on a cache line, so that no vector load spans two."""
    size = math.prod(shape)
    memory: Array = np.empty(size + 64, dtype=dtype)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][:size].reshape(shape)


def extreme_rows(squared_lengths: Floats) -> Ints:
    """The rows that are zero, or too long or short for their products to be summed in float32."""
    return np.flatnonzero((squared_lengths < 1e-24) | (squared_lengths > 1e24))


def rescaled(matrix: Array) -> Floats:
    """Each row times the power of two that brings its largest number near 1, which is exact."""
    exponents = np.frexp(np.abs(matrix).max(axis=1, keepdims=True, initial=0))[1]
    scaled: Floats = np.ldexp(matrix, -exponents).astype(np.float32)
    return scaled


def unit_length(vectors: Array) -> Floats:
    """Scale a vector, or each row of a matrix, to length 1, however long it is. Zeros stay."""
    with np.errstate(over="ignore", invalid="ignore"):
        floats = np.asarray(vectors, dtype=np.float32)
        squares = np.einsum("...i,...i->...", floats, floats)
        scaled: Floats = floats / np.maximum(np.sqrt(squares), np.float32(1e-20))[..., None]
        if len(extreme := extreme_rows(squares)):
            places = np.unravel_index(extreme, squares.shape) if floats.ndim > 1 else None
            rows = rescaled(np.asarray(vectors)[places].astype(np.float64))
            lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
            scaled[places] = rows / np.maximum(lengths, np.float32(1e-20))[:, None]
    return scaled


def offsets_of(lengths: Array | list[int]) -> Ints:
    """Where each of several runs starts when they are laid end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def gather(array: Array, rows: Array, fill: int = 0) -> Array:
    """A copy of `array[rows]`, in which a row of -1 gives `fill`."""
    taken = array.take(rows, axis=0)
    taken[rows < 0] = fill
    return taken


def highest(values: Array, k: int) -> NDArray[np.bool_]:
    """Mark the `k` highest of a vector, or of each row; all of them, if there are no more.

    Ties go to the earlier place. `winners.winners` is this as a kernel.
    """
    if not 0 < k < values.shape[-1]:
        return np.full(values.shape, k > 0)
    kth = np.partition(values, -k, axis=-1)[..., -k, None]
    above, tied = values > kth, values == kth
    spare = k - above.sum(axis=-1, keepdims=True)
    marked: NDArray[np.bool_] = above | (tied & (tied.cumsum(axis=-1) <= spare))
    return marked


def ranked(values: Array, k: int) -> Ints:
    """The places of the `k` highest of a vector, the highest first."""
    places = np.flatnonzero(highest(values, k))
    return places[np.argsort(-values[places], kind="stable")]


def map_rows(task: Callable[[Array], Array], rows: Array, pool: "Pool", size: int = 512) -> Array:
    """`task(rows)`, computed in blocks of `size` rows on the threads of `pool`."""
    first = task(rows[:1])
    result = np.empty((len(rows), *first.shape[1:]), dtype=first.dtype)

    def fill(block: slice) -> None:
        result[block] = task(rows[block])

    pool.run(fill, row_blocks(len(rows), size))
    return result
