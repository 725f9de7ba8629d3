"""Describing a cluster of a word's uses: its keywords, its hash, and whether it has a topic."""

import numpy as np
from bitarray import frozenbitarray

from flyvec.analysis.clustering import Mixture
from flyvec.analysis.sampling import Context
from flyvec.analysis.uses import Target
from flyvec.model.contexts import hash_known
from flyvec.numeric.arrays import Array, Floats, ranked
from flyvec.numeric.bits import to_bitarray, top_k, unpack

_WORDS, _HASHED_USES = 8, 100
#: At the model's own context weight, a rare sense's hash would stay near the commonest sense.
_CONTEXT_FACTOR = 4
#: A cluster's lift is the frequency of its topic near the word, over that in the whole corpus. The
#: word has no topic if the mean lift and the highest are under these bounds,
_MEAN_LIFT, _MOST_LIFT = 2.2, 5
#: and if the mean cosine of its uses with their clusters' centroids is under this one.
_TIGHT = 0.75
#: A word belongs to a topic by `exp(_SHARPNESS * its cosine with the centroid)`.
_SHARPNESS, _TOPIC_WORDS = 8, 30_000


def of_no_topic(target: Target, sample: list[Context], vectors: Floats, mixture: Mixture) -> bool:
    """Whether the contexts look like any text, as those of "however" do.

    They then fall into clusters too, but these are the corpus's topics, and not senses.
    """
    if (vectors @ mixture.centroids.T).max(axis=1).mean() >= _TIGHT:
        return False
    rows = np.arange(min(len(target.model.words), _TOPIC_WORDS), dtype=np.int32)
    seen = np.bincount(np.concatenate([context.rows for context in sample]), minlength=len(rows))
    shares = np.array([seen[rows], target.model.frequencies[rows]]) * target.rarity[rows]
    shares /= shares.sum(axis=1, keepdims=True).clip(min=1e-30)
    near, anywhere = shares @ np.exp(_SHARPNESS * target.vectors(rows) @ mixture.centroids.T)
    lifts = (near / anywhere).clip(min=1e-9)
    mean = np.exp(np.average(np.log(lifts), weights=mixture.sizes))
    return bool(mean < _MEAN_LIFT and lifts.max() < _MOST_LIFT)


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
