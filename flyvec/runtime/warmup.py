"""Getting kernels ready ahead of their first call.

`kernels.json` lists, in groups, every kernel that Python calls, with the types of its arguments.
numba compiles one function at a time and holds the GIL meanwhile, so a second process helps: it
compiles a group into the cache, from the last kernel to the first.
"""

import atexit
import functools
import gc
import json
import logging
import os
import pkgutil
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flyvec.errors import StorageError
from flyvec.runtime.machine import cores

logger = logging.getLogger(__name__)

LIST = Path(__file__).with_name("kernels.json")
UNSTORED = (
    "the compiled kernels cannot be stored, so each run compiles them again; "
    "set FLYVEC_CACHE to a writable folder with free space"
)
#: The kernels that this process compiled and could not store.
unstored: set[str] = set()

#: So many scans cost a good part of importing numba. A script that asks less is spared that.
_SCANS = 64
_HELP = f"import sys; from {__name__} import _help; _help(sys.argv[1])"
_loaded: set[str] = set()
#: For each group, the process that was started to compile it, or None if there can be none.
_helpers: "dict[str, subprocess.Popen[bytes] | None]" = {}
#: For each thread, the `group` that it is loading, and whether it does so `in_background`.
_thread = threading.local()
#: Held while loading in the background. A fork waits, or its child would inherit numba's locks.
_LOADING = threading.Lock()
if hasattr(os, "register_at_fork"):
    _free = _LOADING.release
    os.register_at_fork(before=_LOADING.acquire, after_in_parent=_free, after_in_child=_free)
    os.register_at_fork(after_in_child=_helpers.clear)


class _NotCached(Exception):
    """Ends a background thread that has met a kernel which it should not compile itself."""


def compile_kernels() -> None:
    """Compile all of flyvec's kernels into the cache, so that no later process has to.

    Call it when an image is built. The cache may then be read-only. It serves only processors of
    the kind that compiled it: see docs/installing.md.

    Raises:
        StorageError: If no folder for the cache can be written.
    """
    for group in _listed():
        load(group)
        if unstored:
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
        self.free_queries -= queries
        if self.free_queries >= 0 or "search" in _loaded:
            return self.free_queries < 0
        is_worth_loading = self.free_queries < -_SCANS or "numba" in sys.modules
        if wait:
            _try_loading("search")
        elif is_worth_loading and not _LOADING.locked() and not _is_helping("search"):
            with suppress(RuntimeError):  # No thread can start, as when Python is exiting.
                threading.Thread(target=_load_in_background, name="flyvec-warmup").start()
        return wait


def load(group: str, step: int = 1) -> None:
    """Load a group's kernels, and compile those that the cache lacks. A `step` of -1 reverses."""
    _thread.group = group
    try:
        for name, arguments in _listed()[group][::step]:
            pkgutil.resolve_name(name).compile(tuple(map(_type, arguments)))
        _loaded.add(group)
    finally:
        _thread.group = None


def before_compiling(name: str) -> None:
    """Start a helper for the kernel `name`, which is not in the cache, if one would save time."""
    is_training = any(name == other for other, _ in _listed()["training"])
    group = getattr(_thread, "group", None) or ("training" if is_training else "")
    in_background = getattr(_thread, "in_background", False)
    if group and group not in _helpers and (in_background or cores() > 1):
        _helpers[group] = _start_helper(group)
    if not in_background:
        _announce()
    elif _is_helping(group) or not threading.main_thread().is_alive():  # Python is exiting.
        raise _NotCached


@functools.cache
def _announce() -> None:
    logger.info("Compiling kernels for this processor. Later runs will reuse them.")


@functools.cache
def _listed() -> Any:
    return json.loads(LIST.read_bytes())


def _type(described: Any) -> Any:
    """The numba type that `kernels.json` describes: a number, an array, or a (named) tuple."""
    from numba import types

    if isinstance(described, str):
        name, *array = described.split()  # As in "uint8 2 C readonly".
        number = getattr(types, name)
        return types.Array(number, int(array[0]), array[1], len(array) > 2) if array else number
    kind, *members = described
    return types.BaseTuple.from_types(list(map(_type, members)), pkgutil.resolve_name(kind))


def _try_loading(group: str) -> None:
    try:
        load(group)
    except _NotCached:
        pass
    except Exception:  # If the fault matters, the call of the kernel will raise it.
        logger.debug("loading the kernels of %s failed", group, exc_info=True)
        _loaded.add(group)


def _load_in_background() -> None:
    _thread.in_background = True
    with _LOADING:
        # A query gives up the GIL at each NumPy call, and would wait 5 ms each time to get it back.
        interval = sys.getswitchinterval()
        sys.setswitchinterval(min(interval, 5e-4))
        _try_loading("search")
        sys.setswitchinterval(interval)


def _is_helping(group: str) -> bool:
    helper = _helpers.get(group)
    return helper is not None and helper.poll() is None


def _start_helper(group: str) -> "subprocess.Popen[bytes] | None":
    """A process that compiles `group`. It is ended when this one exits."""
    # In a frozen or embedding program, the executable is that program.
    if getattr(sys, "frozen", False) or "python" not in Path(sys.executable or "").name.lower():
        return None
    paths = os.pathsep.join(map(str, [LIST.parents[2], *filter(None, sys.path)]))
    streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with suppress(OSError):
        command = [sys.executable, "-P", "-c", _HELP, group]
        helper = subprocess.Popen(command, env={**os.environ, "PYTHONPATH": paths}, **streams)
        atexit.register(helper.wait)
        atexit.register(helper.kill)  # The later of the two runs first.
        return helper
    return None


def _help(group: str) -> None:
    """The work of a helper, which starts none of its own."""
    _helpers[group] = None
    gc.set_threshold(200_000)  # Compiling makes many objects, and little garbage.
    with suppress(AttributeError, OSError):
        os.nice(5)
    load(group, -1)
