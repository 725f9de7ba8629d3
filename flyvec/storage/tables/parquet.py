"""Parquet: reading some columns a batch of rows at a time, and copying some rows."""

import itertools
import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from flyvec.errors import FlyvecError, FormatError, require
from flyvec.storage.locations import shown, system_errors
from flyvec.storage.tables.columns import Column, Digits, NumberedRows, position, positions

#: The format's mark, and the byte that starts its first page or, if it has none, its footer.
PARQUET_MAGIC = b"PAR1\x15"
_UNSUPPORTED = re.compile("not (yet )?(impl|supp|recog)|Unsupp|Unhandled|can ?not be applied")
_BATCH_ROWS = 1024
_BUFFER_BYTES = 1 << 20
#: A logical type in a printed schema. `Int` is left out, as an integer means the same without it.
_LOGICAL_TYPE = re.compile(r" \((?!Int\()(\w+(?:\(isAdjustedToUTC=\w+)?)")


def parquet_columns(
    blocks: Iterator[bytes], location: str | IO[bytes], columns: Sequence[Column]
) -> NumberedRows:
    """Yield each row's number and its values in `columns`. `blocks` are the bytes at `location`.

    Parquet's index is at its end, so all but a plain local file is first copied to a temporary one.
    """
    if isinstance(location, str) and os.path.isfile(location):
        with open(location, "rb") as file:
            if file.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC:
                yield from enumerate(_values(file, shown(location), columns), 1)
                return
    errors = system_errors("write", tempfile.gettempdir(), " with TMPDIR")
    with errors, tempfile.TemporaryFile() as copy:
        copy.writelines(blocks)
        yield from enumerate(_values(copy, shown(location), columns), 1)


def _values(file: IO[bytes], name: str, columns: Sequence[Column]) -> Iterator[list[Any]]:
    with _pyarrow(name) as parquet:
        # Without a buffer's size, pyarrow would read a row group's whole column at once.
        table = parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        names, chosen = table.schema_arrow.names, []
        for column in columns:
            is_name = isinstance(column, Digits) and positions(column, names)
            is_place = column in range(len(names)) and not is_name
            chosen.append(names[column if is_place else position(column, names, name)])
        for batch in table.iter_batches(_BATCH_ROWS, columns=chosen, use_threads=False):
            yield from map(list, zip(*(batch[c].to_pylist() for c in chosen), strict=True))


def parquet_rows(content: bytes, name: str, kept: Sequence[int]) -> bytes:
    """The Parquet file `content` with only the rows `kept`. If a type would change, it raises."""
    with _pyarrow(name) as parquet:
        from pyarrow import BufferOutputStream, BufferReader, concat_tables

        # Spark's INT96 timestamps span more years than 64 bits of nanoseconds do.
        source = parquet.ParquetFile(BufferReader(content), coerce_int96_timestamp_unit="us")
        table, schema, options = source.read(), str(source.schema), {}
        if int96 := schema.count(" int96 "):
            options["use_deprecated_int96_timestamps"] = True
            table = _with_nanoseconds(table, parquet.ParquetFile(BufferReader(content)).read())
        if "(Time(isAdjustedToUTC=true" in schema and "write_time" in parquet.write_table.__doc__:
            options["write_time_adjusted_to_utc"] = True
        # Slices, since pyarrow cannot take or filter the rows of every type that it reads.
        table, runs = _with_index(table), itertools.groupby(enumerate(kept), lambda x: x[1] - x[0])
        parts = [table.slice(next(run)[1], 1 + sum(1 for _ in run)) for _, run in runs]
        smaller = concat_tables(parts or [table.slice(0, 0)]).combine_chunks()
        parquet.write_table(smaller, sink := BufferOutputStream(), **options)
        written = str(parquet.ParquetFile(BufferReader(copy := sink.getvalue())).schema)
        if lost := set(_LOGICAL_TYPE.findall(schema)) - set(_LOGICAL_TYPE.findall(written)):
            raise NotImplementedError(f"it would change a column of type {min(lost)}")
        if written.count(" int96 ") != int96:
            raise NotImplementedError("it would turn all timestamps into INT96")
    return bytes(copy.to_pybytes())


def _with_nanoseconds(coarse: Any, fine: Any) -> Any:
    """Of a table read in microseconds and in nanoseconds, each column that has lost nothing."""
    for at, (micro, nano) in enumerate(zip(coarse.columns, fine.columns, strict=True)):
        if micro.type != nano.type and micro.cast(nano.type, safe=False) != nano:
            if nano.cast(micro.type, safe=False) != micro:
                raise NotImplementedError(f"it would change the times in {fine.field(at).name!r}")
            coarse = coarse.set_column(at, fine.field(at), nano)
    return coarse


def _with_index(table: Any) -> Any:
    """`table` with a column for pandas' index, if that is a range other than the row numbers."""
    about = table.schema.pandas_metadata or {}
    if not isinstance(index := (about.get("index_columns") or [None])[0], dict):
        return table
    labels, name = range(index["start"], index["stop"], index["step"]), index["name"]
    if len(labels) != len(table) or (labels == range(len(table)) and name is None):
        return table
    field = "__index_level_0__" if str(name) in ("None", *table.column_names) else str(name)
    types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    about["columns"].append({"name": name, "field_name": field, **types})
    metadata = table.schema.metadata | {b"pandas": json.dumps(about | {"index_columns": [field]})}
    return table.append_column(field, [labels]).replace_schema_metadata(metadata)


@contextmanager
def _pyarrow(name: str) -> Iterator[Any]:
    """Give `pyarrow.parquet`, and explain its errors about the file `name`."""
    parquet = require("pyarrow.parquet", "pyarrow", f"reading the Parquet file {name}")
    from pyarrow import ArrowException

    try:
        yield parquet
    except FlyvecError:
        raise
    except (ArrowException, NotImplementedError, OSError, ValueError, KeyError, OverflowError) as e:
        problem, remedy = "is a Parquet file that is cut off or damaged", "fetch or copy it again"
        if isinstance(e, NotImplementedError) or _UNSUPPORTED.search(str(e)):
            problem = "has a type that pyarrow does not support"
            remedy = "store that column as text, or upgrade pyarrow"
        raise FormatError(f"{name} {problem} ({str(e)[:200]!r}); {remedy}") from None
