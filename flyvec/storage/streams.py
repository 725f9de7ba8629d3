"""The one way to read a path, a URL or standard input."""

import io
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import IO, Any

from flyvec.errors import FlyvecError, StorageError
from flyvec.storage import cloud
from flyvec.storage.compression import MAGIC_BYTES, Rewound, opener_for
from flyvec.storage.locations import STDIN, is_http, is_url, shown, storage_error

_MOST_LAYERS = 3  # A .gz file that a server gzips again has two.


def read_blocks(
    location: str | IO[bytes],
    on_read: Callable[[int], None] | None = None,
    block_bytes: int = 1 << 20,
) -> Generator[bytes, None, None]:
    """Yield the unpacked content of `location`. Every block but the last is `block_bytes` long.

    `on_read` hears how many stored bytes each read took, which is what a file's size counts.
    An open file is read from its current position, and stays open.
    """
    with _read_errors(location), ExitStack() as stack:
        stream: Any = stack.enter_context(_open_stored(location))
        for _ in range(_MOST_LAYERS):
            head = Rewound(b"", stream).read(MAGIC_BYTES)
            stream, on_read = Rewound(head, stream, on_read), None
            opener = opener_for(head)
            if opener is None:
                break
            stream = stack.enter_context(opener(stream, "rb"))
        while block := stream.read(block_bytes):
            yield block


def read_bytes(location: str) -> bytes:
    """All the unpacked content of `location`."""
    return b"".join(read_blocks(location))


def _open_stored(location: str | IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    if not isinstance(location, str):
        return nullcontext(location)
    if location == STDIN:
        return nullcontext(sys.stdin.buffer)
    if is_http(location):
        from flyvec.storage.http import HttpBody

        return io.BufferedReader(HttpBody(location))
    return cloud.open_url(location, "rb") if is_url(location) else open(location, "rb")


def _is_unpacking_error(error: Exception) -> bool:
    by_module = type(error).__module__.lstrip("_").removeprefix("backports.")
    return (
        isinstance(error, EOFError)
        or by_module.startswith(("zlib", "gzip", "lzma", "zstd", "compression"))
        or str(error) == "Invalid data stream"  # bz2 raises a bare OSError.
    )


class DamagedArchiveError(StorageError):
    """Compressed data ends early or fails its own checks."""


@contextmanager
def _read_errors(location: str | IO[bytes]) -> Iterator[None]:
    url = location if isinstance(location, str) else ""
    in_cloud = is_url(url) and not is_http(url)
    with cloud.cloud_errors("read", url) if in_cloud else nullcontext():
        try:
            yield
        except FlyvecError:
            raise
        except Exception as error:
            if _is_unpacking_error(error):
                raise DamagedArchiveError(
                    f"{shown(location)} is a compressed file that is cut off or damaged "
                    f"({error}); fetch or copy it again"
                ) from None
            if isinstance(error, OSError) and not in_cloud:
                raise storage_error("read", shown(location), error) from None
            raise
