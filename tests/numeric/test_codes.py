import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from bitarray import bitarray
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays

from flyvec.errors import DataError
from flyvec.numeric.bits import pack
from flyvec.numeric.codes import as_codes, is_one_hash

FORMS = {
    "floats": lambda row: row.astype(np.float32),
    "uint8 bits": lambda row: row.astype(np.uint8),
    "list": lambda row: row.astype(int).tolist(),
    "bitarray": lambda row: bitarray(row.tolist(), endian="little"),
    "bit string": lambda row: bitarray(row.tolist()).to01(),
    "packed row": pack,
    "bytes": lambda row: pack(row).tobytes(),
    "memoryview": lambda row: memoryview(pack(row).tobytes()),
    "hex": lambda row: pack(row).tobytes().hex(),
    "a line of hex": lambda row: pack(row).tobytes().hex().upper() + "\r\n",
}


@pytest.mark.parametrize("form", FORMS)
@given(bits=arrays(bool, st.tuples(st.integers(1, 3), st.integers(2, 70))))
def test_every_form_of_a_hash_gives_the_same_code(form, bits):
    hashes = [FORMS[form](row) for row in bits]
    assert (is_one_hash(hashes[0]), is_one_hash(hashes)) == (True, False)
    for collection in (hashes, iter(hashes)):
        codes, units = as_codes(collection, bits.shape[1])
        assert (codes.tolist(), units) == (pack(bits).tolist(), bits.shape[1])


@pytest.mark.parametrize("form", FORMS)
def test_the_units_follow_from_the_hashes(form):
    bits = np.random.default_rng(0).random((5, 64)) < 0.2
    codes, units = as_codes(pd.Series([FORMS[form](row) for row in bits], dtype=object))
    assert (codes.tolist(), units) == (pack(bits).tolist(), 64)


def test_a_sparse_matrix_holds_hashes():
    assert as_codes(scipy.sparse.eye(2, 9))[0].tolist() == [[128, 0], [64, 0]]


@pytest.mark.parametrize(
    ("hashes", "message"),
    [
        (b"\x80\x00", "single hash"),
        (["cat"], "get_hash"),
        ([b"\x80\x00", 2], "not a hash"),
        ([b"\x80\x00", b"\x80"], "from 1 to 2 bytes"),
        ([b"\x80"], "1 bytes are not a packed hash of 12"),
        (["8001"], "not a packed hash of 12"),
        ([[0, 1, 0]], "have 3 units"),
        ([[1e-60] * 12], "only 0s and 1s"),
        ([[np.nan] * 12], "only 0s and 1s"),
        (None, "Reshape"),
    ],
)
def test_what_is_not_a_hash_is_explained(hashes, message):
    with pytest.raises(DataError, match=message):
        as_codes(hashes, 12)


@pytest.mark.parametrize("row", [[256, 0], [-1, 0], [0.5, 0]])
def test_a_packed_hash_holds_bytes(row):
    with pytest.raises(DataError, match="0 to 255"):
        as_codes([row], 16, packed=True)


def test_hashes_that_came_back_from_json_are_packed_if_their_units_are_known():
    codes = np.array([[255, 0], [1, 1]], dtype=np.uint8)
    assert np.array_equal(as_codes(codes.tolist(), 16)[0], codes)
    assert as_codes([])[0].shape == (0, 0)
