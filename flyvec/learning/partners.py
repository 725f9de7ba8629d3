"""Each item's strongest partners in records, with weights that predict the rest of a record.

It is SLIM (Ning and Karypis 2011) without its sign constraint, or EASE (Steck 2019) with few cells:
ridge regression of each item on those that have it as a partner, by stochastic gradient descent.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from flyvec.embedding.data import Model
from flyvec.embedding.partners import Partners
from flyvec.learning.bags import table_parts
from flyvec.learning.shares import ReadCorpus
from flyvec.numeric.arrays import Floats, Ids, Ints, highest, offsets_of, row_blocks
from flyvec.numeric.sparse import Sparse, flat
from flyvec.runtime.jit import kernel
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool

_PARTNERS, _EPOCHS, _RIDGE = 48, 4, 12.0
#: A longer record is dealt into several, so that its pairs do not grow with its square.
_LONGEST = 1000


def learn_partners(
    corpus: ReadCorpus, items: list[str], earlier: Model | None, pool: Pool, report: Report
) -> Partners:
    """The partners of the vocabulary's `items`, from records and from an `earlier` model's."""
    stage = Stage(report, "partners", corpus.summary.tokens, "tokens")
    shares = corpus.map_shares(partial(_share_table, len(items)), pool, stage)
    records = _dealt(sparse.vstack(list(shares), format="csr"))
    counts = np.bincount(records.indices, minlength=len(items)).astype(np.float32)
    table = sparse.vstack(list(_candidates(records, counts, pool)), format="csr")
    table.data[:] = 1e-30  # The weights start at about 0, which would drop the cells.
    if earlier and earlier.partners and earlier.partners.kind == "partners":
        assert earlier.counts is not None
        old = earlier.partners.of_words(rows := earlier.rows_of(items))
        table = table + sparse.csr_array((old.weights, old.rows, old.offsets), table.shape)
        counts += np.where(rows >= 0, earlier.counts[rows], 0)
    (starts, members, _), errors = flat(records), np.zeros_like(counts)
    for epoch in range(_EPOCHS):
        _descend(starts, members, *flat(table), counts, 1 / (1 + epoch), errors)
    return Partners("partners", *flat(_strongest(table)))


def _share_table(items: int, share: Any, _position: int, pool: Pool, stage: Stage) -> Sparse:
    return sparse.vstack(list(table_parts(share, items, pool, stage)), format="csr")


def _dealt(table: Sparse) -> Sparse:
    """The 0/1 table of records that are not empty, in a random order and none too long."""
    lengths = np.diff(table.indptr)
    firsts = offsets_of(hands := -(-lengths // _LONGEST))
    rng = np.random.default_rng(0)
    rows = np.repeat(firsts[:-1], lengths) + rng.integers(np.repeat(hands, lengths))
    cells = np.ones(table.nnz, dtype=np.float32), (rng.permutation(firsts[-1])[rows], table.indices)
    return sparse.csr_array(cells, shape=(firsts[-1], table.shape[1]))


def _candidates(records: Sparse, counts: Floats, pool: Pool) -> Iterator[Sparse]:
    """For blocks of items, those whose records have the highest cosine. Long records count less."""
    by_item, weighted = records.T.tocsr(), records.copy()
    lengths = np.diff(records.indptr)
    weighted.data /= np.sqrt(np.repeat(lengths, lengths) * counts[records.indices])

    def strongest(rows: slice) -> Sparse:
        pairs = by_item[rows] @ weighted
        owners = np.repeat(np.arange(rows.start, rows.stop), np.diff(pairs.indptr))
        pairs.data[pairs.indices == owners] = 0
        return _strongest(pairs)

    return pool.map(strongest, row_blocks(len(counts), 256))


def _strongest(table: Sparse) -> Sparse:
    """`table`, with only the cells of each row that are furthest from 0."""
    for row in np.flatnonzero(np.diff(table.indptr) > _PARTNERS):
        cells = table.data[table.indptr[row] : table.indptr[row + 1]]
        cells *= highest(np.abs(cells), _PARTNERS)
    table.eliminate_zeros()
    return table.sorted_indices()


@kernel
def _descend(
    starts: Ints,
    items: Ids,
    offsets: Ints,
    partners: Ids,
    weights: Floats,
    counts: Floats,
    rate: float,
    errors: Floats,
) -> None:
    """One pass over the records, each of which moves the weights of its items' partners."""
    for record in range(len(starts) - 1):
        own = items[starts[record] : starts[record + 1]]
        for item in own:
            for cell in range(offsets[item], offsets[item + 1]):
                errors[partners[cell]] = 0
        for item in own:
            errors[item] = 1
        for item in own:
            for cell in range(offsets[item], offsets[item + 1]):
                errors[partners[cell]] -= weights[cell]
        for item in own:
            step, decay = rate / (counts[item] + _RIDGE), _RIDGE / counts[item]
            for cell in range(offsets[item], offsets[item + 1]):
                gain = errors[partners[cell]] / np.sqrt(len(own))
                weights[cell] += step * (gain - decay * weights[cell])
