import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec.analysis.permutation import _add_contexts, _pseudo_f, q_values


@given(st.integers(0, 999))
def test_the_kernel_sums_each_words_contexts_by_document(seed):
    rng = np.random.default_rng(seed)
    rows = np.array([-1, *rng.integers(-1, 9, 60), -1], dtype=np.int32)
    vectors, weights = rng.random((9, 4), "f4"), rng.random(9, "f4")
    counts, sums = np.zeros((3, 2), np.int64), np.zeros((3, 2, 3, 4), "f4")
    _add_contexts(rows, np.array([1, 30, 62]), 2, vectors, weights, counts, sums)
    sentence = np.cumsum(rows < 0)
    for at in np.flatnonzero((rows >= 2) & (rows < 5)):
        cell, offsets = (rows[at] - 2, int(at >= 30)), np.arange(len(rows)) - at
        near = (sentence == sentence[at]) & (rows >= 0) & (offsets != 0) & (abs(offsets) <= 5)
        parts = np.array([offsets == -1, offsets == 1, weights[rows]]) * near
        counts[cell] -= 1
        sums[cell] -= parts @ vectors[rows]
    assert not counts.any()
    np.testing.assert_allclose(sums, 0, atol=1e-4)


@given(st.integers(0, 999))
def test_f_is_that_of_a_weighted_analysis_of_variance(seed):
    rng, side = np.random.default_rng(seed), np.arange(8) < 3
    counts, means = rng.integers(1, 99, 8), rng.standard_normal((8, 5))
    counts[7] = 0
    sums = (counts[:, None] * means).astype("f4")
    _, f = _pseudo_f(counts[None], sums[None], side[:, None].astype("f4"))
    weights = counts / (counts + 20)
    a, b, both = (np.average(means, 0, weights * part) for part in (side, ~side, 1))
    fitted = np.where(side[:, None], a, b)
    between, within = (weights @ np.square(v - fitted).sum(axis=1) for v in (both, means))
    assert f[0, 0] == pytest.approx(between / (within / (7 - 2)), rel=1e-3)


def test_few_deals_of_pure_chance_report_a_word_however_the_words_differ_in_spread():
    rng = np.random.default_rng(0)
    f = np.exp(rng.random((200, 1)) * rng.standard_normal((200, 200)))
    f[rng.random(f.shape) < 0.2] = np.nan
    alarms = [q_values(np.roll(f, -deal, axis=1)).min() < 0.05 for deal in range(200)]
    assert np.mean(alarms) < 0.08
    f[:10, 0] = 1000
    assert (q_values(f)[:10] < 0.05).all()
