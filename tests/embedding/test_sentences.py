from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays

from flyvec import KeyedHashes
from flyvec.embedding.formulas import rank_weights
from flyvec.embedding.sentences import hash_sentences


@pytest.fixture(scope="module")
def model():
    """Without counts, so its words follow Zipf's law."""
    vectors = np.random.default_rng(0).standard_normal((1100, 20))
    return KeyedHashes.from_vectors(map(str, range(1100)), vectors, units=128).model


def test_the_background_keeps_common_words_units_from_being_always_active(model):
    rows = np.random.default_rng(1).choice(1100, 30 * 200, p=model.frequencies).astype(np.int32)
    without = replace(model, formulas=model.formulas._replace(background=None))

    def busiest(model):
        codes = hash_sentences(model, rows, np.arange(0, len(rows) + 1, 30))
        return np.unpackbits(codes, axis=1).mean(axis=0).max()

    assert busiest(model) < 0.4
    assert busiest(without) > 0.7


@given(arrays(np.int8, (3, 40), elements=st.sampled_from([-128, -1, 0, 1, 127])))
def test_units_that_tie_are_ranked_by_their_number(vectors):
    weights = rank_weights(vectors, np.eye(40, dtype=np.float32))
    assert np.array_equal(np.argsort(-weights), np.argsort(-vectors.astype(int), kind="stable"))


def test_a_word_alone_keeps_its_hash_and_no_word_gives_zeros(model):
    rows = np.array([0, 700, -1, 700, -1], dtype=np.int32)
    codes = hash_sentences(model, rows, np.array([0, 1, 4, 5, 5]))
    assert np.array_equal(codes[:2], model.codes[[0, 700]])
    assert not codes[2:].any()
    assert not hash_sentences(model, rows[:0], np.array([0, 0])).any()
