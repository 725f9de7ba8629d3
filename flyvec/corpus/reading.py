"""Reading any corpus, once, into a spool of ids and token counts."""

import itertools
import os
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from flyvec.corpus.blocks import Separated, text_blocks, token_blocks
from flyvec.corpus.interning import SENTENCE_END, Words
from flyvec.corpus.numbering import intern
from flyvec.corpus.parts import in_order, side_by_side
from flyvec.corpus.records import Records
from flyvec.corpus.splitting import separate
from flyvec.corpus.spool import Block, Spool
from flyvec.corpus.subsampling import Subsampling, shuffle_sentences, subsample
from flyvec.corpus.summary import Summary
from flyvec.corpus.text import OnRead, TextCorpus
from flyvec.corpus.texts import Texts, lines_of, noting_missing, only_column
from flyvec.corpus.tokenizer import FUNCTION, Tokenizer
from flyvec.corpus.vocabulary import TokenCounts, respell
from flyvec.errors import CorpusError, FlyvecError
from flyvec.numeric.arrays import Ids
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location

__all__ = ["Corpus", "SpooledCorpus", "Summary", "as_corpus", "tokenizer_of"]

Corpus = Location | Iterable[Iterable[str]]
Result = TypeVar("Result")


def as_corpus(corpus: object) -> Iterable[Any]:
    """A path, folder, glob or URL stands for `TextCorpus` of it, and a frame for its column."""
    if isinstance(corpus, str | os.PathLike):
        return TextCorpus(corpus)
    corpus = only_column(corpus)
    if isinstance(corpus, bytes) or not isinstance(corpus, Iterable):
        raise CorpusError(
            f"the corpus is {corpus!r:.40}; pass a path, a TextCorpus or an iterable of token lists"
        )
    return corpus


def tokenizer_of(corpus: object) -> Tokenizer:
    """The corpus's tokenizer. It is nameless for token lists, and if a subclass iterates itself."""
    is_files = isinstance(corpus, TextCorpus) and type(corpus).__iter__ is TextCorpus.__iter__
    return Tokenizer.of(corpus.tokenizer if is_files or isinstance(corpus, Texts) else None)  # type: ignore[attr-defined]


class _Stored(NamedTuple):
    """A block in the spool, and what the summary needs of it."""

    block: Block
    checksum: int
    #: How many sentences end in it after one of its own tokens.
    sentences: int
    starts_with_end: bool
    ends_with_token: bool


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
        self, task: Callable[[Ids, Ids, int], Result], pool: Pool, stage: Stage
    ) -> Iterator[Result]:
        """Yield `task(ids, each id's vocabulary row, first token's position)` for each block."""

        def on_block(block: Block) -> Result:
            ids, rows = self._spool.ids_and_rows(block)
            return task(ids, np.concatenate([rows, self._added_rows]), block.position)

        blocks = self._spool.blocks
        for block, result in zip(blocks, pool.map(on_block, blocks), strict=True):
            yield result
            stage.advance(block.tokens)

    def rewrite(self, blocks: Iterable[Ids], added: list[str]) -> None:
        """Replace each block's ids. Those after the block's own words stand for `added`."""
        self._spool.rewrite(blocks)
        self._added = added

    def _read(self, corpus: Any, pool: Pool, report: Report, cap: int) -> Summary:
        reads: deque[int] = deque()  # Any thread appends, and this one reports.
        missing: list[str] = []
        in_bytes = isinstance(corpus, TextCorpus) and self.tokenizer.name is not None
        size, unit = (corpus.stored_bytes(), "B") if in_bytes else (None, "tokens")
        stage = Stage(report, "reading", size, unit)
        parts = self._parts(corpus, reads.append, missing)

        def reported(results: Iterable[tuple[int, _Stored | None]]) -> Iterator[Any]:
            for part, stored in results:
                read = sum(reads.popleft() for _ in range(len(reads)))
                if done := read if in_bytes else stored and stored.block.tokens:
                    stage.advance(done)
                yield part, stored

        stored = in_order(reported(pool.map(self._store, side_by_side(parts, pool))))
        return Summary.of(self._add_blocks(stored), cap)._replace(missing=len(missing))

    def _add_blocks(self, blocks: Iterable[_Stored]) -> Iterator[Summary]:
        """Make `blocks` the corpus, and yield the summary of each."""
        unfinished = False
        for block, checksum, sentences, starts_with_end, ends_with_token in blocks:
            if block.length:
                self._spool.add(block)
                sentences += unfinished and starts_with_end
                yield Summary(self._spool.words(block), block.tokens, sentences, checksum)
                unfinished = ends_with_token

    def _parts(self, corpus: Any, on_read: OnRead, missing: list[str]) -> list[Iterator[Any]]:
        """For each part of the corpus, its blocks: of text, or of tokens that are split already."""
        if self.tokenizer.name is None:
            return [token_blocks(corpus)]
        if isinstance(corpus, Texts):  # One part, since a cursor belongs to its thread.
            texts = [noting_missing(corpus.text(), missing)]
        else:
            texts = [noting_missing(part.text(on_read), missing) for part in corpus.divided()]
        if self.tokenizer.name == FUNCTION:  # It may not be safe for threads.
            lines = lines_of(itertools.chain.from_iterable(texts))
            return [token_blocks(map(self.tokenizer.words, lines))]
        return list(map(text_blocks, texts))

    def _store(self, item: tuple[int, str | Separated | None]) -> tuple[int, _Stored | None]:
        part, block = item
        if block is None:
            return part, None
        separated = separate(block, self.tokenizer) if isinstance(block, str) else block
        ids, words = intern(separated)
        if self.tokenizer.respelled:
            ids, words = respell(ids, words, self.tokenizer.respelled)
        ended = int(np.count_nonzero(ids[np.flatnonzero(ids[1:] == SENTENCE_END)] >= 0))
        edges = bool((ids[:1] < 0).any()), bool((ids[-1:] >= 0).any())
        checksum = zlib.crc32(separated.data)
        return part, _Stored(self._spool.store(ids, words), checksum, ended, *edges)
