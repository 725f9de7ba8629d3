"""What we give out is accepted back."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import KeyedHashes
from flyvec.errors import QueryError, UnknownWordError

FORMS = {
    "bytes": lambda bits: bits.tobytes(),
    "bytearray": lambda bits: bytearray(bits.tobytes()),
    "memoryview": lambda bits: memoryview(bits.tobytes()),
    "row": lambda bits: np.frombuffer(bits.tobytes(), np.uint8),
    "JSON": lambda bits: list(bits.tobytes()),
    "hex": lambda bits: bits.tobytes().hex(),
    "HEX": lambda bits: bits.tobytes().hex().upper(),
    "bit string": lambda bits: bits.to01(),
}
QUERIES = [
    lambda wv, key: wv.most_similar(key),
    lambda wv, key: wv.most_similar([key, (3, 0.5)], key),
    lambda wv, key: wv.most_similar(key, rerank=True),
    lambda wv, key: wv.most_similar_batch([key, 3]),
    lambda wv, key: wv.most_similar_cosmul(key),
    lambda wv, key: wv.similar_by_vector(key),
    lambda wv, key: wv.similarity(3, key),
    lambda wv, key: wv.n_similarity([key], [3, 4]),
    lambda wv, key: wv.distances(key, [3, key]).tolist(),
    lambda wv, key: wv.rank(key, 3) + wv.rank(3, key),
    lambda wv, key: wv.most_similar_to_given(key, [3, 4, 5]),
    lambda wv, key: wv.explain(key, 3),
    lambda wv, key: wv.get_mean_vector([key, 3]).tolist(),
    lambda wv, key: wv.get_hash(key),
]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_query_takes_every_form_of_a_hash(wv, form):
    bits = wv.get_hash(7)
    for query in QUERIES:
        assert query(wv, form(bits)) == query(wv, bits)
    if not isinstance(form(bits), list):
        assert wv[form(bits)].tolist() == wv[[form(bits)]][0].tolist() == bits.tolist()
    assert wv.most_similar(form(bits), topn=1) == [(wv.index_to_key[7], 1.0)]


@given(
    st.integers(2, 70),
    st.sampled_from([name for name in FORMS if name != "JSON"]),
    st.integers(0, 9),
)
def test_a_hash_of_any_size_is_read_back(units, form, seed):
    bits = np.random.default_rng(seed).permutation(units) < max(units // 8, 1)
    wv = KeyedHashes.from_hashes(["word"], [bits])
    assert wv[FORMS[form](wv.get_hash("word"))].tolist() == bits.tolist()


def test_a_matrix_of_packed_hashes_is_a_list_of_keys(wv, topics):
    codes = wv.hash_sentences(topics.sentences[:3])
    hashes = list(map(wv.hash_sentence, topics.sentences[:3]))
    assert wv.most_similar_batch(codes) == wv.most_similar_batch(hashes)
    assert wv.most_similar(codes) == wv.most_similar(hashes)
    assert np.array_equal(wv[wv.packed[:3]], wv.vectors[:3])


@pytest.mark.parametrize("key", [b"cat", b"", bytes(63), bytes(512), np.full(64, 300)])
def test_bytes_that_are_no_hash_are_not_taken_for_rows(wv, key):
    for query in (wv.most_similar, wv.get_hash):
        with pytest.raises(QueryError, match="64"):
            query(key)


@pytest.mark.filterwarnings("error")
def test_the_size_of_a_vector_does_not_count_or_is_refused(wv):
    queries = [
        lambda vector: wv.most_similar(vector, topn=None),
        lambda vector: [score for _, score in wv.most_similar(vector, rerank=True)],
        lambda vector: wv.distances(vector, [1, 2]),
        lambda vector: wv.get_mean_vector([vector], post_normalize=True),
    ]
    for query in queries:
        for scale in (1e-25, 1e19, 1e29):
            assert query(wv[0] * np.float64(scale)) == pytest.approx(query(wv[0]), abs=1e-6)
        with pytest.raises(QueryError, match="scale it down"):
            query(wv[0] * np.float64(1e39))


def test_one_hash_is_not_taken_for_a_list(wv):
    for key in (wv.packed[0], wv.packed[0].tobytes(), wv.get_hash(0)):
        for query in (wv.most_similar_batch, wv.get_mean_vector, wv.doesnt_match):
            with pytest.raises(QueryError, match="list"):
                query(key)


def test_a_word_that_looks_like_a_small_hash_stays_a_word():
    wv = KeyedHashes.from_hashes(["0001", "cat"], np.eye(16)[:2])
    assert wv.get_hash("0001") == wv.get_hash(0)
    with pytest.raises(UnknownWordError):
        wv.most_similar("face")


@pytest.mark.parametrize("number", [int, float, bool])
def test_a_list_of_bits_is_one_hash_and_not_rows_0_and_1(wv, number):
    bits = list(map(number, wv.get_hash(7)))
    assert wv.most_similar(bits) == wv.most_similar(wv.get_hash(7))
    assert wv.get_hash(bits) == wv.get_hash(7)


@given(
    st.sampled_from([1, 63, 64, 65, 511, 512]),
    st.sampled_from([0, 1, 3]),
    st.sampled_from([list, tuple, np.array, lambda rows: np.array(rows, np.int32)]),
)
def test_whole_numbers_in_an_index_are_rows_whatever_they_spell(wv, length, row, form):
    rows = ([row] * 64 + [0] * 448)[:length]
    assert np.array_equal(wv[form(rows)], wv.vectors[rows])
    assert np.array_equal(wv[form([rows, rows])], wv.vectors[np.array([rows, rows])])
    assert len(wv.get_dense(form(rows))) == len(wv.most_similar_batch(form(rows), 1)) == length


def test_bytes_in_an_index_are_hashes_whatever_their_length(wv):
    assert not wv[np.zeros(64, np.uint8)].any()
    with pytest.raises(QueryError, match="64 packed bytes"):
        wv[np.zeros(63, np.uint8)]


def test_a_batch_takes_hashes_as_json_gives_them_back(wv):
    assert wv.most_similar_batch(wv.packed[:3].tolist()) == wv.most_similar_batch(wv.packed[:3])
