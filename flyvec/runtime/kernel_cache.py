"""A cache of kernels' machine code that survives damage, and can be read where none can write.

numba's own cache ignores a folder that it cannot write, runs damaged code, and takes half a second
to load a first kernel. It offers no public way to change that, so this one takes its place in each
kernel. With a numba that it does not fit, the kernel gets numba's own.
"""

import functools
import hashlib
import logging
import os
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

from flyvec.runtime import warmup
from flyvec.runtime.machine import cache_folder

logger = logging.getLogger(__name__)


def keep_compiled(kernel: Any) -> None:
    """Make a kernel store its machine code for later runs. Its name must change with its source."""
    try:
        kernel._cache = _Cache(kernel)
    except Exception:  # Whatever another numba raises.
        logger.debug("using numba's own cache", exc_info=True)
        with suppress(AttributeError, RuntimeError):  # Compiling is off, or no folder is writable.
            kernel.enable_caching()


def _folders(source: str) -> Iterator[Path]:
    """Where the kernels of the file `source` may be. They are stored in the first that allows."""
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "flyvec")
    yield Path(source).with_name("__pycache__")
    yield cache_folder("kernels")
    with suppress(AttributeError, OSError):  # For a user without a home, as in many containers.
        folder = Path(tempfile.gettempdir(), f"flyvec-kernels-{os.getuid()}")
        # What is stored here is run, so nobody else may have put it there.
        folder.mkdir(mode=0o700, exist_ok=True)
        mode, _, _, _, owner, *_ = folder.lstat()
        if stat.S_ISDIR(mode) and owner == os.getuid() and not mode & 0o077:
            yield folder


class _Cache:
    """Has the methods that numba calls on a cache. A failure costs a compilation, never the run."""

    def __init__(self, kernel: Any) -> None:
        # All that we need of numba's insides is tried here, so that a change shows at once.
        from numba.core.caching import IndexDataCacheFile
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        self.cache_path, self._function = kernel._cache.cache_path, kernel.py_func
        self._name = f"{kernel.__module__}:{kernel.__name__}"
        self._reduce, self._rebuild = CompileResult._reduce, CompileResult._rebuild
        self._start_allocator, self._file = rtsys.initialize, IndexDataCacheFile
        self._file(cache_path="", filename_base="", source_stamp=0)
        processor = kernel.targetctx.codegen().magic_tuple()
        self._platform = processor, numba.__version__, sys.implementation.cache_tag

    def _files(self, signature: Any) -> Iterator[tuple[Path, Any]]:
        """Each folder, and numba's file in it for `signature`. Writers thus share no index."""
        key = repr((self._function.__module__, signature, self._platform))
        name = f"{self._function.__qualname__}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        for folder in _folders(self._function.__code__.co_filename):
            yield folder, self._file(cache_path=str(folder), filename_base=name, source_stamp=0)

    def load_overload(self, signature: Any, context: Any) -> Any:
        for _, file in self._files(signature):
            try:
                if stored := file.load("code"):
                    checksum, payload = stored
                    if checksum != _checksum(payload):
                        raise ValueError("the machine code fails its checksum")
                    self._start_allocator(context)
                    return self._rebuild(context, *payload)
            except OSError:
                continue
            except Exception:  # A damaged file can raise anything.
                _warn_once("the cache of compiled kernels is damaged, and is being rebuilt")
                with suppress(OSError):
                    file.flush()
        warmup.before_compiling(self._name)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        payload = self._reduce(compiled)
        for folder, file in self._files(signature):
            # Just try: on Windows, probing a read-only folder with `tempfile` never returns.
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                file.save("code", (_checksum(payload), payload))
                return
        warmup.unstored.add(self._name)
        _warn_once(warmup.UNSTORED)


def _checksum(payload: object) -> int:
    """A checksum of all the bytes in nested tuples."""
    if isinstance(payload, tuple):
        return sum(map(_checksum, payload))
    return zlib.crc32(payload) if isinstance(payload, bytes) else 0


@functools.cache
def _warn_once(message: str) -> None:
    logger.warning(message)
