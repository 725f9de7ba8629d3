"""The words that fit best among context words: gensim's `predict_output_word`."""

import logging
from collections.abc import Iterable

import numpy as np

from flyvec.errors import QueryError
from flyvec.numeric.arrays import row_blocks, unit_length
from flyvec.numeric.topk import ranked
from flyvec.queries.lookup import Lookup
from flyvec.runtime.checks import whole_number

logger = logging.getLogger(__name__)

#: What a cosine is multiplied by in the softmax.
_SHARPNESS = 10


def predict_word(
    lookup: Lookup, context: Iterable[str | int], topn: int
) -> list[tuple[str, float]] | None:
    """The likeliest words with their probabilities, or None if no word of `context` is known."""
    if isinstance(context, str):
        raise QueryError("the context is a string; pass a list of words")
    model, synapses = lookup.model, lookup.synapses("predict_output_word")
    rows = [row for row in map(lookup.lexicon.find, context) if row >= 0]
    if not rows:
        logger.warning("no context word is in the vocabulary, so nothing can be predicted")
        return None
    query = unit_length(synapses.word_weights[rows] @ synapses.full(np.array(rows)))
    blocks = row_blocks(len(model.words), 4096)
    weights = np.exp(_SHARPNESS * np.concatenate([synapses.full(part) @ query for part in blocks]))
    best = ranked(weights, whole_number("topn", topn, 0, error=QueryError))
    return [(model.words[row], float(weights[row] / weights.sum())) for row in best]
