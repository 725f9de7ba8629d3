"""Reading a corpus as a model needs it: by the model's tokenizer, and with its phrases."""

import logging
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from flyvec.corpus.phrases.options import DEFAULT_THRESHOLD, Phrases, checked_phrases, split_phrases
from flyvec.corpus.reading import tokenizer_of, with_stops
from flyvec.corpus.records import Records
from flyvec.corpus.text import TextCorpus
from flyvec.corpus.texts import Texts, texts_or_sentences
from flyvec.corpus.tokenizer import Tokenizer, TokenizerLike
from flyvec.corpus.vocabulary import MOST_DISTINCT
from flyvec.errors import CorpusError, SettingsError
from flyvec.learning.dask_driver import DaskCorpus
from flyvec.learning.phrases import add_phrases
from flyvec.learning.shares import LocalCorpus, ReadCorpus, digest_of
from flyvec.runtime.progress import Report
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location

logger = logging.getLogger(__name__)


def read_corpus(
    corpus: Iterable[Any],
    pool: Pool,
    report: Report,
    *,
    max_vocab_size: int = MOST_DISTINCT,
    spool_dir: Location | None = None,
    client: Any = None,
    min_count: int = 1,
    tokenizer: TokenizerLike | None = None,
    phrases: Phrases = False,
    phrase_threshold: float | None = None,
    earlier: Tokenizer | None = None,
    base: Tokenizer | None = None,
) -> "closing[ReadCorpus]":
    """Read `corpus` once: here, or on the workers of the Dask `client` if there is one.

    `earlier` is the tokenizer of a model that trains further, which must stay. `base` is that of a
    model to start from, which applies unless another is named. The rest are `BioWord`'s arguments.
    """
    wanted = checked_phrases(phrases, phrase_threshold)
    source, splitter = _with_tokenizer(corpus, Tokenizer.of(tokenizer), earlier, base)
    listed = [] if isinstance(wanted, bool) else split_phrases(wanted, splitter)
    finding = wanted is True
    if isinstance(corpus, Records) and (finding or listed):
        raise SettingsError("the items of Records have no order, so no phrases; leave phrases= out")
    source = with_stops(source) if finding or listed else source
    read: ReadCorpus
    if client is None:
        read = LocalCorpus(source, pool, report, max_vocab_size, spool_dir)
    else:
        read = DaskCorpus(source, client, report, max_vocab_size, spool_dir)
    read.tokenizer, read.digest = splitter, digest_of(read.summary)
    with ExitStack() as on_failure:
        on_failure.callback(read.close)
        if isinstance(source, Texts) and 0 < read.summary.tokens == read.summary.sentences:
            raise CorpusError(
                "each text is a single word, so there is nothing to learn; pass whole texts, or "
                "a list of token lists"
            )
        if (finding or listed or splitter.phrases) and read.summary.tokens and not read.unordered:
            threshold = DEFAULT_THRESHOLD if phrase_threshold is None else phrase_threshold
            add_phrases(read, listed, threshold if finding else None, min_count, pool, report)
        on_failure.pop_all()
    return closing(read)


def _with_tokenizer(
    corpus: Any, named: Tokenizer, earlier: Tokenizer | None, base: Tokenizer | None
) -> tuple[Any, Tokenizer]:
    """Choose the model's tokenizer, and return the corpus set to use it, and that tokenizer."""
    own = tokenizer_of(corpus)
    has_own = own.name is not None and corpus.names_tokenizer
    if has_own and named.name not in (None, own.name) and own.name != "whitespace":
        raise SettingsError(
            f"the corpus has the tokenizer {own.name!r}, and the model {named.name!r}; "
            "name it in one place"
        )
    if earlier is not None:
        splitter = earlier.given(named)
    else:
        splitter = base or Tokenizer()
        other = own if has_own and not named.name else named
        if other.name not in (None, splitter.name):
            splitter = replace(other, phrases=splitter.phrases)
        splitter = splitter.given(other)
    if own.name is None:
        if splitter.name is None or isinstance(corpus, Records | TextCorpus):
            return corpus, splitter
        return texts_or_sentences(corpus, splitter), splitter
    if splitter.name in (None, own.name):
        splitter = splitter.given(own)
    elif has_own:
        if own.name != "whitespace":  # That is how text comes that was split beforehand.
            logger.warning(
                "this corpus is split by %r, and the model's earlier text was by %r, so their "
                "words differ; leave the corpus's tokenizer out",
                *(own.name, splitter.name),
            )
        return corpus, splitter
    return corpus.replaced(tokenizer=splitter), splitter
