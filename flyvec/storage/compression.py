"""Compression: known by content when reading, and by name when writing."""

import bz2
import gzip
import io
import lzma
import re
import sys
from collections.abc import Callable
from typing import IO, Any

from flyvec.errors import require


def _gzip(file: IO[bytes], mode: str) -> Any:
    # No name and no time, so that the same content gives the same bytes.
    return gzip.GzipFile(filename="", fileobj=file, mode=mode, compresslevel=6, mtime=0)


def _zstd(file: IO[bytes], mode: str) -> Any:
    module = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    return require(module, "backports.zstd", "zstd compression").ZstdFile(file, mode)


Opener = Callable[[IO[bytes], Any], Any]
#: By extension: how such a file starts, and how to open it.
CODECS: dict[str, tuple[bytes, Opener]] = {
    ".gz": (rb"\x1f\x8b\x08", _gzip),
    ".bz2": (rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.BZ2File),
    ".xz": (rb"\xfd7zXZ\x00", lzma.LZMAFile),
    ".zst": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", _zstd),
}
MAGIC_BYTES = 10


def opener_for(head: bytes) -> Opener | None:
    """How to unpack a stream that starts with `head`, if it is compressed."""
    return next((opener for magic, opener in CODECS.values() if re.match(magic, head)), None)


class Rewound(io.RawIOBase):
    """A stream whose first bytes were already taken, whole again. Pipes cannot seek."""

    def __init__(self, head: bytes, rest: IO[bytes], on_read: Callable[[int], None] | None = None):
        self._head, self._rest, self._on_read = head, rest, on_read

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.readall()
        data, self._head = self._head[:size], self._head[size:]
        while len(data) < size and (more := self._rest.read(size - len(data))):
            data += more
        if self._on_read:
            self._on_read(len(data))
        return data
