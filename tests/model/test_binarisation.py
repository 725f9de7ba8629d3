import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flyvec.model.binarisation import encode
from flyvec.model.frame import learn_frame
from flyvec.model.inhibition import Inhibition
from flyvec.numeric.arrays import unit_length
from flyvec.numeric.bits import top_k
from flyvec.numeric.kmeans import kmeans, nearest
from flyvec.numeric.winners import winners
from flyvec.runtime.threads import Pool


@pytest.fixture
def pool():
    with Pool(2) as running:
        yield running


def random_vectors(rows, rank, seed=0):
    return unit_length(np.random.default_rng(seed).standard_normal((rows, rank)))


def test_nearest_is_an_argmax(pool):
    vectors, centres = random_vectors(1500, 8), random_vectors(20, 8, seed=1)
    assert np.array_equal(nearest(vectors, centres, pool), np.argmax(vectors @ centres.T, axis=1))


def test_kmeans_steps_bring_centres_nearer(pool):
    vectors = random_vectors(2000, 8)
    fits = [
        (vectors @ kmeans(vectors, 10, steps, np.random.default_rng(0), pool).T).max(axis=1).mean()
        for steps in (0, 1, 5)
    ]
    assert fits[0] < fits[1] < fits[2]


def test_inhibition_makes_hashes_point_where_their_vectors_do(pool):
    vectors = random_vectors(3000, 50)
    frame = learn_frame(vectors, 256, 32, np.random.default_rng(0), pool)
    np.testing.assert_allclose(frame @ frame.T, np.eye(50), atol=1e-4)
    plain, chosen = (
        winners(vectors @ frame, 32),
        Inhibition(frame, 32, vectors).choose(vectors @ frame),
    )
    errors = [
        1 - (unit_length(bits @ frame.T) * vectors).sum(axis=1).mean() for bits in (plain, chosen)
    ]
    assert errors[1] < 0.7 * errors[0]


@given(st.integers(1, 40), st.integers(2, 30), st.sampled_from([2, 3, 20, 100, 4100]), st.data())
def test_a_hash_is_the_top_k_of_its_activity_for_any_shape(pool, rows, rank, units, data):
    k = data.draw(st.integers(1, units - 1))
    factors = encode(random_vectors(rows, rank), None, units, k, np.random.default_rng(0), pool)
    assert np.array_equal(top_k(factors.activity(slice(None)), k), factors.codes)
