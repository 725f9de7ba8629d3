"""Other vocabularies for a model: some of its words, or more, given by their dense vectors."""

import itertools
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from flyvec.errors import DataError, QueryError
from flyvec.model.data import Model
from flyvec.model.weights import Factors, Synapses, Tables
from flyvec.numeric.arrays import Array, Codes, Floats, Ints, row_blocks, unit_length
from flyvec.numeric.bits import top_k
from flyvec.numeric.topk import ranked

#: What a dense vector does not tell of a word is taken from this many nearest words.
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
    added = [word for word in words if word not in model.rows]
    # Rows in the old arrays, followed by those of the given words.
    order = dict(model.rows)
    order.update(zip(words, itertools.count(len(model.words))))
    rows = np.array(list(order.values()))
    codes, weights = _encoded(model, synapses, given)
    weights = {
        name: np.concatenate([getattr(synapses, name), new])[rows] for name, new in weights.items()
    }
    counts = None if model.counts is None else np.pad(model.counts, (0, len(added)))
    old_rows = np.pad(np.arange(len(model.words)), (0, len(added)), constant_values=-1)
    return _changed(
        model, old_rows, list(order), counts, np.concatenate([model.codes, codes])[rows], weights
    )


def select(model: Model, rows: Array) -> Model:
    """A model of the words at the distinct `rows`, in that order. They hash as before."""
    if not len(rows):
        raise QueryError("a model needs at least one word; pass some that are in the vocabulary")
    names = () if model.synapses is None else model.synapses.BY_WORD
    weights = {name: getattr(model.synapses, name)[rows] for name in names}
    counts = None if model.counts is None else model.counts[rows]
    words = [model.words[row] for row in rows]
    return _changed(model, rows, words, counts, model.codes[rows], weights)


def _changed(
    model: Model,
    old_rows: Array,
    words: list[str],
    counts: Ints | None,
    codes: Codes,
    weights: dict[str, Any],
) -> Model:
    """A model of other `words` in the same space, where those with `old_rows` weigh as they did."""
    synapses = model.synapses
    if isinstance(synapses, Factors):
        weights = {**weights, "codes": codes, "counts": counts}
    if synapses is not None:
        synapses = replace(
            synapses, **weights, fixed_frequencies=model.frequencies_after(old_rows, None)
        )
    return replace(
        model, words=words, counts=counts, codes=codes, synapses=synapses, kept_space=model.space
    )


def _checked(synapses: Synapses, words: list[str], vectors: Any) -> Floats:
    """`vectors` at unit length, if they and `words` are fit to use."""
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


def _encoded(model: Model, synapses: Synapses, given: Floats) -> tuple[Codes, dict[str, Array]]:
    """The hashes of the `given` vectors, and their rows of each array of weights, by its name."""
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
        codes = top_k(target, model.hash_length)
        weights: dict[str, Array] = {"target": target, "context": mixed(synapses.context)}
    else:
        from flyvec.model.binarisation import encode_like
        from flyvec.runtime.threads import Pool

        assert isinstance(synapses, Factors)
        if not is_full:
            head, tail = np.split(synapses.vectors, [given.shape[1]], axis=1)
            scales = 1 / np.linalg.norm(head, axis=1, keepdims=True).clip(min=1)
            given = unit_length(np.hstack([given, mixed(tail * scales.astype(np.float32))]))
        with Pool() as pool:
            vectors, codes, boosts = encode_like(synapses, model.hash_length, given, pool)
        weights = {"vectors": vectors, "boosts": boosts}
    codes[twins] = model.codes[near[twins, 0]]
    for name, rows in weights.items():
        rows[twins] = getattr(synapses, name)[near[twins, 0]]
    return codes, weights


def _as_mixtures(given: Floats, known: Floats) -> tuple[Ints, Floats]:
    """Each `given` row's nearest `known` rows, in order, and their weights in its best mixture.

    These are the weights of locally linear embedding (Roweis and Saul 2000).
    """
    count = min(_NEIGHBOURS, len(known))
    near = np.empty((len(given), count), dtype=np.int64)
    shares = np.empty(near.shape, dtype=np.float32)
    for rows in row_blocks(len(given), max(2**22 // len(known), 1)):
        near[rows] = [ranked(cosines, count) for cosines in given[rows] @ known.T]
        around = known[near[rows]]
        gram = around @ around.mT + _RIDGE * np.eye(count)
        shares[rows] = np.linalg.solve(gram, around @ given[rows, :, None])[:, :, 0]
    return near, shares
