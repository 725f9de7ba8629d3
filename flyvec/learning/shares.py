"""One interface for a corpus that has been read, on this machine or on a Dask cluster."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

from flyvec.corpus.interning import Words
from flyvec.corpus.phrases.joining import Joining, join_phrases
from flyvec.corpus.reading import SpooledCorpus
from flyvec.corpus.summary import Summary
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.numeric.arrays import Ints
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

Result = TypeVar("Result")
#: Work on one share: `task(share, position of its first token, pool, stage)`.
Task = Callable[[SpooledCorpus, int, Pool, Stage], Result]


class ReadCorpus(Protocol):
    """A corpus whose token ids are spooled, in one share or in one for each Dask worker."""

    summary: Summary
    #: Whether the order within a sentence means nothing, as in `Records`.
    unordered: bool
    #: How its text was split, with all phrases that were joined, however rare.
    tokenizer: Tokenizer

    def use_vocabulary(self, vocabulary: Words, pool: Pool) -> None:
        """Make later passes give each word as its row in `vocabulary`, and skip other words."""

    def map_shares(self, task: Task[Result], pool: Pool, stage: Stage) -> Iterator[Result]:
        """Yield the result of `task` for each share in turn.

        The task runs where the share lies, so it and its result must be picklable.
        """

    def join_phrases(self, joining: Joining, pool: Pool, stage: Stage) -> Ints:
        """Put a token for each phrase into the spools, and return how often each occurs."""

    def close(self) -> None:
        """Delete the spools."""


class LocalCorpus(SpooledCorpus):
    """A corpus with one share, in this process."""

    def map_shares(self, task: Task[Result], pool: Pool, stage: Stage) -> Iterator[Result]:
        yield task(self, 0, pool, stage)

    def join_phrases(self, joining: Joining, pool: Pool, stage: Stage) -> Ints:
        return join_phrases(joining, self, 0, pool, stage)
