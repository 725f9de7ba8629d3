"""The files in which the command line lists pairs of rows, and the formats that names promise."""

import csv
import io
import json
import os
from collections.abc import Sequence
from typing import Any

from flyvec.errors import SettingsError
from flyvec.interop.words import guarded
from flyvec.storage.locations import printable, shown

#: Two rows, each as its number and its text, and their similarity.
Pair = tuple[Any, ...]

MATCHED = "query_row", "query", "match_row", "match", "similarity"
DROPPED = "dropped_row", "dropped", "kept_row", "kept", "similarity"
NEAR = "row", "text", "near_row", "near", "similarity"
_WRITTEN = "csv", "tsv", "json", "jsonl", "ndjson", "txt"
_FORMATS = *_WRITTEN, "parquet", "pq", "xlsx", "xls", "ods", "feather", "arrow", "orc", "avro"


def format_of(path: str | None, allowed: Sequence[str | None] = _WRITTEN) -> str | None:
    """The format that the name of an output promises, if any. It must be among those `allowed`."""
    endings = os.path.basename(name := shown(path or "")).lower().split(".")[:0:-1]
    if (kind := next((end for end in endings if end in _FORMATS), None)) not in (None, *allowed):
        raise SettingsError(f"{name} would not hold {kind}; end its name in .{allowed[0]}")
    return kind


def report(names: Pair, pairs: list[Pair], kind: str | None, on_screen: bool = False) -> bytes:
    """`pairs` as JSON or JSON Lines, or else as CSV or TSV in which no text is a formula."""
    table = io.StringIO()
    if kind in ("json", "jsonl", "ndjson"):
        records = [dict(zip(names, pair, strict=True)) for pair in pairs]
        table.writelines(f"{json.dumps(x)}\n" for x in ([records] if kind == "json" else records))
    else:
        cells = guarded([text or "" for pair in pairs for text in pair[1:4:2]])
        texts = iter(map(printable, cells) if on_screen else cells)
        rows = [(row, next(texts), other, next(texts), score) for row, _, other, _, score in pairs]
        dialect, end = "excel-tab" if kind == "tsv" else "excel", "\n" if on_screen else "\r\n"
        csv.writer(table, dialect, lineterminator=end).writerows([names, *rows])
    return table.getvalue().encode(errors="replace")
