"""Contextual hashes in bulk."""

import numpy as np
from numpy.typing import NDArray

from flyvec.arrays import Codes, Floats, Ids, Ints, row_blocks
from flyvec.hashes.bits import pack
from flyvec.hashes.winners import winners
from flyvec.jit import float_kernel
from flyvec.model import Model
from flyvec.synapses import ContextTable
from flyvec.threads import Pool

_WORDS_AT_ONCE = 256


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
        own = synapses.dense(rows[targets])
        _sum_contexts(table, rows, targets, own, starts[part], stops[part], contexts, found)
        bits = winners(synapses.activity(rows[targets], contexts, weight), model.hash_length)
        np.copyto(codes[part], pack(bits), where=found[:, None])

    parts = list(row_blocks(len(known), _WORDS_AT_ONCE)) if weight else []
    if len(parts) > 8:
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
        for position in range(starts[place], stops[place]):
            if rows[position] < 0 or position == target:
                continue
            found[place], row = True, np.uint32(rows[position])
            product, weight = np.float32(0), scales[row] * weights[row]
            for axis in range(own.shape[1] if attention else 0):
                product += own[place, axis] * np.float32(vectors[row, axis])
            for _ in range(attention):
                weight *= np.float32(1) + product * scales[row]
            for axis in range(own.shape[1]):
                contexts[place, axis] += weight * np.float32(vectors[row, axis])
