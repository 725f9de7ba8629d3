"""`wv.recommend` beside EASE, cosines between items' sets of users, and popularity.

A random fifth of each user's distinct items is held out. The score is NDCG at 10, x 100, over up to
2,000 users. A MovieLens user's items are the films that they gave 4 stars or more.
"""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from flyvec import BioWord, Records
from flyvec.numeric.arrays import Array, ranked
from tools.contest import Contest, read_pairs

_DISCOUNTS = 1 / np.log2(np.arange(2, 12))
#: From a user's items to the ten best others.
Recommend = Callable[[list[int]], Iterable[int]]


class Users(NamedTuple):
    known: list[list[int]]
    held: list[set[int]]
    #: Users by items.
    table: Any


def _split(pairs: Array) -> Users:
    rng, items = np.random.default_rng(1), np.unique(pairs[:, 1], return_inverse=True)[1]
    by_user = defaultdict(set)
    for user, item in zip(pairs[:, 0].tolist(), items.tolist(), strict=True):
        by_user[user].add(item)
    shuffled = [rng.permutation(sorted(own)).tolist() for own in by_user.values()]
    known = [own[len(own) // 5 :] for own in shuffled]
    cells = np.array([(user, item) for user, own in enumerate(known) for item in own])
    shape = len(known), items.max() + 1
    table = sparse.csr_array((np.ones(len(cells), np.float32), tuple(cells.T)), shape=shape)
    return Users(known, [set(own[: len(own) // 5]) for own in shuffled], table)


def _liked_films(path: Path) -> Array:
    with open(path, encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if float(row["rating"]) >= 4]
    return np.array([(row["userId"], row["movieId"].zfill(9)) for row in rows])


def _by_scores(scores: Callable[[list[int]], Array]) -> Recommend:
    def recommend(items: list[int]) -> Array:
        own = np.array(scores(items), dtype=np.float64)
        own[items] = -np.inf
        return ranked(own, 10)

    return recommend


def _flyvec(users: Users, seed: int, threads: int) -> Recommend:
    records = Records(list(map(str, own)) for own in users.known)
    wv = BioWord(records, seed=seed, workers=threads).wv
    return lambda own: (
        [int(k) for k, _ in wv.recommend(own)] if any(str(i) in wv for i in own) else []
    )


def _ease(penalty: float, users: Users, _seed: int, _threads: int) -> Recommend:
    """Steck 2019, Embarrassingly shallow autoencoders for sparse data."""
    gram = (users.table.T @ users.table).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    weights = linalg.inv(gram, overwrite_a=True, check_finite=False)
    weights /= -weights.diagonal().copy()
    return _by_scores(lambda items: weights[items].sum(axis=0))


def _cosines(users: Users, _seed: int, _threads: int) -> Recommend:
    table = users.table @ sparse.diags_array(users.table.sum(axis=0).clip(min=1) ** -0.5)
    cosines = (table.T @ table).tocsr()
    return _by_scores(lambda items: cosines[items].sum(axis=0))


def _popularity(users: Users, _seed: int, _threads: int) -> Recommend:
    counts = users.table.sum(axis=0)
    return _by_scores(lambda _: counts)


def _score(users: Users, recommend: Recommend) -> dict[str, list[float]]:
    able = [user for user, held in enumerate(users.held) if held]
    gains = [
        _DISCOUNTS[np.flatnonzero([i in held for i in recommend(users.known[user])])].sum()
        / _DISCOUNTS[: len(held)].sum()
        for user in np.random.default_rng(0).permutation(able)[:2000]
        for held in [users.held[user]]
    ]
    return {"": [100 * float(np.mean(gains))]}


if __name__ == "__main__":
    contest = Contest(__doc__)
    data = contest.space.data
    pairs = {"MovieLens": _liked_films(data / "movielens" / "ratings.csv")}
    pairs |= {n: read_pairs(data / "records" / f"{n.lower()}.csv.xz") for n in ("LastFM", "Beauty")}
    methods = {
        "flyvec": _flyvec,
        **{f"EASE, penalty {penalty}": partial(_ease, penalty) for penalty in (50, 200)},
        "Item cosines": _cosines,
        "The most frequent items": _popularity,
    }
    contest.report({name: _split(own) for name, own in pairs.items()}, methods, _score, ["NDCG"])
