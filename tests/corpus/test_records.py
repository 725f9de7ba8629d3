import pytest

from flyvec import Records
from flyvec.errors import FormatError
from tests.helpers import written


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
    ],
)
def test_tables_as_people_save_them(tmp_path, content, columns):
    assert list(Records.from_csv(written(tmp_path / "f", content), **columns)) == [
        ["a", "é"],
        ["a", "b"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [("n,k,v\n0,1,a\n", "record= and item="), ("user,book\n1,a\n2,\n", "line 3"), ("", "record=")],
)
def test_an_unclear_table_is_explained(tmp_path, content, message):
    with pytest.raises(FormatError, match=message):
        Records.from_csv(written(tmp_path / "f", content))
