import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import TextCorpus
from flyvec.analysis import corpora
from flyvec.analysis.corpora import compare_corpora
from flyvec.errors import CorpusError, SettingsError
from tests.helpers import written


def folder(path, documents):
    for number, sentences in enumerate(documents):
        written(path / f"{number:03}.txt", "".join(" ".join(s) + "\n" for s in sentences))
    return path


def cut(sentences, count):
    return [sentences[start::count] for start in range(count)]


def swapped(sentences, first, second):
    swaps = {first: second, second: first}
    return [[swaps.get(word, word) for word in sentence] for sentence in sentences]


def reported(changes):
    return {change.word for change in changes if change.q < 0.05}


@pytest.mark.parametrize("files", [(4, 4), (3, 12), (150, 200), (1, 6)])
def test_swapped_words_lead_with_their_counts_and_neighbours(topics, tmp_path, files):
    pair = topics.words[0][0], topics.words[1][0]
    a, b = topics.sentences[:1000], swapped(topics.sentences[1000:], *pair)
    paths = folder(tmp_path / "a", cut(a, files[0])), folder(tmp_path / "b", cut(b, files[1]))
    found = compare_corpora(*paths, min_count=20)
    assert {change.word for change in found[:2]} == set(pair) <= reported(found)
    assert len(reported(found)) < 6
    assert found == sorted(found, key=lambda change: (change.q, -change.change))
    assert found[1].change > 0.8 > 0.2 > found[2].change >= 0
    for word, _, _, counts, neighbours in found[:2]:
        assert counts == tuple(sum(s.count(word) for s in side) for side in (a, b))
        own = topics.topic_of[word]
        assert [{topics.topic_of[w] for w in near} for near in neighbours] == [{own}, {1 - own}]


def test_what_one_document_does_with_a_word_is_no_change(topics, tmp_path):
    documents, pair = cut(topics.sentences, 12), (topics.words[0][0], topics.words[1][0])
    documents[0] = 8 * swapped(documents[0], *pair)  # It has more uses than the rest of its side.
    sides = folder(tmp_path / "a", documents[:6]), folder(tmp_path / "b", documents[6:])
    assert not reported(compare_corpora(*sides, min_count=20)) & set(pair)


def test_iterables_are_read_once_and_their_documents_are_named(topics, caplog):
    a, b = topics.sentences[:1000], topics.sentences[1000:]
    found = compare_corpora(iter(a), (" ".join(s).upper() for s in b), min_count=95)
    assert "corpus a and b are runs of its sentences" in caplog.text
    counts = {w: [sum(s.count(w) for s in side) for side in (a, b)] for w in topics.topic_of}
    assert {change.word for change in found} == {w for w in counts if min(counts[w]) >= 95}
    assert found == compare_corpora(a, b, min_count=95)


def test_a_tokenizer_that_one_corpus_names_splits_both(tmp_path):
    sides = [folder(tmp_path / name, [[["we", "don't", "know"]] * 20] * 4) for name in "ab"]
    found = compare_corpora(sides[0], TextCorpus(sides[1], "terms"))
    assert {(c.word, c.change, c.q) for c in found} == {(w, 0, 1) for w in ("we", "don't", "know")}
    with pytest.raises(SettingsError, match="the same one"):
        compare_corpora(TextCorpus(sides[0], "words"), TextCorpus(sides[1], "terms"))


def test_chinese_is_compared_by_words(tmp_path):
    pytest.importorskip("icu4py")
    sides = [folder(tmp_path / name, [[["我在北京的大学"]] * 20] * 4) for name in "ab"]
    assert "北京" in {change.word for change in compare_corpora(*sides)}


def test_what_can_give_no_result_is_refused(topics, tmp_path):
    few, text = folder(tmp_path, cut(topics.sentences, 3)), topics.sentences
    for error, message, arguments in [
        (CorpusError, "3 and 3 documents, too few", (few, few)),
        (CorpusError, "1 and 10 documents", (["one long text"], text)),
        (CorpusError, "corpus b is empty", (text, [])),
        (CorpusError, "lower min_count", (text, text, 10_000)),
        (CorpusError, "pass", (text, 7)),
        (SettingsError, "min_count", (text, text, 0)),
    ]:
        with pytest.raises(error, match=message):
            compare_corpora(*arguments)


@given(st.integers(5, 2000), st.integers(5, 2000))
def test_many_files_are_joined_alike_on_both_sides(in_a, in_b):
    sides = [corpora._Side(None, np.arange(files), True) for files in (in_a, in_b)]
    a, b = corpora._document_starts(sides)
    assert len(a) + len(b) <= 138
    assert a[0] == b[0] == 0
    if in_a + in_b <= 128:
        assert (len(a), len(b)) == (in_a, in_b)
    elif min(len(a), len(b)) > 10:
        assert in_a / len(a) == pytest.approx(in_b / len(b), rel=0.1)
