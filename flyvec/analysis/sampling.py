"""One pass over a word's uses: a quantised vector for each, and a sample to describe them by."""

import array
import random
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from bitarray import frozenbitarray

from flyvec.analysis.uses import Source, Target
from flyvec.corpus.passages import Passage
from flyvec.embedding.contexts import hash_known
from flyvec.errors import CorpusError
from flyvec.numeric.arrays import Array, Floats, Ids, Ints, ranked
from flyvec.numeric.bits import to_bitarray, top_k, unpack

_SAMPLE = 2000
_WORDS, _HASHED_USES = 8, 100
#: At the model's own context weight, a rare sense's hash would stay near the commonest sense.
_CONTEXT_FACTOR = 4


class Context(NamedTuple):
    """A sampled use: its number among all uses, its context words and their weights, its text."""

    number: int
    rows: Ids
    weights: Floats
    excerpt: str


def collect(
    target: Target, read: Iterable[Passage], seed: int
) -> tuple[Ints, list[Source | None], Array, list[Context]]:
    """Each use's place, source and context vector in int8, and a reservoir sample, in order."""
    places, vectors, rng = array.array("q"), bytearray(), random.Random(seed)
    sample: list[Context] = []
    sources, candidates = [], 0
    for number, use in enumerate(target.uses(read)):
        places.extend(use.place)
        sources.append(use.source)
        peak = float(np.abs(use.vector).max())
        vectors += np.rint(use.vector * (127 / (peak or 1))).astype(np.int8).tobytes()
        if peak:
            candidates += 1
            slot = len(sample) if len(sample) < _SAMPLE else rng.randrange(candidates)
            if slot < _SAMPLE:
                sample[slot : slot + 1] = [Context(number, use.rows, use.weights, use.excerpt())]
    if not sample:
        problem = "has no known word beside" if places else "never uses"
        raise CorpusError(
            f"the corpus {problem} {target.word!r}; give whole sentences that have it, in the "
            "model's language"
        )
    rows = np.frombuffer(vectors, dtype=np.int8).reshape(len(places) // 2, -1)
    return np.frombuffer(places, dtype=np.int64).reshape(-1, 2), sources, rows, sorted(sample)


def word_weights(target: Target, contexts: list[Context]) -> Array:
    """Each vocabulary word's summed weight in these contexts."""
    totals = np.zeros(len(target.model.words))
    for context in contexts:
        np.add.at(totals, context.rows, context.weights)
    return totals


def keywords(target: Target, own: Array, everywhere: Array, centroid: Floats) -> list[str]:
    """The words with much weight in one sense's contexts and little in others', near its centroid.

    `own` and `everywhere` are the `word_weights` of that sense and of all senses.
    """
    rows = np.flatnonzero(own).astype(np.int32)
    scores = own[rows] ** 2 / everywhere[rows] * (target.vectors(rows) @ centroid)
    return [target.model.words[rows[place]] for place in ranked(scores, _WORDS)]


def typical_hash(target: Target, members: list[Context]) -> frozenbitarray:
    """The units that are active most often in the contextual hashes of the first `members`."""
    model, weight = target.model, _CONTEXT_FACTOR * target.model.formulas.context_weight
    times = np.zeros(model.units)
    for context in members[:_HASHED_USES]:
        times += unpack(hash_known(model, target.row, context.rows, weight), model.units)
    return to_bitarray(top_k(times, model.hash_length), model.units)
