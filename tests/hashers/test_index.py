import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flyvec.errors import DataError, QueryError
from flyvec.hashers import HashIndex
from flyvec.numeric.bits import pack
from flyvec.numeric.neighbours import nearest_neighbours
from flyvec.numeric.winners import winners
from flyvec.runtime.threads import Pool


@given(
    st.integers(0, 99),
    st.integers(2, 300),
    st.sampled_from([5, 64, 100]),
    st.booleans(),
    st.booleans(),
)
def test_search_is_a_stable_sort_by_hamming_distance(tmp_path, seed, size, units, equal, named):
    activity = np.random.default_rng(seed).standard_normal((size + 70, units), "f4")
    bits = (winners(activity, 2) if equal else activity > 0).astype(int)
    stored, queries, ids = (
        bits[:size],
        bits[size:],
        [f"#{n}" if named else 3 * n for n in range(size)],
    )
    index = HashIndex().add(stored[:1], ids[:1])
    index.search(queries[0])
    index.add(pack(stored[1:]), ids[1:], packed=True).save(tmp_path / "index")
    expected = [
        sorted(
            (
                (key, row @ query, (row != query).sum())
                for key, row in zip(ids, stored, strict=True)
            ),
            key=lambda m: m[2],
        )[:7]
        for query in queries[:3]
    ]
    assert index.search(queries, 7)[:3] == expected
    assert (
        HashIndex.load(tmp_path / "index").search(pack(queries[0]), 7, packed=True) == expected[0]
    )


def test_a_wrong_addition_is_explained_and_changes_nothing():
    with pytest.raises(QueryError, match="empty"):
        HashIndex().search([1, 0])
    with pytest.raises(DataError, match="units"):
        HashIndex().add(np.ones((1, 1), np.uint8), packed=True)
    index = HashIndex().add([[1, 0]])
    for arguments in ([[[1, 0, 0]]], [[[0.5, 0]]], [[[1, 0]], ["name"]], [[[1, 0]], [1, 2]]):
        with pytest.raises(DataError):
            index.add(*arguments)
    assert index.search([1, 0]) == [(0, 1, 0)]


@given(st.integers(0, 99), st.integers(2, 400), st.data())
def test_nearest_neighbours_are_those_of_a_sort(seed, size, data):
    vectors = np.random.default_rng(seed).standard_normal((size, 5), "f4") + 50
    count = data.draw(st.integers(1, size - 1))
    distances = ((vectors[:, None] - vectors) ** 2).sum(axis=2) + np.diag(np.full(size, np.inf))
    with Pool(2) as pool:
        found, squares = nearest_neighbours(vectors, count, pool)
    np.testing.assert_allclose(np.take_along_axis(distances, found, axis=1), squares, atol=1e-3)
    np.testing.assert_allclose(np.sort(squares), np.sort(distances)[:, :count], atol=1e-3)
