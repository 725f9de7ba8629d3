"""Reading the bits: what a unit stands for, and why two hashes overlap."""

from typing import NamedTuple

import numpy as np

from flyvec.embedding.data import Model
from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Floats, row_blocks
from flyvec.numeric.bits import unpack
from flyvec.queries.terms import Neighbours, best_keys
from flyvec.runtime.checks import whole_number

#: How many of the most frequent words are candidates for describing a unit.
FREQUENT = 20_000


class SharedUnit(NamedTuple):
    """A unit that two hashes share, and the words that excite it most."""

    unit: int
    words: list[str]


def unit_words(model: Model, unit: int, topn: int, rows: int) -> Neighbours:
    unit = whole_number("unit", unit, 0, model.units - 1, QueryError)
    return _most_active(model, _activity_of(model, np.array([unit]), rows)[:, 0], topn)


def explain(model: Model, bits: list[Array], topn: int) -> list[SharedUnit]:
    shared = np.flatnonzero(bits[0] & bits[1])
    if (synapses := model.synapses) is not None and len(shared):
        directions = np.array([synapses.to_full(np.arange(model.units) == u) for u in shared])
        fits = [directions @ synapses.to_full(hash_bits) for hash_bits in bits]
        shared = shared[np.argsort(-np.minimum(*fits), kind="stable")]
    activity = _activity_of(model, shared, min(FREQUENT, len(model.words)))
    return [
        SharedUnit(int(unit), [word for word, _ in _most_active(model, column, topn)])
        for unit, column in zip(shared, activity.T, strict=True)
    ]


def _activity_of(model: Model, units: Array, rows: int) -> Floats:
    """The activity of `units` for each of the first `rows` words. Without weights, their bits."""
    synapses = model.synapses
    activity = np.empty((rows, len(units)), dtype=np.float32)
    for block in row_blocks(rows, 4096):
        whole = synapses.activity(block) if synapses else unpack(model.codes[block], model.units)
        activity[block] = whole[:, units]
    return activity


def _most_active(model: Model, activity: Floats, topn: int) -> Neighbours:
    return [(word, level) for word, level in best_keys(model.words, activity, topn) if level]
