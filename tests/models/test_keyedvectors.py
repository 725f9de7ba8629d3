"""Editing and storing a `KeyedVectors`. `test_gensim_answers` holds its queries to gensim's."""

import copy
import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import KeyedHashes
from flyvec.errors import DataError, ModelFileError, QueryError, UnknownWordError
from flyvec.models import KeyedVectors
from flyvec.storage.container import read_container, write_container
from tests.helpers import ROOT, file_bytes

KEY = st.sampled_from(["a", "b", "A", "", "1", 1, 0, -5, 2**70, "é\ud800\n"])
VECTOR = st.lists(st.integers(-3, 3), min_size=3, max_size=3)


def table(keys="abcd", size=3):
    kv = KeyedVectors(size)
    kv.add_vectors(list(keys), np.random.default_rng(0).normal(size=(len(keys), size)))
    return kv


def content(kv):
    attributes = {name: [kv.get_vecattr(key, name) for key in kv] for name in list(kv.expandos)}
    return list(kv), dict(kv.key_to_index), kv.vectors.tolist(), attributes


def reloaded(kv):
    return KeyedVectors.load(io.BytesIO(file_bytes(kv)))


def assert_cosines(kv):
    found = kv.most_similar(np.array([1.0, 0, 0]), topn=None)
    assert found == pytest.approx(kv.get_normed_vectors()[:, 0], abs=1e-6)


@given(st.lists(st.tuples(st.lists(st.tuples(KEY, VECTOR), max_size=4), st.booleans())))
def test_a_table_behaves_as_a_dict_does_and_survives_its_file(steps):
    kv, expected = KeyedVectors(3), {}
    for entries, replace in steps:
        kv.add_vectors([key for key, _ in entries], [row for _, row in entries], replace=replace)
        for key, vector in entries:
            expected[key] = vector if replace else expected.get(key, vector)
        assert_cosines(kv)
    for twin in (kv, reloaded(kv), pickle.loads(pickle.dumps(kv)), copy.deepcopy(kv)):
        assert twin.index_to_key == list(expected)
        assert twin.vectors.tolist() == twin[list(expected)].tolist() == list(expected.values())
        assert twin.vectors.dtype == np.float32


@pytest.mark.parametrize("holder", [lambda m: m, lambda m: m[:2], lambda m: m.T.T, memoryview])
def test_a_search_sees_what_is_written_through_an_array_kept_from_before(holder):
    kv = table()
    kv.most_similar("a")
    held = np.asarray(holder(kv.vectors))
    for length in (100, 0.01):
        kv.most_similar("a")
        held[1, 1:] = length
        assert kv["b"][1] == np.float32(length)
        assert_cosines(kv)
    held[1] = 7
    del held
    assert_cosines(kv)


def test_the_matrix_can_be_changed_or_replaced():
    kv = table()
    expected = kv.vectors - 1
    kv.most_similar("a")
    kv.vectors -= 1
    assert np.array_equal(reloaded(kv).vectors, expected)
    assert_cosines(kv)
    kv.init_sims(replace=True)
    assert kv.norms == pytest.approx(1)
    kv.vectors = np.eye(4)
    assert (kv.vector_size, kv.similarity("a", "b")) == (4, 0)
    kv.vectors = np.eye(3)
    for use in (file_bytes, lambda kv: kv.most_similar("a")):
        with pytest.raises(DataError, match="4 keys and 3 vectors"):
            use(kv)


@pytest.mark.parametrize(
    "arguments",
    [
        (["a", "x"], [[1, 2, 3]]),
        (["a", "x"], [[1, 2, 3], [1, 2]]),
        (["a", "x"], np.ones((3, 2))),
        (["a", "x"], [[1, 2, 3], [1, 2, np.nan]]),
        (["a", "x"], [[1, 2, 3], [1, 2, 1e39]]),
        (["a", None], np.ones((2, 3))),
        (["a", 1.5], np.ones((2, 3))),
        (["a", "x"], np.ones((2, 3)), {"count": [1]}),
        ("x", "text"),
    ],
)
def test_a_refused_edit_changes_nothing(arguments):
    kv = table()
    with pytest.raises(DataError):
        kv.add_vectors(*arguments, replace=True)
    assert content(kv) == content(table())


def test_an_interrupted_edit_is_finished():
    class Interrupting(dict):
        def update(self, added):
            self.update = super().update
            raise KeyboardInterrupt

    kv, expected = table(), table()
    kv.key_to_index, expected[["a", "x"]] = Interrupting(kv.key_to_index), np.ones((2, 3))
    with pytest.raises(KeyboardInterrupt):
        kv[["a", "x"]] = np.ones((2, 3))
    assert content(kv) == content(expected)


def test_a_row_that_is_no_number_is_named_by_the_next_search():
    kv = table()
    kv.vectors[2, 0] = np.nan
    with pytest.raises(QueryError, match="'c' holds NaN"):
        kv.most_similar("a")


def test_a_number_is_never_the_row_of_another_number():
    kv = table([10, 2, np.int64(0), "word"])
    assert [kv.get_index(key, -1) for key in (10, 2, 0, 1, 3, np.int8(2))] == [0, 1, 2, -1, 3, 1]
    assert set(dict(kv.most_similar(2))) == {10, 0, "word"}
    with pytest.raises(UnknownWordError, match="1 is not in"):
        kv[1]


def test_rows_that_were_asked_for_are_filled_in_order():
    kv = reloaded(KeyedVectors(2, count=3))
    assert [kv.add_vector(key, [1, 2]) for key in "abac"] == [0, 1, 0, 2]
    assert (kv.index_to_key, kv.vectors.shape) == (["a", "b", "c"], (3, 2))


