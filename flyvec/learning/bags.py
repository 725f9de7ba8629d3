"""A corpus that has been read, as a sparse table of its sentences by their words."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from flyvec.corpus.interning import SENTENCE_END
from flyvec.numeric.arrays import Array, Ids
from flyvec.numeric.sparse import Sparse
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

#: The table comes in parts of about so many tokens, so that memory does not follow the text.
PART_TOKENS = 1 << 23
#: Among the rows of words, this ends a sentence. An unknown word is -1.
END = -2


def table_of(rows: Array, words: int) -> Sparse:
    """`1 + log(count)` of each word in each sentence, from the tokens' `rows` and each `END`."""
    rows = rows[(rows != -1) & (rows < words)]
    ends = np.flatnonzero(rows == END)
    offsets = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
    cells = np.ones(offsets[-1], dtype=np.float32), rows[rows >= 0][: offsets[-1]], offsets
    table = csr_array(cells, shape=(len(ends), words))
    # Two transpositions sort each row, in a fraction of the time that sorting takes.
    table = table.tocsc()
    table.sum_duplicates()
    table.data = 1 + np.log(table.data)
    return table.tocsr()


def table_parts(corpus: Any, words: int, pool: Pool, stage: Stage) -> Iterator[Sparse]:
    """The table of a corpus that has been read, some sentences at a time."""

    def word_rows(ids: Ids, rows: Ids, _position: int) -> Array:
        return np.where(ids == SENTENCE_END, END, np.append(rows, np.int32(-1))[ids])

    waiting: list[Array] = []
    for block in corpus.map_blocks(word_rows, pool, stage):
        waiting.append(block)
        if sum(map(len, waiting)) >= PART_TOKENS and len(ends := np.flatnonzero(block == END)):
            yield table_of(np.concatenate(waiting), words)
            waiting = [block[ends[-1] + 1 :]]  # A long sentence goes on in the next block.
    yield table_of(np.concatenate(waiting), words)
