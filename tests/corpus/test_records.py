import pytest
from hypothesis import given, strategies as st

from flyvec import Records
from flyvec.errors import FormatError
from tests.helpers import written

JSON_ROWS = ",".join(f'{{"user": {n % 2}, "book": "{book}"}}' for n, book in enumerate("abéa"))


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("user,book\n1,a\n2,b\n1,é\n2,a\n", {}),
        ("user,book\n\uff11,\uff41\n2,b\n1,é\n2,a\n", {}),
        ("1,a\n2,b\n1,é\n2,a", {}),
        ("Loans of May\n\nwho\twhat\n1\ta\n2\tb\n1\té\n2\ta\n", {}),
        (
            "\ufeffLoans, May;;\r\nTitle;Date;Reader ID\r\n"
            "a;x;1\r\n;;\r\nb;x;2\r\ne\u0301;x;1\r\n a ;x;2\r\n",
            {},
        ),
        ("n|k|v\n0|1|a\n0|2|b\n0|1|é\n0|2|a\n", {"record": "K", "item": 2}),
        ("Loan,,Review,\nuser,book,stars,day\n1,a,5,x\n2,b,5,x\n1,é,5,x\n2,a,5,x\n", {}),
        ("Who,What\n(id),(name)\nuser,book\n1,a\n2,b\n1,é\n2,a\n", {}),
        ("Loan,,Review\nuser,book,stars\n1,a,5\n2,b,5\n1,é,5\n2,a,5\n", {"item": 1}),
        ("what,who\na,1\nb,2\né,1\na,2\n", {"record": "who"}),
        ("col1,col2\n1,a\n2,b\n1,é\n2,a\n", {}),
        ("V1,V2\nu1,a\nu2,b\nu1,é\nu2,a\n", {"record": 0, "item": 1}),
        ("col1,col2\n1,a\n2,b\n1,é\n2,a\n", {"item": "col2"}),
        ("u1,a\nu2,b\nu1,é\nu2,a\n", {}),
        ("item,user\na,1\nb,2\nitem,user\né,1\na,2\n", {}),
        ("1::a::5\n2::b::5\n1::é::5\n2::a::5\n", {"record": 0, "item": 1}),
        ("1;a;4,5\n2;b;3,5\n1;é;0,5\n2;a;2,5\n", {"record": 0, "item": 1}),
        ("1 a\n2  b\n1 é\n2 a\n", {"delimiter": " "}),
        (JSON_ROWS.replace("},", "}\n"), {}),
        (f"[{JSON_ROWS}]", {"record": "user", "item": "book"}),
    ],
)
def test_tables_as_people_save_them(tmp_path, content, columns):
    assert list(Records.from_csv(written(tmp_path / "f", content), **columns)) == [
        ["a", "é"],
        ["a", "b"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("n,k,v\n0,1,a\n", "record= and item="),
        ("1::10::5::9783\n", r"\['1', '10', '5', '9783'\].*record= and item=.*positions"),
        ("1 10\n2 10\n", "delimiter="),
        ("1;Emma, a novel\n2;Ivanhoe, a romance\n", "',' or ';'.*delimiter="),
        ("user,book\n1,a\n2,b,c\n", "line 3"),
        ("user,book\n,a\n", "no row with both"),
        ('{"user": 1, "book": ["a"]}', "holds a list"),
        ("", "record="),
    ],
)
def test_an_unclear_table_is_explained(tmp_path, content, message):
    with pytest.raises(FormatError, match=message):
        Records.from_csv(written(tmp_path / "f", content))


@pytest.mark.parametrize("missing", ["", " ", "NULL", "NaN"])
def test_rows_that_lack_a_cell_are_skipped_with_one_warning(tmp_path, caplog, missing):
    content = f"Customer,Product,Price\n1,a,5\n{missing},b,5\n{missing},c,5\n1,{missing},5\n1,d,5\n"
    assert list(Records.from_csv(written(tmp_path / "f", content))) == [["a", "d"]]
    assert len(caplog.messages) == 1
    assert "skipped 3 rows that lack their record or item, the first at line 3" in caplog.text


@pytest.mark.parametrize("first", ["7,x", "u1,x", "ann,b", "9f3a,x"])
def test_a_first_row_like_the_others_is_no_header(tmp_path, first):
    records = Records.from_csv(written(tmp_path / "f", f"{first}\nu2,a\nu2,b\n"))
    assert list(records) == [[first[-1]], ["a", "b"]]


ROWS = st.tuples(
    st.sampled_from(["ann", "bob", "guest", "u1", "u22", "Ann Lee"]),
    st.sampled_from(["tea", "green tea", "C1", "key"]),
)


@given(st.lists(ROWS, min_size=1), st.sampled_from([{}, {"record": 0, "item": 1}]))
def test_a_table_without_a_header_keeps_every_row(tmp_path, rows, columns):
    path = written(tmp_path / "f", "".join(f"{who},{what}\n" for who, what in rows))
    expected = {who: sorted(what for w, what in rows if w == who) for who, _ in rows}
    assert list(Records.from_csv(path, **columns)) == list(expected.values())


@pytest.mark.parametrize(
    "content",
    [
        "7,book\n8,pen\n8,ink\n",
        "u1,song\nu2,film\n",
        "ann,book\nbob,pen\nbob,book\n",
        "user,tea\nadmin,milk\nuser,milk\n",
        "ann,pen\nbob,ink\ncustomer,book\nann,ink\n",
    ],
)
def test_a_value_that_spells_a_usual_name_is_no_header(tmp_path, caplog, content):
    items = [
        item for record in Records.from_csv(written(tmp_path / "f", content)) for item in record
    ]
    assert sorted(items) == sorted(line.split(",")[1] for line in content.split())
    assert not caplog.text


@pytest.mark.parametrize("columns", [{}, {"record": "user", "item": "book"}])
def test_json_rows_that_leave_out_a_null_key_are_skipped(tmp_path, caplog, columns):
    path = written(tmp_path / "f", '{"user": 1}\n{}\n{"book": "a", "user": 1}\n')
    assert list(Records.from_csv(path, **columns)) == [["a"]]
    assert "skipped 2 rows" in caplog.text


def test_full_rows_above_a_header_are_not_passed_over_in_silence(tmp_path, caplog):
    path = written(tmp_path / "f", "Branch,North\nuser,book\nann,Emma\n")
    assert list(Records.from_csv(path)) == [["Emma"]]
    assert "rows above ['user', 'book'] are taken for titles" in caplog.text
