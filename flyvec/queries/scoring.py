"""Scoring a model's hashes on benchmark files."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from flyvec.corpus.word_rules import fold
from flyvec.errors import QueryError
from flyvec.evaluation.context_files import ContextPair
from flyvec.evaluation.pair_files import WordPair, read_word_pairs, scoring_lines
from flyvec.evaluation.scores import correlations, covered
from flyvec.numeric.arrays import Array, Ints, ranked, row_blocks
from flyvec.numeric.bits import overlaps, unpack
from flyvec.queries import context, dense, vectors
from flyvec.queries.keys import Query, read_key
from flyvec.queries.lookup import Lookup
from flyvec.runtime.checks import whole_number
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.tables import narrowed

#: How many words are fetched for an analogy. As in gensim: five, and the question's own three.
_ANSWERS = 8
ANALOGY_METHODS = ("most_similar", "most_similar_cosmul", "rerank")


class Hashes(Protocol):
    """A `KeyedHashes`, which this layer may not import."""

    lookup: Lookup


class HashJudge:
    """Scores pairs of words by overlap. With `any_case`, a word means its most frequent form."""

    def __init__(self, wv: Hashes, words: int | None = None, any_case: bool = True) -> None:
        limit = None if words is None else whole_number("restrict_vocab", words, error=QueryError)
        self.lookup, self.searched = wv.lookup, range(len(wv.lookup.model.words))[:limit]
        known = [(row, wv.lookup.model.words[row]) for row in self.searched if any_case][::-1]
        self._by_case = {_caseless(word): row for row, word in known}
        self._by_capitals = {word.upper(): row for row, word in known if "ß" in word}

    def row(self, word: str) -> int:
        """The row that a benchmark's word stands for, or -1."""
        lexicon = self.lookup.lexicon
        row = self._by_case.get(_caseless(word), self._by_capitals.get(word))
        if row is None:
            row = lexicon.find(word if word in lexicon else narrowed(word))
        return row if row in self.searched else -1

    def similarities(self, pairs: Sequence[WordPair]) -> Array:
        model = self.lookup.model
        rows = np.array([[self.row(pair.first), self.row(pair.second)] for pair in pairs])
        shared = overlaps(*model.codes[rows.T]) / model.hash_length
        return np.where(rows.min(axis=1) < 0, np.nan, shared)

    def in_context(self, pairs: Sequence[ContextPair], weight: float | None) -> Array:
        lexicon, model = self.lookup.lexicon, self.lookup.model
        known = np.array([min(self.row(p.first.word), self.row(p.second.word)) >= 0 for p in pairs])
        sentences, places = [], []
        for pair in (pair for pair, is_known in zip(pairs, known, strict=True) if is_known):
            for before, word, after in (pair.first, pair.second):
                start = lexicon.tokenize(before)
                sentences.append([*start, model.words[self.row(word)], *lexicon.tokenize(after)])
                places.append(np.count_nonzero(lexicon.rows(start) >= 0))
        hashed = context.hash_words_batch(self.lookup, sentences, weight, None, None)
        codes = hashed.packed[hashed.offsets[:-1] + np.array(places, dtype=int)]
        found = np.full(len(pairs), np.nan)
        found[known] = overlaps(codes[::2], codes[1::2]) / model.hash_length
        return found


def _caseless(word: str) -> str:
    """`fold(word)`, but for ß, since "maße" and "masse" are two words."""
    return "ß".join(map(fold, word.replace("ẞ", "ß").split("ß")))


def score_word_pairs(
    judge: HashJudge,
    pairs: Location,
    delimiter: str | None,
    encoding: str | None,
    count_unknown: bool,
) -> tuple[Any, Any, float]:
    source = as_text(pairs)
    judged = read_word_pairs(scoring_lines(source, encoding), shown(source), delimiter)
    found = judge.similarities(judged)
    unknown = 100 * float(np.isnan(found).mean())
    found, gold = covered(np.nan_to_num(found) if count_unknown else found, judged, shown(source))
    return *correlations(found, gold), unknown


def solve_analogies(
    judge: HashJudge, questions: Sequence[Sequence[str]], method: str = "most_similar"
) -> list[bool | None]:
    """For each "a is to b as c is to d": whether the model finds d; None if it lacks a word."""
    row_of, words = functools.cache(judge.row), judge.lookup.model.words
    rows = np.array([list(map(row_of, question)) for question in questions], int).reshape(-1, 4)
    asked = np.flatnonzero(rows.min(axis=1) >= 0)
    solved: list[bool | None] = [None] * len(questions)
    found = _candidates(judge, rows[asked, :3], method)
    for place, (*given, expected), best in zip(asked, rows[asked].tolist(), found, strict=True):
        answers = (row_of(words[row]) for row in best.tolist())
        solved[place] = next((row for row in answers if row not in given), None) == expected
    return solved


def _candidates(judge: HashJudge, questions: Ints, method: str) -> Iterator[Ints]:
    """For each row (a, b, c) of `questions`, the rows nearest to b - a + c, the best first."""
    lookup, model = judge.lookup, judge.lookup.model

    def query(question: Ints) -> Query:
        a, b, c = (read_key(lookup, row) for row in question)
        return [(a, -1), (b, 1), (c, 1)]

    if method == "most_similar_cosmul":
        for question in questions:
            yield ranked(vectors.cosmul_scores(lookup, query(question), judge.searched), _ANSWERS)
        return
    count = dense.candidates(1) + 3 if method == "rerank" else _ANSWERS
    for block in row_blocks(len(questions), 1024):
        a, b, c = unpack(model.codes[questions[block].T], model.units).view(np.int8)
        weights = (b - a + c).astype(np.int16)
        parts = lookup.searcher.search_in_parts(weights, count, judge.searched.stop, None)
        found = (best for _, some, _ in parts for best in some)
        for question, best in zip(questions[block], found, strict=True):
            yield dense.reranked(lookup, query(question), best)[0] if method == "rerank" else best
