"""`BioGraph` beside DeepWalk, Adamic-Adar and, if they are installed, FastRP and PecanPy.

A fifth of the edges are held out. F1 is the micro-F1 of logistic regression, trained on 10% and on
50% of the linked nodes and told how many labels a node has. Links is the recall at 10 of held-out
neighbours, for 1,000 nodes. With --planted, it trains on generated graphs of so many nodes instead.
"""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import MagicMock

import numpy as np
from gensim.models import Word2Vec
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from flyvec import BioGraph, KeyedHashes
from flyvec.numeric.arrays import Array, ranked, unit_length
from tools.contest import Contest, read_pairs
from tools.harness import measure, print_table

#: A community has 100 nodes, a node has 20 links, and 70% of them stay in its community.
_PLANTED = """
import sys, time, numpy as np, flyvec
nodes, threads = map(int, sys.argv[1:])
def edges(nodes, rng=np.random.default_rng(0)):
    for _ in range(nodes // 1000):
        a, b = rng.integers(nodes, size=(2, 10_000))
        b = np.where(rng.random(len(a)) < 0.7, a // 100 * 100 + b % 100, b)
        yield from zip(a.tolist(), b.tolist())
flyvec.BioGraph(edges(1000))
start = time.perf_counter()
wv = flyvec.BioGraph(edges(nodes), workers=threads).wv
print(f"{time.perf_counter() - start:.1f}")
asked = range(0, nodes, nodes // 100)
found = zip(asked, wv.most_similar_batch(list(map(str, asked))))
print(f"{100 * np.mean([int(b) // 100 == a // 100 for a, near in found for b, _ in near]):.1f}")
"""


class Graph(NamedTuple):
    pairs: list[list[int]]
    known: Any
    held: Any
    labels: Array


#: Nodes' vectors by their form, and a function from a node to its ten best new neighbours.
Result = tuple[Callable[[], dict[str, Array]], Callable[[int], Any]]


def _read(folder: Path) -> Graph:
    edges, labelled = (read_pairs(folder / f"{name}.csv.xz") for name in ("edges", "labels"))
    labels = np.zeros(labelled.max(axis=0) + 1, dtype=bool)
    labels[tuple(labelled.T)] = True
    held, known = np.split(np.random.default_rng(0).permutation(edges), [len(edges) // 5])

    def matrix(pairs: Array) -> Any:
        half = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(labels),) * 2)
        return (half + half.T).sign()

    return Graph(known.tolist(), matrix(known), matrix(held), labels)


def _best(graph: Graph, node: int, scores: Array) -> Array:
    scores[[node, *graph.known[[node]].indices]] = -np.inf
    return ranked(scores, 10)


def _by_cosine(graph: Graph, vectors: Array) -> Result:
    vectors = unit_length(vectors)
    return lambda: {"": vectors}, lambda node: _best(graph, node, vectors @ vectors[node])


def _biograph(graph: Graph, seed: int, threads: int) -> Result:
    wv: KeyedHashes = BioGraph(graph.pairs, seed=seed, workers=threads).wv

    def forms() -> dict[str, Array]:
        rows = [wv.get_index(str(node), 0) for node in range(len(graph.labels))]
        return {
            ", 64 bytes": wv.vectors[rows],
            ", 128 numbers": wv.get_dense(wv.index_to_key)[rows],
        }

    return forms, lambda node: [int(key) for key, _ in wv.recommend(node)]


def _deepwalk(graph: Graph, seed: int, threads: int) -> Result:
    rng, degrees = np.random.default_rng(seed), np.diff(graph.known.indptr)
    steps = [rng.permutation(np.tile(np.flatnonzero(degrees), 10))]
    for _ in range(79):
        steps.append(
            graph.known.indices[graph.known.indptr[steps[-1]] + rng.integers(degrees[steps[-1]])]
        )
    walks = np.array(list(map(str, range(len(degrees)))), dtype=object)[np.stack(steps, 1)].tolist()
    settings = {"vector_size": 128, "window": 10, "sg": 1, "epochs": 1, "min_count": 0}
    wv = Word2Vec(walks, seed=seed, workers=threads, **settings).wv
    rows = [wv.get_index(str(node), 0) for node in range(len(degrees))]
    return _by_cosine(graph, wv.vectors[rows] * (degrees > 0)[:, None])


