import gzip
import io
import sys

import numpy as np
import pytest

from flyvec.errors import FormatError, MissingDependencyError
from flyvec.storage.tables import read_numbered_field
from flyvec.storage.tables.columns import typed_column
from tests.helpers import written

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

TEXTS = ["a cat", None, "ein Bär\nzwei"] * 1000


def read_field(source, field):
    return (text for _, text in read_numbered_field(source, field))


def parquet(columns, **options):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, **options)
    return content.getvalue()


@pytest.fixture(scope="module")
def content():
    return parquet({"id": range(3000), "Text": TEXTS}, row_group_size=700)


@pytest.mark.parametrize("field", ["Text", "text", 1])
def test_a_column_is_read_from_any_source(content, tmp_path, server, monkeypatch, field):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    files = written(tmp_path / "plain", content), written(tmp_path / "gz", gzip.compress(content))
    for source in (*map(str, files), server.serve("/table", content), "-"):
        assert list(read_field(source, field)) == TEXTS


def test_a_name_in_digits_outranks_a_position_only_on_the_command_line(tmp_path):
    path = str(written(tmp_path / "f", parquet({"id": ["a"], "2": ["b"], "01": ["c"]})))
    fields = [2, *map(typed_column, ["2", "01", "1"])]
    assert [text for field in fields for text in read_field(path, field)] == list("cbcb")


def test_categories_and_large_strings_are_text(tmp_path):
    columns = {"a": pa.array(TEXTS).dictionary_encode(), "b.c": pa.array(TEXTS, pa.large_string())}
    path = str(written(tmp_path / "f", parquet(columns)))
    assert list(read_field(path, "a")) == list(read_field(path, "b.c")) == TEXTS


def test_a_large_row_group_is_never_held_whole(tmp_path):
    texts = [np.random.default_rng(row).bytes(500).hex() for row in range(30_000)]
    path = written(tmp_path / "f", parquet({"text": texts}, compression=None))
    before = pa.total_allocated_bytes()
    peak = max(pa.total_allocated_bytes() for _ in read_field(str(path), "text"))
    assert peak - before < path.stat().st_size / 3


@pytest.mark.parametrize(
    ("field", "end", "message"),
    [
        ("body", None, r"no field 'body'.*\['id', 'Text'\]"),
        (7, None, "no field 7"),
        ("id", None, "row 1: the field 'id' holds a int"),
        ("text", -9, "cut off or damaged"),
    ],
)
def test_a_wrong_field_or_file_is_explained(content, tmp_path, field, end, message):
    with pytest.raises(FormatError, match=message):
        list(read_field(str(written(tmp_path / "f", content[:end])), field))


def test_a_missing_pyarrow_is_named(content, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(MissingDependencyError, match='pip install "pyarrow"'):
        list(read_field(str(written(tmp_path / "f", content)), "text"))
