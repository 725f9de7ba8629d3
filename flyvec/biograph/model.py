"""The public class for graphs."""

import logging
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from flyvec.biograph.edges import links_of
from flyvec.biograph.fitting import fit_nodes
from flyvec.callbacks import Listeners
from flyvec.corpus.edge_lists import read_edges
from flyvec.embedding.binarisation import learn_frame, quantised
from flyvec.embedding.partners import Partners
from flyvec.embedding.top_k import top_k_model
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.sparse import flat, some_rows
from flyvec.runtime.checks import checked_shape, flag, whole_number
from flyvec.runtime.machine import require_memory
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

logger = logging.getLogger(__name__)


class BioGraph:
    """Learns a hash and a dense vector for each node of a graph, as node2vec does, without walks.

    Repeated edges add up, and loops are passed over. The same edges, settings and seed give the
    same model for any number of `workers`.

    Args:
        edges: Pairs `(a, b)` or triples `(a, b, weight)` in any iterable, array or data frame; a
            networkx graph; a square SciPy sparse matrix; or the path or URL of an edge list.
        directed: Whether an edge points from `a` to `b`. Walks then go against it a quarter as
            readily. Default: no, unless it is a directed networkx graph.
        units: The bits in a hash, up to 65,536.
        hash_length: How many of them are active. Default: `units // 8`.
        rank: The length of a dense vector, up to 1,024.
        window: A node's context is what walks reach in so many steps.
        workers: The number of threads. Default: all cores.
        seed: The seed of every random choice.
        callbacks: Objects with `on_progress`, such as instances of `flyvec.Callback`.
        delimiter: What parts an edge list's cells, if that is in doubt.
        encoding: An edge list's encoding. Default: UTF-8.

    Attributes:
        wv: The nodes' hashes by `str(node)`, and their links, which `recommend` needs. If the nodes
            are 0 to n - 1, node i has row i; otherwise those with the most edges come first.

    Raises:
        SettingsError: If a setting is out of range, or needs more memory than the machine has.
        CorpusError: If the edges are malformed, or a weight is negative or missing.
        StorageError: If the file cannot be read.

    >>> wv = BioGraph([("ann", "bob"), ("bob", "cy"), ("cy", "di"), ("di", "bob"), ("cy", "ed")]).wv
    >>> sorted(node for node, _ in wv.recommend("ed", topn=2))
    ['bob', 'di']
    """

    def __init__(
        self,
        edges: Any,
        directed: bool | None = None,
        *,
        units: int = 512,
        hash_length: int | None = None,
        rank: int = 128,
        window: int = 4,
        workers: int | None = None,
        seed: int = 1,
        callbacks: Iterable[object] = (),
        delimiter: str | None = None,
        encoding: str | None = None,
    ) -> None:
        units, hash_length = checked_shape(units, hash_length)
        rank, seed = whole_number("rank", rank, 2, 1024), whole_number("seed", seed, 0)
        window = whole_number("window", window, most=1000)
        directed = None if directed is None else flag("directed", directed)
        report, rng = Listeners(self, tuple(callbacks)).report, np.random.default_rng(seed)
        if isinstance(edges, str | os.PathLike):
            edges = read_edges(edges, delimiter, encoding)
        with Pool(workers) as pool:
            keys, links = links_of(edges, directed, Stage(report, "reading", None, "edges"))
            require_memory(
                len(keys) * (5 * rank + 600), f"a graph of {len(keys):,} nodes", "lower rank"
            )
            vectors = quantised(fit_nodes(links, rank, window, rng, pool, report)[:, :rank])
            frame = learn_frame(some_rows(vectors, 4096), units, hash_length, rng, pool)
            degrees = np.diff(links.indptr).astype(np.int64)
            settings = {"rank": rank, "window": window, "seed": seed}
            fields = {"settings": settings, "partners": Partners("links", *flat(links))}
            model = top_k_model(frame, hash_length, pool, keys, degrees, vectors, **fields)
        self.wv = KeyedHashes(model)
        if alone := np.count_nonzero(degrees == 0):
            logger.warning("%d nodes have no link to another, so their hashes are random", alone)
