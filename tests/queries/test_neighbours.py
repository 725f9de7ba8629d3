import dataclasses

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import KeyedHashes
from flyvec.errors import QueryError
from flyvec.numeric.arrays import unit_length
from flyvec.runtime import warmup
from flyvec.search.searcher import Searcher

ROWS = st.integers(0, 119)


@given(
    st.lists(ROWS, min_size=1, max_size=3),
    st.lists(ROWS, max_size=2),
    st.integers(0, 130),
    st.none() | st.integers(1, 130),
)
def test_most_similar_is_a_stable_sort_of_summed_overlaps(wv, positive, negative, topn, limit):
    scores = wv.vectors[:limit] @ (
        wv.vectors[positive].sum(axis=0) - wv.vectors[negative].sum(axis=0)
    )
    order = [row for row in np.argsort(-scores, kind="stable") if row not in positive + negative]
    words = wv.index_to_key
    keys = [words[r] for r in positive], [words[r] for r in negative]
    found = wv.most_similar(*keys, topn, restrict_vocab=limit, rerank=False)
    assert found == [(words[row], float(scores[row]) / 64 / len(positive)) for row in order[:topn]]


@pytest.fixture(scope="module")
def coarse():
    """Hashes so short that hundreds of words tie."""
    rng = np.random.default_rng(0)
    words, vectors = map(str, range(3000)), rng.normal(size=(3000, 6))
    return KeyedHashes.from_vectors(words, vectors, units=16, hash_length=3)


@pytest.mark.parametrize("name", ["wv", "coarse", "paper_model"])
@given(ROWS, st.sampled_from([0, 1, 10, 300]), st.none() | st.integers(1, 200), st.booleans())
def test_one_key_has_its_overlaps_with_ties_by_dense_cosine(request, name, row, topn, limit, index):
    found = request.getfixturevalue(name)
    wv = KeyedHashes(getattr(found, "wv", found).model)
    warmup.load("search")
    wv.searcher.warmup.free_queries = 0 if index else 1000
    overlaps = wv.vectors[:limit] @ wv[row] / wv.hash_length
    cosines = wv.get_dense(wv.index_to_key[:limit]) @ wv.get_dense(row)
    expected = [other for other in np.lexsort((-cosines, -overlaps)) if other != row][:topn]
    near = wv.most_similar(row, topn=topn, restrict_vocab=limit)
    rows = [wv.get_index(word) for word, _ in near]
    assert [score for _, score in near] == pytest.approx(overlaps[expected])
    assert cosines[rows] == pytest.approx(cosines[expected], abs=1e-6)
    assert wv.most_similar_batch([row, 0], topn, restrict_vocab=limit)[0] == near


def test_a_hash_that_is_no_words_orders_its_ties_by_the_vector_that_it_suggests(coarse):
    bits = coarse[0] + coarse[1] > 0
    near = coarse.most_similar(bits, topn=50, clip_start=2)
    tied = [word for word, score in near if score == near[0][1]]
    cosines = coarse.get_dense(tied) @ coarse.model.synapses.to_full(bits)
    assert len(tied) > 20
    assert (np.diff(cosines) < 0.01).all()
    assert coarse.most_similar_batch([np.zeros(2, np.uint8)], 2) == [[("0", 0), ("1", 0)]]


@pytest.mark.parametrize("name", ["wv", "coarse"])
def test_the_kernel_orders_the_ties_of_any_hash_as_numpy_does(request, name):
    scanned, indexed = (KeyedHashes(request.getfixturevalue(name).model) for _ in range(2))
    warmup.load("search")
    scanned.searcher.warmup.free_queries, indexed.searcher.warmup.free_queries = 1000, 0
    bits = np.random.default_rng(0).permuted(scanned[range(20)], axis=1).astype(np.uint8)
    hashes = np.vstack([np.packbits(bits, axis=1), scanned.packed[:5]])
    assert indexed.most_similar_batch(hashes) == [scanned.most_similar(row) for row in hashes]


