"""Contextual hashes in bulk: `contexts.hash_known` for every word of many sentences.

Activity is linear in the context, so each distinct word goes through the frame once, and contexts
are summed from the results. That takes half the products of sending each context through it.
"""

from collections.abc import Callable

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.formulas import WindowWeights
from flyvec.numeric.arrays import Codes, Floats, Ids, Ints, aligned_empty, offsets_of, row_blocks
from flyvec.runtime.threads import Pool

#: The most tokens times units in a task, whose distinct words are prepared together, and in one
#: call of the kernel, whose results fit the cache.
_TASK, _STEP = 1 << 25, 1 << 17
#: NumPy weighs every pair of a step's targets and context words, so its steps are short.
_NUMPY_STEP = 64


def hash_windows(
    model: Model,
    rows: Ids,
    offsets: Ints,
    weight: float,
    window: int,
    workers: int | None,
    compiled: bool = True,
) -> Codes:
    """The contextual hash of each known word of `rows` (-1: unknown), cut into sentences.

    Unless it is `compiled`, NumPy does the sums: some five times slower, but without loading numba.
    """
    find: Callable[..., None] = _find_activity
    if compiled:
        from flyvec.embedding.window_sums import find_activity as find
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
        scratch = [aligned_empty(np.float32, 4, width) for width in (4, words.added.shape[1])]
        size = max(_STEP // units, 4) if compiled else _NUMPY_STEP
        room = aligned_empty(np.float32, min(len(spans), size), units)
        for step in row_blocks(len(spans), len(room)):
            first, activity = task.start + step.start - seen.start, room[: len(spans[step])]
            find(words, text, first, spans[step], np.float32(weight), *scratch, activity)
            found = model.hash_of(activity, compiled=compiled)
            np.copyto(codes[task][step], found, where=has_context[step])

    tasks = list(row_blocks(len(known), max(_TASK // units, 4))) if weight else []
    if len(tasks) > 1:
        with Pool(workers) as pool:
            pool.run(hash_task, tasks)
    elif tasks:
        hash_task(tasks[0])
    return codes


def _find_activity(
    words: WindowWeights, text: Ints, first: int, spans: Ints, weight: np.float32, *rest: Floats
) -> None:
    """`window_sums.find_activity` in NumPy. The last of `rest` gets the activity."""
    own, places = first + np.arange(len(spans)), np.arange(spans[0, 0], spans[-1, 1])
    targets, around, activity = text[own], text[places], rest[-1]
    shares = (1 + words.vectors[targets] @ words.vectors[around].T) ** words.attention
    shares *= (spans[:, :1] <= places) & (places < spans[:, 1:]) & (places != own[:, None])
    shares[targets[:, None] == around] *= words.repeats
    contexts = (shares * words.weights[around]) @ words.added[around]
    if (measured := contexts[:, words.length_from :]).size:
        contexts /= np.sqrt(np.einsum("ij,ij->i", measured, measured) + np.float32(1e-37))[:, None]
    activity[:] = words.own[targets] + words.boosts[targets, None] * words.bits[targets]
    activity += weight * contexts[:, : activity.shape[1]]
