"""Reading any corpus, once, into a spool of ids and token counts."""

import itertools
import os
import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from flyvec.corpus.blocks import Separated, from_utf8, lines_of, token_blocks, utf8_blocks
from flyvec.corpus.digests import Lines, Source
from flyvec.corpus.interning import STOP, Words
from flyvec.corpus.numbering import intern, respelled
from flyvec.corpus.parts import Batch, batches, in_order, side_by_side
from flyvec.corpus.records import Records
from flyvec.corpus.sources import expand, stored_bytes
from flyvec.corpus.splitting import separate
from flyvec.corpus.spool import Place, Spool
from flyvec.corpus.subsampling import Subsampling, shuffle_sentences, subsample
from flyvec.corpus.summary import Summary
from flyvec.corpus.text import TextCorpus, tokenizer_of
from flyvec.corpus.texts import Texts, column_of
from flyvec.corpus.tokenizer import FUNCTION
from flyvec.corpus.vocabulary import MOST_DISTINCT, TokenCounts
from flyvec.errors import FlyvecError
from flyvec.numeric.arrays import Ids
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location

Corpus = Location | Iterable[Iterable[str]]
Result = TypeVar("Result")

_NO_WORDS = Words.with_room(0, 0)


def as_corpus(corpus: object) -> Iterable[Any]:
    """A path, folder, glob or URL stands for `TextCorpus` of it, and a frame for its column."""
    return TextCorpus(corpus) if isinstance(corpus, str | os.PathLike) else column_of(corpus)


def _packed(sentences: Iterable[Any]) -> Iterator[Any]:
    return (block.data for block in token_blocks(sentences))


class Options(NamedTuple):
    """How to read a corpus."""

    #: The most distinct tokens to count, and where to put the spool.
    cap: int = MOST_DISTINCT
    folder: Location | None = None
    #: The digests of sources to leave out, if they have at least `least_repeat` tokens.
    known: Collection[int] = ()
    least_repeat: int = 1
    #: Whether the tokenizer is to suit the script in which the text begins.
    follows_script: bool = False

    def leaves_out(self, source: Source) -> bool:
        return source.digest in self.known and source.tokens >= max(self.least_repeat, 1)


class _Block(NamedTuple):
    """A block in the spool. Each numbers its own words, so threads fill blocks independently."""

    ids: Place
    keys: Place
    tokens: int


class _Stored(NamedTuple):
    """A batch that has been spooled, and what the summary needs of it."""

    block: _Block
    words: Callable[[], Words]
    #: The lines of each of its texts, and whether those end their sources.
    texts: list[Lines]
    ends: bool
    skipped: int = 0