def _pecanpy(graph: Graph, seed: int, threads: int) -> Result:
    sys.modules["nptyping"] = MagicMock()  # It fails on NumPy 2, and serves only for annotations.
    from pecanpy.pecanpy import FirstOrderUnweighted

    walker = FirstOrderUnweighted(workers=threads, random_state=seed)
    walker.set_node_ids(list(map(str, range(len(graph.labels)))))
    walker.indptr, walker.indices = (
        a.astype("u4") for a in (graph.known.indptr, graph.known.indices)
    )
    walker.data = graph.known.data.astype(np.float32)
    return _by_cosine(graph, walker.embed())


def _fastrp(graph: Graph, seed: int, _threads: int) -> Result:
    from fastrp import FastRP

    model = FastRP(dim=128, weights=[0.0, 0.0, 1.0, 4.0], seed=seed)
    return _by_cosine(graph, model.fit_transform(sparse.csr_matrix(graph.known)))


def _adamic_adar(graph: Graph, _seed: int, _threads: int) -> Result:
    shared = sparse.diags_array(1 / np.log(graph.known.sum(axis=1).clip(min=2))) @ graph.known
    return dict, lambda node: _best(graph, node, (graph.known[[node]] @ shared).toarray()[0])


def _f1(graph: Graph, vectors: Array, share: float, seed: int) -> float:
    nodes = np.random.default_rng(seed).permutation(np.flatnonzero(np.diff(graph.known.indptr)))
    (train, test), vectors = np.split(nodes, [int(share * len(nodes))]), unit_length(vectors)
    known, new, scores = vectors[train], vectors[test], np.full(graph.labels[test].shape, -np.inf)
    for label in np.flatnonzero(graph.labels[train].any(axis=0)):
        fitted = LogisticRegression(C=10, max_iter=300).fit(known, graph.labels[train, label])
        scores[:, label] = fitted.decision_function(new)
    wanted = graph.labels[test]
    chosen = (-scores).argsort().argsort() < wanted.sum(axis=1, keepdims=True)
    return float(100 * (chosen & wanted).sum() / wanted.sum())


def _score(graph: Graph, result: Result) -> dict[str, list[float]]:
    forms, recommend = result
    able = np.flatnonzero(np.diff(graph.known.indptr) * np.diff(graph.held.indptr))
    asked = np.random.default_rng(0).permutation(able)[:1000].tolist()
    wanted = [set(graph.held[[node]].indices) for node in asked]
    found = sum(len(own.intersection(recommend(n))) for n, own in zip(asked, wanted, strict=True))
    links = 100 * found / sum(min(len(own), 10) for own in wanted)
    return {
        form: [np.mean([_f1(graph, v, 0.1, s) for s in range(3)]), _f1(graph, v, 0.5, 0), links]
        for form, v in forms().items()
    } or {"": [np.nan, np.nan, links]}


def _planted(nodes: int, threads: int) -> list[object]:
    usage = measure([sys.executable, "-c", _PLANTED, nodes, threads])
    return [f"{nodes:,}", f"{10 * nodes:,}", *usage.output.split(), round(usage.megabytes)]


if __name__ == "__main__":
    contest = Contest(__doc__, planted={"type": int, "nargs": "+", "metavar": "NODES"})
    if sizes := contest.arguments.planted:
        header = ["Edges", "Seconds", "Neighbours in the same community, %", "Peak MB"]
        print_table("Nodes", header, (_planted(n, contest.arguments.threads) for n in sizes))
        sys.exit()
    titles = "Wiki", "LastFM", "BlogCatalog"
    sets = {title: _read(contest.space.data / "graphs" / title.lower()) for title in titles}
    methods = {"BioGraph": _biograph, "DeepWalk": _deepwalk, "Adamic-Adar": _adamic_adar}
    optional = {"FastRP": _fastrp, "PecanPy": _pecanpy}
    methods |= {name: method for name, method in optional.items() if find_spec(name.lower())}
    contest.report(sets, methods, _score, ["F1 at 10%", "F1 at 50%", "links"])
