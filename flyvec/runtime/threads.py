"""A thread pool whose results do not depend on its size."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from threadpoolctl import ThreadpoolController

from flyvec.runtime.checks import whole_number
from flyvec.runtime.machine import cores, fork_safe_lock

Item = TypeVar("Item")
Result = TypeVar("Result")


@functools.cache
def _blas() -> Any:
    import numpy  # noqa: F401  # Its BLAS must be loaded to be found.

    return ThreadpoolController().select(user_api="blas")


_BLAS_LOCK = fork_safe_lock()
#: A limit for each open pool. The first knows how many threads BLAS had before.
_blas_limits: list[Any] = []


def _limit_blas() -> Any:
    """Hold BLAS to one thread, since its sums depend on its thread count.

    Some builds have one limit for the process and some have one for each thread, so every
    thread that computes calls this.
    """
    with _BLAS_LOCK:
        limit = _blas().limit(limits=1)
        # threadpoolctl 3.8 ignores all other threads until the one that set a limit leaves a block.
        with _blas().limit(limits=None):
            return limit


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
        start = _limit_blas if serial_blas else None
        self._executor = ThreadPoolExecutor(self.workers, "flyvec", start)

    def __enter__(self) -> Self:
        if self._serial_blas:
            with _BLAS_LOCK:
                _blas_limits.append(_limit_blas())
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        interrupted = error_type is not None and not issubclass(error_type, Exception)
        self._executor.shutdown(wait=not interrupted, cancel_futures=True)
        if self._serial_blas:
            with _BLAS_LOCK, _blas_limits.pop():
                pass  # Leaving the block restores the count, which is 1 while other pools are open.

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
