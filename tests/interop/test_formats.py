import csv
import sqlite3
import sys
from contextlib import closing

import faiss
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from flyvec import FlyvecError, KeyedHashes
from flyvec.errors import FormatError, MissingDependencyError
from flyvec.interop.formats import WRITERS
from tests.helpers import written

WORDS = st.lists(
    st.text("aé=-' \n\r\t\0,\"\xa0", min_size=1, max_size=4), min_size=2, max_size=5, unique=True
)


@pytest.mark.parametrize("name", WRITERS)
@given(words=WORDS)
def test_a_format_gives_the_words_back_or_names_one_and_writes_nothing(
    tmp_path_factory, name, words
):
    folder = tmp_path_factory.mktemp("out")
    wv = KeyedHashes.from_hashes(words, np.eye(len(words), 11))
    try:
        wv.export(folder / "file", name)
    except FormatError as error:
        named = [word for word in words if repr(word) in str(error)]
    else:
        assert KeyedHashes.import_from(folder / "file", name).fingerprint == wv.fingerprint
        return
    assert named
    assert not list(folder.iterdir())


@pytest.mark.parametrize("name", WRITERS)
def test_a_wrong_file_is_refused_in_any_format(tmp_path, name):
    with pytest.raises(FlyvecError):
        KeyedHashes.import_from(written(tmp_path / "file", "some other text\n"), name)


def test_scipy_and_numpy_open_their_files(wv, tmp_path):
    wv.export(tmp_path / "sparse.npz", "scipy")
    wv.export(tmp_path / "packed.npz")
    assert np.array_equal(scipy.sparse.load_npz(tmp_path / "sparse.npz").toarray(), wv.vectors)
    assert np.array_equal(wv.to_sparse().toarray(), wv.vectors)
    with np.load(tmp_path / "packed.npz") as arrays:
        assert np.array_equal(np.unpackbits(arrays["packed"], axis=1), wv.vectors)
        assert arrays["words"].tolist() == wv.index_to_key


def test_faiss_finds_our_overlaps(wv, tmp_path):
    wv.export(tmp_path / "index.faiss")
    distances, _ = faiss.read_index_binary(str(tmp_path / "index.faiss")).search(wv.packed[:1], 6)
    assert (1 - distances[0, 1:] / 128).tolist() == [
        score for _, score in wv.most_similar(0, topn=5)
    ]


def test_a_database_takes_the_bit_strings(wv, tmp_path):
    wv.export(tmp_path / "hashes.csv")
    with open(tmp_path / "hashes.csv") as file, closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE hashes (word TEXT, bits TEXT)")
        database.executemany("INSERT INTO hashes VALUES (:word, :bits)", csv.DictReader(file))
        stored = dict(database.execute("SELECT * FROM hashes"))
    assert stored == wv.to_bit_strings() == {word: wv.get_hash(word).to01() for word in wv}


def test_the_projector_gets_a_row_and_a_label_for_each_word(wv, tmp_path):
    wv.export(tmp_path / "map.tsv")
    assert np.array_equal(np.loadtxt(tmp_path / "map.tsv", delimiter="\t"), wv.vectors)
    assert (tmp_path / "map.labels.tsv").read_text().splitlines() == wv.index_to_key


def test_a_formula_stays_text_in_a_spreadsheet(tmp_path):
    wv = KeyedHashes.from_hashes(["=1+1", "@SUM(A1)", "+"], np.eye(3))
    wv.export(tmp_path / "a.csv")
    with open(tmp_path / "a.csv") as file:
        assert [row["word"] for row in csv.DictReader(file)] == ["'=1+1", "'@SUM(A1)", "+"]


@pytest.mark.parametrize(
    ("module", "name", "package"),
    [("faiss", "faiss", "faiss-cpu"), ("scipy.sparse", "scipy", "scipy")],
)
def test_a_missing_dependency_is_named(wv, tmp_path, monkeypatch, module, name, package):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingDependencyError, match=f'pip install "{package}"'):
        wv.export(tmp_path / "file", name)
