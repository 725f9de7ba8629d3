"""Making a model from words with hashes, or with dense vectors."""

import itertools
import logging
from collections.abc import Iterable
from typing import Any

import numpy as np

from flyvec.embedding.data import Model
from flyvec.errors import DataError, FormatError
from flyvec.interop.limits import check_width
from flyvec.interop.words import first_of_each
from flyvec.numeric.arrays import Array, Codes, Floats, Ints, row_blocks, unit_length
from flyvec.numeric.bits import as_array, pack
from flyvec.numeric.codes import as_codes
from flyvec.numeric.pca import principal_components, principal_span, random_directions
from flyvec.runtime.checks import checked_shape, whole_number

logger = logging.getLogger(__name__)

_PCA_SAMPLE = 20_000
_FEWEST_TO_CENTRE = 1000
#: Exact PCA is cubic in the width. This is the most that it is given, and the most that is kept.
_MAX_RANK = 1024


def is_binary(matrix: Array) -> bool:
    """Whether `matrix` holds only 0s and 1s."""
    blocks = (matrix[rows] for rows in row_blocks(len(matrix), 4096))
    return all(((block == 0) | (block == 1)).all() for block in blocks)


def gathered(
    entries: Iterable[tuple[str, Floats]], limit: int | None, name: str
) -> tuple[list[str], Floats]:
    """The words and the matrix of the first `limit` entries that the file `name` gives."""
    words, numbers = [], bytearray()
    # A number too large for float32 is read as infinity, which hashing refuses with its word.
    with np.errstate(over="ignore"):
        for word, vector in first_of_each(itertools.islice(entries, limit)):
            words.append(word)
            numbers += vector.tobytes()
    if not numbers:
        raise FormatError(f"{name} holds no vectors; give a word2vec, GloVe or fastText .vec file")
    return words, np.frombuffer(numbers, dtype=np.float32).reshape(len(words), -1)


def from_hashes(words: Iterable[str], bits: Any, counts: Ints | None = None) -> Model:
    """A model of hashes alone, from a 0/1 matrix with a row for each word."""
    bits = _matrix(bits)
    if not is_binary(bits):
        raise _not_hashes()
    return from_codes(words, pack(bits != 0), bits.shape[1], counts)


def from_codes(words: Iterable[str], codes: Codes, units: int, counts: Ints | None = None) -> Model:
    """A model of packed hashes alone. Its hash length is the most units that any word has."""
    check_width(units, "the matrix")
    try:
        if units < 2 or codes.dtype != np.uint8:
            raise DataError
        codes = as_codes(codes, units, packed=True)[0]
    except DataError:
        raise FormatError(
            f"the matrix of {codes.dtype} with shape {codes.shape} is not hashes of {units} units; "
            "give the rows of bytes that np.packbits makes, and their number of units"
        ) from None
    words, codes, counts = _distinct(words, codes, counts)
    hash_length = int(np.bitwise_count(codes).sum(axis=1).max())
    if not 0 < hash_length < units:
        raise _not_hashes()
    return Model(words, counts, codes, units, hash_length, settings={"imported": "hashes"})


def from_vectors(
    words: Iterable[str],
    vectors: Any,
    units: int,
    hash_length: int | None,
    seed: int,
    counts: Ints | None = None,
) -> Model:
    """Hash dense vectors, in the way that the vote rule hashes its own."""
    from flyvec.embedding.binarisation import encode
    from flyvec.runtime.threads import Pool

    units, hash_length = checked_shape(units, hash_length)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    words, vectors, counts = _distinct(words, _matrix(vectors), counts)
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise FormatError(
            f"the vector of {words[int(finite.argmin())][:80]!r} holds NaN or infinity, or a "
            f"number too large for {vectors.dtype}; remove or correct it"
        )
    if len(zeros := np.flatnonzero(~vectors.any(axis=1))):
        logger.warning(
            "%d words, such as %r, have a vector of zeros, and get hashes that mean nothing",
            *(len(zeros), words[zeros[0]][:80]),
        )
    with Pool() as pool:
        reduced = _reduced(vectors, min(max(units // 4, 2), _MAX_RANK), rng)
        factors = encode(reduced, units, hash_length, rng, pool)
    settings = {"imported": "vectors", "seed": seed}
    return Model.of_factors(words, counts, factors, hash_length, settings=settings)


def _matrix(rows: Any) -> Array:
    remedy = "give one row of at least two numbers for each word"
    try:
        matrix = as_array(rows)
    except ValueError:
        raise FormatError(f"the rows differ in length; {remedy}") from None
    if matrix.ndim != 2 or matrix.shape[1] < 2 or matrix.dtype.kind not in "biuf":
        raise FormatError(f"the matrix holds {matrix.dtype} and has shape {matrix.shape}; {remedy}")
    check_width(matrix.shape[1], "the matrix")
    return matrix


def _distinct(
    words: Iterable[str], matrix: Array, counts: Ints | None
) -> tuple[list[str], Array, Ints | None]:
    """The words, their rows and their counts, without empty and repeated words."""
    words = list(words)
    if len(words) != len(matrix):
        raise FormatError(
            f"{len(words)} words came with a matrix of shape {matrix.shape}; "
            "give one row for each word"
        )
    kept = dict(first_of_each((word, row) for row, word in enumerate(words)))
    if not kept:
        raise FormatError("there are no words; give at least one, with its row of numbers")
    rows = slice(None) if len(kept) == len(words) else list(kept.values())
    return list(kept), matrix[rows], None if counts is None else counts[rows]


def _not_hashes() -> FormatError:
    return FormatError(
        "these are not hashes, which are rows of 0s and 1s that have both; "
        "unpack packed bits, or use from_vectors for dense vectors"
    )


def _reduced(vectors: Array, rank: int, rng: np.random.Generator) -> Floats:
    """The vectors, centred, on at most `rank` principal components, and of unit length.

    What all words share would cost bits and tell nothing, and so would the weakest components.
    """
    sample = unit_length(vectors[:_PCA_SAMPLE])
    # The mean of a few words is no mere offset: without it, alike words would turn apart.
    mean = sample.mean(axis=0) * min(len(sample) / _FEWEST_TO_CENTRE, 1)
    components = _components(sample - mean, rank, rng)
    # A few wide vectors have fewer components than that. Zeros for the rest keep the hashes of
    # unrelated words as alike as chance makes them.
    reduced = np.zeros((len(vectors), min(rank, vectors.shape[1])), dtype=np.float32)
    for rows in row_blocks(len(vectors), 4096):
        projected = (unit_length(vectors[rows]) - mean) @ components
        reduced[rows, : components.shape[1]] = unit_length(projected)
    blank = ~(vectors.any(axis=1) & reduced.any(axis=1))
    reduced[blank] = random_directions(int(blank.sum()), reduced.shape[1], rng)
    return reduced


def _components(centred: Floats, rank: int, rng: np.random.Generator) -> Floats:
    """The top principal components as columns. Wide vectors are first narrowed to a subspace."""
    if centred.shape[1] <= _MAX_RANK:
        return principal_components(centred.T @ centred, rank)[1]
    span = principal_span(centred, min(2 * rank, _MAX_RANK, len(centred) + 1), rng)
    return span.T @ _components(centred @ span.T, rank, rng)
