"""Keys and text meet the model's tokenizer."""

import dataclasses
import pickle

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import KeyedHashes
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import QueryError, SettingsError, UnknownWordError
from tests.helpers import written

WORDS = ["the", "cat", "sleeps", ".", "Paris", "u.s.", "c", "river", "bank", "river_bank", "café"]
PHRASES = Tokenizer("words", (("river", "bank"), ("the", "cat")))


@pytest.fixture(scope="module")
def imported():
    return KeyedHashes.from_vectors(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 9)))


def plain(wv, sentence):
    """The sentence's hash, in which unknown words do not count."""
    return wv.hash_sentence(sentence, distinctive=False)


def split_by(wv, tokenizer):
    return KeyedHashes(dataclasses.replace(wv.model, tokenizer=tokenizer))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The cat sleeps.", ["the", "cat", "sleeps"]),
        ('"Paris", U.S. CAFE\u0301)!', ["Paris", "u.s.", "café"]),
        ("the dog . river_bank", ["the", "dog", ".", "river_bank"]),
    ],
)
def test_a_model_without_a_tokenizer_finds_the_words_of_text(imported, text, tokens):
    tokens = [token for token in tokens if token in imported]
    assert plain(imported, text) == plain(imported, tokens)
    assert imported.hash_words(text) == imported.hash_words(tokens)
    assert imported.hash_in_context(text, tokens[-1]) == imported.hash_in_context(tokens, -1)


def test_words_that_it_cannot_find_are_spoken_of_once(imported):
    wv = KeyedHashes(imported.model)
    with pytest.warns(UserWarning, match='cat/sleeps.*tokenizer="words"') as caught:
        wv.hash_sentences(["the cat/sleeps", "the river-bank"])
    assert [warning.filename for warning in caught] == [__file__]


def test_a_tokenizer_can_be_named_for_a_model_without_one(imported, tmp_path):
    imported.save(tmp_path / "model")
    wv = KeyedHashes.load(tmp_path / "model", tokenizer="words")
    assert wv.hash_sentence("cat/sleeps") == imported.hash_sentence(["cat", "sleeps"])
    assert (wv.tokenizer, wv.space) == ("words", imported.space)
    with pytest.raises(SettingsError, match="'words'"):
        KeyedHashes.load("english", tokenizer="terms")


@given(
    st.lists(st.text("catCT1-. é\u0301", max_size=5) | st.sampled_from(["cat", "Cat", "c."])),
    st.sampled_from([None, "words", "terms", "whitespace", lambda text: [text.rstrip("1")]]),
)
def test_many_tokens_are_found_as_each_alone(imported, tokens, tokenizer):
    wv, tokens = split_by(imported, tokenizer), [*tokens, "cat1"]
    read = [
        token if token in wv.key_to_index else wv.model.tokenizer.key(token) for token in tokens
    ]
    expected = [wv.key_to_index[token] for token in read if token in wv.key_to_index]
    assert wv.hash_words_batch([tokens]).rows.tolist() == expected


def by_bars(text):
    return text.split("|")


def test_a_function_is_not_stored_and_must_be_passed_again(imported, tmp_path):
    split_by(imported, Tokenizer.of(by_bars)).save(tmp_path / "model")
    without, expected = KeyedHashes.load(tmp_path / "model"), imported.hash_sentence("the cat")
    for query in (without.hash_sentence, without.hash_words, without.tokenize):
        with pytest.raises(QueryError, match=r"load\(path, tokenizer=function\)"):
            query("the|cat")
    assert plain(without, ["the", "cat", "dog"]) == plain(imported, "the cat")
    assert without.hash_sentence(["dog"], distinctive=True).any()
    assert without.most_similar("cat") == imported.most_similar("cat")
    again = KeyedHashes.load(tmp_path / "model", tokenizer=by_bars)
    assert again.hash_sentence("the|cat") == expected
    assert pickle.loads(pickle.dumps(again)).hash_sentence("the|cat") == expected


