"""Users' matrices, read a block at a time: arrays, memory maps, sparse matrices, data frames."""

import copy
from typing import Any

import numpy as np

from flyvec.errors import DataError
from flyvec.numeric.arrays import Array, Floats, extreme_rows, rescaled, row_blocks
from flyvec.numeric.bits import as_array

_BLOCK_CELLS = 1 << 20
#: Rows that a kernel takes together, side by side in vector registers.
LANES = 128


class CellTypeError(DataError, TypeError):
    """A cell holds an object that is not a number. scikit-learn expects a `TypeError`."""


class Rows:
    """A checked matrix. `rows[selection]` is a dense float32 copy that holds only finite numbers.

    Where scikit-learn's estimator checks look for a phrase in an error, the message has it.
    """

    def __init__(self, matrix: Any, width: int | None = None) -> None:
        self._sparse = hasattr(matrix, "tocsr")
        self._matrix = _checked_csr(matrix) if self._sparse else _dense(matrix)
        shape, dtype = self._matrix.shape, self._matrix.dtype
        if dtype.kind == "c":
            raise DataError("Complex data not supported; give real numbers")
        if dtype.kind not in "biuf":
            raise DataError(f"the matrix holds {dtype}; give real numbers")
        if len(shape) != 2:
            raise DataError(
                f"the matrix has shape {shape}. Reshape your data to 2-D, with a row for each "
                "vector, as in x.reshape(1, -1) for a single vector"
            )
        self.count, self.width = map(int, shape)
        if not self.width:
            raise DataError(
                f"the matrix has 0 feature(s) (shape={shape}) while a minimum of 1 is required; "
                "give it a column"
            )
        if width not in (None, self.width):
            raise DataError(f"the rows have width {self.width}; give rows of width {width}")

    def __getitem__(self, selection: slice | Array) -> Floats:
        with np.errstate(over="ignore"):
            floats = np.array(self.exact(selection), np.float32, order="C")
        if not np.isfinite(floats).all():
            row = np.arange(self.count)[selection][np.isfinite(floats).all(axis=1).argmin()]
            raise DataError(
                f"row {row} holds NaN or infinity, or is too large for float32; "
                "remove it, or fill in its values"
            )
        return floats

    def exact(self, selection: slice | Array) -> Array:
        """The rows as a dense array of the matrix's own type. It is unchecked, and no copy."""
        block: Any = self._matrix[selection]
        return np.asarray(block.toarray() if self._sparse else block)

    def directions(self, selection: slice | Array, origin: Floats | None = None) -> Floats:
        """The rows less `origin`, for a caller to whom their lengths mean nothing.

        A row so long or short that float32 sums would overflow or vanish is rescaled.
        """
        floats = self[selection]
        if origin is not None:
            with np.errstate(over="ignore"):
                floats -= origin
        if len(extreme := extreme_rows(np.einsum("ij,ij->i", floats, floats))):
            wide = self.exact(selection)[extreme].astype(np.float64)
            floats[extreme] = rescaled(wide if origin is None else wide - origin)
        return floats

    def blocks(self, output_width: int = 0) -> list[slice]:
        """Slices that are small both as they are and at `output_width`."""
        size = _BLOCK_CELLS // max(self.width, output_width)
        if output_width and size > LANES:  # Rows left over would cost as much as a whole group.
            size -= size % LANES
        return list(row_blocks(self.count, min(max(size, 16), 1024)))


def _dense(matrix: Any) -> Array:
    try:
        array = as_array(matrix)
    except ValueError:
        raise DataError("the rows differ in length; give a 2-D matrix") from None
    if array.dtype != object:
        return array
    try:
        if hasattr(matrix, "iloc"):  # pandas, with columns of mixed or nullable types.
            array = matrix.to_numpy(dtype=object, na_value=np.nan)
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise CellTypeError(f"the matrix holds other things than real numbers ({error})") from None


def _checked_csr(matrix: Any) -> Any:
    """A SciPy matrix as CSR. SciPy trusts the indices, and a wrong one would crash the process."""
    try:
        if hasattr(matrix, "indptr"):
            # `check_format` replaces the object's arrays, and passes one with no stored values.
            matrix = copy.copy(matrix)
            matrix.check_format(full_check=True)
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("indptr must not decrease")
        elif matrix.format == "coo":  # Its constructor checks.
            matrix = type(matrix)((matrix.data, matrix.coords), shape=matrix.shape)
        elif matrix.format == "lil" and [*map(len, matrix.rows)] != [*map(len, matrix.data)]:
            raise ValueError("its rows and data differ in length")
        csr = matrix.tocsr()
        if csr is not matrix:
            csr.check_format(full_check=True)
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise DataError(f"the sparse matrix is malformed ({error}); build it again") from None
    return csr
