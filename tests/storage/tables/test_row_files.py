import datetime
import gzip
import io

import pandas as pd
import pytest
from hypothesis import given, strategies as st

from flyvec.errors import FormatError
from flyvec.storage.tables.row_files import RowFile
from tests.helpers import written

pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

TEXTS = ["a, é", "", "=1+1 \u010a", "last"]
#: The fields, what stands above the rows, and a row.
FORMATS = [
    ([], "", "{text}\n"),
    (["text"], "Report\n\nid,text,note\n", '00{number},"{text}","two\nlines"\n'),
    ([1], "", "{number}\t{text}\t1.10\n"),
    (["text"], "", '{{"n":  {number}.10, "text": "{text}"}}\n'),
]


@given(
    st.sampled_from(FORMATS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("", "cp1250")]),
    st.sets(st.integers(0, 3)).map(sorted),
)
def test_kept_rows_are_written_byte_for_byte(tmp_path, layout, line_end, stored_as, kept):
    (fields, top, row), (mark, encoding) = layout, stored_as
    texts = [text.encode(encoding, "ignore").decode(encoding) for text in TEXTS]

    def content(numbers):
        rows = "".join(row.format(number=n, text=texts[n]) for n in numbers)
        return (mark + top + rows).replace("\n", line_end).encode(encoding)

    source = written(tmp_path / "in", gzip.compress(content(range(4))))
    rows = RowFile(source, fields, encoding=None if mark else encoding)
    assert (rows.texts, rows.only(kept)) == (texts, content(kept))


@given(st.sets(st.integers(0, 2)).map(sorted), st.sampled_from([",", " ,", ",\n  "]))
def test_a_json_array_keeps_its_objects_as_they_are_written(tmp_path, kept, comma):
    objects = ['{"text": "é", "n": [1.10, {}]}', '{"n":1e400,"n":"{"}', '{"text": "\\ud800"}']
    rows = RowFile(written(tmp_path / "in", f"[{comma.join(objects)}]\n"), ["text"])
    assert rows.texts == ["é", "", "\ud800"]
    expected = f"[{','.join(objects[at] for at in kept)}]"
    assert rows.only(kept).decode().replace(comma, ",").replace("[\n  ", "[").strip() == expected


@pytest.mark.parametrize("columns", [["text"], ["text", "more"]])
@pytest.mark.parametrize("separator", ",;\t")
def test_rows_are_numbered_as_pandas_numbers_them(tmp_path, columns, separator):
    frame = pd.DataFrame(dict.fromkeys(columns, ("a", None, "b", "", "c")))
    frame.to_csv(tmp_path / "in", index=False, sep=separator)
    assert RowFile(tmp_path / "in", ["text"]).texts == ["a", "", "b", "", "c"]


def test_rows_give_one_text_only_if_all_their_fields_agree(tmp_path):
    content = "x,y\na b,c\na,b c\na,\n,a\na | b,c\na,b | c\nNULL,\\N\n"
    *texts, missing = RowFile(written(tmp_path / "in", content), ["x", "y"]).compared
    assert (len(set(texts)), missing) == (6, "")


def copied(path, kept):
    return io.BytesIO(RowFile(path, ["text"]).only(kept))


@pytest.mark.parametrize("kept", [[], [0, 2]])
def test_parquet_keeps_its_columns_and_their_types(tmp_path, kept):
    table = pa.table({"id": pa.array([1, 2, None], pa.int8()), "text": ["a", None, "c"]})
    if int(pa.__version__.split(".")[0]) > 21:  # Older releases write no views.
        table = table.append_column("view", pa.array(list("xyz"), pa.string_view()))
    pq.write_table(table, tmp_path / "in")
    back = pq.read_table(copied(tmp_path / "in", kept))
    assert RowFile(tmp_path / "in", ["text", "id"]).texts == ["a | 1", " | 2", "c | "]
    assert back.schema == table.schema
    assert back.to_pylist() == [table.to_pylist()[at] for at in kept]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(101, 105),
        pd.RangeIndex(4, name="id"),
        pd.RangeIndex(9, 1, -2, name="text"),
        pd.Index(list("wxyz")),
        pd.MultiIndex.from_product([[1, 2], ["a", "b"]]),
    ],
)
def test_parquet_keeps_pandas_index(tmp_path, index):
    (frame := pd.DataFrame({"text": list("aabc")}, index)).to_parquet(tmp_path / "in")
    back = pd.read_parquet(copied(tmp_path / "in", [0, 2, 3]))
    pd.testing.assert_frame_equal(back, frame.iloc[[0, 2, 3]])


def test_parquet_keeps_sparks_timestamps(tmp_path):
    ends = pa.array([datetime.datetime(year, 12, 31) for year in (9999, 2000, 1)])
    exact = pa.array([1, 2, 10**18 + 1], pa.timestamp("ns"))
    table = pa.table({"text": list("abc"), "end": ends, "exact": exact})
    pq.write_table(table, tmp_path / "in", use_deprecated_int96_timestamps=True, store_schema=False)
    copy = copied(tmp_path / "in", [0, 2])
    assert pq.ParquetFile(copy).schema.column(1).physical_type == "INT96"
    assert pq.read_table(copy, coerce_int96_timestamp_unit="us")["end"][:].chunk(0) == ends[::2]
    assert pq.read_table(copy)["exact"].chunk(0) == exact[::2]


def test_a_type_that_pyarrow_lacks_is_named_and_is_no_damage(tmp_path):
    duckdb, pl = pytest.importorskip("duckdb"), pytest.importorskip("polars")
    duckdb.sql("select 'a' as text, interval 3 day from range(2)").to_parquet(str(tmp_path / "a"))
    with pytest.raises(FormatError, match=r"does not support.*Interval"):
        copied(tmp_path / "a", [0])
    wide = pl.Series([1, 2], dtype=pl.Int128)
    pl.DataFrame({"text": ["a", "a"], "n": wide}).write_parquet(tmp_path / "b")
    with pytest.raises(FormatError, match=r"does not support.*64 bits"):
        copied(tmp_path / "b", [0])


@pytest.mark.parametrize(
    ("name", "content", "whole_lines"),
    [
        ("rows", '{"text": "a"}\n', True),
        ("rows.json", '[\n{\n"text": "a"\n}\n]', True),
        ("rows.csv", 'id,text\n1,"a\nb"\n', True),
        ("rows.csv", "id,text\n1,a\n", False),
    ],
)
def test_a_table_whose_lines_are_no_texts_needs_its_field(tmp_path, name, content, whole_lines):
    with pytest.raises(FormatError, match=rf"{name} is (JSON Lines|a table).*--field"):
        RowFile(written(tmp_path / name, content), whole_lines=whole_lines)
