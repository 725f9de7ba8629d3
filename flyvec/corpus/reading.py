"""Reading any corpus, once, into a spool of ids and token counts."""

import copy
import dataclasses
import itertools
import os
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from flyvec.corpus.blocks import Separated, lines_of, text_blocks, token_blocks
from flyvec.corpus.interning import SENTENCE_END, STOP, Words
from flyvec.corpus.numbering import intern
from flyvec.corpus.parts import in_order, side_by_side
from flyvec.corpus.records import Records
from flyvec.corpus.splitting import separate
from flyvec.corpus.spool import Block, Spool
from flyvec.corpus.subsampling import Subsampling, shuffle_sentences, subsample
from flyvec.corpus.summary import Summary
from flyvec.corpus.text import OnRead, TextCorpus, tokenizer_of
from flyvec.corpus.texts import Texts, column_of
from flyvec.corpus.tokenizer import FUNCTION
from flyvec.corpus.vocabulary import TokenCounts, respell
from flyvec.corpus.wrapping import is_wrapped
from flyvec.errors import FlyvecError
from flyvec.numeric.arrays import Ids
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location

__all__ = ["Corpus", "SpooledCorpus", "Summary", "as_corpus", "tokenizer_of", "with_stops"]

Corpus = Location | Iterable[Iterable[str]]
Result = TypeVar("Result")


def as_corpus(corpus: object) -> Iterable[Any]:
    """A path, folder, glob or URL stands for `TextCorpus` of it, and a frame for its column."""
    if isinstance(corpus, str | os.PathLike):
        return TextCorpus(corpus)
    return column_of(corpus)


def with_stops(corpus: Any) -> Any:
    """`corpus`, set to have its full stops noted, as phrases will be sought in it."""
    if (tokenizer := tokenizer_of(corpus)).name is not None:
        corpus = copy.copy(corpus)
        corpus.tokenizer = dataclasses.replace(tokenizer, seeks_phrases=True)
    return corpus


class _Stored(NamedTuple):
    """A block in the spool, and what the summary needs of it."""

    block: Block
    checksum: int
    #: How many sentences end in it after one of its own tokens.
    sentences: int
    starts_with_end: bool
    ends_with_token: bool
    is_wrapped: bool


