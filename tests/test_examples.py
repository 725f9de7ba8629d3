"""The example scripts, and the examples in the README and the docs."""

import doctest
import gzip
import runpy
import sys

import pytest

from flyvec import KeyedHashes
from tests.helpers import ROOT, written

PRINTS = {
    "query_pretrained": ["cello", "queen", "odd one out: volcano"],
    "word_senses": ["river", "loan"],
    "search_sentences": ["disease -> Doctors", "stars -> Telescopes"],
    "classify_text": ["potatoes -> food", "playoffs -> sport"],
}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
    assert {path.stem for path in (ROOT / "examples").glob("*.py")} == {*PRINTS, "train_from_url"}


@pytest.mark.parametrize(
    "page", [p for p in PAGES if ">>>" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_a_pages_examples_give_what_it_shows(page, topics, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("corpus.txt", "more.txt"):
        written(tmp_path / name, topics.text())
    text = page.read_text("utf-8").replace("```", "\n")
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(test).failed == 0
