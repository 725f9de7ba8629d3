"""Nodes' vectors from what endless random walks would count, without taking any walk.

Subspace iteration gives rough vectors, and k-means on these gives clusters. A node's vector is then
the sum of the clusters' centres, each weighted by the smoothed PMI of walks from the node to it.
Columns are taken a few at a time, so that no table of nodes by clusters exists.
"""

from functools import partial

import numpy as np
from scipy import sparse

from flyvec.numeric.arrays import Array, Floats, aligned_empty, row_blocks
from flyvec.numeric.kmeans import kmeans, nearest
from flyvec.numeric.pca import orthonormal
from flyvec.numeric.sparse import LANES, ROWS, Sparse, padded, product, some_rows, whitener
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool

#: Subspace iteration takes so many rounds of so many steps, and stays put this often.
_ROUNDS, _ROUND_STEPS, _STAYING = 3, 4, 0.3
#: There a node of this degree counts half, or tails and small components would take all axes.
_HALF_DEGREE = 10
#: Walks enter a node the less readily by this power of its degree: in the rounds, and afterwards.
_ROUND_HUBS, _HUBS = 0.5, 0.3
#: The whitening in the rounds, and of the result. 0.5 would make all axes equal.
_ROUND_WHITENING, _WHITENING = 0.4, 0.1
_NODES_A_CLUSTER, _MOST_CLUSTERS = 8, 1024
#: PMI is smoothed by this share of what chance would give.
_PRIOR = 0.25
#: How much of its rough vector a node keeps. That parts the communities within a cluster.
_ROUGH = 1.5


def fit_nodes(
    links: Sparse, rank: int, window: int, rng: np.random.Generator, pool: Pool, report: Report
) -> Floats:
    """A vector of at least `rank` numbers for each node, or zeros if it has no links."""
    degrees = np.diff(links.indptr).astype(np.float32)
    vectors = _rough_vectors(links, degrees, padded(max(rank, 128)), rng, pool, report)
    count = padded(min(len(vectors) // _NODES_A_CLUSTER + 1, _MOST_CLUSTERS))
    centres = kmeans(some_rows(vectors, 4 * count), count, 1, rng, pool)
    owners, basis = nearest(vectors, centres, pool), orthonormal(centres.T).T
    steps = _transitions(links, degrees.clip(min=1) ** -_HUBS)
    vectors *= _ROUGH
    stage = Stage(report, "counting", count // LANES, "steps")
    for clusters in stage.track(row_blocks(count, LANES)):
        members = np.flatnonzero((clusters.start <= owners) & (owners < clusters.stop))
        visits = aligned_empty(np.float32, len(vectors), LANES)
        visits[:] = 0
        for _ in range(window):  # Horner's scheme
            visits[members, owners[members] - clusters.start] += 1
            visits = product(steps, visits, pool)
        scales = degrees.sum() / (_PRIOR * (degrees @ visits) + 1e-9)
        add = partial(_add_pmi, vectors, visits, scales, basis[clusters])
        pool.run(add, row_blocks(len(vectors), ROWS))
        del visits, add  # Before the next ones are made.
    whitener(vectors, 0, pool)(vectors)
    _walk(steps, np.ones_like(degrees), vectors, 1, pool)
    return whitener(vectors, _WHITENING, pool)(vectors)


def _rough_vectors(
    links: Sparse, degrees: Floats, width: int, rng: np.random.Generator, pool: Pool, report: Report
) -> Floats:
    trust = degrees / (degrees + _HALF_DEGREE)
    steps = _transitions(links, trust * degrees.clip(min=1) ** -_ROUND_HUBS)
    vectors = rng.random((len(degrees), width), dtype=np.float32)
    vectors -= 0.5
    for _ in Stage(report, "walking", _ROUNDS, "rounds").track(range(_ROUNDS)):
        _walk(steps, trust * (_STAYING / (1 - _STAYING)), vectors, _ROUND_STEPS, pool)
        whitener(vectors, _ROUND_WHITENING, pool)(vectors)
    return vectors


def _transitions(links: Sparse, appeal: Array) -> Sparse:
    """The probability of each step, which follows a link's weight and the `appeal` of its end."""
    steps = sparse.csr_array((np.abs(links.data), links.indices, links.indptr), links.shape)
    steps.data *= appeal[links.indices]
    steps.data /= np.repeat(steps.sum(axis=1), np.diff(links.indptr))
    return steps


def _walk(steps: Sparse, staying: Floats, vectors: Floats, times: int, pool: Pool) -> None:
    """Make each vector the mean of its neighbours' plus `staying` times itself, several `times`."""
    block = aligned_empty(np.float32, len(vectors), LANES)
    for columns in row_blocks(vectors.shape[1], LANES):
        block[:] = vectors[:, columns]
        for _ in range(times):  # The product comes first, and the block is then changed in place.
            np.add(product(steps, block, pool), np.multiply(block, staying[:, None], block), block)
        vectors[:, columns] = block


def _add_pmi(vectors: Floats, visits: Floats, scales: Floats, basis: Floats, rows: slice) -> None:
    vectors[rows] += np.log(1 + visits[rows] * scales) @ basis
