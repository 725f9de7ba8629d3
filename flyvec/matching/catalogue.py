"""Texts by row number: hashes propose candidates, and the exact similarity judges them."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from flyvec.embedding.spelling.features import Features, texts_at_once
from flyvec.embedding.spelling.folding import fold
from flyvec.numeric.arrays import Array, Codes, row_blocks
from flyvec.numeric.bits import overlaps
from flyvec.runtime.progress import Report, Stage, silent
from flyvec.search.hamming import HammingSearch

#: Chosen on generated duplicates; docs/benchmarks.md has its precision and recall.
DUPLICATE_THRESHOLD = 0.8
_SPELLING = 0.7
#: How many candidates a search judges at least, and how many for each match that it wants.
_CANDIDATES, _CANDIDATES_A_MATCH = 50, 3
#: A possible duplicate is compared with the groups of so many earlier texts.
_EARLIER = 8
_FORMS_AT_ONCE = 1 << 14

#: A row, and its similarity.
Found = tuple[int, float]


class Catalogue:
    """A list of texts. Those with one folded form share a hash, so copies cost next to nothing.

    One thread may append while others search.
    """

    def __init__(self, features: Features) -> None:
        self.features = features
        self.texts: list[str] = []
        #: The distinct forms but the empty one, in the order of their hashes.
        self._forms: list[str] = []
        #: Each form's first row, and its later rows if it has any.
        self._first: dict[str, int] = {}
        self._copies: dict[str, list[int]] = {}
        self._hashes = HammingSearch(features.model.units)

    def hashed(self, texts: Sequence[str], report: Report = silent) -> tuple[list[str], Codes]:
        """The forms and hashes of `texts`."""
        stage, forms = Stage(report, "hashing", len(texts), "texts"), list(map(fold, texts))
        parts = [self._hashes.codes[:0]]
        for block in row_blocks(len(forms), _FORMS_AT_ONCE):
            parts.append(self.features.hashes(forms[block], _SPELLING))
            stage.advance(len(parts[-1]))
        return forms, np.concatenate(parts)

    def append(self, texts: Sequence[str], forms: Sequence[str], codes: Codes) -> None:
        """Add `texts`, with what `hashed` gave for them."""
        first, new = len(self.texts), []
        self.texts += texts
        for place, form in enumerate(forms):
            if form in self._first:
                self._copies.setdefault(form, []).append(first + place)
            elif form:
                self._first[form] = first + place
                new.append(place)
        self._forms += map(forms.__getitem__, new)
        self._hashes.append(codes[new])

    def only(self, stays: Array) -> "Catalogue":
        """A new catalogue of the rows at which `stays` is true."""
        numbers = np.full(len(stays), -1)
        for number, form in enumerate(self._forms):
            for row in self._rows(form):
                numbers[row] = number
        forms, kept = [*self._forms, ""], numbers[stays]
        codes = np.pad(self._hashes.codes, ((0, 1), (0, 0)))[kept]
        smaller = Catalogue(self.features)
        smaller.append(list(itertools.compress(self.texts, stays)), [forms[n] for n in kept], codes)
        return smaller

    def search(
        self, texts: Sequence[str], topn: int | None, threshold: float, count: int = _CANDIDATES
    ) -> Iterator[list[Found]]:
        """For each text, the best `topn` rows that reach `threshold`. Ties go to early rows."""
        count = max(count, _CANDIDATES_A_MATCH * (topn or 0))
        at_once = 16 * texts_at_once(self._forms[-1000:], 64) // count + 1
        for block in row_blocks(len(texts), min(at_once, texts_at_once(texts, 64))):
            forms, codes = self.hashed(texts[block])
            nearest = self._hashes.nearest(codes, count, len(self._hashes.codes), None)
            candidates = [[self._forms[number] for number in best] for best, _, _ in nearest]
            compare = self.features.comparer([*forms, *itertools.chain(*candidates)])
            for form, near in zip(forms, candidates, strict=True):
                if form in self._first and form not in near:  # Many texts may have its hash.
                    near.append(form)
                scores = dict(zip(near, compare(form, near), strict=True)) if form else {}
                passed = [other for other, score in scores.items() if score >= threshold]
                may_lack_some = count < min(_CANDIDATES_A_MATCH * len(passed), len(self._forms))
                if topn is None and may_lack_some:
                    yield from self.search([form], None, threshold, 4 * count)
                else:
                    passed.sort(key=lambda other: (-scores[other], self._first[other]))
                    found = [(row, scores[f]) for f in passed[:topn] for row in self._rows(f, topn)]
                    yield sorted(found, key=lambda match: (-match[1], match[0]))[:topn]

    def twins(self, threshold: float, report: Report = silent) -> dict[int, Found]:
        """For each row that repeats an earlier one, the first row of its group.

        A text joins the group whose first text is most like it. As it is never judged by a later
        member, a group cannot grow into a chain.
        """
        codes, forms = self._hashes.codes, self._forms
        stage = Stage(report, "comparing", len(codes), "texts")
        # Texts that reach the threshold nearly always have hashes that overlap by this much.
        least = (0.75 * threshold - 0.05) * self.features.model.hash_length
        leaders, scores = list(range(len(codes))), [1.0] * len(codes)
        for block, best in self._hashes.earlier(codes, _EARLIER, quick=threshold >= 0.75):
            own = np.arange(block.start, block.stop)[:, None]
            is_near = (best < own) & (overlaps(codes[best], codes[own]) >= least)
            # Each line has a form's number, and its candidates. Itself fills the other places.
            lines = np.hstack([own, np.where(is_near, best, own)])[is_near.any(axis=1)]
            compare = self.features.comparer([forms[leaders[n]] for n in np.unique(lines)])
            for number, *near in lines.tolist():
                firsts = sorted({leaders[other] for other in near} - {number})
                found = compare(forms[number], [forms[first] for first in firsts])
                if max(found) >= threshold:
                    leaders[number], scores[number] = firsts[found.index(max(found))], max(found)
            stage.advance(len(best))
        twins = {}
        for form, leader, score in zip(forms, leaders, scores, strict=False):
            if form != forms[leader] or form in self._copies:
                kept = self._first[forms[leader]]
                twins.update({row: (kept, score) for row in self._rows(form) if row != kept})
        return dict(sorted(twins.items()))

    def _rows(self, form: str, most: int | None = None) -> list[int]:
        """The first row that has `form`, and at `most` so many of the later ones."""
        return [self._first[form], *self._copies.get(form, [])[:most]]
