import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec.entropy import probabilities
from flyvec.entropy.annealing import _gain
from flyvec.entropy.gradients import Gradient
from flyvec.entropy.layout import walking_loss
from flyvec.entropy.negative_sampling import DISTANCE_BIAS, Sampler, learn_chunk
from flyvec.entropy.probabilities import Pairs
from flyvec.runtime.threads import Pool

N = 6


def random_pairs(rng):
    first = rng.integers(N, size=20)
    return Pairs.summed(first, (first + rng.integers(1, N, size=20)) % N, rng.random(20), N)


def finite_differences(function, v):
    steps = 1e-6 * np.eye(v.size).reshape(-1, *v.shape)
    return np.reshape([function(v + step) - function(v - step) for step in steps], v.shape) / 2e-6


def matrix_of(pairs, items):
    matrix = np.zeros((items, items))
    np.add.at(matrix, (pairs.first, pairs.second), pairs.p)
    return matrix


def by_definition(pairs, v, gaussian):
    """The loss of SNE or t-SNE and its gradient, from all pairs."""
    differences, p = v[:, None] - v, matrix_of(pairs, len(v))
    squares = np.square(differences).sum(axis=2)
    kernel = (np.exp(-squares) if gaussian else 1 / (1 + squares)) * (1 - np.eye(len(v)))
    q = kernel / kernel.sum(axis=1 if gaussian else None, keepdims=True)
    pulls = (p - q / len(v)) if gaussian else (p - q) * kernel
    loss = -pairs.p @ np.log(q[pairs.first, pairs.second])
    return loss, 2 * np.einsum("ij,ijk->ik", pulls + pulls.T, differences)


@pytest.mark.parametrize("gaussian", [True, False])
@given(seed=st.integers(0, 999), dimensions=st.integers(1, 3))
def test_a_few_points_get_the_exact_loss_and_gradient(gaussian, seed, dimensions):
    rng = np.random.default_rng(seed)
    v = rng.standard_normal((N, 3)) * (np.arange(3) < dimensions)
    first = np.arange(N, dtype=np.int32)  # Each point is as likely to be drawn as any other.
    pairs = Pairs(first, (first + rng.integers(1, N, N, np.int32)) % N, np.full(N, 1 / N))
    with Pool(1) as pool:
        gradient = Gradient(pairs, N, gaussian, pool)
        assert gradient.loss(v) == pytest.approx(by_definition(pairs, v, gaussian)[0])
        np.testing.assert_allclose(gradient(v, 1), finite_differences(gradient.loss, v), atol=1e-6)


def test_each_loss_is_its_formula():
    pairs, v = Pairs(np.array([0]), np.array([1]), np.ones(1)), np.array([[3.0, 4], [3, 5], [3, 2]])
    assert walking_loss(pairs, v) == pytest.approx(5 + 1)
    assert by_definition(pairs, v, False)[0] == pytest.approx(-np.log(0.5 / 2 / (0.5 + 0.2 + 0.1)))
    assert by_definition(pairs, v, True)[0] == pytest.approx(np.log1p(np.exp(1 - 4)))


@pytest.mark.parametrize(("gaussian", "spread"), [(False, 10), (True, 1)])
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_the_tree_gives_nearly_the_exact_loss_and_gradient(gaussian, spread, dimensions):
    rng, points = np.random.default_rng(0), np.zeros((600, 3))
    points[:, :dimensions] = spread * rng.standard_normal((600, dimensions))
    points[:20] = points[0]
    with Pool(2) as pool:
        pairs = probabilities.of_neighbourhoods(
            (points + rng.random((600, 3))).astype("f4"), 10, pool
        )
        gradient = Gradient(pairs, 600, gaussian, pool)
        loss, slope = gradient.loss(points), gradient(points, 1)
    exact_loss, exact_slope = by_definition(pairs, points, gaussian)
    assert loss == pytest.approx(exact_loss, rel=0.01)
    assert np.linalg.norm(slope - exact_slope) < 0.08 * np.linalg.norm(exact_slope)


@given(st.integers(0, 999), st.floats(1.5, 12))
def test_neighbourhoods_have_the_perplexity_asked_for(seed, perplexity):
    with Pool(1) as pool:
        vectors = np.random.default_rng(seed).standard_normal((50, 4), "f4")
        rows = probabilities.of_neighbourhoods(vectors, perplexity, pool).p.reshape(50, -1) * 50
    np.testing.assert_allclose(
        np.exp(-(rows * np.log(rows + 1e-300)).sum(axis=1)), perplexity, 1e-3
    )


@given(st.lists(st.sets(st.integers(0, N - 1), min_size=1).map(list), min_size=1))
def test_short_records_give_their_exact_pairs(records):
    expected = np.zeros((N, N))
    for record in records:
        for item in record:
            others = [other for other in record if other != item] or [item]
            expected[item, others] += 1 / len(others)
    found = matrix_of(probabilities.of_records(records, N, np.random.default_rng(0)), N)
    np.testing.assert_allclose(found, expected / expected.sum())


def test_a_long_record_has_far_fewer_pairs_than_its_square():
    pairs = probabilities.of_records([range(10_000)], 10_000, np.random.default_rng(0))
    assert len(pairs.p) <= 100 * 10_000
    np.testing.assert_allclose(np.bincount(pairs.first, pairs.p), 1e-4)


@given(st.integers(0, 999))
def test_a_swaps_gain_is_the_fall_of_the_walking_loss(seed):
    rng = np.random.default_rng(seed)
    pairs, v = random_pairs(rng), rng.standard_normal((N, 3), "f4")
    both = pairs.symmetrised(N)
    facts = (
        (both.offsets(N), both.second, (2 * both.p).astype("f4")),
        np.bincount(pairs.first, pairs.p, N),
        v,
    )
    fall = walking_loss(pairs, v) - walking_loss(pairs, v[[1, 0, *range(2, N)]])
    assert _gain(*facts, 0, 1) + _gain(*facts, 1, 0) == pytest.approx(fall, abs=1e-5)


@given(st.integers(0, 999), st.booleans())
def test_a_step_of_negative_sampling_follows_its_gradient(seed, by_distance):
    start = np.random.default_rng(seed).standard_normal((6, 4)) / 2

    def loss(v):
        """Word 0 predicts word 1 against the noise, word 2. Rows 3 to 5 are the second table."""
        scores = (
            DISTANCE_BIAS - np.square(v[4:] - v[0]).sum(axis=1) if by_distance else v[4:] @ v[0]
        )
        return np.logaddexp(0, scores * [-1, 1]).sum()

    moved, tokens = start.astype("f4"), np.array([0, 1, -1], dtype=np.int32)
    sampler = Sampler(moved[:3], moved[3:], np.array([2], np.int32), 1, 1, by_distance, True)
    found, pairs = learn_chunk(sampler, tokens, 0.01, 0, np.empty(2, np.int32), np.empty(4, "f4"))
    assert (found, pairs) == (pytest.approx(loss(start), abs=0.03), 1)
    np.testing.assert_allclose((start - moved) / 0.01, finite_differences(loss, start), atol=0.02)
