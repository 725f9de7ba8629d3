"""Scoring any model of word similarity on a benchmark file, over the pairs that it covers."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from flyvec.errors import QueryError
from flyvec.evaluation.context_files import ContextPair, is_scws, is_wic, read_scws, read_wic
from flyvec.evaluation.pair_files import WordPair, read_word_pairs, scoring_lines
from flyvec.numeric.arrays import Array
from flyvec.storage.locations import Location, as_text, shown

#: The context weights among which WiC's training set chooses.
WIC_WEIGHTS = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0)
_RESAMPLES = 1000


class Judge(Protocol):
    """What scoring needs of a model. A pair that it does not cover gets NaN."""

    def similarities(self, pairs: Sequence[WordPair]) -> Array:
        """The similarity of each pair of words."""

    def in_context(self, pairs: Sequence[ContextPair], weight: float | None) -> Array:
        """The similarity of each pair of words in their sentences, which count by `weight`."""


@dataclass(frozen=True)
class Score:
    """A model's result on one benchmark file.

    Attributes:
        file: The file's name.
        measure: `"spearman"`, or `"accuracy"` for WiC.
        value: The measure, at most 1.
        interval: Its 95% bootstrap interval.
        covered: How many pairs were scored: those whose words the model knows.
        pairs: How many pairs the file has.
        details: For SCWS, the score without context. For WiC, the weight and the threshold.
    """

    file: str
    measure: str
    value: float
    interval: tuple[float, float]
    covered: int
    pairs: int
    details: dict[str, float] = field(default_factory=dict)

    @property
    def coverage(self) -> float:
        """The share of the pairs that were scored."""
        return self.covered / self.pairs


def evaluate(
    judge: Judge,
    file: Location,
    context_weight: float | None = None,
    tune_on: Location | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
) -> Score:
    """Score a word-pair, SCWS or WiC file, whichever its content shows it to be."""
    location = as_text(file)
    name, lines = shown(location), scoring_lines(location, encoding)
    if is_wic(lines):
        return _score_wic(judge, lines, location, encoding, context_weight, tune_on)
    if is_scws(lines):
        contexts = read_scws(lines, name)
        score = _score_ratings(judge.in_context(contexts, context_weight), contexts, name)
        static = spearman(*covered(judge.in_context(contexts, 0), contexts, name))
        return replace(score, details={"static": static})
    pairs = read_word_pairs(lines, name, delimiter)
    return _score_ratings(judge.similarities(pairs), pairs, name)


def _score_ratings(found: Array, pairs: Sequence[WordPair | ContextPair], name: str) -> Score:
    found, gold = covered(found, pairs, name)
    value = float(correlations(found, gold)[1].statistic)
    return Score(name, "spearman", value, bootstrap(spearman, found, gold), len(gold), len(pairs))


def covered(
    found: Array, pairs: Sequence[WordPair | ContextPair], name: str
) -> tuple[Array, Array]:
    """The model's and the people's scores, for the pairs that the model covers."""
    known = ~np.isnan(found)
    if known.sum() < 2:
        raise QueryError(
            f"the model knows both words of {known.sum()} of the {len(pairs)} pairs in {name}, too "
            "few to score; check the file's language and columns, or train on more text"
        )
    return found[known], np.array([pair.score for pair in pairs])[known]


def _score_wic(
    judge: Judge,
    lines: list[str],
    location: str,
    encoding: str | None,
    context_weight: float | None,
    tune_on: Location | None,
) -> Score:
    """Accuracy, with the context weight and the threshold that do best on the training set."""
    name, pairs = shown(location), read_wic(lines, location, encoding)
    beside = os.path.join(os.path.dirname(location), "train.data.txt")
    if tune_on is None and not os.path.exists(beside):
        raise QueryError(
            f"{name} is a WiC file, whose threshold is chosen on a training set; "
            "put train.data.txt beside it, or name one with tune_on= (--tune-on)"
        )
    source = beside if tune_on is None else as_text(tune_on)
    training = read_wic(scoring_lines(source, encoding), source, encoding)
    trials = []
    for weight in WIC_WEIGHTS if context_weight is None else [context_weight]:
        found, gold = covered(judge.in_context(training, weight), training, shown(source))
        trials += [(np.mean((found >= cut) == gold), weight, cut) for cut in np.unique(found)]
    _, weight, threshold = max(trials)
    found, gold = covered(judge.in_context(pairs, weight), pairs, name)
    right = (found >= threshold) == gold
    details = {"context_weight": weight, "threshold": float(threshold)}
    interval = bootstrap(np.mean, right)
    return Score(name, "accuracy", float(right.mean()), interval, len(gold), len(pairs), details)


def correlations(first: Array, second: Array) -> tuple[Any, Any]:
    """SciPy's results for Pearson's and Spearman's correlation: a coefficient and a p-value."""
    from scipy import stats  # Slow to import, so a first query does not wait for it.

    if np.ptp(first) == 0 or np.ptp(second) == 0:
        raise QueryError(
            "the pairs that the model covers all tie, in their scores or in the model's "
            "similarities, so they have no order; add pairs"
        )
    return stats.pearsonr(first, second), stats.spearmanr(first, second)


def spearman(first: Array, second: Array) -> float:
    """Spearman's rank correlation. NaN if either side is constant."""
    from scipy import stats

    if np.ptp(first) == 0 or np.ptp(second) == 0:  # SciPy would warn.
        return np.nan
    return float(stats.spearmanr(first, second).statistic)


def bootstrap(measure: Callable[..., float], *columns: Array) -> tuple[float, float]:
    """The 95% interval of `measure(*columns)` over resampled rows. Always the same resamples."""
    rng, size = np.random.default_rng(0), len(columns[0])
    draws = (rng.integers(size, size=size) for _ in range(_RESAMPLES))
    values = [measure(*(column[rows] for column in columns)) for rows in draws]
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)
