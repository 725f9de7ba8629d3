"""Writing a file, or several that belong together, atomically: whole, or not at all."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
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
    with _destination(target) as file, _compressing(file, target) as stream:
        yield stream


def write_together(contents: Mapping[str | IO[bytes], Iterable[bytes]]) -> None:
    """Write each location's bytes. No file is replaced until all are written in full.

    If one then cannot be replaced, local files that already were get their old content back.
    """
    with ExitStack() as rollbacks, ExitStack() as drafts:
        for target, pieces in contents.items():
            file = drafts.enter_context(_destination(target))
            with _compressing(file, target) as stream:
                stream.writelines(pieces)
            file.flush()
        for target in list(contents)[1:]:  # The first is replaced last.
            if isinstance(target, str) and not is_url(target) and not _is_device(target):
                rollbacks.enter_context(_restored_on_error(os.path.realpath(target)))


def check_writable(location: FileOrLocation) -> None:
    """Raise now what a write to `location` would raise after hours of work. Changes nothing."""

    class Abandon(BaseException):
        pass

    with suppress(Abandon), write_atomically(location):
        raise Abandon


def _destination(target: str | IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    """A stream whose bytes reach `target` when its block ends without an error."""
    if not isinstance(target, str):
        return _copied_to(target)
    return _upload(target) if is_url(target) else _replacing(target)


def _compressing(file: IO[bytes], target: str | IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    codec = suffix(target) if isinstance(target, str) else ""
    return through_codec(file, codec, "wb") if codec in CODECS else nullcontext(file)


@contextmanager
def _copied_to(file: IO[bytes]) -> Iterator[IO[bytes]]:
    with system_errors("write", shown(file)), tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as draft:
        yield draft
        draft.seek(0)
        shutil.copyfileobj(draft, file)


def _is_device(path: str) -> bool:
    """Whether `path` is a pipe or a device, which is written in place."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    real = os.path.realpath(path)
    with system_errors("write", path), _temporary_name(real) as draft:
        if os.path.isdir(path) or not os.path.basename(path):
            raise IsADirectoryError  # Windows would say only that it is not permitted.
        if _is_device(path):
            with open(path, "wb") as device:
                yield device
            return
        with _draft(draft) as file:
            yield file
        with suppress(OSError):
            shutil.copymode(real, draft)
        try:
            os.replace(draft, real)  # Whoever has the old file mapped keeps its bytes.
        except PermissionError:  # Windows does not replace a file that is open or mapped.
            os.rename(draft, kept := f"{real}.{secrets.token_hex(3)}.new")
            raise StorageError(
                f"cannot replace {shown(path)}, which is protected or open in another program; "
                f"the new file is kept as {shown(kept)}, so free the old one and rename that"
            ) from None


@contextmanager
def _temporary_name(beside: str) -> Iterator[str]:
    """Give an unused name in the folder of `beside`, and remove what is left under it."""
    name = os.path.join(os.path.dirname(beside), f".flyvec-{secrets.token_hex(8)}.tmp")
    try:
        yield name
    finally:
        with suppress(OSError):
            os.unlink(name)


@contextmanager
def _restored_on_error(path: str) -> Iterator[None]:
    """If the block raises, put back the file that is at `path` now, or remove a new one."""
    existed = os.path.exists(path)
    with _temporary_name(path) as backup:
        with suppress(OSError):  # Some file systems have no hard links.
            os.link(path, backup)
        try:
            yield
        except BaseException:
            with suppress(OSError):
                os.replace(backup, path) if existed else os.unlink(path)
            raise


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
