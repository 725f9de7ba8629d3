import numpy as np
import pytest
from bitarray import bitarray, frozenbitarray

from flyvec import BioWord, FlyvecError, KeyedHashes
from flyvec.errors import QueryError
from tests.helpers import python, written


def test_the_forms_of_a_words_hash_agree(wv):
    first, second = wv.index_to_key[:2]
    vector, bits = wv[first], wv.get_hash(first)
    assert (vector.dtype, vector.shape, vector.sum()) == (np.float32, (512,), 64)
    assert isinstance(bits, frozenbitarray)
    assert bits.tolist() == vector.tolist()
    assert len(bits.tobytes()) == 64
    assert set(np.argsort(-wv.get_activity(first))[:64]) == set(bits.search(1))
    assert np.array_equal(wv[first, second], wv.vectors[:2])
    for key in (first, 0, vector, vector > 0, bits, bitarray(bits, endian="little")):
        assert wv.overlap(key, second) == vector @ wv[second]
        assert wv.similarity(key, second) == vector @ wv[second] / 64


def test_a_caller_cannot_change_the_model(wv):
    wv[0][:] = wv.get_activity(0)[:] = 7
    assert wv[0].max() == 1
    for view in (wv.vectors, wv.packed):
        with pytest.raises(ValueError, match="read-only"):
            view[0] = 0


def test_the_exact_key_comes_first_and_then_the_models_tokenizer(tmp_path):
    from_text = BioWord(written(tmp_path / "text", "Paris café New York"), min_count=1).wv
    assert from_text.get_hash("Paris") == from_text.get_hash("paris")
    assert "CAFE\u0301" in from_text
    assert "Paris!" not in from_text
    from_tokens = BioWord([["New_York", "paris"]], min_count=1).wv
    assert "New_York" in from_tokens
    assert "Paris" not in from_tokens


def test_an_unknown_word_suggests_near_spellings():
    wv = KeyedHashes.from_hashes(["receive", "Paris", "cat"], np.eye(3))
    for typo, meant in [("recieve", "receive"), ("paris", "Paris"), ("catt", "cat")]:
        with pytest.raises(
            KeyError, match=f"^'{typo}' is not in .*did you mean '{meant}'"
        ) as caught:
            wv[typo]
        assert isinstance(caught.value, FlyvecError)


@pytest.mark.parametrize(
    "key", [bitarray("01"), np.ones(3), np.full(512, np.nan), np.full(512, 0.5), None, {}]
)
def test_a_key_that_is_no_hash_is_refused(wv, key):
    with pytest.raises(QueryError):
        wv.overlap(0, key)


def test_hashes_alone_say_what_they_cannot_answer():
    wv = KeyedHashes.from_hashes(["a", "b"], np.eye(2))
    queries = (wv.get_activity, wv.hash_words, wv.hash_sentence, lambda _: wv.hash_unseen("c"))
    for query in (*queries, lambda word: wv.most_similar(word, rerank=True)):
        with pytest.raises(QueryError, match="hashes alone"):
            query("a")


def test_a_first_query_needs_neither_numba_nor_training(wv, tmp_path):
    wv.save(tmp_path / "model")
    code = (
        "import sys, flyvec.models; wv = flyvec.KeyedHashes.load(sys.argv[1])\n"
        "flyvec.models.KeyedVectors.load(sys.argv[1]).most_similar(0)\n"
        "wv.most_similar(0); wv.hash_words(wv.index_to_key[:3]); print(*sys.modules)"
    )
    loaded = set(python(code, tmp_path / "model").split())
    assert "flyvec.keyed_hashes" in loaded
    assert not loaded & {"numba", "flyvec.learning", "smart_open", "requests", "scipy"}
