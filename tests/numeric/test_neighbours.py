import numpy as np
from hypothesis import given, strategies as st

from flyvec.numeric.neighbours import nearest_neighbours
from flyvec.runtime.threads import Pool


@given(st.integers(0, 99), st.integers(2, 400), st.data())
def test_nearest_neighbours_are_those_of_a_sort(seed, size, data):
    vectors = np.random.default_rng(seed).standard_normal((size, 5), "f4") + 50
    count = data.draw(st.integers(1, size - 1))
    distances = ((vectors[:, None] - vectors) ** 2).sum(axis=2) + np.diag(np.full(size, np.inf))
    with Pool(2) as pool:
        found, squares = nearest_neighbours(vectors, count, pool)
    np.testing.assert_allclose(np.take_along_axis(distances, found, axis=1), squares, atol=1e-3)
    np.testing.assert_allclose(np.sort(squares), np.sort(distances)[:, :count], atol=1e-3)
