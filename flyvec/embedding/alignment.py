"""Bringing one model into another's space, by orthogonal Procrustes on the words that both know."""

from dataclasses import replace

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.formulas import Formulas
from flyvec.embedding.weights import Factors, Selection
from flyvec.errors import QueryError
from flyvec.numeric.arrays import Floats, Ints, row_blocks, unit_length
from flyvec.numeric.bits import unpack
from flyvec.numeric.pca import procrustes

#: The rotation is fitted on at most this many shared words, the most frequent.
_MOST_WORDS = 10_000
#: It is fitted again on this share of them, which fit best. The rest may have changed meaning.
_STEADY = 0.8
#: Fitting takes time with the cube of the vectors' length.
WIDEST = 4096


def shared_rows(a: Model, b: Model) -> tuple[Ints, Ints]:
    """The rows in `a` and in `b` of the words that both know, in the order of `a`."""
    in_b = b.rows_of(a.words)
    return np.flatnonzero(in_b >= 0), in_b[in_b >= 0]


def vectors_of(model: Model, rows: Selection) -> Floats:
    """The words' `full` vectors; in a model of hashes alone, their centred bits."""
    if model.synapses is not None:
        return model.synapses.full(rows)
    bits = unpack(model.codes[rows], model.units)
    return unit_length(bits - bits.mean(axis=1, keepdims=True, dtype=np.float32))


def rotation(a: Model, b: Model) -> Floats:
    """The rotation that brings the `vectors_of` the words in `a` nearest to those in `b`.

    If `a` has the longer vectors, it drops the directions that `b` has no use for.
    """
    width, widest = sorted(vectors_of(model, slice(1)).shape[1] for model in (a, b))
    if widest > WIDEST:
        raise QueryError(
            f"one of the models has {widest:,} numbers for each word, and aligning takes at most "
            f"{WIDEST:,}; train or import it with fewer units, or a lower rank"
        )
    rows_a, rows_b = shared_rows(a, b)
    frequent = np.argsort(np.maximum(rows_a, rows_b), kind="stable")[:_MOST_WORDS]
    source, target = vectors_of(a, rows_a[frequent]), vectors_of(b, rows_b[frequent])
    # Each shared word fixes one direction. A tiny vocabulary has few to fix.
    needed = max(min(width, len(a.words) // 2), 2)
    if len(source) < needed:
        raise QueryError(
            f"the models share {len(source)} words, and aligning them takes at least {needed}; "
            "check that they have the same language and tokenizer, or train them on more text"
        )
    turn = procrustes(source, target)
    if len(source) >= 4 * width:
        fits = np.einsum("ij,ij->i", unit_length(source @ turn), target)
        steady = fits >= np.quantile(fits, 1 - _STEADY)
        turn = procrustes(source[steady], target[steady])
    return turn


def aligned_to(model: Model, other: Model) -> Model:
    """The words of `model`, hashed anew in the space of `other`, with its units and hash length."""
    from flyvec.embedding.binarisation import by_top_k, quantised, rehash, unhashed
    from flyvec.runtime.threads import Pool

    if model.space == other.space:
        return model
    rows, blocks = np.arange(len(model.words)), list(row_blocks(len(model.words), 4096))
    with Pool() as pool:
        turn = rotation(model, other)
        if isinstance(other.synapses, Factors):
            vectors = np.concatenate([quantised(vectors_of(model, part) @ turn) for part in blocks])
            # A shared word keeps each bit that it has in `other`, unless another is clearly better.
            factors = replace(other.synapses.of_words(other.rows_of(model.words)), vectors=vectors)
            factors = rehash(factors, other.hash_length, rows, np.random.default_rng(0), pool)
            formulas = other.formulas
        else:  # Its vectors are over the units, so the rotation is a frame for plain top-k.
            vectors = np.concatenate([quantised(vectors_of(model, part)) for part in blocks])
            factors = replace(unhashed(vectors, turn), rank=getattr(model.synapses, "rank", None))
            factors = by_top_k(factors, other.hash_length)
            formulas = Formulas.for_factors(factors, model.frequencies)
    return replace(
        model,
        codes=factors.codes,
        units=other.units,
        hash_length=other.hash_length,
        synapses=factors,
        formulas=formulas,
        kept_space=other.space,
    )
