"""Reading a path, a URL, an open file or standard input as blocks of unpacked bytes."""

import io
import itertools
import re
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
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


class DamagedArchiveError(StorageError):
    """Compressed data ends early or fails its own checks."""


def stream_blocks(
    location: str | IO[bytes],
    on_read: Callable[[int], None] | None = None,
    block_bytes: int = _BLOCK_BYTES,
) -> Blocks:
    """Yield the unpacked content of `location`, however long, for a caller that keeps none of it.

    Every block but the last is `block_bytes` long. `on_read` is called with the size of
    each read, before unpacking. An open file is read from its current
    position, and stays open.
    """
    with closing(_stored_pieces(location, on_read or (lambda _: None))) as stored:
        yield from _unpacked(stored, shown(location), block_bytes, _MAX_LAYERS)


def read_blocks(
    location: str | IO[bytes],
    on_read: Callable[[int], None] | None = None,
    block_bytes: int = _BLOCK_BYTES,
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


def _stored_pieces(location: str | IO[bytes], on_read: Callable[[int], None]) -> Blocks:
    if isinstance(location, str) and is_http(location):
        from flyvec.storage import http

        yield from http.body(location, on_read)
        return
    with closing(_file_pieces(location)) as pieces:
        for piece in pieces:
            on_read(len(piece))  # Out here, so that its errors are not taken for the file's.
            yield piece


def _file_pieces(location: str | IO[bytes]) -> Blocks:
    with ExitStack() as stack:
        if not isinstance(location, str) or location == STDIN:
            stack.enter_context(system_errors("read", shown(location)))
            file = sys.stdin.buffer if isinstance(location, str) else location
        elif is_url(location):
            stack.enter_context(cloud.cloud_errors("read", location))
            file = stack.enter_context(cloud.open_url(location, "rb"))
        else:
            stack.enter_context(system_errors("read", location))
            file = stack.enter_context(open(location, "rb"))
        while piece := file.read(_PIECE_BYTES):
            yield piece


def _unpacked(pieces: Iterator[bytes], name: str, size: int, layers: int) -> Blocks:
    """Yield `pieces` as blocks of `size`, after unpacking up to `layers` layers of compression."""
    head = b""
    for piece in pieces:
        if len(head := head + piece) >= _MAGIC_BYTES:
            break
    source = io.BufferedReader(raw := _PieceStream(itertools.chain([head], pieces)))
    codec = next((codec for codec in CODECS if layers and re.match(CODECS[codec], head)), None)
    if codec is None:
        yield from iter(lambda: source.read(size), b"")
        return
    try:
        with through_codec(source, codec, "rb") as file:
            yield from _unpacked(iter(lambda: file.read(size), b""), name, size, layers - 1)
    except Exception as error:  # Each codec has errors of its own.
        if error is raw.failure or isinstance(error, FlyvecError | ImportError | MemoryError):
            raise
        raise DamagedArchiveError(
            f"{name} is a compressed file that is cut off or damaged ({error}); "
            "fetch or copy it again"
        ) from None


class _PieceStream(io.RawIOBase):
    """An iterator of bytes as a file."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = filter(None, pieces), memoryview(b"")
        #: What `pieces` raised, such as an exception from a user's callback.
        self.failure: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self._rest = self._rest or memoryview(next(self._pieces, b""))
        except Exception as error:
            self.failure = error
            raise
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
