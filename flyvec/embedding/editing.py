"""Other vocabularies for a model: some of its words, or more, given by their dense vectors."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.weights import Factors, Synapses, Tables
from flyvec.errors import DataError, QueryError
from flyvec.numeric.arrays import Array, Codes, Floats, Ints, gather, row_blocks, unit_length

#: A new word's other weights, which its dense vector does not give, come from so many neighbours.
_NEIGHBOURS = 8
#: The ridge penalty on their weights.
_RIDGE = 1e-3
#: Above this cosine, two vectors differ by rounding alone.
_SAME = 1 - 1e-5


def with_vectors(model: Model, words: list[str], vectors: Any) -> Model:
    """`model` with `words` replaced in their rows, or added at the end with a count of 0.

    `vectors` are like those of `Synapses.dense` or of `Synapses.full`. Hashes of the other words,
    and of contexts and sentences made of them, stay as they are.
    """
    synapses = model.synapses
    if synapses is None:
        raise QueryError(
            "this model has hashes without dense vectors, so it cannot hash more; "
            "build a model of all the words with from_vectors or from_hashes"
        )
    given = _checked(synapses, words, vectors)
    if not words:
        return model
    changed = _with_words(model, model.words + [word for word in words if word not in model.rows])
    codes, weights = _encoded(model, synapses, given)
    rows = changed.rows_of(words)
    changed.codes[rows] = codes
    for name in synapses.BY_WORD:
        getattr(changed.synapses, name)[rows] = getattr(weights, name)
    return changed


def select(model: Model, rows: Array) -> Model:
    """A model of the words at the distinct `rows`, in that order. They hash as before."""
    if not len(rows):
        raise QueryError("a model needs at least one word; pass some that are in the vocabulary")
    return _with_words(model, [model.words[row] for row in rows])


def _with_words(model: Model, words: list[str]) -> Model:
    """A model of `words` in the same space, with new arrays. Those that `model` lacks get zeros."""
    rows = model.rows_of(words)
    return replace(
        model,
        words=words,
        counts=None if model.counts is None else gather(model.counts, rows),
        codes=gather(model.codes, rows),
        synapses=model.synapses and model.synapses.of_words(rows),
        fixed_frequencies=None if model.synapses is None else model.frequencies_after(rows, None),
        kept_space=model.space,
        partners=model.partners and model.partners.of_words(rows),
    )


def _checked(synapses: Synapses, words: list[str], vectors: Any) -> Floats:
    """Check a user's `words` and `vectors`, and return the vectors at unit length."""
    if unfit := [word for word in words if not isinstance(word, str) or not word]:
        raise QueryError(f"{unfit[0]!r:.40} is not a word; pass strings that are not empty")
    if repeated := [word for word, times in Counter(words).items() if times > 1]:
        raise QueryError(f"the word {repeated[0]!r:.40} is given twice; give it one vector")
    width, stored = synapses.dense(slice(0)).shape[1], synapses.full(slice(0)).shape[1]
    advice = f"pass a row of {width} numbers for each word, as get_dense gives"
    try:
        matrix = np.asarray(vectors).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise DataError(f"the vectors are not a matrix of real numbers; {advice}") from None
    if not words and not matrix.size:
        matrix = matrix.reshape(0, width)
    if matrix.shape not in ((len(words), width), (len(words), stored)):
        raise DataError(f"{len(words)} words came with vectors of shape {matrix.shape}; {advice}")
    peaks = np.abs(matrix).max(axis=1, keepdims=True)
    if not (usable := np.isfinite(peaks) & (peaks > 0)).all():
        raise DataError(
            f"the vector of {words[int(usable.argmin())]!r:.40} is all zeros, or holds NaN or "
            "infinity; remove or correct it"
        )
    return unit_length(matrix / peaks)


def _encoded(model: Model, synapses: Synapses, given: Floats) -> tuple[Codes, Synapses]:
    """The hashes and the weights of words that have the `given` vectors."""
    is_full = given.shape[1] == synapses.full(slice(0)).shape[1]
    known = (synapses.full if is_full else synapses.dense)(slice(None))
    near, shares = _as_mixtures(given, known)
    # The vector of a known word gets that word's hash, however its bits were chosen.
    twins = np.einsum("ij,ij->i", given, known[near[:, 0]]) > _SAME

    def mixed(table: Array) -> Floats:
        total = np.zeros((len(given), table.shape[1]), dtype=np.float32)
        for rows, share in zip(near.T, shares.T, strict=True):
            total += share[:, None] * table[rows]
        return total

    if isinstance(synapses, Tables):
        lengths = np.linalg.norm(synapses.target[near[:, 0]], axis=1, keepdims=True)
        target = given * np.where(lengths > 0, lengths, np.float32(1))
        weights: Synapses = Tables(mixed(synapses.context), target)
        codes = model.hash_of(target)
    else:
        from flyvec.embedding.binarisation import encode_like
        from flyvec.runtime.threads import Pool

        assert isinstance(synapses, Factors)
        if not is_full:
            head, tail = np.split(synapses.vectors, [given.shape[1]], axis=1)
            scales = 1 / np.linalg.norm(head, axis=1, keepdims=True).clip(min=1)
            given = unit_length(np.hstack([given, mixed(tail * scales.astype(np.float32))]))
        with Pool() as pool:
            weights = encode_like(synapses, model.hash_length, given, pool)
        codes = weights.codes
    codes[twins] = model.codes[near[twins, 0]]
    for name in synapses.BY_WORD:
        getattr(weights, name)[twins] = getattr(synapses, name)[near[twins, 0]]
    return codes, weights


def _as_mixtures(given: Floats, known: Floats) -> tuple[Ints, Floats]:
    """Each `given` row's nearest `known` rows, in order, and their weights in its best mixture.

    These are the weights of locally linear embedding (Roweis and Saul 2000).
    """
    from flyvec.numeric.neighbours import best_matches

    count = min(_NEIGHBOURS, len(known))
    near = np.empty((len(given), count), dtype=np.int64)
    shares = np.empty(near.shape, dtype=np.float32)
    for rows in row_blocks(len(given), max(2**22 // len(known), 1)):
        found, cosines = best_matches(given[rows], known, count)
        near[rows] = np.take_along_axis(found, np.argsort(-cosines, kind="stable"), axis=1)
        around = known[near[rows]]
        gram = around @ around.mT + _RIDGE * np.eye(count)
        shares[rows] = np.linalg.solve(gram, around @ given[rows, :, None])[:, :, 0]
    return near, shares
