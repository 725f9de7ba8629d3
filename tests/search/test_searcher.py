import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flyvec.numeric.bits import pack
from flyvec.search.searcher import Searcher, whole_weights


@settings(max_examples=150)
@given(
    seed=st.integers(0, 99),
    size=st.sampled_from([1, 63, 257, 2048, 4500]),
    units=st.sampled_from([2, 13, 64, 512]),
    density=st.sampled_from([0.0, 0.125, 0.9, 1.0]),
    levels=st.sampled_from([(0, 1), (1,), (0,), (-1, 0), (-1, 1), (-32, 0, 3, 32), (0.5, -2)]),
    count=st.sampled_from([0, 1, 10, 5000]),
    rows=st.none() | st.integers(1, 5000),
    queries=st.sampled_from([1, 3, 40]),
)
def test_search_gives_the_answers_of_a_sort(
    seed, size, units, density, levels, count, rows, queries
):
    rng = np.random.default_rng(seed)
    bits, weights = rng.random((size, units)) < density, rng.choice(levels, (queries, units))
    scores = weights.astype(float) @ bits[:rows].T
    expected = np.argsort(-scores, kind="stable")[:, :count]
    searcher = Searcher(pack(bits), units)
    searcher.warmup.free_queries = 0
    best, found = searcher.search(whole_weights(weights), count, rows)
    assert np.array_equal(best, expected)
    assert np.array_equal(found, np.take_along_axis(scores, expected, axis=1))
    if count:
        assert np.array_equal(searcher.scan(weights[0], best.shape[1], rows)[0], expected[0])


def test_any_real_weights_can_be_scanned():
    rng = np.random.default_rng(0)
    bits, weights = rng.random((9000, 50)) < 0.2, rng.standard_normal(50)
    assert Searcher(pack(bits), 50).scores(weights) == pytest.approx(bits @ weights)