def test_attributes_follow_their_keys():
    kv = table("ab")
    kv.add_vectors(["c"], [[1, 2, 3]], {"count": np.array([7])})
    kv.set_vecattr("b", "count", 2.5)
    kv.set_vecattr("a", "tags", ["noun"])
    kv["d"] = [0, 0, 1]
    kv.sort_by_descending_frequency()
    keys, _, vectors, attributes = content(reloaded(kv))
    assert (keys, vectors[0]) == (["c", "b", "a", "d"], [1, 2, 3])
    assert attributes == {"count": [7, 2.5, 0, 0], "tags": [0, 0, ["noun"], 0]}
    with pytest.raises(KeyError, match="colour"):
        kv.get_vecattr("a", "colour")
    kv.set_vecattr("a", "tags", object())
    with pytest.raises(DataError, match="cannot be stored"):
        file_bytes(kv)


def test_a_mapped_file_is_copied_at_the_first_edit(tmp_path):
    table().save(tmp_path / "kv")
    kv = KeyedVectors.load(tmp_path / "kv", mmap="r")
    assert not kv.vectors.flags.writeable
    kv["a"] = [1, 2, 3]
    assert kv["a"].tolist() == [1, 2, 3]
    assert content(KeyedVectors.load(tmp_path / "kv")) == content(table())


#: Without the files of gensim's classes, which hold vectors of their own: see test_golden_files.
STORED = [
    p
    for p in sorted((ROOT / "formats").rglob("*.flyvec"))
    if "vectors/matrix" not in read_container(p)
]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_every_stored_word_model_opens_as_its_dense_vectors(path):
    try:
        wv = KeyedHashes.load(path)
    except ModelFileError:
        with pytest.raises(ModelFileError, match="not a word model"):
            KeyedVectors.load(path)
        return
    kv, words = KeyedVectors.load(path), wv.index_to_key
    assert np.array_equal(kv[words], wv.get_dense(words) if wv.model.synapses else wv.vectors)


@pytest.mark.parametrize(
    "change",
    [
        {"keys": ["a", "a"]},
        {"keys": ["a"]},
        {"keys": ["a", 1.5]},
        {"keys": ["a", []]},
        {"keys": 2},
        {"attributes": {"count": [1]}},
        {"attributes": {"count": 1}},
        {"later": 1},
        "[" * 100_000,
    ],
    ids=lambda change: str(change)[:20],
)
def test_a_file_that_does_not_fit_together_is_refused(change):
    sections = table("ab").to_sections()
    sound = json.loads(sections["vectors/table"].tobytes())
    text = change if isinstance(change, str) else json.dumps(sound | change)
    sections["vectors/table"] = np.frombuffer(text.encode(), np.uint8)
    write_container(file := io.BytesIO(), "vectors", {}, sections)
    with pytest.raises(ModelFileError):
        KeyedVectors.load(io.BytesIO(file.getvalue()))


def test_with_subwords_any_string_has_a_vector_also_after_saving():
    kv = table(["volcano", "glacier", "river"], 20)
    assert "volcanoes" not in kv
    kv.subwords = True
    for twin in (kv, reloaded(kv)):
        assert "volcanoes" in twin
        assert not twin.has_index_for("volcanoes")
        assert twin.most_similar("volcanoes")[0] == ("volcano", pytest.approx(1))
        assert twin["42"].any()
        assert np.array_equal(twin["42"], kv["42"])
    kv["mountain"] = np.ones(20)
    assert kv.similarity("mountains", "mountain") == pytest.approx(1)
    assert [len(kv.vectors_for_all(["river", "rivers"], on, True)) for on in (0, 1)] == [1, 2]


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_files_keep_the_numbers_and_the_counts(tmp_path, binary):
    kv, paths = table(["a", 7]), (tmp_path / "vectors", tmp_path / "counts")
    kv.expandos["count"] = np.array([3, 5])
    kv.save_word2vec_format(*paths, binary)
    keys, _, vectors, attributes = content(KeyedVectors.load_word2vec_format(*paths, binary))
    assert (keys, vectors, attributes) == (["7", "a"], kv[[7, "a"]].tolist(), {"count": [5, 3]})


def test_gensim_gets_a_copy_of_its_own_class(gensim):
    kv = table()
    kv.set_vecattr("b", "count", 3)
    theirs = kv.to_gensim()
    assert type(theirs) is gensim.models.KeyedVectors
    assert dict(theirs.most_similar("a")) == pytest.approx(dict(kv.most_similar("a")), abs=1e-6)
    assert theirs.get_vecattr("b", "count") == 3
    assert not np.shares_memory(theirs.vectors, kv.vectors)


def test_gensims_own_tests_pass(gensim):
    command = [sys.executable, "-m", "tools.run_gensim_tests"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("edit", ["all", "longer", "asked", "anew", "filled"])
def test_most_similar_sees_edits_of_a_large_matrix_that_is_held(edit):
    kv = table(range(2000), 20)
    held, first = kv.vectors, kv.most_similar(3)
    assert kv.most_similar(3) == first
    if edit == "all":
        held *= np.random.default_rng(1).random((2000, 1), np.float32)
    elif edit == "longer":
        held[1001] = 100 * held[3]
    elif edit == "asked":
        held[3] = 0.01 * held[1001]
    else:
        (kv.vectors if edit == "anew" else held)[1001] = 0.01 * held[3]
        if edit == "filled":
            kv.fill_norms(force=True)
    if edit == "asked":  # A row that shrinks falls out of the best, and cannot spoil them.
        assert kv.most_similar(3, topn=1) == [(1001, pytest.approx(1))]
    found = kv.most_similar(3)
    assert dict(found) == pytest.approx(dict(reloaded(kv).most_similar(3)))
