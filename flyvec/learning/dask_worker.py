"""What runs on a Dask worker.

A task carries all that it needs, so after a worker's death another can read its share again.
"""

from typing import Any, NamedTuple

from flyvec.corpus.interning import Words
from flyvec.corpus.phrases.joining import Joining, join_phrases
from flyvec.corpus.reading import SpooledCorpus
from flyvec.corpus.storing import Options
from flyvec.corpus.text_corpus import TextCorpus
from flyvec.errors import CorpusError, require
from flyvec.learning.shares import Result, Task
from flyvec.numeric.arrays import Ints
from flyvec.runtime.progress import Stage, silent
from flyvec.runtime.threads import Pool


class Share(NamedTuple):
    """The sources that one worker reads, and how."""

    #: The name of the training run, and the share's number in it.
    key: tuple[str, int]
    corpus: TextCorpus
    options: Options
    #: What its first reading found. Any later reading must find the same.
    checksum: int | None = None
    #: How its phrases are joined, and the position that its first token had before that.
    joining: tuple[Joining, int] | None = None


class _Spooled(SpooledCorpus):
    #: How often each phrase occurs, once they are joined.
    phrase_counts: Ints | None = None


#: The shares that this process has read, by their keys.
_SPOOLS: dict[tuple[str, int], _Spooled] = {}


def distributed() -> Any:
    """Dask's module of that name."""
    return require("distributed", "dask[distributed]", "training on a cluster")


def run_on_share(
    share: Share, vocabulary: Words | None, position: int, task: Task[Result]
) -> tuple[Result, str]:
    """Run `task` on `share`, which is read first if need be. Also give this worker's address."""
    worker, stage = distributed().get_worker(), Stage(silent, "", None, "")
    with Pool(worker.state.nthreads) as pool:
        if (corpus := _SPOOLS.get(share.key)) is None:
            corpus = _Spooled(share.corpus, pool, silent, share.options)
            _SPOOLS[share.key] = corpus
        if share.checksum not in (None, corpus.summary.checksum):
            raise CorpusError(f"{share.corpus} changed during training; keep it still, and retry")
        if share.joining is not None and corpus.phrase_counts is None:
            joining, start = share.joining
            corpus.use_vocabulary(joining.words, pool)
            corpus.phrase_counts = join_phrases(joining, corpus, start, pool, stage)
        if vocabulary is not None:
            corpus.use_vocabulary(vocabulary, pool)
        return task(corpus, position, pool, stage), worker.address


def close_shares(run: str) -> None:
    """Delete this process's spools of a training run."""
    for key in [key for key in list(_SPOOLS) if key[0] == run]:
        _SPOOLS.pop(key).close()
