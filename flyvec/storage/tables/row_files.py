"""A file of texts that can be written again with only some of its rows."""

import io
import itertools
import json
from collections.abc import Sequence
from typing import Any

from flyvec.errors import SettingsError
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.streams import read_blocks
from flyvec.storage.tables import Column, check_plain_text, read_numbered_field
from flyvec.storage.tables.json_rows import starts_as_json
from flyvec.storage.tables.parquet import PARQUET_MAGIC
from flyvec.storage.text import byte_order_mark, read_lines


class RowFile:
    """A text, CSV, JSON or Parquet file, held in memory. Without a `field`, each line is a row.

    Attributes:
        texts: Each row's text, or "" where it is null.
    """

    def __init__(self, source: Location, field: Column | None = None, **how: Any) -> None:
        """`how` may hold `encoding`, `errors` and `delimiter`."""
        location = as_text(source)
        self._content = b"".join(read_blocks(location))
        self._encoding, self._errors = how.get("encoding"), how.get("errors", "strict")
        self._may_be_json = field is not None and how.get("delimiter") is None
        file = io.BytesIO(self._content)
        file.name = shown(location)  # For messages.
        if field is not None:
            rows = list(read_numbered_field(file, field, **how))
        elif how.get("delimiter") is not None:
            raise SettingsError("delimiter= is for tables; also name the text's column (--field)")
        else:
            lines = [line.rstrip("\n") for line in read_lines(file, self._encoding, self._errors)]
            check_plain_text(next(filter(str.strip, lines), ""), file.name)
            rows = list(enumerate(lines, 1))
        self._numbers = [number for number, _ in rows]
        self.texts = [text or "" for _, text in rows]

    def write(self, output: Location, kept: Sequence[int]) -> None:
        """Write the rows at the positions `kept`, and whatever stands above the first row.

        Lines are copied byte for byte. Parquet and a JSON array keep their values.
        """
        with write_atomically(output) as file:
            if self._content.startswith(PARQUET_MAGIC):
                import pyarrow
                import pyarrow.parquet as parquet

                table = parquet.read_table(pyarrow.BufferReader(self._content))
                parquet.write_table(table.take(pyarrow.array(kept, pyarrow.int64())), file)
            else:
                file.write(self._text_with(kept))

    def _text_with(self, kept: Sequence[int]) -> bytes:
        mark, encoding = byte_order_mark(self._content, self._encoding)
        # Latin-1 carries any bytes, and finds the line ends of all encodings but these.
        codec = encoding if encoding.startswith(("utf-16", "utf-32")) else "latin-1"
        text = self._content[len(mark) :].decode(codec, "replace")
        if self._may_be_json and starts_as_json(text) and text.lstrip().startswith("["):
            rows = json.loads(self._content[len(mark) :].decode(encoding, self._errors))
            escape = not encoding.startswith("utf")
            array = json.dumps([rows[at] for at in kept], ensure_ascii=escape, indent=1) + "\n"
            return mark + array.encode(encoding, "backslashreplace")  # For lone surrogates.
        lines = io.StringIO(text, newline="").readlines()
        starts = [*(number - 1 for number in self._numbers), len(lines)]
        spans = (lines[starts[at] : starts[at + 1]] for at in kept)
        return mark + "".join(itertools.chain(lines[: starts[0]], *spans)).encode(codec)
