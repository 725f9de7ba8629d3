import numpy as np
from hypothesis import given, strategies as st

from flyvec import BioWord
from flyvec.learning.paper.plasticity import Centroids, learn_batch
from flyvec.runtime.threads import Pool
from tests.helpers import file_bytes

WORDS, UNITS, WINDOW = 12, 5, 2


def plain_step(weights, tokens, targets, frequencies, rate):
    """The published rule on dense K x 2V weights."""
    update = np.zeros_like(weights)
    for at in targets:
        v = np.zeros(2 * WORDS)
        v[WORDS + tokens[at]] = 1
        for side in (tokens[at - WINDOW : at][::-1], tokens[at + 1 : at + WINDOW + 1]):
            v[side[np.cumsum(side < 0) == 0]] = 1
        u = v / np.tile(frequencies, 2)
        winner = np.argmax(weights @ v)
        update[winner] += u - (weights[winner] @ u) * weights[winner]
    return weights + rate * update / np.abs(update).max()


@given(st.integers(0, 999), st.sampled_from([0.01, 0.3, 5]), st.sampled_from([0.1, 1, 10]))
def test_each_batch_is_a_step_of_the_plain_rule(seed, rate, spread):
    rng = np.random.default_rng(seed)
    frequencies = rng.dirichlet(np.full(WORDS, 5))
    centroids = Centroids.of(spread * rng.standard_normal((2 * WORDS, UNITS), dtype=np.float32))
    with Pool(2) as pool:
        for _ in range(15):
            tokens = rng.integers(-1, WORDS, 12, dtype=np.int32)
            targets = np.flatnonzero(tokens[WINDOW:-WINDOW] >= 0) + WINDOW
            before = (centroids.weights * centroids.scales).T
            learn_batch(centroids, tokens, targets, WINDOW, 1 / frequencies, rate, pool)
            expected = plain_step(before, tokens, targets, frequencies, rate)
            np.testing.assert_allclose(
                (centroids.weights * centroids.scales).T, expected, atol=1e-4
            )
    np.testing.assert_allclose(centroids.settled().T, expected, atol=1e-4)


def test_words_of_one_topic_come_together(topics, paper_model):
    assert topics.purity(paper_model.wv) > 0.9


def test_centroids_have_unit_length(paper_model):
    np.testing.assert_allclose(np.linalg.norm(paper_model.centroids, axis=1), 1, atol=1e-4)


def test_workers_do_not_change_the_file(topics, paper_model):
    for workers in (1, 3):
        again = BioWord(topics.sentences, rule="paper", units=64, min_count=1, workers=workers)
        assert file_bytes(again) == file_bytes(paper_model)
