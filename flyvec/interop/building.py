"""Making a model from words with hashes, or with dense vectors."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from flyvec.errors import FormatError
from flyvec.interop.words import first_of_each
from flyvec.model.data import Model
from flyvec.numeric.arrays import Array, Floats, Ints, row_blocks, unit_length
from flyvec.numeric.bits import as_array, pack
from flyvec.numeric.pca import principal_components, random_directions
from flyvec.runtime.checks import checked_shape, whole_number

_SAMPLE = 20_000
_FEWEST_TO_CENTRE = 1000


def _distinct(words: Iterable[str], matrix: Any) -> tuple[list[str], Array]:
    words, matrix = list(words), as_array(matrix)
    if matrix.ndim != 2 or len(matrix) != len(words) or not words or matrix.shape[1] < 2:
        raise FormatError(
            f"{len(words)} words came with a matrix of shape {matrix.shape}; "
            "give one row of at least two numbers for each word"
        )
    if matrix.dtype.kind not in "biuf":
        raise FormatError(f"the matrix holds {matrix.dtype}; give numbers")
    rows = first_of_each(words)
    return [str(words[row]) for row in rows], matrix if len(rows) == len(words) else matrix[rows]


def is_binary(matrix: Array) -> bool:
    blocks = (matrix[rows] for rows in row_blocks(len(matrix), 4096))
    return all(((block == 0) | (block == 1)).all() for block in blocks)


def from_hashes(words: Iterable[str], bits: Any) -> Model:
    """A model of hashes alone. Its hash length is the most units that any word has."""
    words, bits = _distinct(words, bits)
    units, hash_length = bits.shape[1], int(np.count_nonzero(bits, axis=1).max())
    if not is_binary(bits) or not 0 < hash_length < units:
        raise FormatError(
            "these are not hashes, which are rows of 0s and 1s that have both; "
            "unpack packed bits, or use from_vectors for dense vectors"
        )
    return Model(words, None, pack(bits != 0), units, hash_length, settings={"imported": "hashes"})


def from_vectors(
    words: Iterable[str],
    vectors: Any,
    units: int,
    hash_length: int | None,
    seed: int,
    counts: Ints | None = None,
) -> Model:
    """Hash dense vectors, in the way that the vote rule hashes its own."""
    from flyvec.model.binarisation import encode
    from flyvec.runtime.threads import Pool

    units, hash_length = checked_shape(units, hash_length)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    words, vectors = _distinct(words, vectors)
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        word = words[int(finite.argmin())]
        raise FormatError(f"the vector of {word!r} holds NaN or infinity; remove or correct it")
    with Pool() as pool:
        prepared = _prepared(vectors, max(units // 4, 2), rng)
        factors = encode(prepared, counts, units, hash_length, rng, pool)
    settings = {"imported": "vectors", "seed": seed}
    return Model(words, counts, factors.codes, units, hash_length, factors, settings=settings)


def _prepared(vectors: Array, rank: int, rng: np.random.Generator) -> Floats:
    """Centred, on at most `rank` principal axes, and of unit length.

    What all words share would cost bits and tell nothing, and so would the weakest axes.
    """
    sample = unit_length(vectors[:_SAMPLE])
    # The mean of a few words is no mere offset: without it, alike words would turn apart.
    mean = sample.mean(axis=0) * min(len(sample) / _FEWEST_TO_CENTRE, 1)
    axes = principal_components((sample - mean).T @ (sample - mean), rank)[1]
    prepared = np.empty((len(vectors), axes.shape[1]), dtype=np.float32)
    for rows in row_blocks(len(vectors), 4096):
        prepared[rows] = unit_length((unit_length(vectors[rows]) - mean) @ axes)
    blank = ~(vectors.any(axis=1) & prepared.any(axis=1))
    prepared[blank] = random_directions(int(blank.sum()), axes.shape[1], rng)
    return prepared
