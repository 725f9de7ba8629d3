"""Getting kernels ready ahead of their first call.

`kernels.json` lists every kernel that Python calls, with the types of its arguments. Those of the
group "search" load on a thread, while NumPy answers the queries.
"""

import inspect
import json
import logging
import pkgutil
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flyvec.errors import StorageError
from flyvec.runtime.machine import fork_safe_lock

LIST = Path(__file__).with_name("kernels.json")
#: So many scans cost a good part of importing numba. A script that asks less is spared that.
_SCANS = 64
#: Held while a kernel loads. A child that was forked meanwhile would find numba's locks taken.
_LOADING = fork_safe_lock()
_loaded: set[str] = set()
_loader = threading.Thread()


def compile_kernels() -> None:
    """Compile all of flyvec's kernels into the cache, so that no later process has to.

    Call it when an image is built. The cache may then be read-only. It serves only processors of
    the kind that compiled it: see docs/installing.md.

    Raises:
        StorageError: If no folder for the cache can be written.
    """
    from flyvec.runtime.kernel_cache import UNSTORED, said

    for group in json.loads(LIST.read_bytes()):
        load(group)
        if UNSTORED in said:
            raise StorageError(UNSTORED)


@dataclass
class Warmup:
    """Decides when the searches of one index move from NumPy to the kernels."""

    #: How many more queries NumPy answers in any case. A lone query is not worth an index.
    free_queries: int = 1

    def use_kernels(self, queries: int = 1, *, wait: bool = False) -> bool:
        """Count `queries`, and tell whether the kernels should answer them.

        Kernels that are not loaded yet load in the background, unless the caller will `wait`.
        """
        global _loader
        self.free_queries -= queries
        if self.free_queries >= 0 or "search" in _loaded:
            return self.free_queries < 0
        is_worth_loading = self.free_queries < -_SCANS or "numba" in sys.modules
        # Under gevent or eventlet a thread is a greenlet, which would hold up every query.
        has_threads = inspect.isbuiltin(threading.get_ident)
        if wait:
            _load_search()
        elif is_worth_loading and has_threads and not _loader.is_alive():
            _loader = threading.Thread(target=_load_in_background, name="flyvec", daemon=False)
            with suppress(RuntimeError):  # No thread can start, as when Python is exiting.
                _loader.start()
        return wait


def load(group: str) -> None:
    """Load a group's kernels, and compile those that the cache lacks."""
    for name, arguments in json.loads(LIST.read_bytes())[group]:
        if threading.current_thread() is _loader and not threading.main_thread().is_alive():
            return  # Python is exiting, and waits for this thread.
        with _LOADING:
            pkgutil.resolve_name(name).compile(tuple(map(_type, arguments)))
        time.sleep(1e-4)  # Gives a waiting fork its turn at the lock.
    _loaded.add(group)


def _type(described: Any) -> Any:
    """The numba type that `kernels.json` describes: a number, an array, or a (named) tuple."""
    from numba import types

    if isinstance(described, str):
        name, *array = described.split()  # As in "uint8 2 C readonly".
        number = getattr(types, name)
        return types.Array(number, int(array[0]), array[1], len(array) > 2) if array else number
    kind, *members = described
    return types.BaseTuple.from_types(list(map(_type, members)), pkgutil.resolve_name(kind))


def _load_search() -> None:
    try:
        load("search")
    except Exception:  # If the fault matters, the call of the kernel will raise it.
        logging.getLogger(__name__).debug("loading the kernels failed", exc_info=True)
        _loaded.add("search")


def _load_in_background() -> None:
    # A query gives up the GIL at each NumPy call, and would wait 5 ms each time to get it back.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(min(interval, 2e-4))
    _load_search()
    sys.setswitchinterval(interval)
