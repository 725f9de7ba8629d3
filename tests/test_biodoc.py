import copy
import io
import json
import pickle

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioDoc, KeyedHashes, TextCorpus
from flyvec.errors import CorpusError, ModelFileError, QueryError, SettingsError
from tests.helpers import file_bytes, written

TEXTS = ["red fox runs", "", "blue whale\nswims", "red fox sleeps", None, "blue whale dives"]


@pytest.fixture(scope="module")
def texts(many_topics):
    return many_topics.text().splitlines()[:2000]


@pytest.fixture(scope="module")
def documents(texts):
    return BioDoc(texts[:1500])


def purity(model, texts, topics):
    """The share of new documents whose nearest known one is of their topic."""
    topic = [topics.topic_of[text.split()[0]] for text in texts]
    found = (model.dv.most_similar(code, topn=1) for code in model.hash_documents(texts[1500:]))
    return np.mean(
        [topic[int(key)] == own for [(key, _)], own in zip(found, topic[1500:], strict=True)]
    )


def test_new_documents_find_those_of_their_topic(documents, texts, many_topics):
    assert purity(documents, texts, many_topics) > 0.98
    assert purity(BioDoc(texts[1499::-1]), texts, many_topics) < 0.1


def test_words_lie_in_the_space_of_their_documents(documents, texts, many_topics):
    assert documents.wv.space == documents.dv.space
    assert many_topics.purity(documents.wv) > 0.9
    for key in "0123":
        [(word, _)] = documents.wv.most_similar(documents.dv.get_hash(key), topn=1)
        assert many_topics.topic_of[word] == many_topics.topic_of[texts[int(key)].split()[0]]


@given(rows=st.lists(st.integers(0, 1499), max_size=20))
def test_a_document_gets_what_training_gave_it_in_any_batch(documents, texts, rows):
    some = [texts[row] if row % 2 else texts[row].split() for row in rows]
    assert np.array_equal(documents.hash_documents(some), documents.dv.packed[rows])
    stored = [documents.dv.get_dense(str(row)).tolist() for row in rows]
    assert documents.dense_documents(iter(some)).tolist() == stored


def test_threads_change_no_byte_and_a_generator_serves(documents, texts):
    for workers in (1, 3):
        assert file_bytes(BioDoc(iter(texts[:1500]), workers=workers)) == file_bytes(documents)
    assert file_bytes(BioDoc(texts[:1500], seed=2)) != file_bytes(documents)


def test_a_large_corpus_comes_in_parts_and_is_sampled(texts, many_topics, monkeypatch):
    monkeypatch.setattr("flyvec.learning.bags.PART_TOKENS", 5000)
    monkeypatch.setattr("flyvec.biodoc.model.PART_TOKENS", 5000)
    monkeypatch.setattr("flyvec.biodoc.model._SAMPLED_DOCUMENTS", 600)
    corpus = [*texts[:1500], (texts[0] + " ") * 30_000, "", texts[1]]  # Longer than a block.
    model = BioDoc(corpus)
    assert np.array_equal(model.hash_documents(corpus[-3::2]), model.dv.packed[-3::2])
    assert np.array_equal(model.hash_documents(corpus[:9]), model.dv.packed[:9])
    assert purity(BioDoc(texts[:1500]), texts, many_topics) > 0.98


def sources(folder):
    lines = "".join((text or "").replace("\n", " ") + "\r\n" for text in TEXTS)
    rows = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS)
    return {
        "texts": (TEXTS, None),
        "tokens": ([(text and text.split()) or [] for text in TEXTS], None),
        "function": (TEXTS, str.split),
        "lines": (written(folder / "a.txt", "\ufeff" + lines + "\n\n"), None),
        "lines and a function": (folder / "a.txt", str.split),
        "rows": (TextCorpus(written(folder / "a.jsonl", rows), field="text"), None),
    }


def test_each_document_keeps_its_row_even_if_empty_or_of_several_lines(tmp_path, caplog):
    for name, (corpus, tokenizer) in sources(tmp_path).items():
        caplog.clear()
        model = BioDoc(corpus, tokenizer=tokenizer, min_count=1)
        assert model.dv.index_to_key == list("012345"), name
        assert [model.dv.most_similar(key, topn=1)[0][0] for key in "02"] == ["3", "5"], name
        assert model.dv.similarity("1", "4") < 0.5
        assert "2 documents have no known word" in caplog.text


