"""A corpus that is spread over the workers of a Dask cluster.

Each worker reads and spools its own share of the sources. Only vocabularies and counts travel.
"""

import functools
import logging
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from flyvec.corpus.interning import Words
from flyvec.corpus.phrases.joining import Joining
from flyvec.corpus.sources import expand
from flyvec.corpus.storing import Options
from flyvec.corpus.summary import Summary
from flyvec.corpus.text_corpus import TextCorpus, tokenizer_of
from flyvec.errors import SettingsError
from flyvec.learning.dask_worker import Share, close_shares, distributed, run_on_share
from flyvec.learning.shares import Result, Task
from flyvec.numeric.arrays import Ints
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool

logger = logging.getLogger(__name__)

_MOST_WORKERS_TO_START = 16
_WAIT_SECONDS = 60


def connect(address: str) -> Any:
    """A client of the Dask scheduler at `address`."""
    try:
        return distributed().Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"cannot reach a Dask scheduler at {address} ({error}); check that one runs there"
        ) from None


def _workers_of(client: Any) -> list[str | None]:
    """The workers' addresses, and None for each further one that an adaptive cluster may start."""
    adaptive = getattr(client.cluster, "_adaptive", None)
    if not client.nthreads():
        _wait_for_a_worker(client, expected=bool(adaptive or getattr(client.cluster, "plan", ())))
    workers: list[str | None] = sorted(client.nthreads())
    wanted = int(min(adaptive.maximum, _MOST_WORKERS_TO_START)) if adaptive else 1
    return workers + [None] * (wanted - len(workers))


def _wait_for_a_worker(client: Any, expected: bool) -> None:
    """Give an adaptive cluster a task, which is what makes it start a worker, and wait for it."""
    # A client that knows only the scheduler's address cannot tell whether any will come.
    seconds = _WAIT_SECONDS if client.cluster is None else 0
    if expected or seconds:
        logger.warning("the Dask cluster has no workers yet; waiting for one")
        task = client.submit(int, pure=False)
        try:
            task.result(timeout=None if expected else seconds)
            return
        except TimeoutError:
            task.cancel()
    raise SettingsError(
        "the Dask cluster has no workers; start some, or let it adapt(), and try again"
    )


class DaskCorpus:
    """A `ReadCorpus` whose shares lie on the workers of `client`."""

    unordered = False

    def __init__(self, corpus: Any, client: Any, report: Report, options: Options) -> None:
        if not isinstance(client, distributed().Client):
            raise SettingsError(f"client is {client!r:.60}; pass a dask.distributed.Client")
        self.tokenizer = tokenizer_of(corpus)
        if not (isinstance(corpus, TextCorpus) and self.tokenizer.name and corpus.is_divisible()):
            raise SettingsError(
                "a cluster's workers read the text themselves; pass TextCorpus(sources) with "
                "paths or URLs that each of them can open, or leave client= out"
            )
        self._client, self._run = client, uuid.uuid4().hex
        sources = expand(corpus.sources)
        workers = _workers_of(client)
        # Runs of consecutive sources, so that each token keeps its position in the corpus.
        runs = np.array_split(np.array(sources, dtype=object), min(len(workers), len(sources)))
        self._shares = [
            Share((self._run, number), corpus.replaced(sources=run.tolist()), options)
            for number, run in enumerate(runs)
        ]
        #: For each share, the worker that had it last, and its number of tokens.
        self._homes, self._tokens = workers[: len(runs)], [0] * len(runs)
        try:
            self.summary = Summary.of(self._read(report), options.cap)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with suppress(Exception):  # A cluster that is gone has no spools left.
            self._client.run(close_shares, self._run)

    def use_vocabulary(self, vocabulary: Words, pool: Pool) -> None:
        self._vocabulary = vocabulary

    def map_shares(self, task: Task[Result], pool: Pool, stage: Stage) -> Iterator[Result]:
        """Run `task` on each share, at its worker, and yield the results in the shares' order."""
        for number, result in self._on_each_share(task, self._vocabulary):
            yield result
            stage.advance(self._tokens[number])

    def join_phrases(self, joining: Joining, pool: Pool, stage: Stage) -> Ints:
        """Join the phrases in each share. A worker that reads one anew will do so again."""
        for number, share in enumerate(self._shares):
            self._shares[number] = share._replace(joining=(joining, sum(self._tokens[:number])))
        total = np.zeros(len(joining.tokens), dtype=np.int64)
        for number, counts in self._on_each_share(lambda share, *_: share.phrase_counts):
            stage.advance(self._tokens[number])
            self._tokens[number] += int(counts.sum())
            total += counts
        return total

    def _read(self, report: Report) -> Iterator[Summary]:
        stage = Stage(report, "reading", len(self._shares), "shares")
        for number, summary in stage.track(self._on_each_share(lambda share, *_: share.summary)):
            self._tokens[number] = summary.tokens
            self._shares[number] = self._shares[number]._replace(checksum=summary.checksum)
            yield summary

    def _on_each_share(
        self, task: Callable[..., Any], vocabulary: Words | None = None
    ) -> Iterator[tuple[int, Any]]:
        """Run `task` on each share where it was last, if that worker lives. Fetch one at a time."""
        futures = [self._submit(number, task, vocabulary) for number in range(len(self._shares))]
        try:
            for number, future in enumerate(futures):
                result, self._homes[number] = future.result()
                future.release()
                yield number, result
        finally:
            self._client.cancel(futures)

    def _submit(self, number: int, task: Task[Any], vocabulary: Words | None) -> Any:
        home, position = self._homes[number], sum(self._tokens[:number])
        with warnings.catch_warnings():
            # Dask would have us scatter a large vocabulary, but that dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(
                # A partial keeps Dask from looking into the arguments for tasks of its own.
                functools.partial(run_on_share, self._shares[number], vocabulary, position, task),
                key=f"flyvec-{uuid.uuid4().hex}",
                workers=home and [home],
                allow_other_workers=home is not None,
            )
