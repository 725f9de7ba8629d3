from contextlib import closing

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flyvec.corpus.reading import SpooledCorpus
from flyvec.corpus.subsampling import Subsampling
from flyvec.learning.vote.counting import Ballot, count_pass
from flyvec.learning.vote.pmi import _to_pmi
from flyvec.learning.vote.table import CooccurrenceTable
from flyvec.runtime.progress import Stage, silent
from flyvec.runtime.threads import Pool
from flyvec.storage.strings import unpack_strings


def whole(table):
    return table.counts(slice(0, None), np.int64)


@given(
    st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=30), min_size=1, max_size=8),
    st.lists(st.integers(1, 60_000), min_size=1, max_size=5),
    st.integers(1, 4),
    st.sampled_from([1, 5, 1 << 20]),
)
def test_a_pass_counts_like_nested_loops(monkeypatch, sentences, weights, workers, size):
    monkeypatch.setattr("flyvec.learning.vote.counting._CHUNK", size)
    with Pool(workers) as pool, closing(SpooledCorpus(sentences, pool, silent, 99, None)) as corpus:
        vocabulary = corpus.summary.words
        corpus.use_vocabulary(vocabulary, pool)
        words = unpack_strings(vocabulary.spellings)
        votes = np.random.default_rng(0).integers(-1, 4, len(words), dtype=np.int16)
        table = CooccurrenceTable.zeros(len(words), 4)
        ballot = Ballot(Subsampling.of(vocabulary.counts, 0, 1), votes, np.array(weights))
        count_pass(corpus, ballot, table, pool, Stage(silent, "", None, ""))
        sums = table.column_sums(pool)
    expected = np.zeros((len(words), 5), dtype=np.int64)  # The last column takes the -1.
    for sentence in sentences:
        for at, target in enumerate(sentence):
            for other, word in enumerate(sentence):
                if word != target and abs(other - at) <= len(weights):
                    voter = votes[words.index(word)]
                    expected[words.index(target), voter] += weights[abs(other - at) - 1]
    assert np.array_equal(whole(table), expected[:, :4])
    assert np.array_equal(sums, expected[:, :4].sum(axis=0))


@given(st.integers(0, 99))
def test_tables_add_exactly_past_32_bits(seed):
    rng = np.random.default_rng(seed)
    first, second = CooccurrenceTable.zeros(5, 3), CooccurrenceTable.zeros(3, 4)
    for table in (first, second):
        table.low[:] = rng.integers(1 << 16, size=table.low.shape)
        table.carry(rng.integers(table.low.size, size=6), rng.integers(1, 1 << 30, size=6))
    rows, voters, expected = rng.permutation(5)[:3], rng.integers(3, size=4), whole(first)
    np.add.at(expected, (rows[:, None], voters), whole(second))
    first.add(second, rows, voters)
    assert np.array_equal(whole(first), expected)


@given(st.integers(0, 99), st.sampled_from([1, 100, 1e9]))
def test_surprise_is_the_plain_formula(seed, scale):
    rng = np.random.default_rng(seed)
    counts = (rng.poisson(0.7, (6, 37)) * scale).astype(np.float32)
    shares = rng.dirichlet(np.ones(37)).astype(np.float32)
    chance = counts.sum(axis=1, keepdims=True) * shares
    expected = np.log((counts + chance + 16) / (2 * chance + 16))
    _to_pmi(counts, shares, np.float32(16))
    np.testing.assert_allclose(counts, expected, atol=2e-4)
