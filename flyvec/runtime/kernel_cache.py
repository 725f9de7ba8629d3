"""A cache of kernels' machine code that survives damage, and can be read where none can write.

numba's own cache ignores a folder that it cannot write, runs damaged code, misses changes in the
helpers that a kernel imports, and takes half a second to load a first kernel. It offers no public
way to change that, so this one takes its place. With a numba that it does not fit, numba's stays.
"""

import functools
import gc
import hashlib
import logging
import os
import re
import stat
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

import numba

from flyvec.runtime.machine import cache_folder

UNSTORED = (
    "the compiled kernels cannot be stored, so each run compiles them again; "
    "set FLYVEC_CACHE to a writable folder with free space"
)
#: The messages that this process has logged.
said: set[str] = set()
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"\nfrom (flyvec[\w.]*) import (\([^)]*|.*)")
_HAS_KERNELS = re.compile(r"\nfrom (flyvec.runtime.jit|numba.extending) import")


def cached(function: Any, njit: Callable[[Any], Any]) -> Any:
    """The kernel `njit(function)`, which stores its machine code for later runs."""
    # The cache files a kernel under this name, so an upgrade leaves no stale helper or constant.
    function.__qualname__ += f"_{_checksum(function.__globals__['__file__']):08x}"
    kernel = njit(function)
    try:
        kernel._cache, kernel.compile = _Cache(kernel), _without_collecting()(kernel.compile)
    except Exception:  # Whatever another numba raises.
        with suppress(AttributeError, RuntimeError):  # Compiling is off, or no folder is writable.
            kernel.enable_caching()
    return kernel


@functools.cache
def _source(path: str) -> str:
    return Path(path).read_text("utf-8") if path.endswith(".py") and os.path.isfile(path) else ""


@functools.cache
def _checksum(path: str) -> int:
    """A checksum of a file, and of the files with kernels that it imports, however indirectly."""
    # A frozen program has no sources. Its kernels change only with its executable.
    version = sys.modules["flyvec"].__version__
    parts = [_source(path) or f"{version} {os.path.getmtime(sys.executable)}"]
    for package, names in _IMPORT.findall(parts[0]):
        for module in (package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))):
            if _HAS_KERNELS.search(_source(file := f"{_ROOT}/{module.replace('.', '/')}.py")):
                parts.append(str(_checksum(file)))
    return zlib.crc32("".join(parts).encode())


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Compiling makes many objects and little garbage. Searching them would add a tenth."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _folders(source: str) -> Iterator[Path]:
    """Where the kernels of the file `source` may be. They are stored in the first that allows."""
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "flyvec")
    if _source(source):  # A frozen program's folder may last only for one run.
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

        self.cache_path, self.function = kernel._cache.cache_path, kernel.py_func
        self._reduce, self._rebuild = CompileResult._reduce, CompileResult._rebuild
        self._start_allocator, self._file = rtsys.initialize, IndexDataCacheFile
        self._file(cache_path="", filename_base="", source_stamp=0)
        # The suffix names Python's ABI, which differs between 3.14 and its free-threaded build.
        python = sys.version_info[:2], EXTENSION_SUFFIXES[0]
        self._platform = kernel.targetctx.codegen().magic_tuple(), numba.__version__, python

    def _files(self, signature: Any) -> Iterator[tuple[Path, Any]]:
        """Each folder, and numba's file in it for `signature`. Writers thus share no index."""
        key = repr((self._platform, self.function.__module__, signature))
        name = f"{self.function.__qualname__}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        for folder in _folders(self.function.__globals__["__file__"]):
            yield folder, self._file(cache_path=str(folder), filename_base=name, source_stamp=0)

    def load_overload(self, signature: Any, context: Any) -> Any:
        for _, file in self._files(signature):
            try:
                if stored := file.load("code"):
                    checksum, payload = stored
                    if checksum != zlib.crc32(code := _bytes_in(payload)):
                        raise ValueError("the machine code fails its checksum")
                    if b"NRT_" in code:  # Starting numba's allocator wakes all of LLVM.
                        self._start_allocator(context)
                    return self._rebuild(context, *payload)
            except OSError:
                continue
            except Exception:  # A damaged file can raise anything.
                _say_once("the cache of compiled kernels is damaged, and is being rebuilt")
                with suppress(OSError):
                    file.flush()
        _say_once("Compiling kernels for this processor. Later runs will reuse them.", logging.INFO)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        payload = self._reduce(compiled)
        # The last part names the module of each helper, such as `in` or `min`. Loading would import
        # them all, and SciPy with them, though only a helper with constants needs its module.
        with suppress(AttributeError, TypeError):
            payload = (*payload[:-1], tuple(helper for helper in payload[-1] if helper.consts))
        for folder, file in self._files(signature):
            # Just try: on Windows, probing a read-only folder with `tempfile` never returns.
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                file.save("code", (zlib.crc32(_bytes_in(payload)), payload))
                return
        _say_once(UNSTORED)


def _bytes_in(payload: object) -> bytes:
    """All the bytes in nested tuples."""
    if isinstance(payload, tuple):
        return b"".join(map(_bytes_in, payload))
    return payload if isinstance(payload, bytes) else b""


def _say_once(message: str, level: int = logging.WARNING) -> None:
    if message not in said:
        said.add(message)
        logging.getLogger(__name__).log(level, message)