class SpooledCorpus:
    """A corpus that was read to its end, and can be passed over any number of times."""

    def __init__(
        self,
        corpus: Iterable[Any] | Texts,
        pool: Pool,
        report: Report,
        cap: int,
        folder: Location | None,
        *,
        quiet: bool = False,
    ) -> None:
        self.unordered, self.tokenizer = isinstance(corpus, Records), tokenizer_of(corpus)
        # Only files can be read by paragraph, and gensim's corpora have no such option.
        self._may_be_wrapped = type(corpus) is TextCorpus and not corpus.paragraphs
        self._has_stops = self.tokenizer.notes_stops
        self._spool = Spool(folder)
        #: Tokens that `rewrite` added, such as phrases, and their vocabulary rows. In each block,
        #: their ids follow those of the block's own words.
        self._added: list[str] = []
        self._added_rows = np.empty(0, dtype=np.int32)
        try:
            self.summary = self._read(corpus, pool, report, cap)
        except BaseException as error:
            self.close()
            if isinstance(error, Exception) and not isinstance(error, FlyvecError):
                error.add_note("flyvec: reading the corpus raised this, so nothing was learned")
            raise
        if not quiet:
            self.summary.log(self.tokenizer)

    def close(self) -> None:
        self._spool.close()

    def use_vocabulary(self, vocabulary: Words, pool: Pool) -> None:
        """Map each word to its row in `vocabulary` for later passes, and other words to -1."""
        table, spool = TokenCounts(vocabulary), self._spool
        pool.run(lambda block: spool.set_rows(block, table.find(spool.words(block))), spool.blocks)
        self._added_rows = table.rows_of(self._added)

    def subsampled(self, subsampling: Subsampling, pool: Pool, stage: Stage) -> Iterator[Ids]:
        """One pass over the corpus, a block at a time."""

        def subsample_block(ids: Ids, rows: Ids, position: int) -> Ids:
            kept = subsample(ids, rows, position, subsampling)
            if self.unordered:  # Windows over shuffled records sample their pairs evenly.
                shuffle_sentences(kept, subsampling.stream + position)
            return kept

        return self.map_blocks(subsample_block, pool, stage)

    def map_blocks(
        self, task: Callable[[Ids, Ids, int], Result], pool: Pool, stage: Stage, stops: bool = False
    ) -> Iterator[Result]:
        """Yield `task(ids, each id's vocabulary row, first token's position)` for each block.

        The ids hold `SENTENCE_END`, and `STOP` too if `stops` are asked for.
        """

        def on_block(block: Block) -> Result:
            ids, rows = self._spool.ids_and_rows(block)
            ids = ids if stops else self._without_stops(ids)
            return task(ids, np.concatenate([rows, self._added_rows]), block.position)

        blocks = self._spool.blocks
        for block, result in zip(blocks, pool.map(on_block, blocks), strict=True):
            yield result
            stage.advance(block.tokens)

    def rewrite(self, blocks: Iterable[Ids], added: list[str]) -> None:
        """Give each block new ids, without stops. Those after its own words stand for `added`."""
        self._spool.rewrite(blocks)
        self._added, self._has_stops = added, False

    def _read(self, corpus: Any, pool: Pool, report: Report, cap: int) -> Summary:
        reads: deque[int] = deque()  # Any thread appends, and this one reports.
        if in_bytes := isinstance(corpus, TextCorpus) and self.tokenizer.name is not None:
            corpus = corpus.replaced(reading_notes=[])
        size, unit = (corpus.stored_bytes(), "B") if in_bytes else (None, "tokens")
        stage = Stage(report, "reading", size, unit)
        blocks = side_by_side(self._parts(corpus, reads.append), pool)

        def summaries() -> Iterator[Summary]:
            unfinished = False
            for stored in in_order(pool.map(self._store, blocks)):
                block, read = stored.block, sum(reads.popleft() for _ in range(len(reads)))
                if done := read if in_bytes else block.tokens:
                    stage.advance(done)
                if block.length:
                    self._spool.add(block)
                    sentences = stored.sentences + (unfinished and stored.starts_with_end)
                    words, wrapped = self._spool.words(block), stored.is_wrapped * block.tokens
                    yield Summary(words, block.tokens, sentences, stored.checksum, (), wrapped)
                    unfinished = stored.ends_with_token

        summary = Summary.of(summaries(), cap)
        return summary._replace(notes=corpus.reading_notes if self.tokenizer.name else ())

    def _parts(self, corpus: Any, on_read: OnRead) -> list[Iterator[Any]]:
        """For each part of the corpus, its blocks: of text, or of tokens that are split already."""
        if self.tokenizer.name is None:
            return [token_blocks(corpus)]
        if isinstance(corpus, Texts):  # One part, since a cursor belongs to its thread.
            texts = [corpus.text()]
        else:
            texts = [part.text(on_read) for part in corpus.divided()]
        if self.tokenizer.name == FUNCTION:  # It may not be safe for threads.
            lines = lines_of(itertools.chain.from_iterable(texts), corpus.paragraphs)
            return [token_blocks(map(self.tokenizer.words, lines))]
        return list(map(text_blocks, texts))

    def _store(self, item: tuple[int, str | Separated | None]) -> tuple[int, _Stored | None]:
        part, block = item
        if block is None:
            return part, None
        separated = separate(block, self.tokenizer) if isinstance(block, str) else block
        (ids, words), checksum = intern(separated), zlib.crc32(separated.data)
        if respelled := self.tokenizer.edition.respelled:
            ids, words = respell(ids, words, respelled)
        plain = self._without_stops(ids)
        ended = int(np.count_nonzero(plain[np.flatnonzero(plain[1:] == SENTENCE_END)] >= 0))
        edges = bool((plain[:1] < 0).any()), bool((plain[-1:] >= 0).any())
        wrapped = self._may_be_wrapped and isinstance(block, str) and is_wrapped(block)
        return part, _Stored(self._spool.store(ids, words), checksum, ended, *edges, wrapped)

    def _without_stops(self, ids: Ids) -> Ids:
        return ids[ids != STOP] if self._has_stops else ids
