"""numba's cache of compiled kernels, made to outlive damage and a read-only install."""

import functools
import logging
import os
import stat
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys

from flyvec.runtime.machine import cache_folder

logger = logging.getLogger(__name__)


def kernel_cache(function: Callable[..., Any]) -> Any:
    """The cache for the machine code of `function`."""
    try:
        return _Cache(function)
    except RuntimeError:  # numba's word for it when no folder is writable.
        _warn_once(_UNWRITABLE)
        return caching.NullCache()


_UNWRITABLE = (
    "the compiled kernels cannot be stored, so each run compiles them again; "
    "set FLYVEC_CACHE to a writable folder with free space"
)


@functools.cache
def _warn_once(message: str) -> None:
    logger.warning(message)


class _OwnFolder(caching._SourceFileBackedLocatorMixin, caching._CacheLocator):  # type: ignore[misc]
    """Our cache folder, for when numba can write neither the install nor the home folder."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file, self._lineno = file, function.__code__.co_firstlineno

    def root(self) -> Path:
        return cache_folder("kernels")

    def get_cache_path(self) -> str:
        return str(self.root() / self.get_suitable_cache_subpath(self._py_file))


class _TemporaryFolder(_OwnFolder):
    """The last resort, for a user without a home, as in many containers."""

    def root(self) -> Path:
        if not hasattr(os, "getuid"):
            raise PermissionError("this system cannot tell whose a folder is")
        folder = Path(tempfile.gettempdir(), f"flyvec-kernels-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        # What is stored here is run, so nobody else may have put it there.
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise PermissionError(f"{folder} is not private")
        return folder


class _Checksummed(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Stores a checksum with the machine code, since running damaged code would crash."""

    _locator_classes = (*caching.CacheImpl._locator_classes, _OwnFolder, _TemporaryFolder)

    def reduce(self, compiled: Any) -> tuple[int, Any]:
        payload = super().reduce(compiled)
        return _checksum(payload), payload

    def rebuild(self, context: Any, stored: tuple[int, Any]) -> Any:
        checksum, payload = stored
        if checksum != _checksum(payload):
            raise ValueError("the machine code fails its checksum")
        return super().rebuild(context, payload)


def _checksum(payload: Any) -> int:
    _name, _kind, object_code_and_bitcode = payload[0]
    return zlib.crc32(b"".join(object_code_and_bitcode))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A cache whose failures cost a compilation, and never the run."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba would first import all that compiling needs, which takes half a second.
            # Machine code needs only the allocator.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # A damaged file can raise anything.
            _warn_once("the cache of compiled kernels is damaged, and is being rebuilt")
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # A full disk, or a damaged index that could not be replaced.
            _warn_once(_UNWRITABLE)
