import gzip
import json

import pytest
from hypothesis import given, strategies as st

from flyvec.errors import FormatError
from flyvec.storage.tables.row_files import RowFile
from tests.helpers import written

TEXTS = ["a, é", "", "=1+1 \u010a", "last"]
#: The field, what stands above the rows, and a row.
FORMATS = [
    (None, "", "{text}\n"),
    ("text", "Report\n\nid,text,note\n", '00{number},"{text}","two\nlines"\n'),
    (1, "", "{number}\t{text}\t1.10\n"),
    ("text", "", '{{"n":  {number}.10, "text": "{text}"}}\n'),
]


@given(
    st.sampled_from(FORMATS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("", "cp1250")]),
    st.sets(st.integers(0, 3)).map(sorted),
)
def test_kept_rows_are_written_byte_for_byte(tmp_path, layout, line_end, stored_as, kept):
    (field, top, row), (mark, encoding) = layout, stored_as
    texts = [text.encode(encoding, "ignore").decode(encoding) for text in TEXTS]

    def content(numbers):
        rows = "".join(row.format(number=n, text=texts[n]) for n in numbers)
        return (mark + top + rows).replace("\n", line_end).encode(encoding)

    source = written(tmp_path / "in", gzip.compress(content(range(4))))
    rows = RowFile(source, field, encoding=None if mark else encoding)
    rows.write(tmp_path / "out", kept)
    assert (rows.texts, (tmp_path / "out").read_bytes()) == (texts, content(kept))


def test_a_json_array_stays_one(tmp_path):
    objects = [{"text": "é", "n": [1]}, {"n": 2}, {"text": "\ud800"}]
    rows = RowFile(written(tmp_path / "in", json.dumps(objects)), "text")
    rows.write(tmp_path / "out", [0, 2])
    assert rows.texts == ["é", "", "\ud800"]
    assert json.loads((tmp_path / "out").read_bytes()) == objects[::2]


@pytest.mark.parametrize("kept", [[], [0, 2]])
def test_parquet_keeps_its_columns_and_their_types(tmp_path, kept):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = pa.table({"id": pa.array([1, 2, None], pa.int8()), "text": ["a", None, "c"]})
    pq.write_table(table, tmp_path / "in")
    rows = RowFile(tmp_path / "in", "text")
    rows.write(tmp_path / "out", kept)
    back = pq.read_table(tmp_path / "out")
    assert (rows.texts, back.schema) == (["a", "", "c"], table.schema)
    assert back.to_pylist() == [table.to_pylist()[at] for at in kept]


def test_json_lines_need_their_field(tmp_path):
    with pytest.raises(FormatError, match=r"rows is JSON Lines.*--field"):
        RowFile(written(tmp_path / "rows", '{"text": "a"}\n'))
