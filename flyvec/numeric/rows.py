"""Users' matrices, read a block at a time: arrays, memory maps, sparse ones, lists of hashes."""

from typing import Any

import numpy as np

from flyvec.errors import DataError
from flyvec.numeric.arrays import Array, Floats, row_blocks
from flyvec.numeric.bits import as_array

_BLOCK_CELLS = 1 << 20
#: Rows that a kernel takes together, side by side in vector registers.
LANES = 128


class Rows:
    """`rows[selection]` is a dense float32 copy that holds only finite numbers."""

    def __init__(self, matrix: Any, width: int | None = None) -> None:
        self._sparse = hasattr(matrix, "tocsr")
        try:
            self._matrix = matrix.tocsr() if self._sparse else as_array(matrix)
        except ValueError:
            raise DataError("the rows differ in length; give a 2-D matrix") from None
        shape, dtype = self._matrix.shape, self._matrix.dtype
        if dtype.kind not in "biuf":
            raise DataError(f"the matrix holds {dtype}; give real numbers")
        if len(shape) != 2 or not shape[1]:
            raise DataError(
                f"the matrix has shape {shape}; give a 2-D one with a row for each vector, "
                "as in x.reshape(1, -1) for a single vector"
            )
        self.count, self.width = map(int, shape)
        if width not in (None, self.width):
            raise DataError(f"the rows have width {self.width}; give rows of width {width}")

    def __getitem__(self, selection: slice | Array) -> Floats:
        block: Any = self._matrix[selection]
        with np.errstate(over="ignore"):
            floats = np.array(block.toarray() if self._sparse else block, np.float32, order="C")
        if not np.isfinite(floats).all():
            row = np.arange(self.count)[selection][np.isfinite(floats).all(axis=1).argmin()]
            raise DataError(
                f"row {row} holds NaN or infinity, or is too large for float32; "
                "remove it, or fill in its values"
            )
        return floats

    def blocks(self, output_width: int = 0) -> list[slice]:
        """Slices that are small both as they are and at `output_width`."""
        size = _BLOCK_CELLS // max(self.width, output_width)
        if output_width and size > LANES:  # Rows left over would cost as much as a whole group.
            size -= size % LANES
        return list(row_blocks(self.count, min(max(size, 16), 1024)))
