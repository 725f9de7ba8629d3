from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays

from flyvec import KeyedHashes
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import DataError, SettingsError
from flyvec.pretrained import distilling
from flyvec.pretrained.distilling import distill
from tests.helpers import file_bytes


def teacher_of(table):
    return lambda words: np.array([table[word] for word in words])


def noise(words):
    return np.random.default_rng(0).standard_normal((len(words), 16))


@pytest.fixture(scope="module")
def synonyms(topics):
    """A teacher for which the nth words of all topics are alike, as the text never shows."""
    rng = np.random.default_rng(0)
    meanings = rng.standard_normal((30, 40))
    return teacher_of(
        {
            word: meaning + 0.1 * rng.standard_normal(40)
            for own in topics.words
            for word, meaning in zip(own, meanings, strict=True)
        }
    )


def test_the_result_knows_what_the_teacher_knows_and_what_the_text_showed(wv, topics, synonyms):
    def gains(model):
        first, second = topics.words[:2]
        pairs = (first, second), (first, first[::-1]), (first, second[::-1])
        taught, counted, neither = (np.mean(list(map(model.similarity, *p))) for p in pairs)
        return (taught - neither > 0.1, counted - neither > 0.1)

    assert gains(wv) == (False, True)
    assert gains(distill(synonyms, wv, own_weight=0)) == (True, False)
    assert gains(distill(synonyms, wv)) == (True, True)


def test_it_keeps_the_words_and_answers_without_the_teacher(wv, topics, synonyms, tmp_path):
    made = distill(synonyms, wv)
    made.save(tmp_path / "model")
    loaded = KeyedHashes.load(tmp_path / "model")
    assert loaded.index_to_key == wv.index_to_key
    assert np.array_equal(loaded.model.counts, wv.model.counts)
    assert loaded.space == made.space != wv.space
    sentence = topics.sentences[0]
    assert loaded.hash_words(sentence) == made.hash_words(sentence)
    assert len({model.hash_sentence(sentence, distinctive=True) for model in (loaded, made)}) == 1
    assert file_bytes(distill(synonyms, wv)) == file_bytes(made)


def test_models_of_the_published_rule_and_of_hashes_alone_serve(paper_model, wv, topics):
    for source in (paper_model.wv, KeyedHashes.from_hashes(wv.index_to_key, wv.vectors)):
        made = distill(noise, source, own_weight=10)
        assert (made.units, made.hash_length) == (source.units, source.hash_length)
        assert topics.purity(made) > 0.9 * topics.purity(source)


def test_each_word_is_encoded_once_with_progress(wv, synonyms, monkeypatch):
    monkeypatch.setattr(distilling, "_WORDS_AT_ONCE", 50)
    asked, steps = [], []
    distill(lambda words: asked.extend(words) or synonyms(words), wv, progress=steps.append)
    assert asked == wv.index_to_key
    assert [step.done for step in steps if step.stage == "encoding"] == [0, 50, 100, 120]
    assert steps[-1].done == steps[-1].total


def test_a_phrase_is_read_with_spaces_and_stays_a_phrase():
    plain, asked = KeyedHashes.from_vectors(["new_york", "snake_case"], np.eye(2)), []
    wv = KeyedHashes(replace(plain.model, tokenizer=Tokenizer("terms", (("new", "york"),))))
    made = distill(lambda words: asked.extend(words) or noise(words), wv)
    assert asked == ["new york", "snake_case"]
    assert made.tokenize("New York") == ["new_york"]


def test_words_that_the_teacher_gives_zeros_go_by_the_text(wv, topics, synonyms):
    unknown = topics.words[0][:15] + topics.words[1][:15]

    def encode(words):
        return synonyms(words) * np.array([[word not in unknown] for word in words])

    assert topics.purity(distill(encode, wv), unknown) > 0.95


@settings(max_examples=25)
@given(
    arrays(
        float, st.tuples(st.integers(1, 6), st.integers(2, 5)), elements=st.floats(-1e300, 1e300)
    ),
    st.sampled_from([0, 0.6]),
)
def test_any_finite_vectors_give_a_sound_model_or_a_refusal(wv, tmp_path, vectors, own_weight):
    few = wv.vectors_for_all(wv.index_to_key[: len(vectors)])
    try:
        distill(lambda _: vectors, few, own_weight=own_weight).save(tmp_path / "model")
    except DataError:
        assert np.ptp(distilling.unit_length(vectors), axis=0).max() < 1e-6
    else:  # Loading checks the bits and the weights.
        assert len(KeyedHashes.load(tmp_path / "model")) == len(few)


@pytest.mark.parametrize(
    ("encode", "message"),
    [
        (lambda words: None, "returned None"),
        (lambda words: words, "returned \\["),
        (lambda words: [[1.0] * (2 + row) for row in range(len(words))], "equal length"),
        (lambda words: noise(words) * 1j, "returned"),
        (lambda words: noise(words)[1:], "50 words the shape \\(49, 16\\)"),
        (lambda words: noise(words)[:, 0], "shape \\(50,\\)"),
        (lambda words: noise(words)[:, :, None], "shape"),
        (lambda words: np.eye(len(words)), "20 words the shape \\(20, 20\\)"),
        (lambda words: noise(words) * np.nan, "'[a-z]+' NaN"),
        (lambda words: np.ones((len(words), 4)), "same vector"),
        (lambda words: np.zeros((len(words), 4)), "same vector"),
    ],
)
def test_a_bad_teacher_is_named(wv, encode, message, monkeypatch):
    monkeypatch.setattr(distilling, "_WORDS_AT_ONCE", 50)
    with pytest.raises(DataError, match=message):
        distill(encode, wv)


def test_bad_arguments_are_refused_before_the_teacher_works(model, wv):
    for arguments, options in [
        (("all-MiniLM-L6-v2", wv), {}),
        ((pytest.fail, model), {}),
        ((pytest.fail, wv), {"own_weight": -1}),
        ((pytest.fail, wv), {"seed": 0.5}),
    ]:
        with pytest.raises(SettingsError):
            distill(*arguments, **options)
