import numpy as np

from flyvec.numeric.pca import principal_components, principal_span, procrustes, whitening


def test_subspace_iteration_finds_the_top_axes():
    rng = np.random.default_rng(0)
    axes, eigenvalues = np.linalg.qr(rng.standard_normal((200, 200)))[0], 1 / np.arange(1, 201)
    found, directions = principal_components(
        ((axes * eigenvalues) @ axes.T).astype(np.float32), 20, rng
    )
    np.testing.assert_allclose(found, eigenvalues[:20], rtol=0.01)
    assert np.linalg.norm(axes[:, :20].T @ directions, axis=0).min() > 0.98


def test_the_span_holds_the_strong_directions_of_wide_vectors():
    rng = np.random.default_rng(0)
    strong = np.linalg.qr(rng.standard_normal((500, 3)))[0].T
    vectors = 20 * rng.standard_normal((100, 3)) @ strong + rng.standard_normal((100, 500)) / 4
    span = principal_span(vectors.astype(np.float32), 3, rng)
    assert np.linalg.norm(span @ strong.T, axis=0).min() > 0.99


def test_procrustes_finds_a_rotation_and_a_prior_keeps_open_directions():
    rng = np.random.default_rng(0)
    source, turn = rng.standard_normal((50, 6)), np.linalg.qr(rng.standard_normal((6, 6)))[0]
    np.testing.assert_allclose(procrustes(source, source @ turn), turn, atol=1e-5)
    np.testing.assert_allclose(procrustes(source[:2], source[:2], 0.01), np.eye(6), atol=1e-5)


def test_whitening_evens_out_variances_down_to_its_floor():
    variances = np.array([4, 1, 0.25, 1e-9])
    whitened = variances * whitening(variances, 0.5, 0.01) ** 2
    np.testing.assert_allclose(whitened, [4, 4, 4, 1e-7])
