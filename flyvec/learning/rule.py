"""What a learning rule is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from flyvec.corpus.subsampling import Subsampling, default_sample
from flyvec.learning.reading import ReadCorpus
from flyvec.learning.settings import Settings
from flyvec.model.data import Model
from flyvec.model.weights import Synapses
from flyvec.numeric.arrays import Array, Codes, Ints
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool


@dataclass(frozen=True, eq=False)
class Job:
    """One call of `train`."""

    settings: Settings
    corpus: ReadCorpus
    words: list[str]
    counts: Ints
    #: How many calls came before this one. It goes into every seed.
    number: int
    #: The model that they made.
    origin: Model | None
    pool: Pool
    report: Report

    @cached_property
    def sample(self) -> float:
        return default_sample(self.counts) if self.settings.sample is None else self.settings.sample

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.settings.seed, self.number, *purpose, len(purpose)])

    def subsampling(self, *purpose: int) -> Subsampling:
        return Subsampling.of(self.counts, self.sample, self.settings.seed, self.number, *purpose)

    def stage(self, name: str) -> Stage:
        return Stage(self.report, name, self.corpus.summary.tokens, "tokens")


class Section(Protocol):
    """Gives a stored array, if it has this type and shape (None: any length)."""

    def __call__(self, name: str, dtype: type, *shape: int | None) -> Array: ...


class Rule(ABC):
    """What a rule has learned. A job runs its `rounds`, and then its epochs."""

    @staticmethod
    @abstractmethod
    def memory(words: int, settings: Settings) -> int:
        """About how many bytes training takes."""

    @abstractmethod
    def begin(self, job: Job, earlier: Self | None, rows: Array) -> None:
        """Start afresh, or from `earlier`, which stays as it is; its words are now at `rows`."""

    def rounds(self, job: Job) -> list[Callable[[], None]]:
        """The steps that come before the epochs."""
        return []

    @abstractmethod
    def epoch(self, job: Job, number: int) -> None: ...

    @abstractmethod
    def finish(self, job: Job) -> tuple[Codes, Synapses]:
        """The hashes and weights as they stand."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """What `restore` needs."""

    @abstractmethod
    def restore(self, section: Section, words: int, units: int) -> None: ...
