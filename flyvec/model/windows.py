"""Contextual hashes in bulk: `contexts.hash_known` for every word of many sentences.

Activity is linear in the context, so each distinct word goes through the frame once, and contexts
are summed from the results. That takes half the products of sending each context through it.
"""

import numpy as np

from flyvec.model.data import Model
from flyvec.model.weights import Factors, Synapses, Tables
from flyvec.model.window_sums import Words, find_activity
from flyvec.numeric.arrays import (
    Array,
    Codes,
    Ids,
    Ints,
    aligned_empty,
    offsets_of,
    row_blocks,
)
from flyvec.numeric.bits import pack, unpack
from flyvec.numeric.winners import winners
from flyvec.runtime.threads import Pool

#: Words times units: in a task, whose words share one table, and in a step, which fits the cache.
_TASK, _STEP = 1 << 25, 1 << 17
#: The kernel's loops run at full speed over multiples of this many numbers.
_STRIDE = 64


def hash_windows(
    model: Model, rows: Ids, offsets: Ints, weight: float, window: int, workers: int | None
) -> Codes:
    """The contextual hash of each known word of `rows` (-1: unknown), cut into sentences."""
    synapses, units = model.synapses, model.units
    assert synapses is not None
    positions, known_before = np.flatnonzero(rows >= 0), offsets_of(rows >= 0)
    known = rows[positions]
    sentences = np.repeat(np.arange(len(offsets) - 1), np.diff(known_before[offsets]))
    # Each word's window, as a range of `known`.
    starts = known_before[np.maximum(positions - window, offsets[sentences])]
    stops = known_before[np.minimum(positions + window + 1, offsets[sentences + 1])]
    codes: Codes = model.codes.take(known, axis=0)

    def hash_task(task: slice) -> None:
        seen = slice(starts[task.start], stops[task.stop - 1])
        distinct, text = np.unique(known[seen], return_inverse=True)
        words = _words(synapses, distinct, units, weight)
        spans = np.stack([starts[task], stops[task]], axis=1) - seen.start
        has_context = np.diff(spans) > 1
        scratch = aligned_empty(np.float32, 4, 4), aligned_empty(np.float32, 4, words.lent.shape[1])
        room = aligned_empty(np.float32, min(len(spans), max(_STEP // units, 4)), units)
        for step in row_blocks(len(spans), len(room)):
            first, activity = task.start + step.start - seen.start, room[: len(spans[step])]
            find_activity(words, text, first, spans[step], np.float32(weight), *scratch, activity)
            found = pack(winners(activity, model.hash_length))
            np.copyto(codes[task][step], found, where=has_context[step])

    tasks = list(row_blocks(len(known), max(_TASK // units, 4))) if weight else []
    if len(tasks) > 1:
        with Pool(workers) as pool:
            pool.run(hash_task, tasks)
    elif tasks:
        hash_task(tasks[0])
    return codes


def _words(synapses: Synapses, rows: Array, units: int, weight: float) -> Words:
    weights = synapses.word_weights[rows]
    if isinstance(synapses, Tables):
        no_vectors, no_bits = (
            aligned_empty(np.float32, len(rows), 0),
            np.zeros((len(rows), units), np.uint8),
        )
        context, target = synapses.context[rows], synapses.target[rows]
        return Words(context, weights, no_vectors, 0, 1.0, units, target, weights, no_bits)
    assert isinstance(synapses, Factors)
    width = len(synapses.frame)
    vectors = aligned_empty(np.float32, len(rows), width + -width % _STRIDE)
    vectors[:, :width], vectors[:, width:] = synapses.tapered(rows, weight), 0
    own = np.matmul(
        vectors[:, :width], synapses.frame, out=aligned_empty(np.float32, len(rows), units)
    )
    # Through a tight frame, a context keeps its length. Otherwise its vector is summed too.
    lent, length_from = (own, 0) if synapses.is_tight else (np.hstack([own, vectors]), units)
    boosts, bits = synapses.faded_boosts(rows, weight), unpack(synapses.codes[rows], units)
    rule = synapses.attention, float(synapses.repeats)
    return Words(lent, weights, vectors, *rule, length_from, own, boosts, bits)
