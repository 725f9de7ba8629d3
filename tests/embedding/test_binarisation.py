import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec.embedding.anchors import nearest_anchors
from flyvec.embedding.binarisation import encode, learn_frame, quantised, tight
from flyvec.embedding.matching import NEAR_WEIGHT, Matcher, wanted_share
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


def clustered_vectors(rows, rank):
    centres = random_vectors(rows // 20, rank, seed=1)
    return unit_length(np.tile(centres, (20, 1)) + random_vectors(rows, rank))


def misfit(vectors, codes):
    """How much of the overlaps' variance the cosines leave unexplained, over all and near pairs."""
    bits = np.unpackbits(codes, axis=1).astype(np.float32)
    pairs = np.triu_indices(len(bits), 1)
    cosines, overlaps = (vectors @ vectors.T)[pairs], (bits @ bits.T)[pairs]
    return [1 - np.corrcoef(cosines[m], overlaps[m])[0, 1] ** 2 for m in (..., cosines > 0.4)]


def test_matching_brings_overlaps_nearer_to_cosines_than_top_k_does(pool):
    vectors = clustered_vectors(2000, 50)
    factors = encode(vectors, 256, 32, np.random.default_rng(0), pool)
    np.testing.assert_allclose(factors.frame @ factors.frame.T, np.eye(50), atol=1e-4)
    plain, matched = (
        misfit(vectors, top_k(vectors @ factors.frame, 32)),
        misfit(vectors, factors.codes),
    )
    assert matched[0] < 0.9 * plain[0]
    assert matched[1] < 0.6 * plain[1]


def test_a_learned_frame_gives_near_vectors_more_shared_units_than_a_random_one(pool):
    vectors, rng = clustered_vectors(3000, 50), np.random.default_rng(0)
    frames = learn_frame(vectors, 256, 32, rng, pool), tight(rng.standard_normal((50, 256)))
    learned, random = (winners(vectors @ frame, 32) for frame in frames)
    shared = [(bits[:-150] & bits[150:]).sum(axis=1).mean() for bits in (learned, random)]
    assert shared[0] > 1.05 * shared[1]


@pytest.mark.parametrize(("rows", "recall"), [(900, 1), (6000, 0.8)])
def test_the_nearest_anchors_are_found(pool, rows, recall):
    stored, asked = quantised(clustered_vectors(rows, 16)), np.arange(rows)
    found = nearest_anchors(stored, asked, np.random.default_rng(0), pool)
    cosines = unit_length(stored[:200]) @ unit_length(stored).T
    np.fill_diagonal(cosines, -1)
    own = np.take_along_axis(cosines, found.anchors[:200].astype(int), axis=1)
    np.testing.assert_allclose(found.cosines[:200], own, atol=1e-5)
    assert (own >= np.sort(cosines)[:, -32, None] - 1e-5).mean() >= recall


@given(st.integers(0, 99))
def test_matching_never_raises_the_error_that_it_is_given(pool, seed):
    vectors = random_vectors(60, 12, seed)
    stored, rng = quantised(vectors), np.random.default_rng(seed)
    frame = tight(rng.standard_normal((12, 64)))
    start = winners(rng.random((60, 64)), 8)
    matcher = Matcher(stored, np.packbits(start, axis=1), frame, 8, pool)
    near, bits = nearest_anchors(stored, np.array([0]), rng, pool), start[:1].copy()
    matcher.improve(vectors[:1], near, 0 * bits, bits)
    wanted = 1 + 7 * wanted_share(near.cosines[0])

    def error(hash_bits):
        local = np.square(start[near.anchors[0]].astype(float) @ hash_bits - wanted).sum()
        inhibition = hash_bits @ matcher.inhibition.astype(float) @ hash_bits / 2
        gain = (vectors[0] @ matcher.drive - matcher.own_inhibition) @ hash_bits
        return NEAR_WEIGHT * local / 2 + inhibition - gain

    assert bits.sum() == 8
    assert error(bits[0]) < error(start[0])


@given(st.integers(1, 40), st.integers(2, 30), st.sampled_from([2, 3, 20, 100, 4100]), st.data())
def test_a_hash_is_the_top_k_of_its_activity_for_any_shape(pool, rows, rank, units, data):
    k = data.draw(st.integers(1, units - 1))
    factors = encode(random_vectors(rows, rank), units, k, np.random.default_rng(0), pool)
    assert np.array_equal(top_k(factors.activity(slice(None)), k), factors.codes)