def test_every_query_joins_the_phrases_that_have_hashes(imported):
    wv, tokens = split_by(imported, PHRASES), ["the", "cat", "river_bank"]
    text = "The cat: River bank."
    assert wv.tokenize(text) == tokens
    assert wv.get_hash("River bank") == imported.get_hash("river_bank")
    assert wv.hash_words(text) == imported.hash_words(tokens)
    assert wv.hash_words_batch([text]).rows.tolist() == [0, 1, 9]
    for sentence in (text, ["the", "cat", "river", "bank"]):
        assert wv.hash_sentence(sentence) == imported.hash_sentence(tokens)
        assert wv.hash_in_context(sentence, "river bank") == imported.hash_in_context(tokens, 2)
        assert wv.hash_in_context(sentence, "bank") == imported.hash_in_context(
            "the cat river bank", 3
        )


def test_a_phrase_that_text_does_not_join_is_still_a_key(imported):
    wv = split_by(imported, "words")
    assert wv.get_index("River bank") == imported.get_index("river_bank")
    assert wv.tokenize("River bank") == ["river", "bank"]


def test_unknown_terms_count_as_the_known_words_that_they_are_made_of(imported):
    wv, text = split_by(imported, "terms"), "The cat's river-bank, c-6"
    assert wv.tokenize(text) == ["the", "cat's", "river-bank", "c-6"]
    assert "cat's" not in wv
    for sentence in (text, text.split()):
        assert plain(wv, sentence) == plain(imported, "the cat river bank")
        for target in ("cat", "cat's", 1):
            assert wv.hash_in_context(sentence, target) == imported.hash_in_context("the cat", 1)


@pytest.mark.parametrize(
    ("key", "advice"),
    [("IL-6", 'tokenizer="terms"'), ("breast cancer", "phrases=True"), ("北京", '"icu"')],
)
def test_a_key_that_the_tokenizer_splits_teaches_how_to_keep_it(english, key, advice):
    for query in (english.most_similar, lambda key: english.hash_in_context(f"a {key}", key)):
        with pytest.raises(UnknownWordError, match=advice):
            query(key)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tokenizer", ["words", "terms", "whitespace", PHRASES])
@given(
    st.sampled_from(["cat", "c", "river bank"]),
    st.text("<>[]+#@$_.,'!😀 \n", min_size=1),
    st.data(),
)
def test_a_key_is_never_found_by_losing_characters(imported, tokenizer, word, marks, data):
    wv, cut = split_by(imported, tokenizer), data.draw(st.integers(0, len(marks)))
    key = marks[:cut] + word + marks[cut:]
    assert key not in wv
    assert wv.get_index(key, -1) == -1
    for query in (wv.__getitem__, wv.most_similar, wv.get_hash, wv.get_dense):
        with pytest.raises(UnknownWordError):
            query(key)


@pytest.mark.filterwarnings("error")
def test_case_may_differ_and_the_error_tells_how_to_keep_a_key_whole(english):
    assert english.similarity("Cat", "CAT") == 1
    with pytest.raises(UnknownWordError, match=r"reads 'C\+\+' as \['c'\]"):
        english.similarity("C++", "C#")
    assert english.hash_words(["C++"])[0][1] == english.get_hash("c")  # As stored hashes have it.


def test_scoring_folds_case_as_unicode_does(tmp_path):
    words = ["straße", "iyi", "ΟΔΟΣ", "kıl", "kil"]  # noqa: RUF001
    wv = KeyedHashes.from_hashes(words, np.tri(5, 6))
    text = "STRASSE İyi 1\nοδος STRAẞE 2\nkıl iyi 3\nkil kil 4\n"  # noqa: RUF001
    pearson, _, unknown = wv.evaluate_word_pairs(written(tmp_path / "pairs", text))
    assert unknown == 0
    assert pearson[0] == pytest.approx(np.corrcoef([1, 1, 2, 5], [1, 2, 3, 4])[0, 1])
