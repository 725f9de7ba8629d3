"""Libraries that are built on gensim, as they are and with `flyvec.models` in its place.

Their pins on NumPy and SciPy are older than they need, so install them without:

    pip install --no-deps node2vec pecanpy karateclub wefe
    pip install networkx numba-progress decorator python-louvain pygsp Levenshtein six plotly \\
        semantic_version
"""

import importlib
import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score

from tools.harness import Workspace, measure, print_table

_WALKS, _STEPS, _SIZE = 5, 40, 64
_PAIRS = [["she", "he"], ["her", "his"], ["woman", "man"], ["mother", "father"], ["girl", "boy"]]


def _swap_the_import() -> None:
    gensim = importlib.import_module("gensim")  # The libraries ask it for its version.
    for name in ("", ".word2vec", ".keyedvectors", ".doc2vec"):
        sys.modules[f"gensim.models{name}"] = importlib.import_module(f"flyvec.models{name}")
    vars(gensim)["models"] = sys.modules["gensim.models"]


def _accuracy(vectors: Any, labels: Any) -> float:
    """That of scikit-learn's default logistic regression, trained on a tenth and on a half."""
    splits = [ShuffleSplit(3, train_size=share, random_state=0) for share in (0.1, 0.5)]
    model = LogisticRegression(max_iter=1000)
    return 100 * float(np.mean([cross_val_score(model, vectors, labels, cv=s) for s in splits]))


def _graph(space: Workspace, name: str) -> tuple[Any, Any]:
    """The graph's largest component, with its nodes numbered from 0, and their labels."""
    import networkx as nx

    folder = space.data / "graphs" / name
    graph = nx.Graph(pd.read_csv(folder / "edges.csv.xz").to_numpy().tolist())
    nodes = sorted(max(nx.connected_components(graph), key=len))
    labels = pd.read_csv(folder / "labels.csv.xz").groupby("node")["label"].first()[nodes]
    numbered = nx.convert_node_labels_to_integers(graph.subgraph(nodes), ordering="sorted")
    return numbered, labels.to_numpy()


def _node2vec(graph: Any, labels: Any) -> float:
    from node2vec import Node2Vec
    from node2vec.edges import HadamardEmbedder

    walker = Node2Vec(graph, _SIZE, _STEPS, _WALKS, quiet=True, seed=1)
    wv = walker.fit(window=10, min_count=1, batch_words=4).wv  # As in its README.
    edges = HadamardEmbedder(wv.vectors_for_all(wv.index_to_key[:20]), quiet=True)
    assert len(edges.as_keyed_vectors()) == 210
    return _accuracy(wv[list(map(str, range(len(graph))))], labels)


def _pecanpy(graph: Any, labels: Any) -> float:
    sys.modules["nptyping"] = mock.MagicMock()  # It only annotates, and fails with NumPy 2.
    from pecanpy.pecanpy import FirstOrderUnweighted

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "edges")).write_text("".join(f"{a}\t{b}\n" for a, b in graph.edges))
        (walker := FirstOrderUnweighted()).read_edg(str(path), weighted=False, directed=False)
    return _accuracy(walker.embed(_SIZE, _WALKS, _STEPS), labels[list(map(int, walker.nodes))])


def _karateclub(name: str, **options: int) -> Callable[[Any, Any], float]:
    def score(graph: Any, labels: Any) -> float:
        method = getattr(importlib.import_module("karateclub"), name)(workers=1, **options)
        method.fit(graph.copy())
        return _accuracy(method.get_embedding(), labels)

    return score


def _graph2vec(graph: Any, labels: Any) -> float:
    """Tell generated graphs of four kinds apart, which have about as many edges."""
    import networkx as nx

    kinds = [
        lambda: nx.gnm_random_graph(30, 58),
        lambda: nx.barabasi_albert_graph(30, 2),
        lambda: nx.connected_watts_strogatz_graph(30, 4, 0.3),
        lambda: nx.connected_watts_strogatz_graph(30, 4, 0.8),
    ]
    method = importlib.import_module("karateclub").Graph2Vec(workers=1)
    method.fit(graphs := [kind() for kind in kinds * 150])
    assert method.infer(graphs[:3]).shape == (3, 128)
    return _accuracy(method.get_embedding(), np.arange(600) % 4)


def _wefe(space: Workspace) -> dict[str, float]:
    """WEAT of career and family words by gender, before and after hard debiasing."""
    from gensim.models import Word2Vec
    from wefe.datasets import load_weat
    from wefe.debias.hard_debias import HardDebias
    from wefe.metrics import WEAT
    from wefe.query import Query
    from wefe.word_embedding_model import WordEmbeddingModel

    words = load_weat()
    targets = [[male for _, male in _PAIRS], [female for female, _ in _PAIRS]]
    query = Query(targets, [words["career"], words["family"]])
    model = WordEmbeddingModel(Word2Vec(corpus_file=str(space.tokens("1m")), workers=1).wv)
    debias = HardDebias(verbose=False).fit(model, _PAIRS)
    models = {"before": model, "after": debias.transform(model, ignore=[*targets[0], *targets[1]])}
    return {
        f"WEFE: WEAT x 100 {when} debiasing": 100
        * float(WEAT().run_query(query, each, lost_vocabulary_threshold=0.6)["weat"])
        for when, each in models.items()
    }


_WALKING = {"walk_number": _WALKS, "walk_length": _STEPS}
_METHODS = {
    "node2vec": _node2vec,
    "pecanpy": _pecanpy,
    "karateclub DeepWalk": _karateclub("DeepWalk", **_WALKING),
    "karateclub Walklets": _karateclub("Walklets", **_WALKING),
    "karateclub Role2Vec": _karateclub("Role2Vec", walk_number=2, walk_length=20),
    "karateclub Graph2Vec": _graph2vec,
}


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--graph", choices=["wiki", "lastfm"], default="wiki")
    parser.add_argument("--only", choices=["gensim", "flyvec"], help="print its scores as JSON")
    parser.add_argument("--libraries", nargs="+", default=[""], help="the starts of their names")
    space = Workspace(arguments := parser.parse_args())
    if arguments.only is None:
        command = [sys.executable, "-m", "tools.bench_libraries", *sys.argv[1:], "--only"]
        runs = (measure([*command, name]).output for name in ("gensim", "flyvec"))
        theirs, ours = (json.loads(output.splitlines()[-1]) for output in runs)
        rows = ([name, theirs[name], ours[name]] for name in ours)
        print_table(f"Accuracy on {arguments.graph}", ["With gensim", "With flyvec"], rows)
        return
    if arguments.only == "flyvec":
        _swap_the_import()
    random.seed(1)
    graph, labels = _graph(space, arguments.graph)
    wanted = tuple(arguments.libraries)
    scores = {name: run(graph, labels) for name, run in _METHODS.items() if name.startswith(wanted)}
    print(json.dumps(scores | (_wefe(space) if "WEFE".startswith(wanted) else {})))


if __name__ == "__main__":
    main()
