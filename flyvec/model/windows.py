"""Contextual hashes in bulk."""

import numpy as np
from numpy.typing import NDArray

from flyvec.model.data import Model
from flyvec.model.weights import ContextTable, Factors
from flyvec.numeric.arrays import Bytes, Codes, Floats, Ids, Ints, row_blocks
from flyvec.numeric.bits import pack, unpack
from flyvec.numeric.winners import winners
from flyvec.runtime.jit import float_kernel, prefetch
from flyvec.runtime.threads import Pool

_WORDS_AT_ONCE = 512


def hash_windows(
    model: Model, rows: Ids, offsets: Ints, weight: float, window: int, workers: int | None
) -> Codes:
    """The contextual hash of each known word of `rows` (-1: unknown), cut into sentences."""
    synapses = model.synapses
    assert synapses is not None
    table = synapses.contexts
    known = np.flatnonzero(rows >= 0)
    sentences = np.searchsorted(offsets, known, side="right")
    starts = np.maximum(known - window, offsets[sentences - 1])
    stops = np.minimum(known + window + 1, offsets[sentences])
    codes: Codes = model.codes[rows[known]]

    def hash_part(part: slice) -> None:
        targets = known[part]
        contexts = np.zeros((len(targets), table.rows.shape[1]), dtype=np.float32)
        found = np.zeros(len(targets), dtype=np.bool_)
        own = np.empty(table.rows.shape[1], dtype=np.float32)
        _sum_contexts(table, rows, targets, own, starts[part], stops[part], contexts, found)
        if isinstance(synapses, Factors):  # `Factors.activity`, in fewer passes over memory.
            _add_targets(table, rows[targets], np.float32(weight), contexts)
            activity = contexts @ synapses.frame
            _add_boosts(unpack(codes[part], model.units), synapses.boosts[rows[targets]], activity)
        else:
            activity = synapses.activity(rows[targets], contexts, weight)
        bits = winners(activity, model.hash_length)
        np.copyto(codes[part], pack(bits), where=found[:, None])

    parts = list(row_blocks(len(known), _WORDS_AT_ONCE)) if weight else []
    if len(parts) > 4:
        with Pool(workers) as pool:
            pool.run(hash_part, parts)
    else:
        for part in parts:
            hash_part(part)
    return codes


@float_kernel
def _sum_contexts(
    table: ContextTable,
    rows: Ids,
    targets: Ints,
    own: Floats,
    starts: Ints,
    stops: Ints,
    contexts: Floats,
    found: NDArray[np.bool_],
) -> None:
    """`Synapses.context_of` for each target, and whether it has any known word around it."""
    vectors, scales, weights, attention = table
    for place, target in enumerate(targets):
        for axis in range(len(own)):
            own[axis] = scales[rows[target]] * np.float32(vectors[np.uint32(rows[target]), axis])
        if stops[place] + 1 < len(rows):
            for line in range(0, len(own), 32):
                prefetch(vectors, rows[stops[place] + 1] * len(own) + line)
        for position in range(starts[place], stops[place]):
            if rows[position] < 0 or position == target:
                continue
            found[place], row = True, np.uint32(rows[position])
            product, weight = np.float32(0), scales[row] * weights[row]
            for axis in range(len(own) if attention else 0):
                product += own[axis] * np.float32(vectors[row, axis])
            for _ in range(attention):
                weight *= np.float32(1) + product * scales[row]
            for axis in range(len(own)):
                contexts[place, axis] += weight * np.float32(vectors[row, axis])


@float_kernel
def _add_targets(table: ContextTable, targets: Ids, weight: np.float32, contexts: Floats) -> None:
    """Scale each context to the length `weight`, and add its target's vector."""
    for place, target in enumerate(targets):
        energy = np.float32(1e-37)
        for axis in range(contexts.shape[1]):
            energy += contexts[place, axis] * contexts[place, axis]
        factor, scale = weight / np.sqrt(energy), table.scales[target]
        for axis in range(contexts.shape[1]):
            own = scale * np.float32(table.rows[np.uint32(target), axis])
            contexts[place, axis] = own + factor * contexts[place, axis]


@float_kernel
def _add_boosts(bits: Bytes, boosts: Floats, activity: Floats) -> None:
    for place, boost in enumerate(boosts):
        for unit in range(activity.shape[1]):
            activity[place, unit] += boost * np.float32(bits[place, unit])
