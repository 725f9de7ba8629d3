"""What a learning rule is given: a corpus that has been read, and its words as rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from flyvec.corpus.interning import Words
from flyvec.corpus.subsampling import Subsampling, default_sample
from flyvec.corpus.vocabulary import TokenCounts, Vocabulary, joined, select
from flyvec.learning.settings import LARGE_TEXT, Recipe, Settings
from flyvec.learning.shares import ReadCorpus
from flyvec.numeric.arrays import Array, Ints
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings


class Section(Protocol):
    """Gives a stored array, if it has this type and shape (None: any length)."""

    def __call__(self, name: str, dtype: type, *shape: int | None) -> Array: ...


@dataclass(frozen=True, eq=False)
class Job:
    """One call of `train`. Making it sets the corpus to give each token as a row."""

    corpus: ReadCorpus
    vocabulary: Vocabulary
    #: How often each word has occurred in all the text so far.
    counts: Ints
    settings: Settings
    recipe: Recipe
    #: It goes into every seed, so that each call of `train` draws other numbers.
    number: int
    pool: Pool
    report: Report

    def __post_init__(self) -> None:
        self.corpus.use_vocabulary(joined(self.vocabulary.words, self._rare[0]), self.pool)

    @cached_property
    def words(self) -> list[str]:
        return unpack_strings(self.vocabulary.words.spellings)

    @cached_property
    def rows(self) -> Ints:
        """The rows of the words that have occurred, the most frequent first."""
        return np.argsort(-self.counts, kind="stable")[: np.count_nonzero(self.counts)]

    @property
    def rare_places(self) -> Ints:
        """For each row of a pass after the words', its token's place in `vocabulary.rare`.

        Without these rows, a word that occurs once in each text would join with one context.
        """
        return self._rare[1]

    @cached_property
    def _rare(self) -> tuple[Words, Ints]:
        tokens = self.corpus.summary.words
        if self.corpus.summary.tokens >= LARGE_TEXT or self.settings.rule == "paper":
            return Words.with_room(0, 0), np.empty(0, dtype=np.int64)
        tokens = select(tokens, np.flatnonzero(TokenCounts(self.vocabulary.words).find(tokens) < 0))
        places = self.vocabulary.rare().find(tokens.spellings)
        return select(tokens, np.flatnonzero(places >= 0)), places[places >= 0]

    @cached_property
    def sample(self) -> float:
        """The threshold of subsampling."""
        if self.settings.sample is None:
            return default_sample(self.counts[self.rows]) if len(self.rows) else 0
        return self.settings.sample

    def rng(self, *purpose: int) -> np.random.Generator:
        """A generator that depends only on the seed, the job's number and `purpose`."""
        return np.random.default_rng([self.settings.seed, self.number, *purpose, len(purpose)])

    def subsampling(self, sample: float, *purpose: int) -> Subsampling:
        """How one pass subsamples its rows."""
        counts = np.concatenate([self.counts, self._rare[0].counts])
        seeds, thresholds = (self.settings.seed, self.number, *purpose), np.zeros(len(counts), "u4")
        drawn = Subsampling.of(counts[counts > 0], sample, *seeds)
        thresholds[counts > 0] = drawn.thresholds
        return drawn._replace(thresholds=thresholds)

    def stage(self, name: str) -> Stage:
        return Stage(self.report, name, self.corpus.summary.tokens, "tokens")
