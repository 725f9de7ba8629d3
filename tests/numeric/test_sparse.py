import numpy as np
from hypothesis import given, strategies as st
from scipy import sparse

from flyvec.numeric.sparse import product, whitener
from flyvec.runtime.threads import Pool


@given(
    rows=st.sampled_from([0, 1, 9, 1500]), width=st.sampled_from([64, 192]), seed=st.integers(0, 99)
)
def test_the_product_is_that_of_numpy(rows, width, seed):
    rng = np.random.default_rng(seed)
    matrix = rng.random((rows, 12), dtype=np.float32) * (rng.random((rows, 12)) < seed / 99)
    dense = rng.random((12, width), dtype=np.float32)
    with Pool(2) as pool:
        assert np.allclose(product(sparse.csr_array(matrix), dense, pool), matrix @ dense)


def test_whitening_evens_out_the_axes_and_leaves_zeros():
    vectors = (np.random.default_rng(0).standard_normal((3000, 30)) * np.arange(3, 33) + 9).astype(
        "f4"
    )
    vectors[0] = 0
    with Pool(1) as pool:
        white = whitener(vectors, 0.5, pool)(vectors)
    assert np.allclose(np.cov(white.T), np.eye(30) / 30, atol=0.008)
    assert not white[0].any()
