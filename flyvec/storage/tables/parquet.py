"""Reading one column of a Parquet file, a batch of rows at a time."""

import os
import tempfile
from collections.abc import Iterator
from typing import IO, Any

from flyvec.errors import FlyvecError, FormatError, require
from flyvec.storage.locations import shown, system_errors
from flyvec.storage.tables.columns import Column, NumberedRows, position

#: The format's mark, and the byte that starts its first page or, if it has none, its footer.
PARQUET_MAGIC = b"PAR1\x15"
_BATCH_ROWS = 1024
_BUFFER_BYTES = 1 << 20


def parquet_column(
    blocks: Iterator[bytes], location: str | IO[bytes], column: Column
) -> NumberedRows:
    """Yield each row's number and its value in `column`. `blocks` are the bytes at `location`.

    Parquet's index is at its end, so all but a plain local file is first copied to a temporary one.
    """
    name = shown(location)
    parquet = require("pyarrow.parquet", "pyarrow", f"reading the Parquet file {name}")
    if isinstance(location, str) and os.path.isfile(location):
        with open(location, "rb") as file:
            if file.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC:
                yield from _read_column(parquet, file, name, column)
                return
    errors = system_errors("write", tempfile.gettempdir(), " with TMPDIR")
    with errors, tempfile.TemporaryFile() as copy:
        copy.writelines(blocks)
        yield from _read_column(parquet, copy, name, column)


def _read_column(parquet: Any, file: IO[bytes], name: str, column: Column) -> NumberedRows:
    import pyarrow

    try:
        # Without a buffer's size, pyarrow would read a row group's whole column at once.
        table = parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        names = table.schema_arrow.names
        by_position = isinstance(column, int) and 0 <= column < len(names)
        chosen = names[column if by_position else position(column, names, name)]
        batches = table.iter_batches(_BATCH_ROWS, columns=[chosen], use_threads=False)
        values = (value for batch in batches for value in batch.column(chosen).to_pylist())
        for number, value in enumerate(values, 1):
            yield number, [value]
    except FlyvecError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise FormatError(
            f"{name} is a Parquet file that is cut off or damaged ({str(error)[:200]!r}); "
            "fetch or copy it again"
        ) from None
