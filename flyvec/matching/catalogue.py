"""Texts by row number: hashes propose candidates, and the exact similarity judges them."""

from collections.abc import Iterator, Sequence

import numpy as np

from flyvec.embedding.spelling.features import Features, texts_at_once
from flyvec.embedding.spelling.folding import fold
from flyvec.matching.differences import differ, numbers_and_signs, plain
from flyvec.matching.neighbours import earlier_neighbours
from flyvec.numeric.arrays import Array, Codes, row_blocks
from flyvec.runtime.progress import Report, Stage, silent
from flyvec.search.hamming import HammingSearch

#: Texts with no trigram in common stay below this similarity, unless their meanings are close.
RELATED = 0.05
_SPELLING = 0.7
#: How many candidates a search judges at least, and how many for each match that it wants.
_CANDIDATES, _CANDIDATES_A_MATCH = 50, 3
_TEXTS_AT_ONCE = 1 << 14
#: The similarity of texts that are not equal, but have the same folded form.
_ALMOST = 0.999999
#: If two texts `differ`, only a tenth of their similarity above this counts.
_DIFFERENT = 0.98

#: A row, and its similarity.
Found = tuple[int, float]


class Catalogue:
    """A list of texts. Equal ones share a key, which is their `plain` text, and a hash.

    One thread may append while others search.
    """

    def __init__(self, features: Features) -> None:
        self.features = features
        self.texts: list[str] = []
        #: The distinct keys but the empty one, in the order of their hashes, and their forms.
        self._keys: list[str] = []
        self._forms: list[str] = []
        #: Each key's first row, and its later rows if it has any.
        self._first: dict[str, int] = {}
        self._copies: dict[str, list[int]] = {}
        self._hashes = HammingSearch(features.model.units)

    def hashed(
        self, texts: Sequence[str], report: Report = silent
    ) -> tuple[list[str], list[str], Codes]:
        """The keys, folded forms and hashes of `texts`."""
        stage, keys = Stage(report, "hashing", len(texts), "texts"), list(map(plain, texts))
        forms, parts = list(map(fold, texts)), [self._hashes.codes[:0]]
        for block in row_blocks(len(forms), _TEXTS_AT_ONCE):
            parts.append(self.features.hashes(forms[block], _SPELLING))
            stage.advance(len(parts[-1]))
        return keys, forms, np.concatenate(parts)

    def append(self, texts: list[str], keys: list[str], forms: list[str], codes: Codes) -> None:
        """Add `texts`, with what `hashed` gave for them."""
        first, new = len(self.texts), []
        self.texts += texts
        for place, key in enumerate(keys):
            if key in self._first:
                self._copies.setdefault(key, []).append(first + place)
            elif key:
                self._first[key] = first + place
                new.append(place)
        self._keys += map(keys.__getitem__, new)
        self._forms += map(forms.__getitem__, new)
        self._hashes.append(codes[new])

    def only(self, rows: Array) -> "Catalogue":
        """A new catalogue of `rows`. An unfinished `append` does not harm the rows before it."""
        numbers = {row: number for number, key in enumerate(self._keys) for row in self._rows(key)}
        kept = [numbers.get(row, -1) for row in rows.tolist()]
        keys, forms = [*self._keys, ""], [*self._forms, ""]
        codes = np.pad(self._hashes.codes, ((0, 1), (0, 0)))[kept]
        texts, smaller = [self.texts[row] for row in rows.tolist()], Catalogue(self.features)
        smaller.append(texts, [keys[n] for n in kept], [forms[n] for n in kept], codes)
        return smaller

    def similarity(self, text: str, other: str) -> float:
        """The similarity of any two texts."""
        compare = self.features.comparer(forms := [fold(text), fold(other)])
        return _judged(plain(text), plain(other), *compare(forms[0], forms[1:]))

    def search(
        self, texts: Sequence[str], topn: int | None, threshold: float, count: int = _CANDIDATES
    ) -> Iterator[list[Found]]:
        """For each text, the best `topn` rows that reach `threshold`."""
        count = max(count, _CANDIDATES_A_MATCH * (topn or 0))
        at_once = 16 * texts_at_once(self._forms[-1000:], 64) // count + 1
        for block in row_blocks(len(texts), min(at_once, texts_at_once(texts, 64))):
            keys, forms, codes = self.hashed(asked := list(dict.fromkeys(texts[block])))
            nearest = self._hashes.nearest(codes, count, len(self._hashes.codes), None)
            near = [{self._keys[n]: self._forms[n] for n in best} for best, _, _ in nearest]
            compare = self.features.comparer([*forms, *(f for one in near for f in one.values())])
            answers = {}
            for text, key, form, others in zip(asked, keys, forms, near, strict=True):
                alike = zip(others.items(), compare(form, list(others.values())), strict=True)
                scores = {k: _judged(key, k, score) for (k, f), score in alike if form and f}
                scores |= {key: 1.0} if key in self._first else {}  # Many may have its hash.
                passed = {other: score for other, score in scores.items() if score >= threshold}
                may_lack_some = count < min(_CANDIDATES_A_MATCH * len(passed), len(self._keys))
                if topn is None and may_lack_some:
                    [answers[text]] = self.search([text], None, threshold, 4 * count)
                else:
                    answers[text] = self._ranked(text, passed, topn)
            yield from map(answers.__getitem__, texts[block])

    def _ranked(self, text: str, scores: dict[str, float], topn: int | None) -> list[Found]:
        """The best rows of the keys in `scores`. Ties go to `text` itself, then to early rows."""
        best = sorted(scores.items(), key=lambda item: (-item[1], self._first[item[0]]))[:topn]
        rows = ((row, s) for key, s in best for row in self._rows(key, None if s == 1 else topn))
        return sorted(rows, key=lambda m: (-m[1], self.texts[m[0]] != text, m[0]))[:topn]

    def twins(self, threshold: float, report: Report = silent) -> dict[int, Found]:
        """For each row that repeats an earlier one, in order, the first row of its group."""
        leaders = dict(self._leaders(threshold, report)) if threshold <= _ALMOST else {}
        twins = {}
        for key in {*leaders, *self._copies}:
            leader, score = leaders.get(key, (key, 1.0))
            kept = self._first[leader]
            twins.update({row: (kept, score) for row in self._rows(key) if row != kept})
        return dict(sorted(twins.items()))

    def _leaders(self, threshold: float, report: Report) -> Iterator[tuple[str, tuple[str, float]]]:
        """Each key that is near an earlier one, with its group's first key and their similarity.

        A text joins the group whose first text is most like it. As it is never judged by a later
        member, a group cannot grow into a chain.
        """
        codes, keys, forms = self._hashes.codes, self._keys, self._forms
        numbers: dict[tuple[str, ...], int] = {}
        signs = map(numbers_and_signs, keys[: len(codes)])
        classes = np.fromiter((numbers.setdefault(some, len(numbers)) for some in signs), np.int64)
        # Texts that reach the threshold nearly always have hashes that overlap by this much.
        least = max((0.75 * threshold - 0.05) * self.features.model.hash_length, 1)
        near = earlier_neighbours(codes, classes, least, report)
        doubtful, leaders = np.flatnonzero(near.max(axis=1) >= 0), list(range(len(codes)))
        for block in row_blocks(len(doubtful), texts_at_once(forms[-1000:], 64)):
            lines = np.column_stack([doubtful[block], near[doubtful[block]]])
            compare = self.features.comparer([forms[leaders[n]] for n in np.unique(lines)])
            for number, *others in lines.tolist():
                firsts = sorted({leaders[other] for other in others if other >= 0})
                scores = compare(forms[number], [forms[first] for first in firsts])
                for score, first in sorted(zip(scores, firsts, strict=True), key=lambda m: -m[0]):
                    if score >= threshold and not differ(keys[number], keys[first]):
                        leaders[number] = first
                        yield keys[number], (keys[first], min(score, _ALMOST))
                        break

    def _rows(self, key: str, most: int | None = None) -> list[int]:
        """The first row that has `key`, and at `most` so many of the later ones."""
        return [self._first[key], *self._copies.get(key, [])[:most]]


def _judged(key: str, other: str, score: float) -> float:
    """The similarity of two `plain` texts, whose folded forms have the similarity `score`."""
    if key == other:
        return float(key != "")
    if score > _DIFFERENT and differ(key, other):
        return round(_DIFFERENT + (score - _DIFFERENT) / 10, 6)
    return min(score, _ALMOST)
