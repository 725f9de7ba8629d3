"""What a learning rule is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from flyvec.corpus.subsampling import Subsampling, default_sample
from flyvec.embedding.data import frequencies
from flyvec.embedding.formulas import COMMON_WORDS, Formulas, RankSum, sentence_sum_for
from flyvec.embedding.weights import Synapses
from flyvec.learning.origin import Base
from flyvec.learning.plan import Plan
from flyvec.learning.settings import Settings
from flyvec.learning.shares import ReadCorpus
from flyvec.numeric.arrays import Array, Codes, Ints
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool

#: A word is hashed anew once this share of its occurrences has come since it last was.
_NEW_SHARE = 0.08
#: All words are hashed anew once the text has grown by this share.
GROWTH = 0.1
#: A base's word counts as seen this much more often, so that a few uses do not move it.
BASE_PRIOR = 20


class Section(Protocol):
    """Gives a stored array, if it has this type and shape (None: any length)."""

    def __call__(self, name: str, dtype: type, *shape: int | None) -> Array: ...


class RuleState(Protocol):
    """What a rule keeps of all the text so far, for further training."""

    def arrays(self) -> dict[str, Array]:
        """The sections that store it."""


class RareWords(NamedTuple):
    """Tokens below `min_count` that get rows after the vocabulary's, for further training.

    Otherwise a word that occurs once in each update would join with only its last context.
    """

    counts: Ints
    #: The rows that the origin's rare words have now, or -1 for those that were pruned.
    old_rows: Array


@dataclass(frozen=True, eq=False)
class Job(Plan):
    """One call of `train`: its plan, with the corpus that was read and the vocabulary."""

    corpus: ReadCorpus
    words: list[str]
    #: Over all the text so far, a base's included.
    counts: Ints
    #: The rows that the origin's words have now.
    old_rows: Array
    rare: RareWords
    pool: Pool
    report: Report
    #: Whether the origin has learned this very text, so that its words are not counted again.
    is_repeat: bool

    def moved(self, array: Array, fill: int = 0) -> Array:
        """An array over the origin's words, as one over this job's. New words get `fill`."""
        result = np.full((len(self.words), *array.shape[1:]), fill, dtype=array.dtype)
        result[self.old_rows] = array
        return result

    @cached_property
    def origin_rows(self) -> Ints:
        """The row that each word has in the origin, or -1 if it is new."""
        return self.moved(np.arange(len(self.old_rows)), -1)

    @cached_property
    def base(self) -> Base | None:
        """The origin's base, with a row for each word of this job."""
        base = self.origin.base if self.origin else None
        return None if base is None else Base(self.moved(base.vectors), self.moved(base.counts))

    @cached_property
    def seen(self) -> Ints:
        """The counts without a base's."""
        return self.counts if self.base is None else self.counts - self.base.counts

    @cached_property
    def seen_rows(self) -> Ints:
        """Rows of the words that occur in the text so far, the most frequent first."""
        return np.argsort(-self.seen, kind="stable")[: np.count_nonzero(self.seen)]

    @cached_property
    def grown(self) -> bool:
        """Whether so much text has come that what a rule fits to all words is out of date."""
        return self.origin is None or self.seen.sum() > (1 + GROWTH) * self.origin.grown_at

    @cached_property
    def changing(self) -> Ints:
        """Sorted rows of the words that get new hashes: the new, and those much used since."""
        if self.origin is None or self.kept is None:
            return np.arange(len(self.words))
        hashed = self.moved(self.origin.hashed_counts, -1)
        prior = 0 if self.base is None else BASE_PRIOR * (self.base.counts > 0)
        due = self.counts - hashed > _NEW_SHARE * (self.counts + prior)
        due |= self.grown & (prior == 0)
        return np.flatnonzero((hashed < 0) | (due & (not self.freeze)))

    @property
    def is_idle(self) -> bool:
        """Whether there is nothing to learn, as no word would get a new hash from a repeat."""
        return self.is_repeat and not len(self.changing)

    @cached_property
    def sample(self) -> float:
        """The threshold of subsampling."""
        if self.settings.sample is None:
            return default_sample(self.seen[self.seen_rows])
        return self.settings.sample

    def rng(self, *purpose: int) -> np.random.Generator:
        """A generator that depends only on the seed, the job's number and `purpose`."""
        return np.random.default_rng([self.settings.seed, self.number, *purpose, len(purpose)])

    def subsampling(self, sample: float, *purpose: int) -> Subsampling:
        """How one pass subsamples the words, and the rare words after them."""
        counts = np.concatenate([self.seen, self.rare.counts])
        seeds, thresholds = (self.settings.seed, self.number, *purpose), np.zeros(len(counts), "u4")
        thresholds[counts > 0], stream = Subsampling.of(counts[counts > 0], sample, *seeds)
        return Subsampling(thresholds, stream)

    def stage(self, name: str) -> Stage:
        return Stage(self.report, name, self.corpus.summary.tokens, "tokens")


class Rule(ABC):
    """A way to learn, at work on one job: its `rounds`, then its epochs, then `finish`."""

    #: Whether it counts the contexts of `RareWords`.
    COUNTS_RARE_WORDS = False
    #: The kind of weights that it learns.
    WEIGHTS: ClassVar[type[Synapses]]

    def __init__(self, job: Job) -> None:
        self.job = job

    @staticmethod
    @abstractmethod
    def memory(words: int, settings: Settings) -> int:
        """About how many bytes training takes."""

    @staticmethod
    @abstractmethod
    def read_state(section: Section, words: int, rare: int, width: int, version: int) -> RuleState:
        """The state in a file with vectors of `width`. If it is not sound, a `ValueError`."""

    def rounds(self) -> list[Callable[[], None]]:
        """The steps that come before the epochs."""
        return []

    @abstractmethod
    def epoch(self, number: int) -> None:
        """Learn from one pass over the corpus."""

    @abstractmethod
    def finish(self) -> tuple[Codes, Synapses, RuleState]:
        """The hashes, weights and state as they stand. The job may go on afterwards."""

    def formulas(self, synapses: Any) -> Formulas:
        """The formulas for the weights that `finish` gave.

        A model keeps its own, but for that of sentences, which depends on the vocabulary: a toy's
        gives way once the words suffice, and a background is renewed when all words are.
        """
        job, shares = self.job, frequencies(self.job.counts, len(self.job.words))
        if job.kept is None:
            return Formulas.for_factors(synapses, shares)
        kept = job.kept.formulas
        if isinstance(kept.sentence, RankSum):
            is_outgrown = job.grown and job.base is None
        else:  # A large model of version 1 has this formula by right, and not for lack of words.
            is_outgrown = getattr(kept.mixing, "fading", 1) or len(job.kept.words) < COMMON_WORDS
        if is_outgrown and not job.freeze and len(job.words) >= COMMON_WORDS:
            return kept._replace(sentence=sentence_sum_for(synapses, shares))
        return kept

    @abstractmethod
    def checkpoint(self) -> dict[str, Array]:
        """What `resume` needs."""

    @abstractmethod
    def resume(self, section: Section, steps: int) -> None:
        """Go on from a `checkpoint` of the same job after so many rounds and epochs."""
