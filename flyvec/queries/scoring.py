"""Scoring a table of keys on benchmark files."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from flyvec.corpus.word_rules import fold
from flyvec.errors import QueryError
from flyvec.evaluation.analogies import Question, score_analogies
from flyvec.evaluation.context_files import ContextPair
from flyvec.evaluation.pair_files import WordPair, read_word_pairs, scoring_lines
from flyvec.evaluation.scores import correlations, covered
from flyvec.numeric.arrays import Array, Ints
from flyvec.numeric.bits import overlaps
from flyvec.queries import lexicon
from flyvec.queries.neighbours import Searching
from flyvec.queries.terms import best_rows
from flyvec.runtime.checks import one_of, whole_number
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.tables import narrowed

_ANALOGY_METHODS = ("most_similar", "most_similar_cosmul", "rerank")
#: As in gensim, an answer is the first of so many that is no word of the question in another case.
_ANSWERS = 5


class Scoring(Searching):
    """Adds gensim's benchmarks, the last of the queries that hashes and vectors share."""

    def evaluate_word_pairs(
        self,
        pairs: Location,
        delimiter: str | None = None,
        encoding: str | None = None,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Correlate the model's similarities with people's, as gensim does.

        Args:
            pairs: A file with two words and a number on each line.
            delimiter: What parts them. By default, the content tells.
            encoding: The file's encoding, if that is not UTF-8.
            restrict_vocab: Only so many of the first words count as known.
            case_insensitive: Whether a word stands for its first form in any case.
            dummy4unknown: Whether a pair with an unknown word scores 0, or is left out.

        Returns:
            Pearson's and Spearman's correlation as SciPy gives them, each with its p-value, and
            the percentage of pairs with an unknown word.

        Raises:
            FormatError: If the file holds something else.
            QueryError: If the model knows too few of its words.
            StorageError: If it cannot be read.
        """
        name = shown(source := as_text(pairs))
        judged = read_word_pairs(scoring_lines(source, encoding), name, delimiter)
        found = HashJudge(self, restrict_vocab, case_insensitive).similarities(judged)
        columns = covered(np.nan_to_num(found) if dummy4unknown else found, judged, name)
        return *correlations(*columns), 100 * float(np.isnan(found).mean())

    def evaluate_word_analogies(
        self,
        analogies: Location,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str | None = None,
        rerank: bool | None = None,
    ) -> tuple[float, list[dict[str, Any]]]:
        """Score the model on analogies, as gensim does.

        Args:
            analogies: A file like word2vec's `questions-words.txt`: four words on each line, and
                `: title` above each section.
            restrict_vocab: Only so many of the first words are known and searched.
            case_insensitive: Whether a word stands for its first form in any case.
            dummy4unknown: Whether a question with an unknown word counts as failed, or is left out.
            similarity_function: `"most_similar"`, `"most_similar_cosmul"`, or `"rerank"` for
                `most_similar` with `rerank=True`.
            encoding: The file's encoding, if that is not UTF-8.
            rerank: As in `most_similar`. False scores the hashes alone.

        Returns:
            The share of right answers, and a dict for each section and then for all, with its
            `"section"` title and its `"correct"` and `"incorrect"` questions.

        Raises:
            FormatError: If the file holds something else.
            QueryError: If the model knows the words of no question.
            StorageError: If the file cannot be read.
        """
        row_of = functools.cache(HashJudge(self, restrict_vocab, case_insensitive).row)
        method = one_of("similarity_function", similarity_function, _ANALOGY_METHODS)
        searched, reranks = self._searched(restrict_vocab), method == "rerank" or rerank

        def solve(questions: list[Question]) -> Iterator[bool | None]:
            rows = np.array([list(map(row_of, question)) for question in questions])
            asked = rows[rows.min(axis=1) >= 0, :3]
            if method == "most_similar_cosmul":
                keys, ask = self.index_to_key, self.most_similar_cosmul
                words = ([keys[row] for row in given] for given in asked)
                scores = (ask([b, c], [a], None, restrict_vocab) for a, b, c in words)
                found: Iterator[Array] = (best_rows(each, _ANSWERS + 3) for each in scores)
            else:
                found = self._analogues(asked, _ANSWERS, searched, reranks)
            for *given, expected in rows.tolist():
                if min(*given, expected) < 0:
                    yield None
                    continue
                others = [row for row in next(found).tolist() if row not in given][:_ANSWERS]
                answers = (row_of(str(self.index_to_key[row])) for row in others)
                yield next((row for row in answers if row not in given), None) == expected

        return score_analogies(
            analogies, solve, dummy4unknown, upper=case_insensitive, encoding=encoding
        )

    def _analogues(
        self, questions: Ints, topn: int, rows: range, rerank: bool | None
    ) -> Iterator[Array]:
        """For each row (a, b, c) of `questions`, the `topn + 3` rows nearest to b + c - a."""
        for question in questions:
            a, b, c = (self._term(self.index_to_key[row]) for row in question)
            yield self._nearest([(b, 1), (c, 1), (a, -1)], topn, 3, rows, rerank)[0]


class HashJudge:
    """Scores a benchmark's pairs. With `any_case`, a word means its first form in any case.

    `wv` is any `Scoring`, but for `in_context`, which needs a `KeyedHashes`.
    """

    def __init__(self, wv: Any, words: int | None = None, any_case: bool = True) -> None:
        limit = None if words is None else whole_number("restrict_vocab", words, error=QueryError)
        self.wv, self.searched = wv, range(len(wv))[:limit]
        known = [(row, str(wv.index_to_key[row])) for row in self.searched if any_case][::-1]
        self._by_case = {_caseless(word): row for row, word in known}
        self._by_capitals = {word.upper(): row for row, word in known if "ß" in word}

    def row(self, word: str) -> int:
        """The row that a benchmark's word stands for, or -1."""
        row = self._by_case.get(_caseless(word), self._by_capitals.get(word))
        if row is None:
            row = self.wv.get_index(word if self.wv.has_index_for(word) else narrowed(word), -1)
        return row if row in self.searched else -1

    def similarities(self, pairs: Sequence[WordPair]) -> Array:
        found, keys = np.full(len(pairs), np.nan), self.wv.index_to_key
        for place, pair in enumerate(pairs):
            if min(first := self.row(pair.first), second := self.row(pair.second)) >= 0:
                found[place] = self.wv.similarity(keys[first], keys[second])
        return found

    def in_context(self, pairs: Sequence[ContextPair], weight: float | None) -> Array:
        model, split = self.wv.model, self.wv.tokenize
        known = np.array([min(self.row(p.first.word), self.row(p.second.word)) >= 0 for p in pairs])
        sentences, places = [], []
        for pair in (pair for pair, is_known in zip(pairs, known, strict=True) if is_known):
            for before, word, after in (pair.first, pair.second):
                start = split(before)
                sentences.append([*start, model.words[self.row(word)], *split(after)])
                places.append(np.count_nonzero(lexicon.rows(model, start) >= 0))
        hashed = self.wv.hash_words_batch(sentences, weight)
        codes = hashed.packed[hashed.offsets[:-1] + np.array(places, dtype=int)]
        found = np.full(len(pairs), np.nan)
        found[known] = overlaps(codes[::2], codes[1::2]) / model.hash_length
        return found


def _caseless(word: str) -> str:
    """`fold(word)`, but for ß, since "maße" and "masse" are two words."""
    return "ß".join(map(fold, word.replace("ẞ", "ß").split("ß")))
