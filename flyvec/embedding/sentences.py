"""One hash for a whole sentence: the top k of a sum with a term for each word."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import shake_128
from typing import Any

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.formulas import rank_weights
from flyvec.numeric.arrays import Array, Bytes, Codes, Floats, Ids, Ints, row_blocks, unit_length
from flyvec.numeric.bits import code_bytes, unpack

_SENTENCES_AT_ONCE, _WORDS_AT_ONCE = 64, 1024
_SHARPNESS = 2.5


def hash_sentences(
    model: Model, rows: Ids, offsets: Ints, distinctive: bool = False, unknown: Sequence[str] = ()
) -> Codes:
    """A packed hash for each sentence, or zeros if it has no word to go by.

    Sentence i is `rows[offsets[i] : offsets[i + 1]]`. A row of -1 is skipped. In a `distinctive`
    hash, the row `len(model.words) + j` stands for the word `unknown[j]`.
    """
    codes = np.zeros((len(offsets) - 1, code_bytes(model.units)), dtype=np.uint8)
    for part in row_blocks(len(codes), _SENTENCES_AT_ONCE):
        bounds = offsets[part.start : part.stop + 1]
        tokens = rows[bounds[0] : bounds[-1]]
        sentences = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))[tokens >= 0]
        words, places = np.unique(tokens[tokens >= 0], return_inverse=True)
        times = np.zeros((len(bounds) - 1, len(words)))
        np.add.at(times, (sentences, places), 1)
        if distinctive and model.formulas.distinctive.stems:
            times = times.clip(max=1)
        totals = np.zeros((len(times), model.units))
        for block in row_blocks(len(words), _WORDS_AT_ONCE):
            some = words[block]
            terms = _distinctive(model, some, unknown) if distinctive else _plain(model, some)
            totals += times[:, block] @ terms
        distinct = np.count_nonzero(times, axis=1)
        codes[part] = model.hash_of(totals) * (distinct[:, None] > 0)
        # The top k of one word's ranks are not its hash, which a word alone should keep.
        if not (distinctive or model.formulas.background is None) and any(alone := distinct == 1):
            codes[part][alone] = model.codes[words[times[alone].argmax(axis=1)]]
    return codes


def _plain(model: Model, rows: Ids) -> Array:
    """Each word's `rank_weights`, or its activity, scaled to 1 at its peak and sharpened."""
    synapses: Any = model.synapses
    if model.formulas.background is not None:
        return rank_weights(synapses.vectors[rows], synapses.frame) - model.formulas.background
    wide: Array = synapses.activity(rows).astype(np.float64)
    spread = wide.std(axis=1, keepdims=True).clip(min=1e-30)
    sharp: Array = np.exp((wide - wide.max(axis=1, keepdims=True)) * (_SHARPNESS / spread))
    return sharp


def _distinctive(model: Model, rows: Ids, unknown: Sequence[str]) -> Floats:
    """Each word's activity plus its signature, weighted by its rarity. `rows` are sorted."""
    assert model.synapses is not None
    formula, known = model.formulas.distinctive, rows[rows < len(model.words)]
    words = [model.words[row] for row in known]
    words += [unknown[row - len(model.words)] for row in rows[len(known) :]]
    if formula.sentence_frame is not None:
        activity = model.synapses.full(known) @ formula.sentence_frame
        activity = np.square(activity.clip(min=0)) if formula.stems else activity
    elif formula.stems:
        activity = unpack(model.codes[known], model.units).astype(np.float32)
    else:
        activity = model.synapses.activity(known)
    terms = np.float32(formula.signature) * _signatures(words, model.units, formula.stems)
    terms[: len(known)] += _centred(activity)
    shares, smoothing = model.frequencies.take(rows, mode="clip"), formula.sentence_smoothing
    if len(known) < len(rows):  # An unknown word weighs as the rarest known one.
        shares[len(known) :] = model.frequencies.min()
    weights = (
        smoothing / (smoothing + shares) if smoothing else np.square(np.log(shares), dtype="f4")
    )
    if formula.salience:
        weights[: len(known)] *= np.exp(formula.salience * model.synapses.full(known)[:, -1])
    return unit_length(terms) * weights.astype(np.float32)[:, None]


def _signatures(words: list[str], units: int, stems: int) -> Floats:
    """For each word, a random direction that depends on its spelling alone."""

    def digests(length: int | None) -> Bytes:
        joined = b"".join([_digest(word[:length], units) for word in words])
        return np.frombuffer(joined, dtype=np.uint8).reshape(-1, units)

    if not stems:
        return unit_length(digests(None) - 127.5)
    # The fourth power leaves a few strong units, of which top-k loses less.
    three, four, whole = (np.square(np.square(digests(n), dtype="f4")) for n in (3, 4, None))
    return _centred(2 * three + four + whole)


@lru_cache(8192)
def _digest(text: str, size: int) -> bytes:
    return shake_128(text.encode("utf-8", "surrogatepass")).digest(size)


def _centred(rows: Any) -> Floats:
    return unit_length(rows - rows.mean(axis=1, keepdims=True))
