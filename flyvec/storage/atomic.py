"""Writing a file atomically: whole, or not at all."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import IO

from flyvec.errors import StorageError
from flyvec.storage import cloud
from flyvec.storage.locations import (
    FileOrLocation,
    as_file_or_text,
    is_http,
    is_url,
    shown,
    suffix,
    system_errors,
)
from flyvec.storage.streams import CODECS, through_codec

_SPOOL_BYTES = 1 << 26


@contextmanager
def write_atomically(location: FileOrLocation) -> Iterator[IO[bytes]]:
    """Give a stream whose bytes replace `location` only if the block ends without an error.

    A name that ends in `.gz`, `.bz2`, `.xz` or `.zst` is compressed. An open file gets the
    bytes at its current position, uncompressed, and stays open.
    """
    target = as_file_or_text(location)
    if not isinstance(target, str):
        with write_errors(shown(target)), tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as draft:
            yield draft
            draft.seek(0)
            shutil.copyfileobj(draft, target)
        return
    with _upload(target) if is_url(target) else _replace(target) as file:
        if suffix(target) in CODECS:
            with through_codec(file, suffix(target), "wb") as packed:
                yield packed
        else:
            yield file


def check_writable(location: FileOrLocation) -> None:
    """Raise now what a write to `location` would raise after hours of work. Changes nothing."""

    class Abandon(BaseException):
        pass

    with suppress(Abandon), write_atomically(location):
        raise Abandon


def write_errors(path: str, how: str = "") -> AbstractContextManager[None]:
    """Turn the system's errors about writing `path` into ours. `how` is added to the remedy."""
    return system_errors("write", path, how)


@contextmanager
def _replace(path: str) -> Iterator[IO[bytes]]:
    with write_errors(path):
        if not os.path.basename(path) or (os.path.exists(path) and not os.path.isfile(path)):
            with open(path, "wb") as device:  # A pipe or device stays one, and a folder fails.
                yield device
            return
        real = os.path.realpath(path)
        draft = os.path.join(os.path.dirname(real), f".flyvec-{secrets.token_hex(8)}.tmp")
        try:
            with _draft(draft) as file:
                yield file
            with suppress(OSError):
                shutil.copymode(real, draft)
            # Whoever has the old file mapped keeps its bytes: only the name moves.
            os.replace(draft, real)
        finally:
            with suppress(OSError):
                os.unlink(draft)


@contextmanager
def _draft(path: str) -> Iterator[IO[bytes]]:
    """Write `path`. On Linux it has no name until it is whole, so a kill leaves nothing."""
    nameless = None
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            nameless = os.open(os.path.dirname(path), os.O_TMPFILE | os.O_WRONLY, 0o666)
    with open(path if nameless is None else nameless, "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
        if nameless is not None:
            # Passing a descriptor, unused for an absolute path, makes Python follow the link.
            os.link(f"/proc/self/fd/{nameless}", path, src_dir_fd=nameless)


@contextmanager
def _upload(url: str) -> Iterator[IO[bytes]]:
    if is_http(url):
        raise StorageError(
            f"cannot write {shown(url)}: HTTP addresses are read-only; "
            "save to a path or to s3://, and upload the file"
        )
    with cloud.cloud_errors("write", url), ExitStack() as stack, tempfile.TemporaryFile() as file:
        remote = None
        if cloud.can_abort(url):  # Then opening it first is safe, and a bad address fails early.
            remote = stack.enter_context(cloud.open_url(url, "wb"))
        yield file
        if remote is None:
            remote = stack.enter_context(cloud.open_url(url, "wb"))
        file.seek(0)
        shutil.copyfileobj(file, remote)
