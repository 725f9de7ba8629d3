"""Contextual hashes in bulk: `contexts.hash_known` for every word of many sentences.

Activity is linear in the context, so each distinct word goes through the frame once, and contexts
are summed from the results. That takes half the products of sending each context through it.
"""

import numpy as np

from flyvec.model.data import Model
from flyvec.model.window_sums import find_activity
from flyvec.numeric.arrays import Codes, Ids, Ints, aligned_empty, offsets_of, row_blocks
from flyvec.runtime.threads import Pool

#: The most tokens times units in a task, whose distinct words are prepared together, and in one
#: call of the kernel, whose results fit the cache.
_TASK, _STEP = 1 << 25, 1 << 17


def hash_windows(
    model: Model, rows: Ids, offsets: Ints, weight: float, window: int, workers: int | None
) -> Codes:
    """The contextual hash of each known word of `rows` (-1: unknown), cut into sentences."""
    mixing, units = model.formulas.mixing, model.units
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
        words = mixing.for_windows(model.synapses, distinct, model.word_weights[distinct], weight)
        spans = np.stack([starts[task], stops[task]], axis=1) - seen.start
        has_context = np.diff(spans) > 1
        scratch = (
            aligned_empty(np.float32, 4, 4),
            aligned_empty(np.float32, 4, words.added.shape[1]),
        )
        room = aligned_empty(np.float32, min(len(spans), max(_STEP // units, 4)), units)
        for step in row_blocks(len(spans), len(room)):
            first, activity = task.start + step.start - seen.start, room[: len(spans[step])]
            find_activity(words, text, first, spans[step], np.float32(weight), *scratch, activity)
            found = model.hash_of(activity, compiled=True)
            np.copyto(codes[task][step], found, where=has_context[step])

    tasks = list(row_blocks(len(known), max(_TASK // units, 4))) if weight else []
    if len(tasks) > 1:
        with Pool(workers) as pool:
            pool.run(hash_task, tasks)
    elif tasks:
        hash_task(tasks[0])
    return codes
