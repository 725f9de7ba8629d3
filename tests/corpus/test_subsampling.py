import numpy as np
from hypothesis import given, strategies as st

from flyvec.corpus.subsampling import (
    Subsampling,
    chunks,
    default_sample,
    keep_probabilities,
    subsample,
)

COUNTS = np.array([9000, 900, 90, 10])
ROWS = np.array([0, 1, 2, 3, -1], dtype=np.int32)


def test_words_are_kept_with_the_probability_of_word2vec():
    ids = np.repeat(np.arange(5, dtype=np.int32), 20_000)
    kept = (
        np.bincount(subsample(ids, ROWS, 0, Subsampling.of(COUNTS, 1e-3, 1)), minlength=5) / 20_000
    )
    share = COUNTS / COUNTS.sum()
    expected = np.minimum((np.sqrt(share / 1e-3) + 1) * 1e-3 / share, 1)
    np.testing.assert_allclose(kept, [*expected, 0], atol=0.01)


@given(st.lists(st.integers(-1, 4), max_size=200), st.integers(0, 200), st.integers(1, 50))
def test_chunks_do_not_depend_on_where_blocks_end(ids, cut, size):
    ids, subsampling = np.array(ids, dtype=np.int32), Subsampling.of(COUNTS, 0.01, 1)
    position = int((ids[:cut] >= 0).sum())
    halves = [
        subsample(ids[:cut], ROWS, 0, subsampling),
        subsample(ids[cut:], ROWS, position, subsampling),
    ]
    found = [chunk.tolist() for chunk in chunks(halves, size, 3)]
    assert found == [
        chunk.tolist() for chunk in chunks([subsample(ids, ROWS, 0, subsampling)], size, 3)
    ]
    words = [token for chunk in found for token in chunk[3:-3] if token >= 0]
    assert words == [token for token in np.concatenate(halves) if token >= 0]


def test_a_toy_corpus_is_not_subsampled():
    assert keep_probabilities(COUNTS, default_sample(COUNTS)).tolist() == [1, 1, 1, 1]
    assert keep_probabilities(COUNTS * 1000, default_sample(COUNTS * 1000))[0] < 0.3
