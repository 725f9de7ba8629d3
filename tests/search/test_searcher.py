import os

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from flyvec.numeric.bits import pack
from flyvec.runtime import warmup
from flyvec.search.searcher import Searcher, whole_weights
from tests.helpers import ROOT, python


@pytest.fixture(autouse=True)
def _with_kernels():
    warmup.load("search")


@settings(max_examples=150)
@given(
    seed=st.integers(0, 99),
    size=st.sampled_from([1, 63, 257, 2560, 5500]),
    units=st.sampled_from([2, 13, 64, 112, 128, 512]),
    density=st.sampled_from([0.0, 0.125, 0.9, 1.0]),
    levels=st.sampled_from([(0, 1), (1,), (0,), (-1, 0), (-1, 1), (-32, 0, 3, 32), (0.5, -2)]),
    count=st.sampled_from([0, 1, 10, 300, 6000]),
    rows=st.none() | st.integers(1, 6000),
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


def test_rows_that_join_are_found():
    rng = np.random.default_rng(0)
    bits, weights = rng.random((12_000, 30)) < 0.3, rng.integers(-1, 3, (9, 30), np.int16)
    searcher = Searcher(pack(bits[:0]), 30)
    for size in (1, 2, 2560, 2561, 5200, 7700, 12_000):
        searcher.codes = pack(bits[:size])
        expected = np.argsort(-weights @ bits[:size].T, kind="stable")[:, :5]
        assert np.array_equal(searcher.search(weights, 5)[0], expected)


@pytest.mark.slow
def test_the_code_for_other_processors_gives_the_same_answers(tmp_path):
    test = f"{__file__}::test_search_gives_the_answers_of_a_sort"
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    code = "import sys, pytest, flyvec.search.counters as c; print(c.WIDTH)"
    printed = python(code + "; pytest.main(sys.argv[1:])", test, env=environment, cwd=ROOT)
    assert printed.startswith("4\n")
    assert " 1 passed" in printed
