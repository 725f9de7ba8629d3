"""The example `search_documents`."""

import runpy
import sys

import numpy as np
import pytest

from examples import search_documents
from tests.helpers import written


def test_a_query_finds_the_documents_of_its_topic_that_lack_its_word(topics):
    texts, word = topics.text().splitlines()[:400], topics.words[0][0]
    scores = search_documents.Collection(texts).scores(word)
    on_topic = np.array([topics.topic_of[text.split()[0]] == 0 for text in texts])
    has_word = np.array([word in text for text in texts])
    assert has_word[scores.argmax()]
    assert scores[on_topic & ~has_word].min() > scores[~on_topic].max()


def test_the_command_prints_the_best_documents_or_says_that_none_match(
    topics, tmp_path, monkeypatch, capsys
):
    path = written(tmp_path / "documents.txt", topics.text() + "\nunique zebra\n")

    def search(query):
        monkeypatch.setattr(sys, "argv", ["search_documents.py", str(path), query])
        runpy.run_path(search_documents.__file__, run_name="__main__")

    search("Zebras")
    assert capsys.readouterr().out.startswith("1.00  unique zebra\n")
    for query in ("giraffe", "the", ""):
        with pytest.raises(SystemExit, match="No document"):
            search(query)
