import itertools
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec.corpus.reading import Options
from flyvec.corpus.subsampling import CONTEXT_ONLY, Subsampling, subsample
from flyvec.learning.shares import LocalCorpus
from flyvec.learning.vote.counting import Windows, count
from flyvec.learning.vote.pmi import Projection
from flyvec.learning.vote.table import Table
from flyvec.numeric.arrays import unit_length
from flyvec.runtime.progress import Stage, silent
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings


@pytest.fixture(params=[1, 3])
def pool(request):
    with Pool(request.param) as running:
        yield running


def table_of(counts):
    rows, columns = np.nonzero(counts)
    offsets = np.searchsorted(rows, np.arange(len(counts) + 1))
    return Table.of(offsets, columns, counts[rows, columns], counts.shape[1])


def whole(table):
    """The counts, as formats/training.md says to read them."""
    counts = np.zeros((table.rows, table.columns), dtype=np.int64)
    for row, (start, stop) in enumerate(itertools.pairwise(table.offsets)):
        column = -1
        for gap, digit in (divmod(cell, 128) for cell in table.cells[start:stop].tolist()):
            column += gap if digit else 511 * gap
            counts[row, column] = 128 * counts[row, column] + digit
    return counts


def projection(shares, prior, axes):
    """A projection, and the matrix that its bytes stand for."""
    made = Projection(shares, prior, axes, axes).onto(axes)
    return made, made.axes * made.scales[:, None]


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
    monkeypatch.setattr("flyvec.learning.vote.counting._CHUNK", (size, size))
    with Pool(workers) as pool, closing(LocalCorpus(sentences, pool, silent, Options())) as corpus:
        vocabulary = corpus.summary.words
        corpus.use_vocabulary(vocabulary, pool)
        words = unpack_strings(vocabulary.spellings)
        clusters = np.random.default_rng(0).integers(-1, 4, len(words), dtype=np.int16)
        clusters[clusters > 0] *= gap  # The wider gap makes a table of words.
        everything = Subsampling.of(vocabulary.counts, 0, 1)
        windows = Windows(everything, clusters, np.array(weights), 3 * gap + 5, offset)
        table = count(corpus, windows, pool, Stage(silent, "", None, ""))
    expected = np.zeros((len(words), table.columns), dtype=np.int64)
    for sentence in sentences:
        for at, target in enumerate(sentence):
            for other, word in enumerate(sentence):
                cluster = clusters[words.index(word)]
                if word != target and abs(other - at) <= len(weights) and cluster >= 0:
                    column = cluster + offset * (other > at)
                    expected[words.index(target), column] += weights[abs(other - at) - 1]
    assert np.array_equal(whole(table), expected)
    assert np.array_equal(table.cells, table_of(expected).cells)
    assert np.array_equal(table.column_sums(), expected.sum(axis=0))


@given(st.integers(0, 99), st.booleans())
def test_tables_add_exactly_past_32_bits(pool, seed, moving):
    rng = np.random.default_rng(seed)
    first, second = (
        rng.integers(1 << 33, size=shape) * (rng.random(shape) < 0.3) for shape in ((5, 4), (3, 4))
    )
    sources, columns = rng.permutation(5), rng.integers(3, size=4) if moving else None
    total, rows = (
        table_of(first).plus(table_of(second), pool, sources, columns),
        np.argsort(sources)[:3],
    )
    np.add.at(first, (rows[:, None], columns if moving else np.arange(4)), second)
    assert np.array_equal(whole(total), first)


@given(st.integers(0, 99))
def test_a_table_grows_into_one_of_words_and_is_summed_by_cluster(pool, seed):
    rng = np.random.default_rng(seed)
    narrow, wide = (
        rng.integers(1 << 24, size=(3, n)) * (rng.random((3, n)) < 0.1) for n in (9, 2000)
    )
    total = table_of(wide).plus(table_of(narrow), pool)
    wide[:, :9] += narrow
    assert np.array_equal(whole(total), wide)
    clusters = rng.integers(-1, 5, 2000)
    summed = Table.zeros(3, 5).plus(total, pool, moves=clusters)
    assert np.array_equal(whole(summed), wide @ (clusters[:, None] == np.arange(5)))


@given(st.integers(0, 99))
def test_positive_pmi_is_the_plain_formula(seed):
    rng = np.random.default_rng(seed)
    counts, axes = rng.poisson(0.7, (6, 1100)), rng.standard_normal((1100, 9), "f4")
    shares = rng.dirichlet(np.ones(1100)).astype("f4")
    ratios = counts / (counts.sum(axis=1, keepdims=True) * shares + 1e-3)
    project, axes = projection(shares, 1e-3, axes)
    projected = project(table_of(counts), np.arange(6))
    np.testing.assert_allclose(projected, unit_length(np.log(ratios.clip(1)) @ axes), atol=1e-3)


@given(st.integers(0, 99), st.sampled_from([1, 100, 1e9]))
def test_smoothed_pmi_is_the_plain_formula_in_dense_and_sparse_rows(seed, scale):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.7, (6, 37)) * int(scale)
    shares, axes = rng.dirichlet(np.ones(37)).astype("f4"), rng.standard_normal((37, 9), "f4")
    counts[0] = 0
    expected, table = plain_pmi(counts, shares, 16), table_of(counts)
    project, axes = projection(shares, 16.0, axes)
    np.testing.assert_allclose(project.dense_pmi(table, np.arange(6)), expected, atol=2e-4)
    projected = project(table, np.arange(6))
    np.testing.assert_allclose(projected, unit_length(expected @ axes), atol=5e-3)


@given(st.dictionaries(st.integers(0, 99_999), st.integers(1, 2**42 - 1), max_size=9))
def test_any_row_is_kept_exactly_however_far_apart_its_columns(entries):
    counts = np.zeros((2, 100_000), dtype=np.int64)
    counts[1, list(entries)] = list(entries.values())
    assert (table := table_of(counts)).is_sound()
    assert np.array_equal(whole(table), counts)
    assert np.array_equal(table.column_sums(), counts[1])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1)), max_size=9), st.integers(0, 9))
def test_cells_that_pass_as_sound_stay_within_their_columns(cells, cut):
    cells = np.array([128 * gap + digit for gap, digit in cells], dtype=np.uint16)
    table = Table(np.array([0, min(cut, len(cells)), len(cells)]), cells, 520)
    if table.is_sound():
        assert np.array_equal(table.column_sums(), whole(table).sum(axis=0))
        assert whole(table).max() < 128**6
    else:
        assert ((cells < 128) | (cells % 128 == 0)).any()


@given(st.integers(0, 99), st.sampled_from([1.0, 0.5]))
def test_a_dropped_token_can_stay_as_a_context_and_a_pass_can_read_a_share(seed, share):
    ids, rows = np.arange(200_000, dtype=np.int32) % 4, np.array([0, 1, 2, -1], dtype=np.int32)
    drawn = Subsampling.of(np.full(3, 1000), 0.05, seed)._replace(share=share)
    targets = subsample(ids, rows, 0, drawn)
    marked = subsample(ids, rows, 0, drawn._replace(keeps_contexts=True))
    assert np.array_equal(marked[marked < CONTEXT_ONLY], targets)
    assert len(targets) < 0.6 * len(marked)
    assert len(marked) == pytest.approx(150_000 * share, rel=0.15)
