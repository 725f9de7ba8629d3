"""Files of arrays (.npz, faiss) are checked before they are used."""

import io
import json
import struct
import zipfile

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, strategies as st

from flyvec import FlyvecError, KeyedHashes
from flyvec.errors import FormatError
from tests.helpers import peak_bytes, written

BITS = np.array([[1, 0, 0, 0, 0, 0, 0, 0, 1], [0, 1, 1, 0, 0, 0, 0, 0, 0]])
PACKED = {"packed": np.packbits(BITS, axis=1), "units": 9}


def npz(path, **arrays):
    np.savez_compressed(path / "file.npz", **{"words": np.array(["a", "b"]), **arrays})
    return path / "file.npz"


def sparse_arrays(layout):
    content = io.BytesIO()
    scipy.sparse.save_npz(content, scipy.sparse.csr_matrix(BITS).asformat(layout))
    return dict(np.load(io.BytesIO(content.getvalue())))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_what_scipy_saved_is_read(tmp_path, layout):
    wv = KeyedHashes.import_from(npz(tmp_path, **sparse_arrays(layout)))
    assert np.array_equal(wv.vectors, BITS)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("value", [-1, 2**30, 2**63 - 1])
def test_an_index_outside_the_matrix_is_refused(tmp_path, layout, value):
    arrays = sparse_arrays(layout)
    for name in {"indices", "indptr", "row", "col", "shape"} & set(arrays):
        for at in (0, 1, -1):
            wrong = arrays[name].astype(np.int64)
            wrong[at] = value
            with pytest.raises(FormatError):
                KeyedHashes.import_from(npz(tmp_path, **{**arrays, name: wrong}))


@pytest.mark.parametrize(
    "wrong",
    [
        {"units": 2**40},
        {"units": 8},
        {"units": 24},
        {"units": -9},
        {"units": 9.5},
        {"packed": np.full((2, 2), 1, np.uint8)},
        {"packed": PACKED["packed"].astype(np.uint16)},
        {"packed": PACKED["packed"][:1]},
        {"words": np.array(["a", "b"], object)},
        {"words": np.array([1, 2])},
        {"words": np.array("ab")},
        {"words": np.array([97, 0x110000], "<u4").view("<U1")},
    ],
    ids=range(12),
)
def test_arrays_that_contradict_each_other_are_refused(tmp_path, wrong):
    assert np.array_equal(KeyedHashes.import_from(npz(tmp_path, **PACKED)).vectors, BITS)
    with pytest.raises(FormatError):
        KeyedHashes.import_from(npz(tmp_path, **{**PACKED, **wrong}))


@pytest.mark.parametrize("name", ["numpy", "scipy", "faiss"])
@given(place=st.floats(0, 0.999), byte=st.integers(0, 255), cut=st.booleans())
def test_damage_gives_a_model_or_our_error(tmp_path, name, place, byte, cut):
    KeyedHashes.from_hashes("ab", BITS).export(tmp_path / "file", name)
    content = bytearray((tmp_path / "file").read_bytes())
    at = int(place * len(content))
    content[at : None if cut else at + 1] = [byte]
    try:
        wv = KeyedHashes.import_from(written(tmp_path / "file", content), name)
    except FlyvecError:
        return
    assert wv.vectors.shape == BITS.shape


def test_a_size_that_a_header_claims_takes_no_memory(tmp_path):
    header = io.BytesIO()
    shape = {"descr": "|u1", "fortran_order": False, "shape": (2**20, 2**10)}
    np.lib.format.write_array_header_1_0(header, shape)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("packed.npy", header.getvalue())
    written(tmp_path / "a.faiss", struct.pack("<4siiq?iQ", b"IBxF", 8, 1, 2**30, True, 1, 2**30))

    def read():
        for name in ("a.npz", "a.faiss"):
            with pytest.raises(FormatError):
                KeyedHashes.import_from(tmp_path / name)

    assert peak_bytes(read) < 10e6


def test_a_small_file_that_unpacks_to_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("flyvec.interop.npz.MAX_UNPACKED_BYTES", 1 << 20)
    for arrays in (
        {"packed": np.zeros((2**13, 2**10), np.uint8), "units": 2**13},
        {**PACKED, "words": np.full(2**10, "a" * 2**12)},
        {**sparse_arrays("coo"), "shape": [2**30, 9]},
    ):
        with pytest.raises(FormatError, match=r"limit of \d+ times its size"):
            KeyedHashes.import_from(npz(tmp_path, **arrays))


@pytest.mark.parametrize(
    "labels", [{"units": 99, "words": ["a", "b"]}, {"units": 9, "words": "ab"}]
)
def test_words_that_do_not_fit_their_faiss_index_are_refused(tmp_path, labels):
    KeyedHashes.from_hashes("ab", BITS).export(tmp_path / "a.faiss")
    written(tmp_path / "a.words.json", json.dumps(labels))
    with pytest.raises(FormatError, match="units"):
        KeyedHashes.import_from(tmp_path / "a.faiss")


@pytest.mark.parametrize("name", ["numpy", "scipy"])
def test_one_long_word_does_not_pad_all_others(tmp_path, name):
    words = ["x" * 20_000, *map(str, range(59_999))]
    wv = KeyedHashes.from_hashes(words, np.tile(BITS, (30_000, 1)))
    with pytest.raises(FormatError, match=r"'xxx.*20,000 characters.*limit of 256.*bits"):
        wv.export(tmp_path / "a.npz", name)
    assert not (tmp_path / "a.npz").exists()
    KeyedHashes.from_hashes(words[:2], BITS).export(tmp_path / "a.npz", name)
    assert KeyedHashes.import_from(tmp_path / "a.npz").index_to_key == words[:2]
