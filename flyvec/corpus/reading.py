"""Reading any corpus, once, into a spool and a tally."""

import logging
import os
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from flyvec.corpus.blocks import Separated, text_blocks, token_blocks
from flyvec.corpus.interning import SENTENCE_END, Words, intern
from flyvec.corpus.records import Records
from flyvec.corpus.splitting import separate
from flyvec.corpus.spool import Block, Spool
from flyvec.corpus.subsampling import Subsampling, shuffle_sentences, subsample
from flyvec.corpus.text import TextCorpus
from flyvec.corpus.vocabulary import TokenCounts
from flyvec.errors import CorpusError, FlyvecError
from flyvec.numeric.arrays import Ids
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location

logger = logging.getLogger(__name__)

Corpus = Location | Iterable[Iterable[str]]


class Summary(NamedTuple):
    """What reading a corpus found. `checksum` tells whether another reading found the same."""

    words: Words
    tokens: int
    sentences: int
    checksum: int

    def require_tokens(self) -> None:
        if not self.tokens:
            raise CorpusError(
                "the corpus is empty: it holds no words; check the source, and note that a "
                "generator or standard input can be read only once"
            )


def as_corpus(corpus: object) -> Iterable[Any]:
    """A path, folder, glob or URL stands for `TextCorpus` of it."""
    if isinstance(corpus, str | os.PathLike):
        return TextCorpus(corpus)
    if isinstance(corpus, bytes) or not isinstance(corpus, Iterable):
        raise CorpusError(
            f"the corpus is {corpus!r:.40}; pass a path, a TextCorpus or an iterable of token lists"
        )
    return corpus


def _is_plain_text(corpus: object) -> bool:
    """Whether kernels may split the corpus: a subclass may have its own way to iterate."""
    return isinstance(corpus, TextCorpus) and type(corpus).__iter__ is TextCorpus.__iter__


def tokenizer_of(corpus: object) -> str | None:
    return corpus.tokenizer if isinstance(corpus, TextCorpus) and _is_plain_text(corpus) else None


class SpooledCorpus:
    """A corpus that was read to its end, and can be passed over any number of times."""

    def __init__(
        self, corpus: Iterable[Any], pool: Pool, report: Report, cap: int, folder: Location | None
    ) -> None:
        self.unordered, self.tokenizer = isinstance(corpus, Records), tokenizer_of(corpus)
        self._spool = Spool(folder)
        try:
            self.summary = self._read(corpus, pool, report, cap)
        except BaseException as error:
            self.close()
            if isinstance(error, Exception) and not isinstance(error, FlyvecError):
                error.add_note("flyvec: reading the corpus raised this, so nothing was learned")
            raise

    def close(self) -> None:
        self._spool.close()

    def _read(self, corpus: Any, pool: Pool, report: Report, cap: int) -> Summary:
        blocks: Iterator[str] | Iterator[Separated]
        is_text = _is_plain_text(corpus)
        if is_text:
            stage = Stage(report, "reading", corpus.stored_bytes(), "B")
            blocks = text_blocks(corpus.text(stage.advance))
        else:
            stage = Stage(report, "reading", None, "tokens")
            blocks = token_blocks(corpus)

        def number(block: Any) -> tuple[Ids, Words, int, int]:
            if isinstance(block, str):
                block = separate(block, corpus.tokenizer)
            ids, words = intern(block)
            ends = np.flatnonzero(ids[1:] == SENTENCE_END)
            return ids, words, int(np.count_nonzero(ids[ends] >= 0)), zlib.crc32(block.data)

        counted = TokenCounts(cap=cap)
        sentences = checksum = 0
        last = SENTENCE_END
        for ids, words, ended, block_checksum in pool.map(number, blocks):
            if not len(ids):
                continue
            counted.add(words)
            self._spool.append(ids, words)
            sentences += ended + bool(last >= 0 > ids[0])
            checksum, last = zlib.crc32(block_checksum.to_bytes(4), checksum), ids[-1]
            if not is_text:
                stage.advance(self._spool.blocks[-1].tokens)
        tokens = self._spool.tokens
        logger.info("read %d tokens, %d distinct, in %d sentences", tokens, len(counted), sentences)
        return Summary(counted.words, tokens, sentences, checksum)

    def use_vocabulary(self, vocabulary: Words, pool: Pool) -> None:
        """Make later passes speak in rows of `vocabulary`, and leave other words out."""
        table, spool = TokenCounts(vocabulary), self._spool
        pool.run(lambda block: spool.set_rows(block, table.find(spool.words(block))), spool.blocks)

    def subsampled(self, subsampling: Subsampling, pool: Pool, stage: Stage) -> Iterator[Ids]:
        """One pass over the corpus, a block at a time."""

        def subsample_block(block: Block) -> tuple[Ids, int]:
            ids, rows = self._spool.ids_and_rows(block)
            kept = subsample(ids, rows, block.position, subsampling)
            if self.unordered:  # Windows over shuffled records sample their pairs evenly.
                shuffle_sentences(kept, subsampling.stream + block.position)
            return kept, block.tokens

        for kept, tokens in pool.map(subsample_block, self._spool.blocks):
            yield kept
            stage.advance(tokens)
