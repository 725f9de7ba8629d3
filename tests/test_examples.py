"""The example scripts."""

import gzip
import runpy
import sys

import pytest

from flyvec import KeyedHashes
from tests.helpers import ROOT

PRINTS = {
    "query_pretrained": ["cello", "queen", "odd one out: volcano"],
    "word_senses": ["river", "loan"],
    "search_sentences": ["disease -> Doctors", "stars -> Telescopes"],
    "classify_text": ["potatoes -> food", "playoffs -> sport"],
}


@pytest.mark.parametrize("name", PRINTS)
def test_an_example_prints_its_result(name, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    printed = capsys.readouterr().out
    assert [text for text in PRINTS[name] if text not in printed] == []


def test_training_from_a_url(server, topics, tmp_path, monkeypatch):
    url = server.serve("/text.gz", gzip.compress(topics.text().encode()))
    monkeypatch.setattr(sys, "argv", ["train_from_url.py", url, str(tmp_path / "model")])
    runpy.run_path(str(ROOT / "examples" / "train_from_url.py"))
    assert topics.purity(KeyedHashes.load(tmp_path / "model")) > 0.95


def test_no_example_is_left_out():
    tested = {*PRINTS, "train_from_url", "search_documents"}  # The last has a file of its own.
    assert {path.stem for path in (ROOT / "examples").glob("*.py")} == tested
