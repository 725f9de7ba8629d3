"""Blending by affixes: a word's vector takes in those of its inflections, derivations and parts.

Two words that share a stem differ by a *rule*, such as -ed/-ing or c-/m-. The corpus vouches for
a rule if the vectors of its pairs tend to agree (Soricut and Och 2015), so no language is built in.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.binarisation import quantised
from flyvec.embedding.subwords import is_spelled, trust
from flyvec.numeric.arrays import Array, Ints, offsets_of, row_blocks, unit_length
from flyvec.numeric.kmeans import add_rows
from flyvec.runtime.threads import Pool

Hashes = NDArray[np.uint64]
#: Each word's vector before any blending, and from 0 to 1 how far that can be relied on.
Evidence = tuple[NDArray[np.int8], Array]

#: For endings and for beginnings: the reading direction, the shortest stem, the longest affix.
_SIDES = (1, 3, 6), (-1, 4, 4)
#: A word seen this often takes half as much from its relatives as a word never seen.
_HALF_COUNT = 1000
#: A word is paired with this many of the most frequent words of each stem.
_PARTNERS = 12
#: A rule needs this many pairs, and its mean cosine counts as many more pairs of cosine 0.
_FEWEST_PAIRS = 3
#: The share of a pair's own cosine in its score, if it is below its rule's mean or above it.
#: A low one tells a false friend, such as corn and corner.
_OWN_BELOW, _OWN_ABOVE = 0.7, 0.25
#: A pair's weight rises from 0 to 1 between these scores.
_UNRELATED, _RELATED = 0.12, 0.4
#: A pair takes nothing from its rule unless its own cosine is above this, and all once it is so
#: much higher.
_LEAST_COSINE, _AGREEING = 0.07, 0.1
#: The least cosine of rare words, by the shorter one's letters. Short words often match by chance,
#: while long ones are relatives though their few contexts differ.
_LETTERS, _LEAST_IF_RARE = (3, 4, 5, 6), (0.18, 0.1, -0.1, -0.15)
#: A rare word has little else to go by, so it finds its pairs' scores higher by up to this.
_RARE_BONUS = 0.09
#: A word gives with its full weight once its `trust` is one over this.
_GIVERS_TRUST = 4
#: Added to the length of the relatives' sum before dividing, so that a short sum stays short.
_DAMPING = 0.4
#: Words are paired in this many groups, by their first letter, which bounds the memory.
_GROUPS = 8
_PAIR = np.dtype([("rows", np.int32, 2), ("rule", np.uint64), ("stem", np.uint8)])


def share(counts: Ints) -> Array:
    """How much words with these `counts` take from their relatives: the rarer, the more."""
    return _HALF_COUNT / (_HALF_COUNT + counts)


class Affixes:
    """The pairs of words that differ by an affix, or of which one holds the other."""

    def __init__(self, words: Sequence[str], counts: Ints) -> None:
        self._trust, self._shares = trust(counts), share(counts)
        self._lengths = np.fromiter(map(len, words), np.int32)
        spelled = [
            row for row in np.argsort(-counts, kind="stable").tolist() if is_spelled(words[row])
        ]
        found, numbered = [], 0
        for direction, *limits in _SIDES:
            turned = [words[row][::direction] for row in spelled]
            groups = np.array([ord(word[0]) % _GROUPS for word in turned])
            parts = []
            for places in (np.flatnonzero(groups == group) for group in range(_GROUPS)):
                parts.append(_pairs([turned[place] for place in places.tolist()], *limits))
                parts[-1]["rows"] = np.take(spelled, places[parts[-1]["rows"]])
            pairs = np.concatenate(parts)
            _, rules, sizes = np.unique(pairs["rule"], return_inverse=True, return_counts=True)
            # Compounds seldom recur as a rule. They are judged with those of an equally long part.
            common = sizes[rules] >= _FEWEST_PAIRS
            rules = numbered + np.where(common, rules, len(sizes) + pairs["stem"].astype(int))
            kept = common | (pairs["stem"] > 0)
            found.append((pairs["rows"][kept], rules[kept]))
            numbered += len(sizes) + 256
        self._pairs, self._rules = (np.concatenate(part) for part in zip(*found, strict=True))

    def blend(
        self,
        vectors: NDArray[np.int8],
        pool: Pool,
        portions: Array | None = None,
        evidence: Evidence | None = None,
    ) -> None:
        """Add to each vector its word's `share` of its relatives' mean, times its `portions`.

        The `evidence` for the rules is by default the `vectors` themselves.
        """
        portions = np.ones(len(vectors)) if portions is None else portions
        rows = np.flatnonzero(portions)
        shares = (self._shares * portions)[rows].astype(np.float32)
        witnesses, trusts = evidence or (vectors, self._trust)
        scores, agreement = self._scores(witnesses, trusts, pool)
        related = (scores > _UNRELATED - _RARE_BONUS) & (agreement > 0)
        pairs, scores = self._pairs[related], np.tile(scores[related], 2)
        takers, givers = pairs.T.ravel(), pairs[:, ::-1].T.ravel()
        scores += _RARE_BONUS * (1 - self._trust[takers])
        weights = np.interp(scores, [_UNRELATED, _RELATED], [0, 1]) ** 2
        weights *= np.tile(agreement[related], 2)
        weights *= np.minimum(_GIVERS_TRUST * self._trust[givers], 1)
        order = np.flatnonzero((weights > 0) & (portions[takers] > 0))
        order = order[np.argsort(takers[order], kind="stable")]
        places = np.searchsorted(rows, takers[order]).astype(np.int32)
        givers, weights = givers[order], weights[order].astype(np.float32)

        def blended(block: slice) -> NDArray[np.int8]:
            own = slice(*np.searchsorted(places, [block.start, block.stop]))
            sums = np.zeros((block.stop - block.start, vectors.shape[1]), dtype=np.float32)
            relatives = unit_length(vectors[givers[own]])
            relatives *= weights[own, None]
            add_rows(relatives, places[own] - np.int32(block.start), sums)
            sums *= (shares[block] / (np.linalg.norm(sums, axis=1) + _DAMPING))[:, None]
            return quantised(sums + unit_length(vectors[rows[block]]))

        vectors[rows] = np.concatenate(list(pool.map(blended, row_blocks(len(rows), 512))))

    def _scores(
        self, vectors: NDArray[np.int8], evidence: Array, pool: Pool
    ) -> tuple[Array, Array]:
        """For each pair, a score, and from 0 to 1 how far its words' own contexts agree.

        The score is its rule's mean cosine, moved towards its own as far as that is `evidence`.
        """
        scales = 1 / np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype="f4")).clip(min=1)
        first, second = self._pairs.T
        cosines = scales[first] * scales[second]

        def multiply(block: slice) -> None:
            some, others = (vectors[rows[block]].astype(np.float32) for rows in (first, second))
            cosines[block] *= np.einsum("ij,ij->i", some, others)

        pool.run(multiply, row_blocks(len(cosines), 2048))
        trusts, rules = np.minimum(evidence[first], evidence[second]), self._rules
        means = np.bincount(rules, trusts * cosines) / (np.bincount(rules, trusts) + _FEWEST_PAIRS)
        surplus = (cosines - means[rules]) * trusts
        scores: Array = means[rules] + surplus * np.where(surplus < 0, _OWN_BELOW, _OWN_ABOVE)
        least = np.interp(self._lengths[self._pairs].min(axis=1), _LETTERS, _LEAST_IF_RARE)
        least += (_LEAST_COSINE - least).clip(min=0) * trusts
        return scores, ((cosines - least) / _AGREEING).clip(0, 1)


def _pairs(words: list[str], shortest_stem: int, longest_ending: int) -> Array:
    """The pairs of `words` that part after a stem, each with a hash of its two endings.

    Where one word is the stem, the other's ending may have any length, and "stem" has the stem's.
    """
    # Each word ends in a 0, so that each letter starts an ending, and the 0 the empty one.
    text = "\0".join([*words, ""])
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    offsets = offsets_of([len(word) + 1 for word in words])
    rows = np.repeat(np.arange(len(words)), np.diff(offsets))
    before = np.arange(len(letters)) - offsets[rows]
    after = offsets[rows + 1] - 1 - np.arange(len(letters))
    stems, endings = (_running_hash(letters, place) for place in (before, after))
    stems, endings = stems[:-1] - stems[offsets[rows]], endings[offsets[rows + 1]] - endings[:-1]
    cuts = np.flatnonzero(before >= shortest_stem)
    # By stem, and within one the bare stem first, and then by frequency. Each cut takes the low
    # bits of its stem's hash, since sorting numbers is far faster than finding their order.
    bits = len(letters).bit_length()
    keys = (stems[cuts] >> bits + 1 << 1 | (after[cuts] > 0)) << bits | cuts.astype(np.uint64)
    keys.sort()
    cuts, stems = (keys & (1 << bits) - 1).astype(np.int64), keys >> bits + 1
    kept = (after[cuts] <= longest_ending) | (after[cuts[_run_starts(stems)]] == 0)
    cuts, starts = cuts[kept], _run_starts(stems[kept])
    partners = np.minimum(np.arange(len(cuts)) - starts, _PARTNERS)
    places = np.repeat(starts - offsets_of(partners)[:-1], partners) + np.arange(partners.sum())
    first, second = cuts[places], np.repeat(cuts, partners)
    short = np.maximum(after[first], after[second]) <= longest_ending
    wanted = (letters[first] != letters[second]) & (short | (after[first] == 0))
    first, second = first[wanted], second[wanted]
    pairs = np.empty(len(first), dtype=_PAIR)
    pairs["rows"] = np.stack([rows[first], rows[second]], axis=1)
    pairs["rule"] = _scrambled(endings[first]) + _scrambled(endings[second])
    pairs["stem"] = np.minimum(before[first], 10) * (after[first] == 0)
    return pairs


def _run_starts(values: Array) -> Ints:
    """For each of the sorted `values`, the place of the first that equals it."""
    starts = np.flatnonzero(np.diff(values, prepend=values[:1] + np.uint64(1)))
    return np.repeat(starts, np.diff(starts, append=len(values)))


def _running_hash(letters: Hashes, places: Array) -> Hashes:
    """Sums from 0 on, whose differences are hashes of runs of `letters` at their `places`."""
    terms = _scrambled(letters << np.uint64(8) | places.astype(np.uint64))
    return np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])


def _scrambled(values: Hashes) -> Hashes:
    for _ in range(2):
        values = values * np.uint64(0x9E3779B97F4A7C15)
        values ^= values >> np.uint64(32)
    return values
