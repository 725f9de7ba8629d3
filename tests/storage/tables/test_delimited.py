import csv
import io
import json

import pytest
from hypothesis import given, strategies as st

from flyvec.errors import FormatError, SettingsError
from flyvec.storage.tables import (
    delimited,
    json_rows,
    read_columns,
    read_numbered_field,
)
from flyvec.storage.tables.columns import MissingFieldError, typed_column
from tests.helpers import written

CELLS = st.text('ab ,;|"\n\t', max_size=6).map("x{}".format)


def read_field(source, field):
    return (text for _, text in read_numbered_field(source, field))


def column(content, field, delimiter=None):
    rows = read_columns(iter(io.StringIO(content)), "file", [field], delimiter)
    return [value for _, (value,) in rows]


@given(st.lists(CELLS, min_size=1, max_size=5), st.sampled_from(",;|\t"), st.booleans())
def test_what_a_csv_writer_wrote_is_read_back(texts, delimiter, by_name):
    if delimiter == "\t":  # There, quotes around whole rows are taken for strays.
        texts = [text.replace("\t", " ") for text in texts]
    content = io.StringIO()
    rows = [("id", "text", "more"), *((n, text, "z") for n, text in enumerate(texts))]
    csv.writer(content, delimiter=delimiter, lineterminator="\n").writerows(rows)
    if by_name:
        assert column(content.getvalue(), "text") == texts
    else:
        assert column(content.getvalue(), 1, delimiter) == ["text", *texts]


@given(st.lists(CELLS, min_size=1, max_size=4), *[st.sampled_from(["", " ", " \t"])] * 2)
def test_spaces_around_a_quoted_cell_do_not_count(texts, before, after):
    quoted = [text.replace('"', '""') for text in ["text", *texts]]
    content = "".join(f'id,{before}"{text}"{after}, z\n' for text in quoted)
    assert column(content, "text") == texts
    assert set(column(content, 2, ",")) == {" z"}


@given(st.lists(st.tuples(*[st.sampled_from(["a b", '"a b', 'a b"', '"a" b'])] * 2), min_size=1))
def test_stray_quotes_in_tsv_never_join_rows_or_cells(rows):
    content = "".join(f"{n}\t{first}\t{second}\n" for n, (first, second) in enumerate(rows))
    assert column(f"id\tone\ttwo\n{content}", "one") == [first for first, _ in rows]
    assert column(f"id\tone\ttwo\n{content}", "two") == [second for _, second in rows]


def test_a_stray_quote_far_down_a_tsv_loses_nothing():
    texts = ["plain"] * 500 + ['"stray'] + ["plain"] * 500
    assert column("".join(f"x\t{text}\n" for text in texts), 1) == texts


@pytest.mark.parametrize(
    ("content", "field", "expected"),
    [
        ("Wald;Der Fuchs rennt, der Wolf ruht\nSee;Still\n", 1, ["Der Fuchs rennt, der Wolf ruht"]),
        ('Wald;"Fuchs, Wolf"\nSee;"Hecht, Aal"\n', 1, ["Fuchs, Wolf", "Hecht, Aal"]),
        ("Ort;Text\n" + "Wald;Fuchs, Wolf\n" * 30, 1, ["Text", "Fuchs, Wolf"]),
        ("Wald\tFuchs, Wolf\nSee\tHecht, Aal\n", 1, ["Fuchs, Wolf", "Hecht, Aal"]),
        ("a;4,5\nb;3,5\n", 1, ["4,5", "3,5"]),
        ("1::a, b\n2::c\n", 1, ["a, b", "c"]),
        ("a\tb\tc\nd\te\tf\tg\nh\ti\tj\n", 1, ["b", "e", "i"]),
        ("Hello, world\nGood day\nGood night\n", 0, ["Hello, world", "Good day"]),
        ("text\ntext, and more\nless\ntext\n", "text", ["text, and more", "less", "text"]),
        ("Text,,\nid,text,x\n1,a,\nid,text,x\n2,b,\n", "text", ["a", "b"]),
        ("Text,text\na,b\n", "text", ["b"]),
        ('1, "Oak, red fox"\n2, "Elm, owl"\n', 1, ["Oak, red fox", "Elm, owl"]),
        ('id,title,"Price\n(EUR)"\n1,a,2\n', "title", ["a"]),
        ('Sales\n"Our\nid";"Price\n(EUR)";title\n1;2;a\n', "price (eur)", ["2"]),
        ('{"text": 1984}\n{"text": 1.10}\n', "text", ["1984", "1.10"]),
        ("id,03,01,name\n1,2,3,a\n", typed_column("03"), ["2"]),
        ("id,2,1,name\n7,8,9,a\n", typed_column("1"), ["9"]),
        ("Sales\nwho,2024\na,5\nb,6\n", typed_column("2024"), ["5", "6"]),
        (",0,1\n0,a,b\n1,c,d\n", typed_column("0"), ["a", "c"]),
        ("1,1984\n2,Heat\n", typed_column("1"), ["1984", "Heat"]),
        ("1,Heat\n2,1984\n", typed_column("1"), ["Heat", "1984"]),
        ('{"3": "a", "03": "b"}', typed_column("03"), ["b"]),
        ("{A1},text\n{B2},a\n", "text", ["a"]),
        ('[{"text": "a"}, {"Text": "b"}]', "text", ["a", "b"]),
        ('\n[\n  {\n    "text": "a"\n  }\n]\n', "text", ["a"]),
    ],
)
def test_a_table_with_one_sensible_reading_is_read_so(content, field, expected):
    assert column(content, field)[: len(expected)] == expected


