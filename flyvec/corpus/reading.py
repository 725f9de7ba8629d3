"""A corpus that was read once into a spool of ids, for any number of passes."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from flyvec.corpus.interning import NO_WORDS, STOP, Words
from flyvec.corpus.records import Records
from flyvec.corpus.spool import Spool
from flyvec.corpus.storing import Block, Options, Reader
from flyvec.corpus.subsampling import Subsampling, shuffle_sentences, subsample
from flyvec.corpus.summary import Summary
from flyvec.corpus.text_corpus import TextCorpus
from flyvec.corpus.texts import column_of
from flyvec.corpus.vocabulary import TokenCounts
from flyvec.errors import FlyvecError
from flyvec.numeric.arrays import Ids
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location

Corpus = Location | Iterable[Iterable[str]]
Result = TypeVar("Result")


def as_corpus(corpus: object) -> Iterable[Any]:
    """A path, folder, glob or URL stands for `TextCorpus` of it, and a frame for its column."""
    return TextCorpus(corpus) if isinstance(corpus, str | os.PathLike) else column_of(corpus)


class SpooledCorpus:
    """A corpus that was read to its end, and can be passed over any number of times."""

    def __init__(self, corpus: Any, pool: Pool, report: Report, options: Options) -> None:
        self._spool = Spool(options.folder)
        reader = Reader(corpus, self._spool, options)
        try:
            summary = Summary.of(reader.summaries(pool, report), options.cap)
        except BaseException as error:
            self.close()
            if isinstance(error, Exception) and not isinstance(error, FlyvecError):
                error.add_note("flyvec: reading the corpus raised this, so nothing was learned")
            raise
        self.summary, self.tokenizer = summary._replace(notes=reader.notes), reader.tokenizer
        self._blocks, self._has_stops = reader.blocks, self.tokenizer.notes_stops
        #: Tokens that `rewrite` added, such as phrases. Their ids follow those of a block's words.
        self._added, self.unordered = list[str](), isinstance(corpus, Records)

    def close(self) -> None:
        self._spool.close()

    def use_vocabulary(self, vocabulary: Words, pool: Pool) -> None:
        """Map each word to its row in `vocabulary` for later passes, and other words to -1."""
        self._vocabulary = TokenCounts(vocabulary)
        self._added_rows = self._vocabulary.rows_of(self._added)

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
        blocks = self._blocks
        positions = [0, *itertools.accumulate(block.tokens for block in blocks)]

        def on_block(number: int) -> Result:
            ids, keys = map(self._spool.read, blocks[number][:2])
            ids = ids[ids != STOP] if self._has_stops and not stops else ids
            rows = np.append(self._vocabulary.find(NO_WORDS._replace(keys=keys)), self._added_rows)
            return task(ids.astype(np.int32, copy=False), rows, positions[number])

        for block, result in zip(blocks, pool.map(on_block, range(len(blocks))), strict=True):
            yield result
            stage.advance(block.tokens)

    def rewrite(self, new_ids: Iterable[Ids], added: list[str]) -> None:
        """Give each block new ids, without stops. Those after its own words stand for `added`."""
        self._blocks = [
            Block(self._spool.write(ids), block.keys, int(np.count_nonzero(ids >= 0)))
            for block, ids in zip(self._blocks, new_ids, strict=True)
        ]
        self._added, self._has_stops = added, False
