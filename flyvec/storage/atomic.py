"""Writing a file, or several that belong together, atomically: whole, or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, TypeGuard

from flyvec.errors import StorageError
from flyvec.storage import cloud, s3
from flyvec.storage.locations import (
    FileOrLocation,
    as_file_or_text,
    descriptor,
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

    A name that ends in `.gz`, `.bz2`, `.xz` or `.zst` is compressed. An open file, a pipe or
    `/dev/stdout` gets the bytes at its current position, and stays open.
    """
    target = as_file_or_text(location)
    with _draft_of(target) as file, _compressing(file, target) as stream:
        yield stream


def write_together(contents: Mapping[Any, Iterable[bytes]]) -> None:
    """Write each location's bytes. No file is replaced until all are written in full.

    If one then cannot be replaced, local files that already were get their old content back.
    """
    targets = list(map(as_file_or_text, contents))
    with ExitStack() as rollbacks, ExitStack() as drafts:
        for target, pieces in zip(targets, contents.values(), strict=True):
            with _compressing(file := drafts.enter_context(_draft_of(target)), target) as stream:
                stream.writelines(pieces)
            file.flush()
        for path in filter(_is_replaceable, targets[1:]):  # The first is replaced last.
            rollbacks.enter_context(_restored_on_error(os.path.realpath(path)))


def check_writable(location: FileOrLocation) -> None:
    """Raise now what a write to `location` would raise after hours of work. Changes nothing."""
    with suppress(GeneratorExit), write_atomically(location):
        raise GeneratorExit


def _draft_of(target: str | IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    """A stream whose bytes reach `target` when its block ends without an error."""
    return _replacing(target) if _is_replaceable(target) else _copied_to(target)


def _is_replaceable(target: str | IO[bytes]) -> TypeGuard[str]:
    """Whether `target` is a local path, and no pipe, device or descriptor that is open already."""
    if not isinstance(target, str) or is_url(target) or descriptor(target):
        return False
    return not os.path.exists(target) or os.path.isfile(target) or os.path.isdir(target)


def _compressing(file: IO[bytes], target: str | IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    codec = suffix(target) if isinstance(target, str) else ""
    return through_codec(file, codec, "wb") if codec in CODECS else nullcontext(file)


@contextmanager
def _copied_to(target: str | IO[bytes]) -> Iterator[IO[bytes]]:
    url = target if isinstance(target, str) and is_url(target) else ""
    errors = cloud.cloud_errors("write", url) if url else system_errors("write", shown(target))
    with errors, ExitStack() as stack, tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as draft:
        if url and cloud.checked_scheme(url) in ("http", "https"):
            raise StorageError(
                f"cannot write {shown(url)}: HTTP addresses are read-only; "
                "save to a path or to s3://, and upload the file"
            )
        if s3.is_s3(url):  # A bad address fails early. SSH and FTP would empty the file now.
            target = stack.enter_context(cloud.open_url(url, "wb"))
        yield draft
        if isinstance(target, str) and url:
            target = stack.enter_context(cloud.open_url(url, "wb"))
        elif isinstance(target, str):
            number = descriptor(target)
            target = stack.enter_context(open(os.dup(number) if number else target, "wb"))
        draft.seek(0)
        shutil.copyfileobj(draft, target)


@contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    real, nameless = os.path.realpath(path), None
    with system_errors("write", path), _temporary_name(real) as draft:
        if os.path.isdir(path) or not os.path.basename(path):
            raise IsADirectoryError  # Windows would say only that it is not permitted.
        with suppress(AttributeError, OSError):  # A draft with no name leaves nothing after a kill.
            os.stat("/proc/self/fd")
            nameless = os.open(os.path.dirname(real), os.O_TMPFILE | os.O_WRONLY, 0o666)
        with open(draft if nameless is None else nameless, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless is not None:
                # Passing a descriptor, unused for an absolute path, makes Python follow the link.
                os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)
        with suppress(OSError):
            shutil.copymode(real, draft)
        try:
            os.replace(draft, real)  # Whoever has the old file mapped keeps its bytes.
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise
            os.rename(draft, kept := f"{real}.{os.urandom(3).hex()}.new")
            # A file that is mounted into a container can only be overwritten.
            with suppress(OSError):
                if error.errno == errno.EBUSY and real not in Path("/proc/self/maps").read_text():
                    shutil.copyfile(kept, real)
                    return os.unlink(kept)
            raise StorageError(
                f"cannot replace {shown(path)}, which is protected or open in another program "
                f"({error.strerror}); the new file is kept as {shown(kept)}, so use that"
            ) from None


@contextmanager
def _temporary_name(beside: str) -> Iterator[str]:
    """Give an unused name in the folder of `beside`, and remove what is left under it."""
    name = os.path.join(os.path.dirname(beside), f".flyvec-{os.urandom(8).hex()}.tmp")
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
