"""`train --documents`, `train --graph` and `recommend`."""

from pathlib import Path

import pytest

from flyvec import BioDoc, BioGraph, TextCorpus
from tests.cli.test_commands import _files, as_json, run  # noqa: F401
from tests.helpers import file_bytes, written

EDGES = "from;to\nann;bob\nbob;cy\ncy;di\ndi;bob\ncy;ed\n"


def test_documents_are_trained_as_the_class_does_it_and_can_be_searched():
    written(Path("notes.csv"), 'id,text\n1,"red fox\nruns"\n2,blue whale\n3,red fox\n4,blue sea\n')
    assert as_json("train notes.csv --documents --field text --rank 8 -o docs")["documents"] == 4
    expected = BioDoc(TextCorpus("notes.csv", field="text"), rank=8)
    assert Path("docs").read_bytes() == file_bytes(expected)
    assert as_json("similar docs 0 -n 1")["0"][0][0] == "2"


def test_a_graph_is_trained_as_the_class_does_it_and_recommends():
    written(Path("edges"), EDGES)
    assert as_json("train edges --graph --directed --window 3 -o graph")["nodes"] == 5
    wv = BioGraph("edges", directed=True, window=3).wv
    assert Path("graph").read_bytes() == file_bytes(wv)
    found = as_json("recommend graph ann nobody --exclude di -n 2")
    assert list(map(tuple, found)) == wv.recommend("ann", 2, "di")
    result = run("recommend graph ann nobody -n 1")
    assert result.stdout == "{}\t{:.3f}\n".format(*wv.recommend("ann")[0])
    assert "nobody" in result.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train text --documents --graph -o out", "--graph does not go with --documents"),
        ("train text --documents --trainable -o out", "--trainable does not go"),
        ("train text --graph --min-count 2 -o out", "--min-count does not go with --graph"),
        ("train text text --graph -o out", "a single file"),
        ("train text --directed -o out", "add --graph"),
        ("recommend model nothing", "'nothing'"),
    ],
)
def test_what_cannot_work_is_refused(command, message):
    assert message in run(command, 2 if "train" in command else 1).stderr
    assert not Path("out").exists()
