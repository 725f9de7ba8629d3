"""Our `Word2Vec` beside gensim's: training, `most_similar`, and scores by `vector_size`."""

import functools
import sys
from collections.abc import Iterator

import gensim.models
import numpy as np

from flyvec.models import Word2Vec
from tools import peers
from tools.harness import CORPORA, THREADS, Workspace, best_times, measure, print_table

# As for gensim in `peers`, the time leaves out the import.
_TRAIN = """
import sys, time
from flyvec.models import Word2Vec
start = time.perf_counter()
Word2Vec(corpus_file=sys.argv[1], min_count=int(sys.argv[2]), workers=int(sys.argv[3]))
print(time.perf_counter() - start)
"""


def _training(space: Workspace, corpus: str, repeats: int) -> Iterator[list[object]]:
    command = [sys.executable, "-c", _TRAIN, space.tokens(corpus), CORPORA[corpus][2], THREADS]
    runs = [measure(command) for _ in range(repeats + 1)][1:]  # The first may compile.
    ours = sorted(usage._replace(seconds=float(usage.output)) for usage in runs)[repeats // 2]
    theirs = peers.train(space, "cbow", corpus, space.folder / "draft.bin")
    for name, usage in {"flyvec": ours, peers.TITLES["cbow"]: theirs}.items():
        yield [name, f"{usage.seconds:.2f}", usage.seconds / ours.seconds, round(usage.megabytes)]


def _queries(space: Workspace, corpus: str) -> Iterator[list[object]]:
    """Both classes hold the same vectors."""
    ours = Word2Vec(corpus_file=space.tokens(corpus), min_count=CORPORA[corpus][2]).wv
    words = np.random.default_rng(0).choice(ours.index_to_key, (100, 3)).tolist()
    questions = {
        "one word": lambda wv: [wv.most_similar(a) for a, _, _ in words],
        "an analogy": lambda wv: [wv.most_similar([a, b], [c]) for a, b, c in words],
    }
    tables: list[gensim.models.KeyedVectors] = [ours, ours.to_gensim()]
    for name, ask in questions.items():
        own, theirs = best_times(*(functools.partial(ask, wv) for wv in tables))
        yield [
            name,
            f"{len(ours):,}",
            f"{10 * own:.3f}",
            f"{10 * theirs:.3f}",
            f"{theirs / own:.2f}",
        ]


def _scores(space: Workspace, corpus: str, size: int, seeds: int, with_peer: bool) -> list[object]:
    options = {"corpus_file": space.tokens(corpus), "min_count": CORPORA[corpus][2]}
    tables = (Word2Vec(**options, vector_size=size, seed=seed + 1).wv for seed in range(seeds))
    judges = (peers.DenseJudge(wv.key_to_index, wv.vectors) for wv in tables)
    row: list[object] = [size, peers.word_pair_scores(space, *judges)[-1]]
    name = f"fair-{corpus}{'' if size == 100 else f'-{size}'}.bin"
    if not (with_peer or (space.folder / name).exists()):
        return [*row, "not trained"]
    file = space.made(name, lambda path: peers.train(space, "fair", corpus, path, vector_size=size))
    return [*row, peers.word_pair_scores(space, peers.DenseJudge.of_file(file))[-1]]


def main() -> None:
    parser = Workspace.parser(__doc__)
    tables = ["training", "queries", "scores"]
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--corpus", choices=CORPORA, default="small")
    parser.add_argument("--repeats", type=int, default=3, help="our runs, and our seeds")
    parser.add_argument("--sizes", nargs="+", type=int, default=[50, 100, 300])
    parser.add_argument("--cached", action="store_true", help="score only peers that are trained")
    arguments = parser.parse_args()
    space, corpus, repeats = Workspace(arguments), arguments.corpus, arguments.repeats
    if "training" in arguments.tables:
        header = ["Seconds", "Time / ours", "Peak MB"]
        print_table(f"Training, {corpus} corpus", header, _training(space, corpus, repeats))
    if "queries" in arguments.tables:
        header = ["Words", "Our ms", "gensim's ms", "Its time / ours"]
        print_table("most_similar", header, _queries(space, corpus))
    if "scores" in arguments.tables:
        rows = (_scores(space, corpus, n, repeats, not arguments.cached) for n in arguments.sizes)
        header = ["Mean Spearman: flyvec", peers.TITLES["fair"]]
        print_table(f"vector_size, {corpus} corpus", header, rows)


if __name__ == "__main__":
    main()
