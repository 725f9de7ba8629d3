from contextlib import closing

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flyvec.corpus.subsampling import Subsampling
from flyvec.learning.shares import LocalCorpus
from flyvec.learning.vote.counting import Windows, count
from flyvec.learning.vote.pmi import Projection, to_pmi
from flyvec.learning.vote.table import COLUMN_BITS, MOST_COLUMNS, Table
from flyvec.numeric.arrays import unit_length
from flyvec.runtime.progress import Stage, silent
from flyvec.runtime.threads import Pool
from flyvec.storage.strings import unpack_strings


def whole(table, columns):
    counts = np.zeros((len(table.offsets) - 1, columns), dtype=np.int64)
    rows = np.repeat(np.arange(len(counts)), np.diff(table.offsets))
    np.add.at(counts, (rows, table.cells % MOST_COLUMNS), table.cells >> COLUMN_BITS)
    return counts


def plain_pmi(counts, shares, prior):
    chance = counts.sum(axis=1, keepdims=True) * shares
    return np.log((counts + chance + prior) / (2 * chance + prior))


@given(
    st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=30), min_size=1, max_size=8),
    st.lists(st.integers(1, 3_000_000), min_size=1, max_size=5),
    st.integers(1, 4),
    st.sampled_from([1, 5, 1 << 20]),
    st.sampled_from([0, 4]),
)
def test_a_pass_counts_like_nested_loops(monkeypatch, sentences, weights, workers, size, offset):
    monkeypatch.setattr("flyvec.learning.vote.counting._CHUNK", size)
    monkeypatch.setattr("flyvec.learning.vote.counting._TOKENS_A_WORD", 0)
    with Pool(workers) as pool, closing(LocalCorpus(sentences, pool, silent, 99, None)) as corpus:
        vocabulary = corpus.summary.words
        corpus.use_vocabulary(vocabulary, pool)
        words = unpack_strings(vocabulary.spellings)
        clusters = np.random.default_rng(0).integers(-1, 4, len(words), dtype=np.int16)
        everything = Subsampling.of(vocabulary.counts, 0, 1)
        windows = Windows(everything, clusters, np.array(weights), offset)
        table = count(corpus, windows, pool, Stage(silent, "", None, ""))
    expected = np.zeros((len(words), 8), dtype=np.int64)
    for sentence in sentences:
        for at, target in enumerate(sentence):
            for other, word in enumerate(sentence):
                cluster = clusters[words.index(word)]
                if word != target and abs(other - at) <= len(weights) and cluster >= 0:
                    column = cluster + offset * (other > at)
                    expected[words.index(target), column] += weights[abs(other - at) - 1]
    assert np.array_equal(whole(table, 8), expected)
    assert np.array_equal(table.cells, Table.of(expected).cells)
    assert np.array_equal(table.column_sums(8), expected.sum(axis=0))


@given(st.integers(0, 99), st.booleans())
def test_tables_add_exactly_past_32_bits(seed, moving):
    rng = np.random.default_rng(seed)
    first, second = (
        rng.integers(1 << 33, size=shape) * (rng.random(shape) < 0.3) for shape in ((5, 4), (3, 4))
    )
    rows, columns = rng.permutation(5)[:3], rng.integers(3, size=4) if moving else None
    total = Table.of(first).plus(Table.of(second), rows, columns)
    np.add.at(first, (rows[:, None], columns if moving else np.arange(4)), second)
    assert np.array_equal(whole(total, 4), first)


@given(st.integers(0, 99), st.sampled_from([1, 100, 1e9]), st.sampled_from([0, 1]))
def test_smoothed_pmi_is_the_plain_formula_in_dense_and_sparse_rows(monkeypatch, seed, scale, path):
    monkeypatch.setattr("flyvec.learning.vote.pmi._DENSE_SHARE", path)
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.7, (6, 37)) * int(scale)
    shares, axes = rng.dirichlet(np.ones(37)).astype("f4"), rng.standard_normal((37, 9), "f4")
    counts[0] = 0
    expected, table = plain_pmi(counts, shares, 16), Table.of(counts)
    dense = table.dense(np.arange(6), 37)
    to_pmi(dense, shares, np.float32(16))
    np.testing.assert_allclose(dense, expected, atol=2e-4)
    projected = Projection(shares, 16.0, axes)(table, np.arange(6))
    np.testing.assert_allclose(projected, unit_length(expected @ axes), atol=5e-3)
