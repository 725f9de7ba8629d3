"""A thread pool whose results do not depend on its size."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from threadpoolctl import ThreadpoolController

from flyvec.runtime.checks import whole_number
from flyvec.runtime.machine import cores

Item = TypeVar("Item")
Result = TypeVar("Result")


@functools.cache
def _blas() -> Any:
    import numpy  # noqa: F401  # Its BLAS must be loaded to be found.

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Holds BLAS to one thread while any pool is open: its sums depend on its thread count.

    Some builds have one limit for the process and some have one for each thread, so every
    thread that computes sets it.
    """

    def __init__(self) -> None:
        self.forget_pools()

    def forget_pools(self) -> None:
        self._lock = threading.Lock()
        self._pools = 0
        self._first_limit: Any = None

    def hold(self, pools: int = 1) -> None:
        with self._lock:
            limit = _blas().limit(limits=1)
            self._let_others_set_limits()
            if self._pools == 0:
                self._first_limit = limit
            self._pools += pools

    def release(self) -> None:
        with self._lock:
            self._pools -= 1
            if self._pools == 0:
                self._first_limit.restore_original_limits()
                self._let_others_set_limits()

    @staticmethod
    def _let_others_set_limits() -> None:
        # threadpoolctl 3.8 ignores all other threads until the one that set a limit leaves a block.
        with _blas().limit(limits=None):
            pass


_SERIAL_BLAS = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_SERIAL_BLAS.forget_pools)


def thread_count(workers: int | None) -> int:
    """The number of threads that `workers` stands for: None and -1 mean every core."""
    return cores() if workers in (None, -1) else whole_number("workers", workers, most=4096)


class Pool:
    """Runs short tasks on `workers` threads inside a `with` block.

    No thread outlives the block, so a process may fork afterwards. Tasks are short and only a
    few are queued, so Ctrl-C takes effect at once.
    """

    def __init__(self, workers: int | None = None, *, serial_blas: bool = True) -> None:
        self.workers = thread_count(workers)
        self._serial_blas = serial_blas
        start = functools.partial(_SERIAL_BLAS.hold, 0) if serial_blas else None
        self._executor = ThreadPoolExecutor(self.workers, "flyvec", start)

    def __enter__(self) -> Self:
        if self._serial_blas:
            _SERIAL_BLAS.hold()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        interrupted = error_type is not None and not issubclass(error_type, Exception)
        self._executor.shutdown(wait=not interrupted, cancel_futures=True)
        if self._serial_blas:
            _SERIAL_BLAS.release()

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield `task(item)` in the order of `items`, reading only a little ahead."""
        if self.workers == 1:
            yield from map(task, items)
            return
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._executor.submit(task, item))
            if len(pending) > 2 * self.workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def start(self, task: Callable[[], Result]) -> Callable[[], Result]:
        """Start `task` in the background, and return a function that waits for its result."""
        future = self._executor.submit(task)
        if self.workers == 1:
            future.exception()
        return future.result

    def run(self, task: Callable[[Item], object], items: Iterable[Item]) -> None:
        """Call `task` on every item for its effect."""
        deque(self.map(task, items), maxlen=0)
