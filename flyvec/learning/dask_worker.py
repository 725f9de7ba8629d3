"""What runs on a Dask worker.

A task names all that it needs, so after a worker's death another can read its share again.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from flyvec.corpus.interning import Words
from flyvec.corpus.phrases.joining import Joining, join_phrases
from flyvec.corpus.reading import SpooledCorpus, Summary
from flyvec.corpus.text import TextCorpus
from flyvec.errors import CorpusError, require
from flyvec.numeric.arrays import Ints
from flyvec.runtime.progress import Stage, silent
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location

Result = TypeVar("Result")


class Share(NamedTuple):
    """The sources that one worker reads, and how."""

    run: str
    number: int
    corpus: TextCorpus
    cap: int
    folder: Location | None
    #: How its phrases are joined, and the position that its first token had before that.
    joining: tuple[Joining, int] | None = None


class _Spool(NamedTuple):
    corpus: SpooledCorpus
    #: How often each phrase occurs, once they are joined.
    phrase_counts: Ints | None = None


class _Spools:
    """The shares that this worker process has read."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[tuple[str, int], _Spool] = {}

    def get(self, share: Share, pool: Pool) -> _Spool:
        key = share.run, share.number
        if key not in self._open:
            corpus = SpooledCorpus(share.corpus, pool, silent, share.cap, share.folder, quiet=True)
            with self._lock:
                self._open[key] = _Spool(corpus)
        corpus, phrase_counts = self._open[key]
        if share.joining is not None and phrase_counts is None:
            joining, position = share.joining
            corpus.use_vocabulary(joining.words, pool)
            phrase_counts = join_phrases(joining, corpus, position, pool, _unreported())
            self._open[key] = _Spool(corpus, phrase_counts)
        return self._open[key]

    def close(self, run: str) -> None:
        with self._lock:
            for key in [key for key in self._open if key[0] == run]:
                self._open.pop(key).corpus.close()


_SPOOLS = _Spools()


def distributed() -> Any:
    """Dask's module of that name."""
    return require("distributed", "dask[distributed]", "training on a cluster")


def _worker_pool() -> Pool:
    return Pool(distributed().get_worker().state.nthreads)


def _unreported() -> Stage:
    return Stage(silent, "", None, "")


def read_share(share: Share) -> tuple[Summary, str]:
    """What the share holds, and the address of the worker that now has its spool."""
    with _worker_pool() as pool:
        return _SPOOLS.get(share, pool).corpus.summary, distributed().get_worker().address


def join_in_share(share: Share) -> tuple[Ints | None, str]:
    """How often each of the share's phrases occurs, and the worker's address."""
    with _worker_pool() as pool:
        return _SPOOLS.get(share, pool).phrase_counts, distributed().get_worker().address


def pass_over_share(
    share: Share,
    checksum: int,
    vocabulary: Words,
    position: int,
    task: Callable[[SpooledCorpus, int, Pool, Stage], Result],
) -> tuple[Result, str]:
    """Run `task` on the share, which must still have `checksum`. Adds the worker's address."""
    with _worker_pool() as pool:
        corpus = _SPOOLS.get(share, pool).corpus
        if corpus.summary.checksum != checksum:
            raise CorpusError(f"{share.corpus} changed during training; keep it still, and retry")
        corpus.use_vocabulary(vocabulary, pool)
        result = task(corpus, position, pool, _unreported())
    return result, distributed().get_worker().address


def close_shares(run: str) -> None:
    _SPOOLS.close(run)
