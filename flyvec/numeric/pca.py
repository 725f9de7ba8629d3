"""PCA, whitening, rotations, and orthonormal and random directions among dense vectors."""

import numpy as np

from flyvec.numeric.arrays import Array, Floats, unit_length


def orthonormal(matrix: Array) -> Floats:
    """The nearest matrix with orthonormal rows: its polar factor. Missing directions stay out."""
    wide = matrix.astype(np.float64)
    eigenvalues, eigenvectors = np.linalg.eigh(wide @ wide.T)
    scales = eigenvalues.clip(min=1e-300) ** -0.5 * (eigenvalues > 1e-12 * eigenvalues[-1])
    return np.ascontiguousarray((eigenvectors * scales) @ eigenvectors.T @ wide, dtype=np.float32)


def procrustes(source: Floats, target: Floats, prior: float = 0.0) -> Floats:
    """The rotation for which `source @ rotation` comes nearest to `target` (orthogonal Procrustes).

    With a `prior`, a direction that the rows leave open keeps its axis.
    """
    cross = (source.T @ target).astype(np.float64)
    left, _, right = np.linalg.svd(cross + prior * np.eye(*cross.shape), full_matrices=False)
    rotation: Floats = (left @ right).astype(np.float32)
    return rotation


def whitening(eigenvalues: Array, power: float, floor: float) -> Array:
    """A factor for each principal component. At a `power` of 0.5, all get the same variance.

    Eigenvalues count as at least `floor` times the largest, so that noise is not amplified.
    """
    factors: Array = (eigenvalues / max(eigenvalues.max(), 1e-30)).clip(min=floor) ** -power
    return factors


def principal_components(
    scatter: Floats, rank: int, rng: np.random.Generator | None = None
) -> tuple[Array, Floats]:
    """The top eigenvalues, and their eigenvectors as columns.

    Given `rng`, subspace iteration finds them if they are few, which is faster and nearly exact.
    """
    basis = np.eye(len(scatter), dtype=np.float32)
    if rng is not None and len(scatter) > 3 * rank:
        basis = rng.standard_normal((rank * 3 // 2, len(scatter)), dtype=np.float32)
        for _ in range(4):
            basis = orthonormal(basis @ scatter @ scatter)
    eigenvalues, eigenvectors = np.linalg.eigh(basis @ scatter @ basis.T)
    return eigenvalues[::-1][:rank], basis.T @ np.ascontiguousarray(eigenvectors[:, ::-1][:, :rank])


def whitened_axes(
    scatter: Floats, rank: int, power: float, words: float, rng: np.random.Generator | None
) -> Floats:
    """`rank` principal axes as columns, each over its eigenvalue to `power`. Missing ones are 0.

    With few `words` for each axis, most axes are noise, so the power is lowered.
    """
    eigenvalues, axes = principal_components(scatter, rank, rng)
    power /= 1 + 6 * rank / words
    axes *= whitening(eigenvalues, power, 1e-5) * (eigenvalues > 1e-5 * eigenvalues[0])
    return np.pad(axes, ((0, 0), (0, rank - axes.shape[1])))


def principal_span(vectors: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Rows that span about the top `count` principal components of centred `vectors`.

    It forms no scatter matrix, which wide vectors could not afford.
    """
    if vectors.shape[1] <= count:
        return np.eye(vectors.shape[1], dtype=np.float32)
    span = rng.standard_normal((count, vectors.shape[1]), dtype=np.float32)
    for _ in range(3):
        span = orthonormal(span @ vectors.T @ vectors)
    return span


def random_directions(count: int, width: int, rng: np.random.Generator) -> Floats:
    """Stand-ins for vectors that are zero, and so would all share one hash."""
    return unit_length(rng.standard_normal((count, width)))
