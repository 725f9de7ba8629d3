"""The example scripts."""

import gzip
import random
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


def test_a_study_of_books_finds_the_bias_that_they_have(tmp_path, monkeypatch, capsys):
    male = "he him man father boy business office money trade law company"
    female = "she her woman mother girl home family children marriage house dinner"
    themes = male.split(), female.split()
    for book in range(4):
        lines = (" ".join(random.Random(book + n).sample(themes[n % 2], 8)) for n in range(200))
        written(tmp_path / "books" / f"{book}.txt", "\n\n".join(lines))
    picture = tmp_path / "axis.png"
    monkeypatch.setattr(sys, "argv", ["study_books.py", str(tmp_path / "books"), str(picture), "3"])
    runpy.run_path(str(ROOT / "examples" / "study_books.py"))
    assert "WEAT effect size 1." in capsys.readouterr().out
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_no_example_is_left_out():
    tested = {*PRINTS, "study_books", "train_from_url", "search_documents"}  # See their own tests.
    assert {path.stem for path in (ROOT / "examples").glob("*.py")} == tested
