"""The corpus as word ids in a temporary file, so that its source is read only once."""

import os
import tempfile
import threading
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import Words
from flyvec.numeric.arrays import Array, Ids
from flyvec.storage.locations import Location, as_text, system_errors


class Block(NamedTuple):
    """Where a block's arrays lie in the file, and where its tokens lie in the corpus."""

    ids_offset: int
    #: The number of ids, with the ends of sentences.
    length: int
    words_offset: int
    #: The number of distinct words, and of the bytes that spell them.
    words: int
    letters: int
    tokens: int
    #: How many tokens of the corpus come before it.
    position: int = 0


class Spool:
    """Blocks of ids. Each block numbers its own words, so threads fill blocks independently.

    A block is stored as its ids, a map from them to vocabulary rows (filled once the vocabulary
    is known) and its words. The file has no name, so not even a kill leaves it behind.
    """

    def __init__(self, folder: Location | None = None) -> None:
        self._folder = tempfile.gettempdir() if folder is None else as_text(folder)
        with self._errors():
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._lock = threading.Lock()
        self._size = 0
        self.blocks: list[Block] = []

    def close(self) -> None:
        with suppress(OSError):  # After a full disk, closing fails to flush once more.
            self._file.close()

    def store(self, ids: Ids, words: Words) -> Block:
        """Write a block. It is part of the corpus once it is passed to `add`."""
        size, tokens = len(words.keys), int(words.counts.sum())
        offset = self._append([ids, np.zeros(size, dtype=np.int32), *words])
        return Block(offset, len(ids), offset + ids.nbytes, size, len(words.spellings), tokens)

    def add(self, block: Block) -> None:
        """Make `block` the next one of the corpus."""
        position = sum(last.position + last.tokens for last in self.blocks[-1:])
        self.blocks.append(block._replace(position=position))

    def rewrite(self, new_ids: Iterable[Ids]) -> None:
        """Replace the ids of each block, in order. Its words stay."""
        blocks = []
        for block, ids in zip(self.blocks, new_ids, strict=True):
            offset, tokens = self._append([ids]), int(np.count_nonzero(ids >= 0))
            blocks.append(block._replace(ids_offset=offset, length=len(ids), tokens=tokens))
        self.blocks = []
        for block in blocks:
            self.add(block)

    def words(self, block: Block) -> Words:
        size = block.words
        types = np.uint8, np.int64, np.uint64, np.int64
        layout = zip(types, (block.letters, size + 1, size, size), strict=True)
        return Words(*self._read(block.words_offset + 4 * size, *layout))

    def set_rows(self, block: Block, rows: Ids) -> None:
        """Record the vocabulary row, or -1, of each of the block's words."""
        self._write(block.words_offset, [rows])

    def ids_and_rows(self, block: Block) -> tuple[Ids, Ids]:
        (ids,) = self._read(block.ids_offset, (np.int32, block.length))
        (rows,) = self._read(block.words_offset, (np.int32, block.words))
        return ids, rows

    def _append(self, arrays: Sequence[Array]) -> int:
        with self._lock:
            offset = self._size
            self._size += sum(array.nbytes for array in arrays)
        self._write(offset, arrays)
        return offset

    def _errors(self) -> AbstractContextManager[None]:
        path = os.path.join(self._folder, "<spool>")
        return system_errors("write", path, " with spool_dir= (--spool-dir)")

    def _write(self, offset: int, arrays: Sequence[Array]) -> None:
        with self._lock, self._errors():
            self._file.seek(offset)
            for array in arrays:
                self._file.write(array.data)
            self._file.flush()

    def _read(self, offset: int, *layout: tuple[type, int]) -> list[Array]:
        arrays: list[Array] = [np.empty(length, dtype=dtype) for dtype, length in layout]
        with self._lock, self._errors():
            self._file.seek(offset)
            for array in arrays:
                self._file.readinto(array.data)
        return arrays
