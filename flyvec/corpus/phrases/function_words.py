"""Telling function words ("been") from a topic's frequent words ("cancer"), in any language.

A function word occurs in nearly as many stretches of the text as chance would put it in. A
topic's word comes in bursts (Church and Gale 1995).
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from flyvec.corpus.interning import SENTENCE_END
from flyvec.corpus.reading import SpooledCorpus
from flyvec.numeric.arrays import Floats, Ids, Ints
from flyvec.runtime.jit import kernel
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

#: Runs a task on each share of the corpus, as `ReadCorpus.map_shares` does.
Pass = Callable[[Callable[[SpooledCorpus, int, Pool, Stage], Any]], Iterator[Any]]

_LEAST_SHARE = 1 / 3000
_WINDOW, _MOST_WINDOWS = 256, 8192
#: The windows with a word over those expected by chance, from a topic's word to a function word.
_SPREADS = 0.78, 0.85


def function_word_degrees(each_share: Pass, counts: Ints, all_counts: Ints) -> Floats:
    """From 0 to 1, how much each of the words with `counts`, which fall, is a function word."""
    tokens = int(all_counts.sum())
    # Function words stand out from a long tail of rare words. Text without one has none.
    tail = np.count_nonzero(all_counts <= all_counts.max() / 100)
    words = int(min(np.count_nonzero(counts >= _LEAST_SHARE * tokens), tail // 10))
    degrees = np.zeros(len(counts), dtype=np.float32)
    if words:
        stride = math.ceil(tokens / (_WINDOW * _MOST_WINDOWS))
        windows = math.ceil(tokens / (_WINDOW * stride))
        cells = np.concatenate(list(each_share(partial(_sample_windows, words, stride))))
        seen = np.zeros(windows * words, dtype=np.bool_)
        seen[cells] = True
        by_chance = -np.expm1(-np.bincount(cells % words, minlength=words) / windows)
        spread = seen.reshape(windows, words).mean(axis=0) / np.maximum(by_chance, 1e-9)
        degrees[:words] = np.interp(spread, _SPREADS, (0, 1))
    return degrees


def _sample_windows(
    words: int, stride: int, share: SpooledCorpus, start: int, pool: Pool, stage: Stage
) -> Ids:
    """`window * words + row` for each token of the first `words` rows in one window of `stride`."""

    def sample(ids: Ids, rows: Ids, position: int) -> Ids:
        cells = np.empty(len(ids), dtype=np.int32)
        return cells[: _window_cells(ids, rows, start + position, stride, words, cells)].copy()

    return np.concatenate([np.empty(0, dtype=np.int32), *share.map_blocks(sample, pool, stage)])


@kernel
def _window_cells(ids: Ids, rows: Ids, position: int, stride: int, words: int, cells: Ids) -> int:
    window, place = divmod(position, _WINDOW * stride)
    length = 0
    for word in ids:
        if word != SENTENCE_END:
            if place < _WINDOW:
                cells[length] = window * words + rows[word]
                length += int(np.uint32(rows[word]) < words)
            place += 1
            if place == _WINDOW * stride:
                window, place = window + 1, 0
    return length
