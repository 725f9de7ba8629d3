from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import KeyedHashes
from flyvec.embedding.editing import select, with_vectors
from flyvec.errors import DataError, QueryError
from flyvec.numeric.bits import overlaps
from tests.embedding.kinds import KINDS, answers, reloaded


@pytest.mark.parametrize("kind", KINDS)
def test_other_words_and_their_texts_hash_as_before(models, kind):
    model = models[kind]
    dense = model.synapses.dense(slice(None))
    changed = reloaded(
        with_vectors(model, ["new", model.words[50], "newer"], dense[:3] + dense[3:6])
    )
    assert changed.words == [*model.words, "new", "newer"]
    assert changed.space == model.space
    assert np.flatnonzero((changed.codes[:-2] != model.codes).any(axis=1)).tolist() == [50]
    assert answers(changed, model.words[:50]) == answers(model, model.words[:50])
    found, wanted = changed.synapses.dense([-2, 50, -1]), dense[:3] + dense[3:6]
    assert np.allclose(found, wanted / np.linalg.norm(wanted, axis=1, keepdims=True), atol=0.02)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("length", ["dense", "full"])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_known_words_vector_gives_its_hash_at_any_scale(models, kind, length, scale):
    model = models[kind]
    vectors = getattr(model.synapses, length)([7, 3]).astype(float) * scale
    assert np.array_equal(with_vectors(model, ["a", "b"], vectors).codes[-2:], model.codes[[7, 3]])


def test_the_numbers_beyond_a_dense_vector_come_from_its_neighbours():
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((20, 24)).repeat(10, axis=0) + rng.normal(0, 0.1, (200, 24))
    whole = KeyedHashes.from_vectors(map(str, range(200)), vectors).model
    whole = replace(whole, synapses=replace(whole.synapses, rank=8))
    hidden = np.arange(0, 200, 10)
    rest = select(whole, np.delete(np.arange(200), hidden))
    again = with_vectors(rest, list(map(str, hidden)), whole.synapses.dense(hidden))
    cosines = (again.synapses.full(slice(-20, None)) * whole.synapses.full(hidden)).sum(axis=1)
    assert cosines.mean() > 0.97
    assert np.linalg.norm(whole.synapses.full(hidden)[:, :8], axis=1).mean() < 0.9
    assert overlaps(again.codes[-20:], whole.codes[hidden]).mean() > 40


@pytest.mark.parametrize(
    ("words", "rows", "error", "message"),
    [
        (["a", "a"], [[1] * 8] * 2, QueryError, "twice"),
        ([3], [[1] * 8], QueryError, "not a word"),
        ([""], [[1] * 8], QueryError, "not a word"),
        (["a"], [[1] * 7], DataError, "row of 8 numbers"),
        (["a", "b"], [[1] * 8], DataError, "row of 8 numbers"),
        (["a", "b"], [[1] * 8, [1]], DataError, "not a matrix"),
        (["a"], [["1"] * 8], DataError, "not a matrix"),
        (["a"], [[1j] * 8], DataError, "not a matrix"),
        (["a", "b"], [[1] * 8, [0] * 8], DataError, "'b' is all zeros"),
        (["a"], [[np.nan] + [1] * 7], DataError, "NaN"),
        (["a"], [[np.inf] + [1] * 7], DataError, "infinity"),
    ],
)
def test_unfit_words_and_vectors_are_refused(models, words, rows, error, message):
    with pytest.raises(error, match=message):
        with_vectors(models["longer"], words, rows)


def test_hashes_alone_take_no_vectors_and_no_words_change_nothing(wv):
    with pytest.raises(QueryError, match="without dense vectors"):
        with_vectors(replace(wv.model, synapses=None), ["a"], [[1, 0]])
    assert with_vectors(wv.model, [], []) is wv.model


@pytest.mark.parametrize("kind", KINDS)
@given(rows=st.lists(st.integers(0, 119), min_size=1, max_size=12, unique=True))
def test_selected_words_hash_as_before(models, kind, rows):
    model = models[kind]
    words, some = [model.words[row] for row in rows], reloaded(select(model, np.array(rows)))
    assert (KeyedHashes(some).index_to_key, some.space) == (words, model.space)
    assert answers(some, words) == answers(model, words)
