"""The one pass over a corpus: its text is split, numbered and spooled, a batch at a time."""

import itertools
import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from flyvec.corpus.blocks import Separated, from_utf8, lines_of, token_blocks, utf8_blocks
from flyvec.corpus.digests import Source, sources_in
from flyvec.corpus.interning import NO_WORDS, Words
from flyvec.corpus.numbering import intern, respelled
from flyvec.corpus.parts import Batch, batches, in_order, side_by_side
from flyvec.corpus.sources import expand, stored_bytes
from flyvec.corpus.splitting import separate
from flyvec.corpus.spool import Place, Spool
from flyvec.corpus.summary import Summary
from flyvec.corpus.text_corpus import TextCorpus, tokenizer_of
from flyvec.corpus.tokenizer import FUNCTION
from flyvec.corpus.vocabulary import MOST_DISTINCT
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location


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


class Block(NamedTuple):
    """A block in the spool. Each numbers its own words, so threads fill blocks independently."""

    ids: Place
    keys: Place
    tokens: int


class _Stored(NamedTuple):
    """A batch that has been spooled, and what the summary needs of it."""

    block: Block
    words: Callable[[], Words]
    checksum: int
    #: What each of its texts adds to its source, and whether it is the source's last.
    sources: list[Source]
    ends: bool
    skipped: int = 0


class Reader:
    """Fills `spool` with the `blocks` of a corpus, and gathers `notes` of what was amiss."""

    def __init__(self, corpus: Any, spool: Spool, options: Options) -> None:
        self._corpus, self._spool, self._options = corpus, spool, options
        self.tokenizer, self.blocks, self.notes = tokenizer_of(corpus), list[Block](), list[str]()

    def summaries(self, pool: Pool, report: Report) -> Iterator[Summary]:
        """Read the corpus, and yield what each block and each source adds, unless it is known."""
        held, begun = deque[_Stored](), Source()
        for stored in self._read(pool, report):
            sources = [begun.plus(source) for source in stored.sources]
            begun = Source() if stored.ends else sources[0]
            held.append(stored)
            if is_known := stored.ends and self._options.leaves_out(sources[0]):
                held, sources = deque(), []
            while held and (stored.ends or not self._options.known):
                self.blocks.append((kept := held.popleft()).block)
                yield Summary(kept.words(), kept.block.tokens, 0, kept.checksum)
            if stored.ends:
                digests = [source.digest for source in sources if source.tokens]
                sentences = sum(source.sentences for source in sources)
                yield Summary(NO_WORDS, 0, sentences, 0, (), digests, stored.skipped + is_known)

    def _read(self, pool: Pool, report: Report) -> Iterator[_Stored]:
        corpus, reads = self._corpus, deque[int]()  # Any thread appends, and this one reports.
        if is_files := isinstance(corpus, TextCorpus) and self.tokenizer.name:
            parts = corpus.parts(files := expand(corpus.sources), reads.append, self.notes)
            total = stored_bytes(files) if corpus.is_divisible() else None
            stage = Stage(report, "reading", total, "B")
        else:  # One part, since a cursor belongs to its thread.
            parts = [[corpus.text(self.notes) if self.tokenizer.name else corpus]]
            stage = Stage(report, "reading", None, "tokens")
        if self.tokenizer.name == FUNCTION:  # It may not be safe for threads.
            parts = [itertools.chain(*parts)]
        # Words that may have to wait, for an earlier part or for their source's end, are spooled.
        self._words_wait = len(parts) > 1 or bool(self._options.known)
        read = side_by_side([batches(map(self._blocks_of, part)) for part in parts], pool)
        if self._options.follows_script and (first := next(read))[1]:
            self.tokenizer = self.tokenizer.for_script(from_utf8(b"".join(first[1].texts)))
            read = itertools.chain([first], read)
        results = pool.map(lambda item: (item[0], item[1] and self._store(item[1])), read)
        for stored in in_order(results):
            size = sum(reads.popleft() for _ in range(len(reads)))
            if done := size if is_files else stored.block.tokens:
                stage.advance(done)
            yield stored

    def _blocks_of(self, source: Iterable[Any]) -> Iterator[Any]:
        """A source in blocks of bytes: its text, or its tokens if no named tokenizer splits it."""
        if self.tokenizer.name == FUNCTION:
            source = map(self.tokenizer.words, lines_of(source, self._corpus.paragraphs))
        elif self.tokenizer.name:
            return utf8_blocks(source)
        return (block.data for block in token_blocks(source))

    def _store(self, batch: Batch) -> _Stored:
        data, tokenizer = b"".join(batch.texts), self.tokenizer
        is_split = tokenizer.name in (None, FUNCTION)
        separated = Separated(data, 0xFF, 0xFE) if is_split else separate(data, tokenizer)
        ids, words = intern(separated)
        if tokenizer.edition.respells:
            ids, words = respelled(ids, words, tokenizer.edition.respell)
        lines = [text.count(separated.newline) for text in batch.texts[:-1]]
        sources, write = sources_in(ids, words.keys, lines), self._spool.write
        if batch.ends and any(known := list(map(self._options.leaves_out, sources))):
            rest = [text for text, is_known in zip(batch.texts, known, strict=True) if not is_known]
            return self._store(Batch(rest or [b""], ends=True))._replace(skipped=sum(known))
        ids = ids.astype(np.int16) if len(words.keys) <= 1 << 15 else ids
        block = Block(write(ids), write(words.keys), int(words.counts.sum()))
        found = zlib.crc32(ids.data, zlib.crc32(words.keys.data)), sources, batch.ends
        if not self._words_wait:
            return _Stored(block, lambda: words, *found)
        places = [block.keys if array is words.keys else write(array) for array in words]
        return _Stored(block, lambda: Words(*map(self._spool.read, places)), *found)
