"""Scoring a model's hashes on benchmark files."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from flyvec.evaluation.analogies import score_analogies
from flyvec.evaluation.context_files import ContextPair
from flyvec.evaluation.pair_files import WordPair, read_word_pairs
from flyvec.evaluation.scores import Score, covered, evaluate
from flyvec.evaluation.statistics import Correlation, pearson, spearman
from flyvec.numeric.arrays import Array
from flyvec.numeric.bits import overlaps
from flyvec.queries.context import ContextHashing
from flyvec.queries.neighbours import NeighbourSearch
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.tables import narrowed
from flyvec.storage.text import read_lines


class HashJudge:
    """Judges pairs by overlap. Without regard to case, a word means its most frequent form."""

    def __init__(self, wv: ContextHashing, words: int | None = None, any_case: bool = True) -> None:
        self._wv, self._words = wv, len(wv) if words is None else min(words, len(wv))
        rows = range(self._words - 1, -1, -1) if any_case else ()
        self._by_capitals = {wv.index_to_key[row].upper(): row for row in rows}

    def row(self, word: str) -> int:
        row = self._by_capitals.get(word.upper())
        if row is None:
            row = self._wv.get_index(word if word in self._wv else narrowed(word), -1)
        return row if row < self._words else -1

    def similarities(self, pairs: Sequence[WordPair]) -> Array:
        rows = np.array([[self.row(pair.first), self.row(pair.second)] for pair in pairs])
        shared = overlaps(*self._wv.packed[rows.T]) / self._wv.hash_length
        return np.where(rows.min(axis=1) < 0, np.nan, shared)

    def in_context(self, pairs: Sequence[ContextPair], weight: float | None) -> Array:
        wv = self._wv
        known = np.array([min(self.row(p.first.word), self.row(p.second.word)) >= 0 for p in pairs])
        sentences, places = [], []
        for pair in (pair for pair, is_known in zip(pairs, known, strict=True) if is_known):
            for before, word, after in (pair.first, pair.second):
                start = wv.tokenize(before)
                sentences.append([*start, wv.index_to_key[self.row(word)], *wv.tokenize(after)])
                places.append(sum(token in wv for token in start))
        hashed = wv.hash_words_batch(sentences, weight)
        codes = hashed.packed[hashed.offsets[:-1] + np.array(places, dtype=int)]
        found = np.full(len(pairs), np.nan)
        found[known] = overlaps(codes[::2], codes[1::2]) / wv.hash_length
        return found


class Scoring(NeighbourSearch, ContextHashing):
    """Benchmarks."""

    def evaluate(
        self,
        file: Location,
        *,
        context_weight: float | None = None,
        tune_on: Location | None = None,
        encoding: str | None = None,
    ) -> Score:
        """Score a word-pair, SCWS or WiC file, with its coverage and a bootstrap interval.

        WiC's weight and threshold are chosen on `tune_on`: by default, `train.data.txt` beside it.
        """
        return evaluate(HashJudge(self), file, context_weight, tune_on, encoding)

    def evaluate_word_pairs(
        self,
        pairs: Location,
        delimiter: str | None = None,
        encoding: str | None = None,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Correlation, Correlation, float]:
        """As in gensim: Pearson, Spearman, and the percentage of pairs with an unknown word."""
        source = as_text(pairs)
        judged = read_word_pairs(read_lines(source, encoding), shown(source), delimiter)
        found = HashJudge(self, restrict_vocab, case_insensitive).similarities(judged)
        unknown = 100 * float(np.isnan(found).mean())
        found, gold = covered(
            np.nan_to_num(found) if dummy4unknown else found, judged, shown(source)
        )
        linear, ranked = (Correlation.of(f(found, gold), len(gold)) for f in (pearson, spearman))
        return linear, ranked, unknown

    def evaluate_word_analogies(
        self,
        analogies: Location,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[float, list[dict[str, Any]]]:
        """As in gensim: the share of analogies that `most_similar` solves, and each section's."""
        judge, source = HashJudge(self, restrict_vocab, case_insensitive), as_text(analogies)

        def solve(*question: str) -> bool | None:
            a, b, c, expected = rows = [judge.row(word) for word in question]
            if min(rows) < 0:
                return None
            found = self.most_similar([b, c], [a], topn=5, restrict_vocab=restrict_vocab)
            answers = [row for word, _ in found if (row := judge.row(word)) not in (a, b, c)]
            return answers[:1] == [expected]

        lines = read_lines(source)
        cased = (line.upper() if case_insensitive and line[0] != ":" else line for line in lines)
        return score_analogies(cased, shown(source), solve, dummy4unknown)
