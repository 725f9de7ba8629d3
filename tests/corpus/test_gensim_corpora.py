from functools import partial

import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord
from flyvec.corpus import gensim_corpora
from flyvec.corpus.blocks import text_blocks
from flyvec.errors import MissingFileError
from tests.helpers import written

TEXT = st.lists(st.sampled_from(["a ", "Bb, ", "c\n", "\n", "  "]), min_size=1).map("".join)


@pytest.mark.parametrize("name", ["LineSentence", "PathLineSentences", "Text8Corpus"])
@given(first=TEXT, second=TEXT, length=st.integers(1, 5), limit=st.none() | st.integers(0, 3))
def test_a_corpus_has_the_sentences_of_gensims(
    gensim, tmp_path, monkeypatch, name, first, second, length, limit
):
    monkeypatch.setattr(gensim_corpora, "text_blocks", partial(text_blocks, size=4))
    written(tmp_path / "texts" / "b", second)
    # gensim leaves uncut what follows the last space of text8.
    path = written(tmp_path / "texts" / "a", first + " " * (name == "Text8Corpus"))
    source = str(path.parent if name == "PathLineSentences" else path)
    arguments = (source, length) if name == "Text8Corpus" else (source, length, limit)
    theirs = getattr(gensim.models.word2vec, name)(*arguments)
    assert list(getattr(gensim_corpora, name)(*arguments)) == list(theirs)


def test_text_without_lines_trains_in_sentences(tmp_path, topics):
    path = written(tmp_path / "text8", topics.text().replace("\n", " "))
    model = BioWord(gensim_corpora.Text8Corpus(path, 12), min_count=1)
    assert model.corpus_count == len(topics.sentences)
    assert topics.purity(model.wv) > 0.95


def test_a_missing_folder_is_refused_at_once(tmp_path):
    with pytest.raises(MissingFileError):
        gensim_corpora.PathLineSentences(tmp_path / "absent")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("opening", [{"mode": "rb"}, {"mode": "r"}, {"mode": "r", "newline": ""}])
def test_a_limit_counts_lines_however_they_end_and_the_file_is_opened(tmp_path, end, opening):
    (tmp_path / "text").write_bytes(f"a b{end}c{end}d{end}".encode())
    with open(tmp_path / "text", **opening) as file:
        assert list(gensim_corpora.LineSentence(file, limit=2)) == [["a", "b"], ["c"]]
