import dataclasses
import functools

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord, KeyedHashes
from flyvec.errors import QueryError
from flyvec.numeric.bits import to_bitarray, top_k

SENTENCE = st.lists(st.integers(-20, 119), max_size=30)


@pytest.fixture(scope="module")
def odd_model(topics):
    return BioWord(topics.sentences, units=43, rank=7)


@pytest.mark.parametrize("trained", ["model", "paper_model", "odd_model"])
@given(
    sentences=st.lists(SENTENCE, max_size=3),
    weight=st.sampled_from([None, 0, 3]),
    window=st.sampled_from([None, 0, 2]),
    small_batch=st.sampled_from([0, 2000]),
)
def test_one_word_all_words_and_a_batch_agree(
    request, monkeypatch, trained, sentences, weight, window, small_batch
):
    monkeypatch.setattr("flyvec.queries.context._SMALL_BATCH", small_batch)
    wv = request.getfixturevalue(trained).wv
    sentences = [[wv.index_to_key[row] if row >= 0 else "?" for row in rows] for rows in sentences]
    batch = wv.hash_words_batch(sentences, weight, window)
    for number, tokens in enumerate(sentences):
        expected = [
            (t, wv.hash_in_context(tokens, at, weight, window))
            for at, t in enumerate(tokens)
            if t in wv
        ]
        assert wv.hash_words(tokens, weight, window) == expected
        own = slice(*batch.offsets[number : number + 2])
        found = zip(batch.rows[own], batch.packed[own], strict=True)
        assert [
            (wv.index_to_key[row], to_bitarray(code, wv.units)) for row, code in found
        ] == expected


def test_threads_do_not_change_a_large_batch(wv, topics):
    one, three = (wv.hash_words_batch(topics.sentences, workers=workers) for workers in (1, 3))
    assert np.array_equal(one.packed, three.packed)
    assert one.packed[-1].tobytes() == wv.hash_in_context(topics.sentences[-1], -1).tobytes()


def test_the_published_rule_hashes_the_product_with_its_centroids(paper_model):
    wv, inputs = paper_model.wv, np.zeros(240)
    inputs[[3, 9, 120 + 5]] = 1
    found = wv.hash_in_context([wv.index_to_key[row] for row in (3, 5, 9)], 1)
    assert found.tobytes() == top_k(paper_model.centroids @ inputs, wv.hash_length).tobytes()


def test_context_tells_senses_apart(topics):
    sentences = [[*s, "bank"] if topics.topic_of[s[0]] < 2 else s for s in topics.sentences]
    wv = BioWord(sentences).wv
    for topic in (0, 1):
        bits = wv.hash_in_context(" ".join(["bank", *topics.words[topic][:6]]), "bank")
        near = [word for word, _ in wv.most_similar(bits) if word != "bank"]
        assert {topics.topic_of[word] for word in near} == {topic}


def test_without_known_context_the_hash_is_the_static_one(wv):
    word, other = wv.index_to_key[:2]
    assert wv.hash_in_context(f"unknown {word} words", word) == wv.get_hash(word)
    assert wv.hash_in_context([word, "?", other], 0, window=1) == wv.get_hash(word)
    assert wv.hash_in_context([word, "?", other], 0, window=2) != wv.get_hash(word)
    assert wv.hash_sentence(word, distinctive=False) == wv.get_hash(word)


def test_an_unseen_word_is_hashed_by_its_spelling(wv):
    word = wv.index_to_key[0]
    assert wv.most_similar(wv.hash_unseen(word + "ish"))[0][0] == word
    assert wv.hash_unseen(word) == wv.get_hash(word)


@pytest.fixture(scope="module")
def new_english(english):
    """`english`, as if this release had trained it."""
    formulas = english.model.formulas._replace(distinctive_by_default=1)
    return KeyedHashes(dataclasses.replace(english.model, formulas=formulas))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("seperate", "separate"),
        ("Recieve", "receive"),
        ("definately", "definitely"),
        ("goverment", "government"),
        ("becuase", "because"),
        ("hosptial", "hospital"),
        ("langauge", "language"),
        ("neccessary", "necessary"),
    ],
)
def test_a_misspelling_gets_the_hash_of_the_word_that_was_meant(english, new_english, typed, meant):
    assert typed not in english
    assert new_english.hash_unseen(typed) == english.get_hash(meant)
    sentences = [["the", word, "river"] for word in (typed, meant)]
    assert len({new_english.hash_in_context(sentence, 1) for sentence in sentences}) == 1
    by_ngrams = new_english.hash_unseen(typed, correct=False)
    assert english.hash_unseen(typed) == by_ngrams != english.get_hash(meant)  # As it was stored.


@pytest.mark.parametrize(
    "word", ["volcanoish", "catlike", "snowcat", "drinkless", "unfriend", "relearn", "<padded>"]
)
def test_a_new_form_or_compound_goes_by_its_parts(new_english, word):
    assert word not in new_english
    assert new_english.hash_unseen(word) == new_english.hash_unseen(word, correct=False)


def test_an_unknown_target_is_hashed_by_its_context_and_spelling(wv, topics):
    for topic, words in enumerate(topics.words):
        bits = wv.hash_in_context(" ".join([*words[:3], "ß42,", *words[3:6]]), "ß42")
        assert bits == wv.hash_in_context([*words[:3], "ß42", *words[3:6]], 3)
        assert {topics.topic_of[word] for word, _ in wv.most_similar(bits)} == {topic}
    unseen = wv.index_to_key[0] + "ish"
    assert wv.hash_in_context([unseen], unseen) == wv.hash_unseen(unseen)


def test_wrong_questions_are_explained(wv):
    word, other = wv.index_to_key[:2]
    for target in (other, 1, -2, 0.5):
        with pytest.raises(QueryError, match="not in the sentence"):
            wv.hash_in_context(word, target)
    plain = functools.partial(wv.hash_sentence, distinctive=False)
    for query in (plain, wv.hash_unseen, lambda text: wv.hash_in_context(text, 0)):
        with pytest.raises(KeyError, match="ßßßß"):
            query("ßßßß")
    for arguments in ([[word, 3]], [None], [word, float("nan")], [word, 1, -1]):
        with pytest.raises(QueryError):
            wv.hash_words(*arguments)


def test_a_batch_reads_texts_as_training_does(wv):
    pandas = pytest.importorskip("pandas")
    texts = [" ".join(wv.index_to_key[:3]), None, " ".join(wv.index_to_key[3:5])]
    for form in (texts, pandas.DataFrame({"text": texts})):
        assert wv.hash_words_batch(form).offsets.tolist() == [0, 3, 3, 5]
    with pytest.raises(QueryError, match="dict"):
        wv.hash_words_batch({"id": texts[0]})
