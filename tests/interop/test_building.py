import numpy as np
import pytest

from flyvec import KeyedHashes
from flyvec.errors import FormatError
from flyvec.evaluation.scores import spearman
from flyvec.interop.limits import MAX_WIDTH
from tests.interop.test_arrays import peak_bytes


@pytest.mark.parametrize("width", [20, 300, 1100])
def test_dense_vectors_keep_their_similarities(width):
    rng = np.random.default_rng(0)
    latent = rng.standard_normal((1000, 12))
    vectors = latent @ np.linalg.qr(rng.standard_normal((width, 12)))[0].T
    wv = KeyedHashes.from_vectors(map(str, range(1000)), vectors)
    cosines = vectors @ vectors[0] / np.linalg.norm(vectors, axis=1)
    assert spearman(wv.most_similar("0", topn=None), cosines) > 0.85
    assert wv.hash_in_context("0 1", 0).count() == 64


def test_a_few_wide_vectors_cost_about_their_own_size():
    first, second = np.random.default_rng(0).standard_normal((2, 40_000))
    vectors, found = np.array([first, first + second / 5, second]), []
    KeyedHashes.from_vectors("ab", np.eye(2))  # Compiling would count.
    assert peak_bytes(lambda: found.append(KeyedHashes.from_vectors("abc", vectors))) < 40e6
    assert found[0].overlap("a", "b") > 30 > 20 > found[0].overlap("a", "c") > 2


@pytest.mark.parametrize("scale", [2.0**64, 2.0**200, 2.0**-100])
def test_the_size_of_the_numbers_changes_no_hash(scale):
    vectors = np.random.default_rng(0).standard_normal((20, 8))
    plain, scaled = (KeyedHashes.from_vectors(map(str, range(20)), vectors * s) for s in (1, scale))
    assert np.bitwise_count(plain.packed & scaled.packed).sum(axis=1).min() >= 62


@pytest.mark.parametrize("build", [KeyedHashes.from_vectors, KeyedHashes.from_hashes])
@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        ("ab", [[1, 0], [1]], "differ in length"),
        ("ab", [[1, 0]], "2 words"),
        ("ab", [["1", "0"], ["0", "1"]], "numbers"),
        ([1, 2], np.eye(2), "must be a string"),
        ([""], [[1, 0]], "no words"),
        ("ab", np.eye(2, MAX_WIDTH + 1, dtype=bool), "limit of 1,048,576"),
    ],
)
def test_a_wrong_matrix_is_explained(build, words, matrix, message):
    with pytest.raises(FormatError, match=message):
        build(words, matrix)


def test_rows_of_zeros_are_counted(caplog):
    KeyedHashes.from_vectors("ab", np.eye(2))
    assert not caplog.text
    KeyedHashes.from_vectors("abcd", np.eye(4, 2))
    assert "2 words, such as 'c', have a vector of zeros" in caplog.text
