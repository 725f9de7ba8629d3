"""A corpus that is spread over the workers of a Dask cluster.

Each worker reads and spools its own share of the sources. Only tallies, votes and tables of
counts travel.
"""

import functools
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from flyvec.corpus.interning import Words
from flyvec.corpus.reading import SpooledCorpus, Summary, tokenizer_of
from flyvec.corpus.sources import expand
from flyvec.corpus.vocabulary import TokenCounts
from flyvec.errors import SettingsError
from flyvec.learning.dask_worker import (
    Share,
    close_shares,
    distributed,
    pass_over_share,
    read_share,
)
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import STDIN, Location

Result = TypeVar("Result")


def connect(address: str) -> Any:
    """A client of the Dask scheduler at `address`."""
    try:
        return distributed().Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"cannot reach a Dask scheduler at {address} ({error}); check that one runs there"
        ) from None


class DaskCorpus:
    """The driver's view of such a corpus."""

    unordered = False

    def __init__(
        self, corpus: Any, client: Any, report: Report, cap: int, folder: Location | None
    ) -> None:
        if not isinstance(client, distributed().Client):
            raise SettingsError(f"client is {client!r:.60}; pass a dask.distributed.Client")
        if not tokenizer_of(corpus) or not corpus.is_divisible() or STDIN in corpus.sources:
            raise SettingsError(
                "a cluster's workers read the text themselves; pass TextCorpus(sources) with "
                "paths or URLs that each of them can open, or leave client= out"
            )
        self._client, self._run, self.tokenizer = client, uuid.uuid4().hex, tokenizer_of(corpus)
        sources = expand(corpus.sources)
        workers = sorted(client.nthreads())
        if not workers:
            raise SettingsError("the Dask cluster has no workers; start some, and try again")
        # Runs of consecutive sources, so that each token keeps its position in the corpus.
        runs = np.array_split(np.arange(len(sources)), min(len(workers), len(sources)))
        self._shares = [
            Share(self._run, number, corpus.of([sources[at] for at in run]), cap, folder)
            for number, run in enumerate(runs)
        ]
        self._homes = workers[: len(runs)]
        try:
            self.summary = self._read(Stage(report, "reading", len(runs), "shares"), cap)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with suppress(Exception):  # A cluster that is gone has no spools left.
            self._client.run(close_shares, self._run)

    def use_vocabulary(self, vocabulary: Words, pool: Pool) -> None:
        self._vocabulary = vocabulary

    def map_shares(
        self, task: Callable[[SpooledCorpus, int, Pool, Stage], Result], pool: Pool, stage: Stage
    ) -> Iterator[Result]:
        """Run `task` on each share, at its worker, and yield the results in the shares' order."""

        def arguments(number: int) -> tuple[Any, ...]:
            return self._checksums[number], self._vocabulary, sum(self._tokens[:number]), task

        for number, result in self._on_each_share(pass_over_share, arguments):
            yield result
            stage.advance(self._tokens[number])

    def _read(self, stage: Stage, cap: int) -> Summary:
        counted, sentences = TokenCounts(cap=cap), 0
        self._tokens, self._checksums = [], []
        for _, summary in stage.track(self._on_each_share(read_share, lambda _: ())):
            counted.add(summary.words)
            sentences += summary.sentences
            self._tokens.append(summary.tokens)
            self._checksums.append(summary.checksum)
        return Summary(counted.words, sum(self._tokens), sentences, sum(self._checksums) % 2**32)

    def _on_each_share(
        self, task: Callable[..., tuple[Result, str]], arguments: Callable[[int], tuple[Any, ...]]
    ) -> Iterator[tuple[int, Result]]:
        """Run `task` on each share where it was last, if that worker lives. Fetch one at a time."""
        futures = [self._submit(task, share, *arguments(share.number)) for share in self._shares]
        try:
            for number, future in enumerate(futures):
                result, self._homes[number] = future.result()
                future.release()
                yield number, result
        finally:
            self._client.cancel(futures)

    def _submit(self, task: Callable[..., object], share: Share, *arguments: object) -> Any:
        with warnings.catch_warnings():
            # Dask would have us scatter a large vocabulary, but that dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(
                # A partial keeps Dask from looking into the arguments for tasks of its own.
                functools.partial(task, share, *arguments),
                key=f"flyvec-{task.__name__}-{uuid.uuid4().hex}",
                workers=[self._homes[share.number]],
                allow_other_workers=True,
            )
