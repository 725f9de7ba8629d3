"""From edges in any form to the nodes' keys and a sparse matrix of their links."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from flyvec.errors import CorpusError
from flyvec.numeric.arrays import Array, row_blocks
from flyvec.numeric.sparse import Sparse
from flyvec.runtime.progress import Stage

#: A walk goes against a directed edge this much less readily, so that it can leave a sink.
_BACKWARDS = 0.25
_EDGES_AT_ONCE = 1 << 15
_FORMS = "pass pairs (a, b) or triples (a, b, weight), a networkx graph, a sparse matrix or a path"


def links_of(edges: Any, directed: bool | None, stage: Stage) -> tuple[list[str], Sparse]:
    """The nodes' keys, and the weights between them. A link that only points in is negative.

    Nodes 0 to n - 1 are in that order, and any others have those with the most edges first.
    """
    nodes: Iterable[Any] = ()
    if hasattr(edges, "is_directed"):  # networkx
        directed = edges.is_directed() and directed is not False
        nodes, edges = edges.nodes, edges.edges(data="weight", default=1)
    if sparse.issparse(edges):
        if (cells := edges.tocoo()).shape != (cells.shape[0],) * 2:
            raise CorpusError(f"the matrix has the shape {cells.shape}; pass a square one")
        keys, starts, ends = list(map(str, range(cells.shape[0]))), cells.row, cells.col
        weights = cells.data.astype(np.float64)
    else:
        keys, starts, ends, weights = _numbered(nodes, _each_edge(edges), stage)
    if len(unfit := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise CorpusError(
            f"the edge from {keys[starts[unfit[0]]]!r:.40} to {keys[ends[unfit[0]]]!r:.40} has a "
            f"negative or missing weight ({weights[unfit[0]]}); give each a finite one, from 0 up"
        )
    if not (real := (weights > 0) & (starts != ends)).any():
        raise CorpusError(f"no edge joins two nodes, so there is nothing to learn; {_FORMS}")
    starts, ends, weights = starts[real], ends[real], weights[real]
    weights = (weights / weights.max()).clip(min=1e-12).astype(np.float32)
    if set(keys) == set(map(str, range(len(keys)))):
        order = np.argsort(list(map(int, keys)))
    else:
        order = np.argsort(
            -np.bincount(np.append(starts, ends), minlength=len(keys)), kind="stable"
        )
    rows = np.argsort(order).astype(np.int32)
    links = sparse.csr_array((weights, (rows[starts], rows[ends])), shape=(len(keys),) * 2)
    back = links.T.tocsr()
    links = links - _BACKWARDS * (back - back.multiply(links > 0)) if directed else links + back
    return [keys[row] for row in order], links


def _each_edge(edges: Any) -> Iterator[Any]:
    if hasattr(edges, "itertuples"):  # pandas
        edges = edges.itertuples(index=False, name=None)
    if isinstance(edges, np.ndarray) and edges.ndim == 2:
        # Weights in the same array have made floats of the nodes' numbers.
        whole = edges.dtype.kind == "f" and (edges[:, :2] % 1 == 0).all()
        columns = [*edges.T[:2].astype(np.int64), *edges.T[2:]] if whole else edges.T
        blocks = row_blocks(len(edges), _EDGES_AT_ONCE)
        return (e for b in blocks for e in zip(*(own[b].tolist() for own in columns), strict=True))
    if isinstance(edges, Mapping | bytes) or not isinstance(edges, Iterable):
        raise CorpusError(f"edges is {edges!r:.60}; {_FORMS}")
    return iter(edges)


def _numbered(
    nodes: Iterable[Any], edges: Iterator[Any], stage: Stage
) -> tuple[list[str], Array, Array, Array]:
    """The keys of the `nodes` and of all others, and each edge's start, end and weight."""
    numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
    list(map(numbers.__getitem__, nodes))
    widths = set[int]()
    parts = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))]
    while some := list(itertools.islice(edges, _EDGES_AT_ONCE)):
        try:
            widths.update(map(len, some))
            if widths not in ({2}, {3}) or {str, bytes, dict} & set(map(type, some)):
                odd = next((edge for edge in some if len(edge) != len(some[0])), some[0])
                raise ValueError(f"one is {odd!r:.60}; all need a weight, or none")
            cells = list(itertools.chain.from_iterable(some))
            starts, ends, *third = (cells[at :: min(widths)] for at in range(min(widths)))
            weights = list(map(_weight, *third)) if third else np.ones(len(some))
            a, b = (np.fromiter(map(numbers.__getitem__, own), np.int32) for own in (starts, ends))
            parts.append((a, b, np.asarray(weights, np.float64)))
        except (TypeError, ValueError, OverflowError) as error:
            raise CorpusError(f"the edges are malformed ({error}); {_FORMS}") from None
        stage.advance(len(some))
    keys: dict[str, int] = {}
    merged = np.array([keys.setdefault(_key(node), len(keys)) for node in numbers], np.int32)
    a, b, all_weights = map(np.concatenate, zip(*parts, strict=True))
    return list(keys), merged[a], merged[b], all_weights


def _weight(third: Any) -> Any:
    return third.get("weight", 1) if isinstance(third, dict) else third


def _key(node: Any) -> str:
    if not (key := str(node)) or (key in ("None", "nan", "<NA>") and not isinstance(node, str)):
        raise CorpusError(f"an edge has {node!r} in place of a node; name both its ends")
    return key
