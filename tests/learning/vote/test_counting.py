from contextlib import closing

import numpy as np
from hypothesis import given, strategies as st

from flyvec.corpus.subsampling import Subsampling
from flyvec.learning.shares import LocalCorpus
from flyvec.learning.vote.counting import Windows, count
from flyvec.learning.vote.pmi import Projection, WordProjection, to_pmi
from flyvec.learning.vote.table import Table
from flyvec.numeric.arrays import unit_length
from flyvec.runtime.progress import Stage, silent
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings


def whole(table, columns):
    counts = np.zeros((len(table.offsets) - 1, columns), dtype=np.int64)
    rows = np.repeat(np.arange(len(counts)), np.diff(table.offsets))
    np.add.at(counts, (rows, table.cells % 2**table.bits), table.cells >> table.bits)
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
    st.sampled_from([1, 700]),
)
def test_a_pass_counts_like_nested_loops(
    monkeypatch, sentences, weights, workers, size, offset, gap
):
    monkeypatch.setattr("flyvec.learning.vote.counting._CHUNK", size)
    monkeypatch.setattr("flyvec.learning.vote.counting._TOKENS_A_WORD", 0)
    with Pool(workers) as pool, closing(LocalCorpus(sentences, pool, silent, 99, None)) as corpus:
        vocabulary = corpus.summary.words
        corpus.use_vocabulary(vocabulary, pool)
        words = unpack_strings(vocabulary.spellings)
        clusters = np.random.default_rng(0).integers(-1, 4, len(words), dtype=np.int16)
        clusters[clusters > 0] *= gap  # The wider gap makes a table of words.
        everything = Subsampling.of(vocabulary.counts, 0, 1)
        windows = Windows(everything, clusters, np.array(weights), offset)
        table = count(corpus, windows, pool, Stage(silent, "", None, ""))
    expected = np.zeros((len(words), width := table.columns), dtype=np.int64)
    for sentence in sentences:
        for at, target in enumerate(sentence):
            for other, word in enumerate(sentence):
                cluster = clusters[words.index(word)]
                if word != target and abs(other - at) <= len(weights) and cluster >= 0:
                    column = cluster + offset * (other > at)
                    expected[words.index(target), column] += weights[abs(other - at) - 1]
    assert np.array_equal(whole(table, width), expected)
    assert np.array_equal(table.cells, Table.of(expected).cells)
    assert np.array_equal(table.column_sums(width), expected.sum(axis=0))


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


@given(st.integers(0, 99))
def test_a_table_grows_into_one_of_words_and_is_summed_by_cluster(seed):
    rng = np.random.default_rng(seed)
    narrow, wide = (
        rng.integers(1 << 24, size=(3, n)) * (rng.random((3, n)) < 0.1) for n in (9, 2000)
    )
    total = Table.of(wide).plus(Table.of(narrow))
    wide[:, :9] += narrow
    assert np.array_equal(whole(total, 2000), wide)
    clusters = rng.integers(-1, 5, 2000)
    summed = Table.zeros(3).plus(total, columns=clusters)
    assert np.array_equal(whole(summed, 5), wide @ (clusters[:, None] == np.arange(5)))


@given(st.integers(0, 99))
def test_positive_pmi_is_the_plain_formula(seed):
    rng = np.random.default_rng(seed)
    counts, axes = rng.poisson(0.7, (6, 1100)), rng.standard_normal((1100, 9), "f4")
    shares = rng.dirichlet(np.ones(1100)).astype("f4")
    ratios = counts / (counts.sum(axis=1, keepdims=True) * shares + 1e-3)
    projected = WordProjection(shares, 1e-3, axes)(Table.of(counts), np.arange(6))
    np.testing.assert_allclose(projected, unit_length(np.log(ratios.clip(1)) @ axes), atol=1e-3)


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