@given(st.lists(ROWS, min_size=2, max_size=3, unique=True))
def test_several_keys_are_reranked_unless_that_is_refused(wv, rows):
    keys = rows[1:], rows[:1]
    near = wv.most_similar(*keys)
    assert near == wv.most_similar(*keys, rerank=True) != wv.most_similar(*keys, rerank=False)
    cosines = wv.most_similar(*keys, topn=None)
    assert dict(near) == pytest.approx({w: cosines[wv.get_index(w)] for w, _ in near}, abs=1e-6)
    alone = KeyedHashes.from_hashes(wv, wv.vectors)
    assert alone.most_similar(*keys) == wv.most_similar(*keys, rerank=False)


def test_hashes_weights_and_vectors_are_keys(wv):
    word, other = wv.index_to_key[:2]
    plain = wv.most_similar(word, topn=5)
    for key in (wv.get_hash(word), wv[word], wv[word] * 0.25, [wv[word].tolist()]):
        assert wv.most_similar(key, topn=6) == [(word, 1.0), *plain]
    assert wv.most_similar([(word, 0.5)], topn=5) == plain
    assert wv.most_similar([word, (other, -1)]) == wv.most_similar(word, other)
    assert np.array_equal(wv.most_similar(word, topn=None), wv.vectors @ wv[word] / 64)


@pytest.mark.parametrize("workers", [1, 3])
def test_a_batch_equals_single_queries(wv, workers):
    keys = [*wv.index_to_key, wv.get_hash(3), wv[4]]
    found = wv.most_similar_batch(keys, 7, restrict_vocab=99, workers=workers)
    assert found == [wv.most_similar(key, topn=7, restrict_vocab=99) for key in keys]
    assert wv.most_similar_batch([]) == []


@given(st.integers(0, 125), st.integers(1, 125))
def test_a_batch_equals_single_queries_where_few_words_are_searched(wv, topn, limit):
    keys = [0, 119, wv.get_hash(3)]
    found = wv.most_similar_batch(keys, topn, restrict_vocab=limit)
    assert found == [wv.most_similar(key, topn=topn, restrict_vocab=limit) for key in keys]


def test_the_first_query_is_a_scan_and_later_ones_use_the_index(wv, monkeypatch):
    warmup.load("search")
    fresh, scans, scan = KeyedHashes(wv.model), [], Searcher.scan
    monkeypatch.setattr(Searcher, "scan", lambda *arguments: scans.append(1) or scan(*arguments))
    assert fresh.most_similar(0) == fresh.most_similar(0) == fresh.most_similar(0)
    assert len(scans) == 1


def test_reranking_orders_by_the_cosine_of_the_whole_vectors(wv):
    synapses = dataclasses.replace(wv.model.synapses, rank=2)
    wv = KeyedHashes(dataclasses.replace(wv.model, synapses=synapses))
    assert wv.get_dense(0).shape == (2,)
    vectors = unit_length(synapses.vectors)
    cosines = dict(zip(wv.index_to_key[1:], vectors[1:] @ vectors[0], strict=True))
    found = wv.most_similar(0, rerank=True)
    assert [word for word, _ in found] == sorted(cosines, key=cosines.get, reverse=True)[:10]
    assert [score for _, score in found] == pytest.approx([cosines[word] for word, _ in found])
    assert wv.most_similar(wv.get_hash(0), rerank=True)[0][0] == wv.index_to_key[0]


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"positive": 0, "topn": -1},
        {"positive": 0, "restrict_vocab": -1},
        {"positive": np.ones(7)},
    ],
)
def test_a_malformed_query_is_refused(wv, arguments):
    with pytest.raises(QueryError):
        wv.most_similar(**arguments)


def test_explanations_name_the_shared_units_by_their_words(wv, topics):
    first, second = topics.words[0][:2]
    shared = wv.explain(first, second)
    assert sorted(unit for unit, _ in shared) == list(
        (wv.get_hash(first) & wv.get_hash(second)).search(1)
    )
    unit, words = shared[0]
    assert {topics.topic_of[word] for word in words} == {0}
    assert words == sorted(wv, key=lambda word: -wv.get_activity(word)[unit])[:5]
    assert words == [word for word, _ in wv.unit_words(unit, 5)]
    with pytest.raises(QueryError, match="0 to 511"):
        wv.unit_words(512)
