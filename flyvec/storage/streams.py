"""Reading a path, a URL, an open file or standard input as blocks of unpacked bytes."""

import io
import re
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import IO, Any, Literal

from flyvec.errors import FlyvecError, FormatError, StorageError
from flyvec.storage import cloud
from flyvec.storage.locations import STDIN, is_http, is_url, shown, system_errors

#: By extension: how such a file starts. xopen's own guess trusts the name over the content, takes
#: any text that starts with "BZh" for bzip2, and misses the skippable frame that pzstd writes.
CODECS = {
    ".gz": rb"\x1f\x8b\x08",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    ".xz": rb"\xfd7zXZ\x00",
    ".zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
_MAGIC_BYTES = 10
#: Content that is held in memory may unpack to this many bytes, or this many times its size.
MAX_UNPACKED_BYTES, MAX_EXPANSION = 1 << 27, 200
_MAX_LAYERS = 3  # A .gz file that a server gzips again has two.
_BLOCK_BYTES = 1 << 20
_PIECE_BYTES = 1 << 16  # Small, so that the count of stored bytes stays close to what is unpacked.

Blocks = Generator[bytes, None, None]
OnRead = Callable[[int], None] | None


class DamagedArchiveError(StorageError):
    """Compressed data ends early or fails its own checks."""


def stream_blocks(
    location: str | IO[bytes], on_read: OnRead = None, block_bytes: int = _BLOCK_BYTES
) -> Blocks:
    """Yield the unpacked content of `location`, however long, for a caller that keeps none of it.

    Every block but the last is `block_bytes` long. `on_read` is called with the size of
    each read, before unpacking. An open file is read from its current
    position, and stays open.
    """
    with closing(_stored_pieces(location)) as stored:
        yield from _unpacked(_PieceStream(stored, on_read), shown(location), block_bytes)


def read_blocks(
    location: str | IO[bytes], on_read: OnRead = None, block_bytes: int = _BLOCK_BYTES
) -> Blocks:
    """Like `stream_blocks`, but refuse a compression bomb: for a caller that keeps the content."""
    stored = unpacked = 0

    def count(size: int) -> None:
        nonlocal stored
        stored += size
        if on_read:
            on_read(size)

    with closing(stream_blocks(location, count, block_bytes)) as blocks:
        for block in blocks:
            unpacked += len(block)
            if unpacked > max(MAX_UNPACKED_BYTES, MAX_EXPANSION * stored):
                raise FormatError(
                    f"{shown(location)} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB and over "
                    f"{MAX_EXPANSION} times its size, which is the limit; if it is sound, unpack "
                    "it first"
                )
            yield block


def through_codec(file: Any, codec: str, mode: Literal["rb", "wb"]) -> IO[bytes]:
    """A stream that unpacks from `file`, or packs into it. Closing it leaves `file` open."""
    from xopen import xopen

    level = 6 if codec == ".gz" else None
    return xopen(file, mode, compresslevel=level, threads=0, format=codec[1:])


def _stored_pieces(location: str | IO[bytes]) -> Blocks:
    if isinstance(location, str) and is_http(location):
        from flyvec.storage import http

        with cloud.cloud_errors("read", location):
            yield from http.body(location)
    elif isinstance(location, str) and is_url(location):
        with cloud.cloud_errors("read", location), cloud.open_url(location, "rb") as file:
            yield from _pieces(file)
    elif isinstance(location, str) and location != STDIN:
        with system_errors("read", location), open(location, "rb") as file:
            yield from _pieces(file)
    else:
        with system_errors("read", shown(location)):
            yield from _pieces(sys.stdin.buffer if isinstance(location, str) else location)


def _pieces(file: IO[bytes], size: int = _PIECE_BYTES) -> Iterator[bytes]:
    return iter(lambda: file.read(size), b"")


def _unpacked(raw: "_PieceStream", name: str, size: int, layers: int = _MAX_LAYERS) -> Blocks:
    """Yield `raw` as blocks of `size`, after unpacking up to `layers` layers of compression."""
    source = io.BufferedReader(raw)
    codec = next((codec for codec in CODECS if layers and re.match(CODECS[codec], raw.head)), None)
    if codec is None:
        yield from _pieces(source, size)
        return
    try:
        with through_codec(source, codec, "rb") as file:
            yield from _unpacked(_PieceStream(_pieces(file, size)), name, size, layers - 1)
    except Exception as error:  # Each codec has errors of its own.
        if error is raw.failure or isinstance(error, FlyvecError | ImportError | MemoryError):
            raise
        raise DamagedArchiveError(
            f"{name} is a compressed file that is cut off or damaged ({error}); "
            "fetch or copy it again"
        ) from None


class _PieceStream(io.RawIOBase):
    """An iterator of bytes as a file, whose `head` can be seen before it is read."""

    def __init__(self, pieces: Iterator[bytes], on_read: OnRead = None) -> None:
        self._pieces, self._on_read, self.head = pieces, on_read, b""
        #: What `pieces` or `on_read` raised, which is no fault of the compressed data.
        self.failure: Exception | None = None
        while len(self.head) < _MAGIC_BYTES and (piece := self._next()):
            self.head += piece
        self._rest = memoryview(self.head)

    def _next(self) -> bytes:
        try:
            if (piece := next(self._pieces, b"")) and self._on_read:
                self._on_read(len(piece))
        except Exception as error:
            self.failure = error
            raise
        return piece

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(self._next())
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