class SpooledCorpus:
    """A corpus that was read to its end, and can be passed over any number of times."""

    def __init__(self, corpus: Any, pool: Pool, report: Report, options: Options) -> None:
        self.unordered, self.tokenizer = isinstance(corpus, Records), tokenizer_of(corpus)
        self._options, self._spool, self._blocks = options, Spool(options.folder), list[_Block]()
        self._has_stops = self.tokenizer.notes_stops
        #: Tokens that `rewrite` added, such as phrases. Their ids follow those of a block's words.
        self._added: list[str] = []
        try:
            notes: list[str] = []
            summary = Summary.of(self._kept(self._read(corpus, pool, report, notes)), options.cap)
            self.summary = summary._replace(notes=notes)
        except BaseException as error:
            self.close()
            if isinstance(error, Exception) and not isinstance(error, FlyvecError):
                error.add_note("flyvec: reading the corpus raised this, so nothing was learned")
            raise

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
            rows = np.append(self._vocabulary.find(_NO_WORDS._replace(keys=keys)), self._added_rows)
            return task(ids.astype(np.int32, copy=False), rows, positions[number])

        for block, result in zip(blocks, pool.map(on_block, range(len(blocks))), strict=True):
            yield result
            stage.advance(block.tokens)

    def rewrite(self, new_ids: Iterable[Ids], added: list[str]) -> None:
        """Give each block new ids, without stops. Those after its own words stand for `added`."""
        self._blocks = [
            _Block(self._spool.write(ids), block.keys, int(np.count_nonzero(ids >= 0)))
            for block, ids in zip(self._blocks, new_ids, strict=True)
        ]
        self._added, self._has_stops = added, False

    def _read(self, corpus: Any, pool: Pool, report: Report, notes: list[str]) -> Iterator[_Stored]:
        reads: deque[int] = deque()  # Any thread appends, and this one reports.
        name, parts, stage = self.tokenizer.name, list[Any](), None
        if isinstance(corpus, Texts):  # One part, since a cursor belongs to its thread.
            parts = [[corpus.text(notes)]]
        elif name is not None:
            parts = corpus.parts(files := expand(corpus.sources), reads.append, notes)
            stage = Stage(
                report, "reading", stored_bytes(files) if corpus.is_divisible() else None, "B"
            )
        if name is None:
            parts = [[_packed(corpus)]]
        elif name == FUNCTION:  # One part, since it may not be safe for threads.
            lines = (lines_of(text, corpus.paragraphs) for part in parts for text in part)
            parts = [(_packed(map(self.tokenizer.words, some)) for some in lines)]
        else:
            parts = [map(utf8_blocks, part) for part in parts]
        # Words that may have to wait, for an earlier part or for their source's end, are spooled.
        self._words_wait = len(parts) > 1 or bool(self._options.known)
        read = side_by_side(list(map(batches, parts)), pool)
        if self._options.follows_script and (first := next(read))[1]:
            self.tokenizer = self.tokenizer.for_script(from_utf8(b"".join(first[1].texts)))
            read = itertools.chain([first], read)
        stage = stage or Stage(report, "reading", None, "tokens")
        for stored in in_order(
            pool.map(lambda item: (item[0], item[1] and self._store(item[1])), read)
        ):
            size = sum(reads.popleft() for _ in range(len(reads)))
            if done := size if isinstance(corpus, TextCorpus) and name else stored.block.tokens:
                stage.advance(done)
            yield stored

    def _store(self, batch: Batch) -> _Stored:
        if self.tokenizer.name in (None, FUNCTION):
            separated = Separated(b"".join(batch.texts), 0xFF, 0xFE)
        else:
            separated = separate(b"".join(batch.texts), self.tokenizer)
        ids, words = intern(separated)
        if self.tokenizer.edition.respells:
            ids, words = respelled(ids, words, self.tokenizer.edition.respell)
        texts = Lines.of(ids, words.keys).split(batch.texts, separated.newline)
        if batch.ends and self._options.known:
            new = [not self._options.leaves_out(Source().after(lines)) for lines in texts]
            if not all(new):
                rest = Batch(list(itertools.compress(batch.texts, new)) or [b""], ends=True)
                return self._store(rest)._replace(skipped=new.count(False))
        small_ids = ids.astype(np.int16) if len(words.keys) <= 1 << 15 else ids
        tokens = int(words.counts.sum())
        block = _Block(self._spool.write(small_ids), self._spool.write(words.keys), tokens)
        if not self._words_wait:
            return _Stored(block, lambda: words, texts, batch.ends)
        places = [block.keys if a is words.keys else self._spool.write(a) for a in words]
        return _Stored(block, lambda: Words(*map(self._spool.read, places)), texts, batch.ends)

    def _kept(self, read: Iterable[_Stored]) -> Iterator[Summary]:
        """Add to the corpus the blocks of each source that is not known, and summarise them."""
        held, sources = list[_Stored](), [Source()]
        for stored in read:
            held.append(stored)
            sources = [sources[0].after(lines) for lines in stored.texts]
            if is_known := stored.ends and self._options.leaves_out(sources[0]):
                held, sources = [], []
            while held and (stored.ends or not self._options.known):
                block, words, texts, *_ = held.pop(0)
                self._blocks.append(block)
                checksum = zlib.crc32(b"".join(lines.hashes.data for lines in texts))
                yield Summary(words(), block.tokens, 0, checksum)
            if stored.ends:
                digests = tuple(source.digest for source in sources if source.tokens)
                sentences = sum(source.sentences for source in sources)
                yield Summary(_NO_WORDS, 0, sentences, 0, (), digests, stored.skipped + is_known)
                sources = [Source()]
