"""Hashes of single words from their context or spelling, in NumPy. `windows` hashes many.

A sentence is given as `rows`: each token's row in the vocabulary, or -1 if it is unknown.
"""

import numpy as np

from flyvec.embedding.data import Model
from flyvec.numeric.arrays import Codes, Ids, unit_length

#: Around an unknown word, a word weighs `_SMOOTHING / (_SMOOTHING + its frequency)`. Unknown words
#: are rare, so their rare neighbours say most about them.
_SMOOTHING = 3e-5
#: That is multiplied by this power of 1 plus its cosine with the vector that the spelling suggests.
_ATTENTION = 4


def rows_around(rows: Ids, position: int, window: int) -> Ids:
    """The known words among the `window` tokens on each side of `position`."""
    before, after = rows[max(position - window, 0) : position], rows[position + 1 :][:window]
    around = np.concatenate([before, after])
    return around[around >= 0]


def hash_known(model: Model, row: int, around: Ids, weight: float) -> Codes:
    """The hash of the word at `row`, with the words `around` it as a context of that `weight`."""
    assert model.synapses is not None
    if not len(around) or not weight:
        return model.codes[row : row + 1].reshape(-1)
    mixing, weights = model.formulas.mixing, model.word_weights[around]
    return model.hash_of(mixing.activity(model.synapses, row, around, weights, weight))


def hash_unknown(
    model: Model, word: str, around: Ids | None = None, weight: float = 0.0
) -> Codes | None:
    """A hash for a word outside the vocabulary, from its spelling and the words `around` it.

    None if neither tells anything.
    """
    synapses = model.synapses
    assert synapses is not None
    relatives, shares = model.subwords.relatives(word)
    activity = shares @ synapses.activity(relatives)
    if around is not None and len(around) and weight:
        guess = unit_length(shares @ synapses.full(relatives))
        rarity = _SMOOTHING / (_SMOOTHING + model.frequencies[around])
        similar = (1 + synapses.full(around) @ guess) ** _ATTENTION
        context = unit_length((rarity * similar) @ synapses.context_activity(around))
        # At the model's default weight, the two count about equally.
        activity = model.formulas.context_weight * unit_length(activity) + weight * context
    elif not len(relatives):
        return None
    return model.hash_of(activity)
