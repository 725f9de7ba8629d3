"""Recommending MovieLens films, beside gensim's skip-gram, item-to-item cosines and popularity."""

import csv
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from gensim.models import Word2Vec

from flyvec import BioWord, Records
from flyvec.numeric.arrays import Array, ranked, unit_length
from tools.harness import THREADS, Workspace, print_table

_LIKED, _MIN_COUNT, _TOPN = 4.0, 5, 10
#: How many of the most liked films may be recommended.
_CANDIDATES = (None, 200)

Users = list[list[str]]
#: From the users' films, the films to place and a seed: a unit-length row for each film.
Method = Callable[[Users, list[str], int], Array]


def _flyvec(users: Users, films: list[str], seed: int) -> Array:
    return unit_length(BioWord(Records(users), seed=seed, workers=THREADS).wv[films])


def _skip_gram(users: Users, films: list[str], seed: int) -> Array:
    model = Word2Vec(users, sg=1, window=50, epochs=20, seed=seed, workers=THREADS)
    return unit_length(model.wv[films])


def _cosines(users: Users, films: list[str], _seed: int) -> Array:
    return unit_length(_likes(users, films).T)


def _likes(users: Users, films: list[str]) -> Array:
    return np.array([[film in own for film in films] for own in map(set, users)])


def _precision(scores: Array, known: Array, wanted: Array, candidates: int | None) -> float:
    """The percentage of the recommended films that a user liked."""
    open_scores = np.where(known, -np.inf, scores)[:, :candidates]
    pairs = zip(open_scores, wanted, strict=True)
    return 100 * float(np.mean([own[ranked(row, _TOPN)] for row, own in pairs if own.any()]))


def _trial(users: Users, method: Method | None, seed: int) -> list[float]:
    """Hold out a fifth of each user's films. Without a `method`, recommend the most liked."""
    rng = np.random.default_rng(seed)
    shuffled = [rng.permutation(own).tolist() for own in users]
    kept = [own[len(own) // 5 :] for own in shuffled]
    counts = Counter(film for own in kept for film in own)
    films = [film for film, count in counts.most_common() if count >= _MIN_COUNT]
    known = _likes(kept, films)
    wanted = _likes(shuffled, films) & ~known
    start = time.perf_counter()
    vectors = method(kept, films, seed) if method else None
    seconds = time.perf_counter() - start
    scores = known.sum(axis=0) if vectors is None else known @ vectors @ vectors.T
    return [seconds, *(_precision(scores, known, wanted, most) for most in _CANDIDATES)]


def _rows(space: Workspace, seeds: int) -> Iterator[list[object]]:
    liked = defaultdict(list)
    with open(space.data / "movielens" / "ratings.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if float(row["rating"]) >= _LIKED:
                liked[row["userId"]].append(row["movieId"])
    users = list(liked.values())
    BioWord(Records(users))  # Loads the kernels.
    methods = {
        "flyvec hashes": _flyvec,
        "gensim skip-gram, window 50, 20 epochs": _skip_gram,
        "cosines between films' sets of users": _cosines,
        "the most liked films": None,
    }
    for name, method in methods.items():
        seconds, *scores = np.mean([_trial(users, method, s + 1) for s in range(seeds)], axis=0)
        yield [name, f"{seconds:.2f}", *scores]


if __name__ == "__main__":
    parser = Workspace.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    header = ["Training seconds", "Precision at 10", "Among the 200 most liked"]
    print_table("MovieLens", header, _rows(Workspace(arguments), arguments.seeds))
