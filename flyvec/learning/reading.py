"""One interface for a corpus that has been read, on this machine or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, Protocol, TypeVar

from flyvec.corpus.interning import Words
from flyvec.corpus.reading import SpooledCorpus, Summary
from flyvec.learning.dask_driver import DaskCorpus
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location

Result = TypeVar("Result")


class ReadCorpus(Protocol):
    """A corpus whose token ids are spooled, in one share or in one for each Dask worker."""

    summary: Summary
    #: Whether the order within a sentence means nothing, as in `Records`.
    unordered: bool
    tokenizer: str | None

    def use_vocabulary(self, vocabulary: Words, pool: Pool) -> None:
        """Make later passes speak in rows of `vocabulary`, and leave other words out."""

    def map_shares(
        self, task: Callable[[SpooledCorpus, int, Pool, Stage], Result], pool: Pool, stage: Stage
    ) -> Iterator[Result]:
        """Yield `task(share, position of its first token, pool, stage)` for each share in turn.

        The task runs where the share lies, so it and its result must be picklable.
        """

    def close(self) -> None:
        """Delete the spools."""


class LocalCorpus(SpooledCorpus):
    """A corpus with one share, in this process."""

    def map_shares(
        self, task: Callable[[SpooledCorpus, int, Pool, Stage], Result], pool: Pool, stage: Stage
    ) -> Iterator[Result]:
        yield task(self, 0, pool, stage)


def read_corpus(
    corpus: Iterable[Any],
    pool: Pool,
    report: Report,
    *,
    max_vocab_size: int,
    spool_dir: Location | None,
    client: Any,
) -> "closing[ReadCorpus]":
    """Read `corpus` once: here, or on the workers of the Dask `client` if there is one."""
    if client is None:
        return closing(LocalCorpus(corpus, pool, report, max_vocab_size, spool_dir))
    return closing(DaskCorpus(corpus, client, report, max_vocab_size, spool_dir))
