"""Making, storing and sending a `KeyedHashes`. Its queries are tested in `queries/`."""

import copy
import io
import pickle
import pickletools

import numpy as np
import pytest

from flyvec import BioWord, KeyedHashes
from flyvec.errors import QueryError
from tests.helpers import ROOT, file_bytes


def test_a_pickle_holds_the_files_bytes_and_names_only_the_class(wv):
    pickled = pickle.dumps(wv)
    assert file_bytes(wv) in pickled
    names = [name for _, name, _ in pickletools.genops(pickled) if isinstance(name, str)]
    assert [name for name in names if "flyvec" in name] == ["flyvec.keyed_hashes"]
    for twin in (pickle.loads(pickled), copy.deepcopy(wv), copy.copy(wv)):
        assert file_bytes(twin) == file_bytes(wv)


def test_a_pickle_of_the_first_release_loads():
    """That release pickled the golden file's model."""
    old = pickle.loads((ROOT / "tests" / "first_release_keyed_hashes.pickle").read_bytes())
    expected = KeyedHashes.load(ROOT / "formats" / "golden" / "v1-factors.flyvec")
    words = expected.index_to_key
    assert (old.fingerprint, old.tokenizer) == (expected.fingerprint, expected.tokenizer)
    assert old.hash_words(words) == expected.hash_words(words)
    assert old.most_similar(0, rerank=True) == expected.most_similar(0, rerank=True)


def test_load_takes_an_open_file_or_a_shipped_name(wv, english, tmp_path, monkeypatch):
    wv.save(file := io.BytesIO())
    assert KeyedHashes.load(io.BytesIO(file.getvalue())).fingerprint == wv.fingerprint
    monkeypatch.chdir(tmp_path)
    assert KeyedHashes.load("english").fingerprint == english.fingerprint
    wv.save("english")
    assert KeyedHashes.load("english").fingerprint == wv.fingerprint


def test_words_are_added_as_the_tokenizer_writes_them(english):
    small = english.vectors_for_all(["cat", "dog", "c", "violin"])
    vectors = [small.get_dense("violin")] * 3
    more = small.with_vectors(["Cat", "Fiddle", "C++"], vectors)
    assert more.index_to_key == ["cat", "dog", "c", "violin", "fiddle", "C++"]
    assert {more.get_hash(word) for word in ("cat", "FIDDLE", "C++")} == {small.get_hash("violin")}
    assert more.get_hash("c") == english.get_hash("c")
    assert small.get_hash("cat") == english.get_hash("cat")
    assert more.space == english.space
    with pytest.raises(QueryError, match="list"):
        small.with_vectors("cat", vectors)


def test_aligning_makes_the_hashes_of_two_models_comparable(wv, topics):
    other = BioWord(topics.sentences[::2], min_count=1, seed=2).wv
    aligned = other.aligned_to(wv)
    assert aligned.space == wv.space != other.space
    before, after = (np.mean([wv.overlap(w, m.get_hash(w)) for w in wv]) for m in (other, aligned))
    assert before < 16 < 32 < after
    with pytest.raises(QueryError, match=r"model\.wv"):
        other.aligned_to("english")
