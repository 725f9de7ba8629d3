"""A file of texts that can be written again with only some of its rows."""

import io
import itertools
import re
from collections.abc import Hashable, Sequence
from typing import Any

from flyvec.errors import FormatError
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.streams import read_blocks
from flyvec.storage.tables import Column, read_fields
from flyvec.storage.tables.columns import BETWEEN_FIELDS, is_missing
from flyvec.storage.tables.json_rows import DECODER, is_json_lines, starts_as_json
from flyvec.storage.tables.parquet import PARQUET_MAGIC, parquet_rows
from flyvec.storage.text import byte_order_mark, read_lines

_TABLE_ENDING = re.compile(r"\.(csv|tsv|jsonl?)(?:\.\w+)?$")


class RowFile:
    """A text, CSV, JSON or Parquet file, held in memory.

    Args:
        source: The file's path or URL.
        fields: The columns that make a row's text. Without any, each line is a row.
        whole_lines: Let the lines of a CSV file be rows too, if no cell spans several.
        **how: `encoding`, `errors` and `delimiter`.

    Attributes:
        texts: Each row's text. Different cells never give the same one.
        compared: `texts`, but "" for each row whose fields are all missing.
        formats: The endings that suit the name of a file with this content.
    """

    def __init__(
        self, source: Location, fields: Sequence[Column] = (), whole_lines: bool = False, **how: Any
    ) -> None:
        self._name, self._content = shown(as_text(source)), b"".join(read_blocks(as_text(source)))
        self._mark, self._encoding = byte_order_mark(self._content, how.get("encoding"))
        head = self._content[len(self._mark) : 1 << 16].decode(self._encoding, "replace").lstrip()
        file, endings = io.BytesIO(self._content), _TABLE_ENDING.findall(self._name.lower())
        file.name, self.formats = self._name, ["txt", "csv", "tsv"]
        if not fields:
            delimiter = how.pop("delimiter", None)
            self.texts = self.compared = [line.rstrip("\n") for line in read_lines(file, **how)]
            self._starts: Sequence[int] = range(len(self.texts))
            is_json = is_json_lines(next(filter(str.strip, self.texts), ""))
            spans_lines = endings == ["csv"] and any(line.count('"') % 2 for line in self.texts)
            may_be_lines = whole_lines and endings in (["csv"], ["tsv"]) and not spans_lines
            if is_json or delimiter or (endings and not may_be_lines):
                kind = "JSON Lines" if is_json else "a table"
                raise FormatError(f"{self._name} is {kind}; name the text's column with --field")
            return
        self.texts, self.compared, starts = [], [], []
        for number, values in read_fields(file, fields, kinds=Hashable, **how):
            cells = ["" if value is None else str(value) for value in values]
            escaped = (cell.replace("|", "||") for cell in cells)
            self.texts.append(BETWEEN_FIELDS.join(escaped) if cells[1:] else cells[0])
            self.compared.append("" if all(map(is_missing, cells)) else self.texts[-1])
            starts.append(number - 1)
        self._starts, self.formats = (
            starts,
            ["tsv" if "\t" in head[:1000] else "csv", *endings, "txt"],
        )
        if self._content.startswith(PARQUET_MAGIC):
            self.formats = ["parquet", "pq"]
        elif how.get("delimiter") is None and starts_as_json(head):
            self.formats = ["json"] if head.startswith("[") else ["jsonl", "ndjson", "json", "txt"]

    def only(self, kept: Sequence[int]) -> bytes:
        """The file with the rows at the positions `kept`, and whatever stands above the first row.

        Text is copied byte for byte, and Parquet keeps its values and types.
        """
        if len(kept) == len(self.texts):
            return self._content
        if "parquet" in self.formats:
            return parquet_rows(self._content, self._name, kept)
        is_wide, is_array = (
            self._encoding.startswith(("utf-16", "utf-32")),
            self.formats == ["json"],
        )
        # Latin-1 carries any bytes, and finds the line ends of all encodings but the wide ones.
        codec = self._encoding if is_wide or is_array else "latin-1"
        errors = "replace" if is_wide else "surrogateescape"
        text = self._content[len(self._mark) :].decode(codec, errors)
        if is_array:
            ends = [text.index("[") + 1]
            for _ in self.texts:
                ends.append(DECODER.raw_decode(text, text.index("{", ends[-1]))[1])
            objects = (re.sub(r"\A\s*,", "", text[ends[at] : ends[at + 1]]) for at in kept)
            parts = [text[: ends[0]], ",".join(objects), text[ends[-1] :]]
        else:
            lines = io.StringIO(text, newline="").readlines()
            starts = [*self._starts, len(lines)]
            spans = (lines[starts[at] : starts[at + 1]] for at in kept)
            parts = [*lines[: starts[0]], *itertools.chain(*spans)]
        return self._mark + "".join(parts).encode(codec, errors)
