"""`flyvec.entropy` beside gensim, scikit-learn and openTSNE, and against plain shelving."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import openTSNE
import sklearn.manifold
from scipy.spatial.distance import pdist
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from flyvec import LineSentence, Records
from flyvec.entropy import SNE, TSNE, LibraryLayout, SkipGram
from flyvec.queries.scoring import HashJudge
from tools import peers
from tools.harness import THREADS, WORD_PAIRS, Workspace, print_table


def _skip_gram(space: Workspace) -> Iterator[list[object]]:
    text = LineSentence(space.tokens("small"))
    SkipGram([["warm", "up"]] * 9)
    start = time.perf_counter()
    wv = SkipGram(text, workers=THREADS).wv
    seconds = time.perf_counter() - start
    judge = peers.DenseJudge(wv.key_to_index, wv.vectors)
    yield ["`SkipGram`", seconds, 1.0, *peers.word_pair_scores(space, judge)]
    yield ["its `to_hashes()`", "", "", *peers.word_pair_scores(space, HashJudge(wv.to_hashes()))]
    usage = peers.train(space, "skip-gram", "small", file := space.folder / "draft.bin")
    scores = peers.word_pair_scores(space, peers.DenseJudge.of_file(file))
    yield ["gensim skip-gram", usage.seconds, usage.seconds / seconds, *scores]


def _maps(space: Workspace, plot: Path | None) -> Iterator[list[object]]:
    with np.load(space.data / "mnist" / "mnist.npz") as file:
        images, labels = file["x"][-10_000:].astype(np.float32) / 255, file["y"][-10_000:]
    methods = {
        "flyvec TSNE": TSNE(workers=THREADS).fit_transform,
        "flyvec SNE": SNE(workers=THREADS).fit_transform,
        "scikit-learn": sklearn.manifold.TSNE(n_jobs=THREADS, random_state=1).fit_transform,
        "openTSNE": openTSNE.TSNE(n_jobs=THREADS, random_state=1).fit,
    }
    TSNE(steps=1).fit(images[:300])
    figure, panels = plt.subplots(1, len(methods), figsize=(12, 3.3), layout="constrained")
    times = []
    for panel, (name, method) in zip(panels, methods.items(), strict=True):
        start = time.perf_counter()
        points = np.asarray(method(images))
        times.append(time.perf_counter() - start)
        accuracy = cross_val_score(KNeighborsClassifier(10), points, labels, cv=10).mean()
        yield [name, times[-1], times[-1] / times[0], 100 * float(accuracy)]
        panel.scatter(*points.T, c=labels, cmap="tab10", s=1, linewidths=0)
        panel.set(title=name, xticks=[], yticks=[])
    if plot:
        figure.savefig(plot, dpi=90)


def _layouts(space: Workspace) -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    users = list(Records.from_csv(space.data / "movielens" / "ratings.csv"))
    films = dict(Counter(film for user in users for film in user).most_common(1000))
    rated = [[film for film in users[row] if film in films] for row in rng.permutation(len(users))]
    popularity = 1 / np.arange(1, 51) ** 0.5
    planted = [
        (50 * topic + rng.choice(50, 6, replace=False, p=popularity / popularity.sum())).tolist()
        for topic in rng.integers(20, size=10_000)
    ]
    for name, records in [("MovieLens", rated), ("20 planted topics", planted)]:
        for dimensions in (2, 3):
            held_out = len(records) // 5
            layout = LibraryLayout(dimensions).fit(records[held_out:])
            own, popular, random = layout.costs(records[:held_out]).values()
            closest = pdist(list(layout.positions.values())).min()
            numbers = (f"{number:.2f}" for number in (own, popular, random, closest))
            yield [f"{name}, {dimensions} dimensions", *numbers, 100 * (1 - own / popular)]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parts = ["layout", "maps", "skip-gram"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--plot", type=Path, help="draw the maps of MNIST here")
    arguments = parser.parse_args()
    space = Workspace(arguments)
    if "layout" in arguments.only:
        header = ["Layout", "By popularity", "Random", "Closest pair", "% below popularity"]
        print_table("Walk on held-out records", header, _layouts(space))
    if "maps" in arguments.only:
        header = ["Seconds", "Time / ours", "10-neighbour accuracy"]
        print_table("10,000 digits", header, _maps(space, arguments.plot))
    if "skip-gram" in arguments.only:
        header = ["Seconds", "Time / ours", *WORD_PAIRS, "Mean"]
        print_table("small corpus", header, _skip_gram(space))


if __name__ == "__main__":
    main()
