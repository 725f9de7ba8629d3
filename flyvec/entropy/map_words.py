"""Which words a map shows, which get their labels first, and which share a colour."""

import logging
from collections.abc import Iterable

import numpy as np

from flyvec.embedding.editing import select
from flyvec.errors import QueryError, SettingsError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Array, Floats, Ids, Ints, highest, unit_length
from flyvec.numeric.kmeans import member_sums, nearest
from flyvec.numeric.neighbours import nearest_neighbours
from flyvec.runtime.checks import whole_number
from flyvec.runtime.threads import Pool

logger = logging.getLogger(__name__)

#: Finding neighbours takes time in the square of the words, and a page holds them all.
MOST_WORDS = 100_000
#: By default a map has the words of highest `topicality` among so many of the most frequent.
_DEFAULT_WORDS, _CANDIDATES = 2000, 8000
_MOST_CLUSTERS = 48
#: A word's priority for a label is its topicality, less this times the logarithm of its rank.
_RARITY = 0.03


def chosen_rows(
    wv: KeyedHashes, words: int | Iterable[str] | None, centres: list[int], neighbours: int
) -> Ints:
    """The rows of the words to draw, for `WordMap`'s arguments. `centres` are those of `around`."""
    rows: Iterable[int] = ()
    if isinstance(words, Iterable):
        rows = known_rows(wv, words)
    elif words is not None:
        rows = range(min(whole_number("words", words, 3), len(wv)))
    elif not centres:
        frequent = KeyedHashes(select(wv.model, np.arange(min(_CANDIDATES, len(wv)))))
        rows = np.flatnonzero(highest(topicality(frequent), _DEFAULT_WORDS)).tolist()
    near = wv.most_similar_batch(centres, topn=neighbours) if centres else []
    others = (wv.key_to_index[word] for own in near for word, _ in own)
    distinct = np.array(list(dict.fromkeys([*centres, *rows, *others])), dtype=np.int64)
    if not 3 <= len(distinct) <= MOST_WORDS:
        raise SettingsError(
            f"the map would have {len(distinct):,} words; choose from 3 to {MOST_WORDS:,}"
        )
    return distinct


def known_rows(wv: KeyedHashes, words: Iterable[str]) -> list[int]:
    """The distinct rows of `words`, or of one word. Unknown ones are left out, with a warning."""
    listed = [words] if isinstance(words, str) else list(words)
    if odd := [word for word in listed if not isinstance(word, str)]:
        raise QueryError(f"{odd[0]!r:.60} is not a word; pass strings")
    unknown = [word for word in listed if word not in wv]
    if unknown and len(unknown) == len(listed):
        wv.get_index(unknown[0])  # It raises, and suggests other words.
    if unknown:
        logger.warning("the map leaves out unknown words (%d): %.200r", len(unknown), unknown)
    return list(dict.fromkeys(wv.get_index(word) for word in listed if word in wv))


def topicality(wv: KeyedHashes) -> Array:
    """How well each word stands for a topic: its mean similarity to its nearest words.

    That is low for "the" and "has". Numbers and initials have close neighbours and tell little, so
    theirs is halved.
    """
    near = wv.most_similar_batch(wv.index_to_key, topn=10)
    similarities = np.array([[score for _, score in own] for own in near]).mean(axis=1)
    letters = np.array([sum(map(str.isalpha, word)) + (not word.isascii()) for word in wv])
    scores: Array = np.where(letters >= 2, similarities, similarities / 2)
    return scores


def label_order(shown: KeyedHashes, rows: Ints, clusters: Ids, centres: int) -> tuple[Ints, int]:
    """The order in which words get labels, and the number of clusters, whose titles come first.

    `shown` holds the map's words, and `rows` their rows in the whole model. The first `centres`
    of them are the words of `around`.
    """
    priority = topicality(shown) - _RARITY * np.log(rows + 1000)
    priority[:centres] = np.inf
    order = np.argsort(-priority, kind="stable")
    is_title = np.zeros(len(order), dtype=bool)
    is_title[np.unique(clusters[order], return_index=True)[1]] = True
    return np.append(order[is_title], order[~is_title]), int(is_title.sum())


def cluster(hashes: Floats, points: Floats, centres: int) -> Ids:
    """Cluster words around the first `centres` of them or, if those are under two, by k-means."""
    with Pool(1) as pool:
        if centres > 1:
            clusters = nearest(hashes, hashes[:centres], pool)
            clusters[:centres] = range(centres)
            return clusters
        # Each word is averaged with those around it on the map, so that a cluster hangs together.
        vectors = unit_length(hashes - hashes.mean(axis=0))
        near, _ = nearest_neighbours(points, int(np.clip(len(points) // 20, 1, 12)), pool)
        for _ in range(3):
            vectors = unit_length(sum((vectors[column] for column in near.T), vectors))
        means = vectors[_spread(points, min(round(len(points) ** 0.5), _MOST_CLUSTERS))]
        for _ in range(10):
            means = unit_length(member_sums(vectors, means, pool)[0])
        return np.unique(nearest(vectors, means, pool), return_inverse=True)[1].astype(np.int32)


def _spread(points: Floats, count: int) -> list[int]:
    """`count` points by farthest-first traversal, so that each island of the map gets one."""
    chosen, distances = [0], np.full(len(points), np.inf)
    while len(chosen) < count:
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(distances.argmax()))
    return chosen
