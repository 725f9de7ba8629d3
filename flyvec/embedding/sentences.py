"""One hash for a whole sentence: the top k of a sum over its words."""

from collections.abc import Sequence

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.formulas import RankSum
from flyvec.numeric.arrays import Codes, Floats, Ids, Ints, row_blocks, unit_length
from flyvec.numeric.bits import code_bytes, unpack

_SENTENCES_AT_ONCE, _WORDS_AT_ONCE = 64, 1024


def hash_sentences(
    model: Model, rows: Ids, offsets: Ints, distinctive: bool = False, unknown: Sequence[str] = ()
) -> Codes:
    """A packed hash for each sentence, or zeros if it has no word to go by.

    Sentence i is `rows[offsets[i] : offsets[i + 1]]`. A row of -1 is skipped. In a `distinctive`
    hash, the row `len(model.words) + j` stands for the word `unknown[j]`.
    """
    synapses, formula = model.synapses, model.formulas.sentence
    assert synapses is not None
    codes = np.zeros((len(offsets) - 1, code_bytes(model.units)), dtype=np.uint8)
    for part in row_blocks(len(codes), _SENTENCES_AT_ONCE):
        bounds = offsets[part.start : part.stop + 1]
        tokens = rows[bounds[0] : bounds[-1]]
        sentences = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))[tokens >= 0]
        words, places = np.unique(tokens[tokens >= 0], return_inverse=True)
        times = np.zeros((len(bounds) - 1, len(words)))
        np.add.at(times, (sentences, places), 1)
        totals = np.zeros((len(times), model.units))
        for block in row_blocks(len(words), _WORDS_AT_ONCE):
            if distinctive:
                totals += times[:, block] @ _distinctive(model, words[block], unknown)
            else:
                totals += times[:, block] @ formula.terms(synapses, words[block])
        distinct = np.count_nonzero(times, axis=1)
        codes[part] = model.hash_of(totals) * (distinct[:, None] > 0)
        if isinstance(formula, RankSum) and not distinctive and (alone := distinct == 1).any():
            # A word alone keeps its own hash.
            codes[part][alone] = model.codes[words[times[alone].argmax(axis=1)]]
    return codes


def _distinctive(model: Model, rows: Ids, unknown: Sequence[str]) -> Floats:
    """Each word's activity plus its signature, weighted by its rarity. `rows` are sorted."""
    assert model.synapses is not None
    known = rows[rows < len(model.words)]
    words = [model.words[row] for row in known]
    words += [unknown[row - len(model.words)] for row in rows[len(known) :]]
    formula = model.formulas.distinctive
    terms, bits = formula.signatures(words, model.units), unpack(model.codes[known], model.units)
    terms[: len(known)] += formula.activity(model.synapses, known, bits)
    shares = model.frequencies.take(rows, mode="clip")
    if len(known) < len(rows):  # An unknown word weighs as the rarest known one.
        shares[len(known) :] = model.frequencies.min()
    return unit_length(terms) * formula.rarity(shares)[:, None]
