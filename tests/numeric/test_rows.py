import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, strategies as st

from flyvec.errors import DataError
from flyvec.numeric.arrays import unit_length
from flyvec.numeric.rows import Rows

DENSE = np.array([[0, 1, 0, 2], [3, 0, 0, 4.0]])


@pytest.mark.parametrize("form", ["csr", "csc", "bsr", "coo", "lil", "dok", "dia"])
@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.csr_matrix])
def test_every_sparse_format_is_read(form, kind):
    assert np.array_equal(Rows(kind(DENSE).asformat(form))[:], DENSE)


@pytest.mark.parametrize("wrong", [2**30, -1])
@pytest.mark.parametrize(
    ("form", "part"),
    [(form, part) for form in ("csr", "csc", "bsr") for part in ("indices", "indptr")]
    + [("coo", "row"), ("coo", "col")],
)
def test_a_sparse_matrix_with_an_index_out_of_range_is_refused(form, part, wrong):
    matrix = scipy.sparse.csr_array(DENSE).asformat(form)
    getattr(matrix, part)[-1] = wrong
    with pytest.raises(DataError, match="malformed"):
        Rows(matrix)


def test_other_malformed_sparse_matrices_are_refused():
    empty = scipy.sparse.csr_array((2, 4))
    empty.indptr[1] = 2**30
    far, long = scipy.sparse.lil_array(DENSE), scipy.sparse.lil_array(DENSE)
    far.rows[0][1] = 2**30
    long.data[1] += [1.0] * 1000
    for matrix in (empty, far, long):
        with pytest.raises(DataError, match="malformed"):
            Rows(matrix)


def test_a_frame_may_mix_types_of_numbers_but_not_lack_any():
    columns = {"Int64": [1, 2], "boolean": [True, False], "Float32": [0.5, 1], "uint8": [3, 4]}
    frame = pd.DataFrame({name: pd.array(cells, name) for name, cells in columns.items()})
    assert Rows(frame)[:].tolist() == [[1, 1, 0.5, 3], [2, 0, 1, 4]]
    with pytest.raises(DataError, match="'cat'"):
        Rows(frame.assign(name=["cat", "dog"]))
    frame.loc[1, "Int64"] = pd.NA
    with pytest.raises(DataError, match="row 1 holds NaN"):
        Rows(frame)[:]


@given(st.integers(-1000, 1000), st.sampled_from([(5,), (3, 5), (2, 3, 5)]))
def test_unit_length_is_the_same_at_any_scale(exponent, shape):
    vectors = np.random.default_rng(0).standard_normal(shape)
    expected = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    np.testing.assert_allclose(unit_length(np.ldexp(vectors, exponent)), expected, rtol=1e-6)
    assert not unit_length(0 * vectors).any()
