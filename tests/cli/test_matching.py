import csv
import errno
import gzip
import json
import os
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from flyvec import TextIndex
from flyvec.cli import main
from tests.helpers import written

TITLES = ["Toy Story (1995)", "=SUM(1) Jumanji", "toy  STORY (1995)", "", "=sum(1) jumanji\x1b", ""]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "films.txt", "".join(f"{title}\n" for title in TITLES))


def run(command, code=0):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("f.txt", "", "{1}\r\n"),
        ("f.csv", "\ufeffid;title\r\n", '{0:03};"{1}"\r\n'),
        ("f.jsonl", "", '{{"price": 1.{0}0,  "title": {2}}}\n'),
    ],
)
def test_dedup_keeps_each_groups_first_row_byte_for_byte(name, head, row):
    rows = [row.format(n, title, json.dumps(title)) for n, title in enumerate(TITLES)]
    written(Path(name), head + "".join(rows))
    result = run(f"dedup {name} -o out --threshold 0.8" + " --field title" * (name != "f.txt"))
    assert Path("out").read_bytes() == (head + "".join(rows[n] for n in (0, 1, 3, 5))).encode()
    assert result.stdout == "Kept 4 of 6 rows in out\n"
    assert "comparing" in result.stderr


def test_dedup_reads_and_writes_parquet_and_lists_what_it_dropped():
    frame = pd.DataFrame({"id": range(6), "title": [title or None for title in TITLES]})
    frame.to_parquet("f.parquet")
    result = run("dedup f.parquet --field title -o out --dropped gone.csv --json --threshold 0.8")
    assert pd.read_parquet("out")["id"].tolist() == [0, 1, 3, 5]
    assert pd.read_csv("gone.csv").to_numpy().tolist() == [
        [2, TITLES[2], 0, TITLES[0], 1],
        [4, f"'{TITLES[4]}", 1, f"'{TITLES[1]}", 0.999999],
    ]
    assert json.loads(result.stdout)["dropped"][1]["kept"] == TITLES[1]


def test_dedup_drops_only_equal_rows_and_tells_of_the_near_ones():
    assert run("dedup films.txt -o out").stdout.splitlines() == [
        "Kept 5 of 6 rows in out",
        "Kept rows that are near an earlier one: 1; --review FILE lists them, and --threshold 0.8 "
        "drops them",
    ]
    for more in ("", "--threshold 0.7"):
        assert "in near.csv" in run(f"dedup films.txt -o out --review near.csv {more}").stdout
        assert Path("out").read_text().split("\n")[:-1] == TITLES[:2] + TITLES[3:]
        assert pd.read_csv("near.csv")[["row", "near_row"]].to_numpy().tolist() == [[4, 1]]


@pytest.mark.parametrize("more", ["", "--threshold 0.5"])
def test_dedup_goes_by_all_fields_and_keeps_rows_that_lack_them(more):
    rows = ["Sony,A7", "Panasonic,A7", "Sony,A9", "SONY,a7", *["NA,NULL", "\\N,", ","] * 2]
    written(Path("f.csv"), "id,maker,model\n" + "".join(f"{n},{r}\n" for n, r in enumerate(rows)))
    run(f"dedup f.csv --field maker --field model -o out.csv {more}")
    assert pd.read_csv("out.csv")["id"].tolist() == [0, 1, 2, *range(4, 10)]


def test_a_field_in_digits_is_a_name_before_it_is_a_position():
    written(Path("f.csv"), "id,03,01,name\n1,a,b,same\n2,c,d,same\n")
    assert "Kept 2 of 2" in run("dedup f.csv --field 03 -o out").stdout
    assert "Kept 2 of 3" in run("dedup f.csv --field 3 -o out").stdout  # The header is a row.


def test_a_failed_dedup_replaces_no_file(monkeypatch):
    names, replace = ["out", "gone.csv", "near.csv"], os.replace
    for failing in names:

        def replace_others(source, target, failing=failing):
            if Path(target).name == failing:
                raise OSError(errno.EIO, "Input/output error")
            replace(source, target)

        for name in names:
            Path(name).write_text("old")
        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", replace_others)
            run("dedup films.txt -o out --dropped gone.csv --review near.csv", code=1)
        assert [Path(name).read_text() for name in names] == ["old"] * 3


def test_match_leaves_a_query_with_nothing_in_common_unmatched():
    written(Path("asked.txt"), "banana\nzzzz\ntoy  STORY (1995)\n")
    found = json.loads(run("match asked.txt films.txt --json").stdout)
    assert [record["match_row"] for record in found] == [None, None, 2]


def test_match_writes_each_query_beside_its_best_rows():
    written(Path("asked.csv.gz"), gzip.compress(b"id,name\n1,+jumanij sum\n2,???\n3,zzzz\n"))
    command = "match asked.csv.gz films.txt --query-field name -n 2 --threshold 0.2"
    score = TextIndex().similarity("+jumanij sum", TITLES[1])
    assert list(csv.reader(run(command).stdout.splitlines())) == [
        ["query_row", "query", "match_row", "match", "similarity"],
        ["0", "'+jumanij sum", "1", f"'{TITLES[1]}", str(score)],
        ["0", "'+jumanij sum", "4", "'=sum(1) jumanji\\x1b", str(score)],
        ["1", "???", "", "", ""],
        ["2", "zzzz", "", "", ""],
    ]
    records = json.loads(run(f"{command} --json").stdout)
    assert [record["match"] for record in records] == [TITLES[1], TITLES[4], None, None]
    run(f"{command} -o out.jsonl")
    assert list(map(json.loads, Path("out.jsonl").read_text().splitlines())) == records
    run(f"{command} -o out.tsv")
    assert pd.read_csv("out.tsv", sep="\t")["query_row"].tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("dedup films.txt -o ./films.txt", "also an input"),
        ("dedup films.txt -o out --dropped films.txt", "also an input"),
        ("dedup films.txt -o out --dropped ./out", "one file"),
        ("dedup films.txt -o out --threshold 80", "0 to 1"),
        ("dedup films.txt -o out --threshold nan", "threshold"),
        ("dedup films.txt -o out --field title", "title"),
        ("dedup films.txt -o out.parquet", "would not hold parquet"),
        ("dedup films.txt -o out.jsonl.gz", "would not hold jsonl"),
        ("dedup films.txt -o out --review near.xlsx", "would not hold xlsx"),
        ("match films.txt films.txt -o out.parquet", "would not hold parquet"),
        ("match films.txt films.txt -o films.txt", "also an input"),
        ("match films.txt absent.txt -o out", "absent.txt"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(command, message):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code
    assert message in result.stderr
    assert os.listdir() == ["films.txt"]
    assert Path("films.txt").read_text().split("\n")[:-1] == TITLES