@pytest.mark.parametrize("delimiter", ";|")
@pytest.mark.parametrize("broken", ["", "Wald Fuchs, Wolf\n"])
def test_a_table_with_two_readings_needs_its_delimiter(delimiter, broken):
    content = f"Wald{delimiter}Der Fuchs rennt, der Wolf ruht\n" * 20
    with pytest.raises(FormatError, match=f"',' or '[{delimiter}]'.*delimiter="):
        column(content + broken, 1)
    assert set(column(content, 1, delimiter)) == {"Der Fuchs rennt, der Wolf ruht"}


@pytest.mark.parametrize(
    ("content", "field", "message"),
    [
        ("a,b, c\nd,e\nf,g\n", 1, "line 1: its 3 cells.*delimiter="),
        ("Hello, world\nGood day\nYes, no\n", 0, "line 2.*delimiter="),
        ('id,text\n1,"a\n2,b\n', "text", "line 2: .*close each quote"),
        ("id~text\n1~a\n", "text", "no header row.*delimiter="),
        ("text,text\na,b\n", "text", "2 columns named 'text'.*0 or 1"),
        ('["a", "b"]', "text", "element 1 is a str"),
        ('[{"text": "a"},', "text", "not one whole JSON array"),
        ('{"a":' * 10_000, "text", "line 1 is not a JSON object"),
        ('[{"a":' * 10_000, "text", "not one whole JSON array"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_table_is_explained(content, field, message):
    with pytest.raises(FormatError, match=message):
        column(content, field)


@pytest.mark.parametrize(
    ("given", "mark"), [("tab", "\t"), ("\\t", "\t"), ("~~", "~~"), (" ", " ")]
)
def test_any_delimiter_can_be_named(given, mark):
    assert column(f"id{mark}text\n1{mark}a,b\n", "text", given) == ["a,b"]


@pytest.mark.parametrize(("field", "delimiter"), [(0, ""), (0, '"'), (0, "\n"), (0, 5), (-1, None)])
def test_a_wrong_option_is_refused(field, delimiter):
    with pytest.raises(SettingsError):
        column("a,b\n", field, delimiter)


def test_a_long_cell_is_read_and_the_process_keeps_its_own_limit():
    assert column(f'id,text\n1,"{"a" * 200_000}"\n', "text") == ["a" * 200_000]
    with pytest.raises(csv.Error, match="field limit"):
        next(csv.reader(["a" * 200_000]))


def test_an_endless_row_or_array_is_refused_by_its_limit(monkeypatch):
    def endless(start, line):
        yield from start
        for _ in range(2000):
            yield line
        pytest.fail("read far past the limit")

    for module in (delimited, json_rows):
        monkeypatch.setattr(module, "MAX_LINE_CHARS", 1000)
    with pytest.raises(FormatError, match=r"line 2.*limit of 1,000"):
        list(read_columns(endless(["id,text\n", '1,"a\n'], 'b","c\n'), "file", ["text"]))
    with pytest.raises(FormatError, match=r"limit of 1,000.*JSON Lines"):
        list(read_columns(endless(["[\n"], '{"text": "a"},\n'), "file", ["text"]))


@pytest.mark.parametrize("row", ['1,"a\n' + "b\n" * 9 + '"\n', "1,a" + "," * 9])
def test_a_row_of_too_many_lines_or_cells_is_refused(monkeypatch, row):
    monkeypatch.setattr(delimited, "MAX_ROW_PARTS", 8)
    with pytest.raises(FormatError, match=r"line 2.*limit of 8 lines or delimiters"):
        column(f"id,text\n{row}", "text")


def test_null_and_nan_are_missing_texts(tmp_path):
    lines = [json.dumps({"text": value}) for value in ["a", None, float("nan"), ""]]
    path = str(written(tmp_path / "f", "\n".join(lines)))
    assert list(read_field(path, "text")) == ["a", None, None, ""]


@given(st.lists(st.none() | st.text("ab")).filter(lambda texts: set(texts) - {None}), st.booleans())
def test_a_key_that_is_left_out_is_null(tmp_path, texts, with_id):
    rows = ({"id": 1} if with_id else {} for _ in texts)
    rows = (row if t is None else row | {"text": t} for row, t in zip(rows, texts, strict=True))
    path = str(written(tmp_path / "f", "".join(f"{json.dumps(row)}\n" for row in rows)))
    assert list(read_numbered_field(path, "text")) == list(enumerate(texts, 1))
    with pytest.raises(MissingFieldError, match=r"no field 'body'.*'text'"):
        list(read_numbered_field(path, "body"))


def test_an_empty_partition_has_no_rows(tmp_path):
    assert not list(read_numbered_field(str(written(tmp_path / "part-00000.json", "")), "text"))
