import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import KeyedHashes
from flyvec.errors import QueryError, UnknownWordError


@pytest.mark.parametrize("trained", ["model", "paper_model"])
@given(st.lists(st.integers(0, 119), max_size=5), st.sampled_from([list, tuple, np.array, iter]))
def test_a_list_of_words_gives_a_row_for_each(request, trained, rows, form):
    wv = request.getfixturevalue(trained).wv
    matrix = wv.get_dense(form([wv.index_to_key[row] for row in rows]))
    assert matrix.shape == (len(rows), len(wv.get_dense(0)))
    assert matrix.tolist() == [wv.get_dense(row).tolist() for row in rows]


@given(st.integers(0, 99), st.integers(0, 130), st.none() | st.integers(1, 130))
def test_similar_by_dense_is_a_sort_by_cosine(wv, seed, topn, limit):
    vector = np.random.default_rng(seed).standard_normal(100) * 10.0 ** (seed - 50)
    cosines = wv.get_dense(wv.index_to_key[:limit]) @ (vector / np.linalg.norm(vector))
    found = wv.similar_by_dense(vector.tolist(), topn, limit)
    assert [score for _, score in found] == pytest.approx(sorted(cosines)[::-1][:topn], abs=1e-5)
    assert [cosines[wv.get_index(word)] for word, _ in found] == pytest.approx(
        [score for _, score in found], abs=1e-5
    )


@pytest.mark.parametrize(
    "vector", ["word", None, np.ones(512), np.zeros(100), np.full(100, np.nan), np.ones((2, 100))]
)
def test_what_is_no_dense_vector_is_refused(wv, vector):
    with pytest.raises(QueryError, match="similar_by_dense takes what get_dense gives"):
        wv.similar_by_dense(vector)


def test_a_dense_vector_in_the_place_of_a_hash_gets_advice(wv):
    dense = wv.get_dense(0)
    for query in (wv.most_similar, wv.similar_by_vector, wv.most_similar_cosmul, wv.distances):
        for form in (dense, dense.tolist()):
            with pytest.raises(QueryError, match="similar_by_dense"):
                query(form)


def test_an_unknown_word_and_a_model_without_vectors_are_named(wv):
    with pytest.raises(UnknownWordError, match="zzz"):
        wv.get_dense([0, "zzz"])
    with pytest.raises(QueryError, match="similar_by_dense needs weights"):
        KeyedHashes.from_hashes(["a"], [[0, 1]]).similar_by_dense([1.0])