def test_wrapped_text_has_a_document_for_each_paragraph(tmp_path):
    path = written(tmp_path / "a.txt", "A fox\n\n\nThe red\nfox.\n\nThe blue\nwhale.\n")
    assert len(BioDoc(TextCorpus(path, paragraphs=True)).dv) == 3


def test_unknown_texts_give_zeros(documents, texts, caplog):
    some = ["", texts[0], None, "qq zz"]
    assert documents.hash_documents(some).any(axis=1).tolist() == [False, True, False, False]
    assert documents.dense_documents(some).any(axis=1).tolist() == [False, True, False, False]
    assert "3 documents have no known word" in caplog.text
    for bad in (texts[0], [[1, 2]], [7]):
        with pytest.raises(QueryError):
            documents.hash_documents(bad)


@given(
    corpus=st.lists(st.lists(st.sampled_from("abcde"), max_size=4), max_size=5),
    rank=st.sampled_from([2, 7, 100]),
)
def test_any_toy_corpus_gives_vectors_of_the_wanted_length(corpus, rank):
    model = BioDoc([*corpus, ["a"]], rank=rank, min_count=1, units=64)
    vectors = model.dense_documents([*corpus, ["a"]])
    assert vectors.shape == (len(corpus) + 1, rank)
    assert np.allclose(np.linalg.norm(vectors, axis=1), [*map(bool, corpus), 1])


def test_ids_become_keys():
    assert BioDoc(TEXTS, np.arange(10, 16)).dv.index_to_key[:2] == ["10", "11"]
    assert BioDoc(TEXTS, (name for name in "abcdef")).dv.most_similar("a")[0][0] == "d"


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (list("abcde"), "6 documents came with 5 ids"),
        (range(10**12), "with more ids"),
        ([1, 2, 3, 4, 5, "1"], "'1' is given 2 times"),
        (["", *"abcde"], "the id ''"),
        (set("abcdef"), "in the order"),
        ("abcdef", "pass a list"),
    ],
)
def test_ids_that_do_not_fit_are_refused(ids, message):
    with pytest.raises(CorpusError, match=message):
        BioDoc(TEXTS, ids)


def test_nothing_to_learn_and_bad_settings_are_refused():
    for corpus in ([], ["", None], ["all words differ"], ["a text", ["its", "tokens"]]):
        with pytest.raises(CorpusError):
            BioDoc(corpus)
    for settings in ({"rank": 1}, {"hash_length": 512}, {"seed": -1}, {"tokenizer": "none"}):
        with pytest.raises(SettingsError):
            BioDoc(TEXTS, **settings)


def test_the_file_holds_all_that_new_documents_need(texts, tmp_path):
    model = BioDoc(texts[:300], rank=20)
    model.save(tmp_path / "m.flyvec")
    loaded = BioDoc.load(tmp_path / "m.flyvec")
    for other in (loaded, pickle.loads(pickle.dumps(model)), copy.deepcopy(loaded)):
        assert np.array_equal(other.hash_documents(texts), model.hash_documents(texts))
        assert np.array_equal(other.dense_documents(texts), model.dense_documents(texts))
        assert file_bytes(other) == file_bytes(model)
    assert np.array_equal(loaded.hash_documents(texts[:300]), loaded.dv.packed)
    assert KeyedHashes.load(tmp_path / "m.flyvec").fingerprint == model.dv.fingerprint
    with pytest.raises(ModelFileError, match="cannot hash new documents"):
        BioDoc.load(io.BytesIO(file_bytes(model.dv)))


def test_a_tokenizer_that_is_a_function_must_be_given_again():
    data = file_bytes(model := BioDoc(TEXTS, tokenizer=str.split))
    with pytest.raises(QueryError, match="never stored"):
        BioDoc.load(io.BytesIO(data)).hash_documents(TEXTS)
    loaded = BioDoc.load(io.BytesIO(data), tokenizer=str.split)
    assert np.array_equal(loaded.hash_documents(TEXTS), model.hash_documents(TEXTS))
