import csv
import errno
import itertools
import os
import sys

import faiss
import numpy as np
import pytest
import scipy.sparse
from click.testing import CliRunner
from hypothesis import given, strategies as st

from flyvec import FlyvecError, KeyedHashes
from flyvec.cli import main
from flyvec.errors import FormatError, MissingDependencyError, StorageError
from flyvec.interop.formats import WRITABLE
from tests.helpers import written

WORDS = st.lists(
    st.text("aé=-' \n\r\t\0,\"\xa0", min_size=1, max_size=4), min_size=2, max_size=5, unique=True
)


@pytest.mark.parametrize("name", WRITABLE)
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


@pytest.mark.parametrize("name", WRITABLE)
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


def test_the_projector_gets_a_row_and_a_label_for_each_word(wv, tmp_path):
    wv.export(tmp_path / "map.tsv")
    assert np.array_equal(np.loadtxt(tmp_path / "map.tsv", delimiter="\t"), wv.vectors)
    assert (tmp_path / "map.labels.tsv").read_text().splitlines() == wv.index_to_key


def test_a_formula_stays_text_in_a_spreadsheet(tmp_path):
    wv = KeyedHashes.from_hashes(["=1+1", "@SUM(A1)", "+"], np.eye(3))
    wv.export(tmp_path / "a.csv")
    with open(tmp_path / "a.csv") as file:
        assert [row["word"] for row in csv.DictReader(file)] == ["'=1+1", "'@SUM(A1)", "+"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_the_apostrophe_can_be_switched_off(tmp_path, caplog, name):
    wv = KeyedHashes.from_hashes(["=1+1", "'-x"], np.eye(2))
    wv.save(tmp_path / "model")
    for verb, source, target in [("export", "model", name), ("import", name, "back")]:
        paths = [str(tmp_path / source), "-o", str(tmp_path / target)]
        assert CliRunner().invoke(main, [verb, *paths, "--no-escape-formulas"]).exit_code == 0
    assert KeyedHashes.load(tmp_path / "back").index_to_key == wv.index_to_key
    assert KeyedHashes.import_from(tmp_path / name).index_to_key == ["=1+1", "-x"]
    assert not caplog.text


@pytest.mark.parametrize("blank", [" ", "\xa0", "\u3000 ", "\ufeff", "\u2028"])
def test_a_label_that_the_projector_would_skip_is_refused(tmp_path, blank):
    with pytest.raises(FormatError, match="Projector's TSV cannot hold"):
        KeyedHashes.from_hashes(["a", blank, "b"], np.eye(3)).export(tmp_path / "a.tsv")


def test_the_projectors_labels_may_have_columns_and_must_match_the_vectors(tmp_path):
    written(tmp_path / "a.labels.tsv", "word\tcount\ncat\t5\ndog\t3\n")
    path = written(tmp_path / "a.tsv", "1\t0\n0\t1\n")
    assert KeyedHashes.import_from(path).index_to_key == ["cat", "dog"]
    with pytest.raises(FormatError, match="more vectors than"):
        KeyedHashes.import_from(written(path, "1\t0\n" * 3))


def test_escape_codes_in_words_and_names_never_reach_the_terminal(tmp_path, caplog):
    clear = "\x1b[2J"
    KeyedHashes.from_hashes([f"={clear}", f"={clear}", f" {clear}"], np.eye(3)).save(tmp_path / "m")
    said = [
        CliRunner()
        .invoke(main, [verb, str(tmp_path / a), "-o", str(tmp_path / b)], color=True)
        .output
        for verb, a, b in [
            ("export", "m", f"{clear}.csv"),
            ("export", "m", f"{clear}.txt"),
            ("export", "m", f"{clear}.what"),
            ("import", f"{clear}.csv", clear),
        ]
    ]
    assert len(caplog.messages) == 2
    for message in [*said, *caplog.messages]:
        assert "\x1b" not in message
        assert "[2J" in message


def test_a_missing_dependency_is_named(wv, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    with pytest.raises(MissingDependencyError, match='pip install "faiss-cpu"'):
        wv.export(tmp_path / "file", "faiss")


EXPORTS = {
    "projector": lambda wv, folder: wv.export(folder / "a.tsv"),
    "packed": lambda wv, folder: wv.export(folder / "a.gz", "projector"),
    "faiss": lambda wv, folder: wv.export(folder / "a.faiss"),
    "fvocab": lambda wv, folder: wv.save_word2vec_format(folder / "a", folder / "b"),
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("failing", [0, 1])
@pytest.mark.parametrize("over_old_files", [True, False])
def test_an_export_of_several_files_changes_all_or_none(
    wv, tmp_path, monkeypatch, name, step, failing, over_old_files
):
    if over_old_files:
        EXPORTS[name](wv.vectors_for_all(wv.index_to_key[:3]), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    real, calls = getattr(os, step), itertools.count()

    def fill_the_disk(*arguments):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(os, step, fill_the_disk)
    with pytest.raises(StorageError, match="no space is left"):
        EXPORTS[name](wv, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    EXPORTS[name](wv, tmp_path)
    assert len(list(tmp_path.iterdir())) == 2
