"""What this machine has: cores, memory, a folder for caches, and forks."""

import functools
import math
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from flyvec.errors import SettingsError

_MEMBERSHIPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def cores() -> int:
    """How many cores this process may use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *_cpu_quotas()])


@functools.cache
def _cpu_quotas() -> list[int]:
    found = _cgroup_limits("", "cpu.max")
    found += _cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return [math.ceil(quota / period) for quota, period in found if quota > 0]


def memory() -> int:
    """The bytes of memory that this machine or container has."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.virtual_memory().total)
    import resource

    found = _cgroup_limits("", "memory.max") + _cgroup_limits("memory", "memory.limit_in_bytes")
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [installed, resource.getrlimit(resource.RLIMIT_AS)[0], *(limit for (limit,) in found)]
    return int(min(limit for limit in limits if limit > 0))


def _cgroup_limits(controller: str, *names: str) -> list[list[int]]:
    """The numbers in the files `names`, for our cgroup and each above it that sets a limit.

    `controller` is empty for version 2 of Linux's cgroups.
    """
    limits = []
    with suppress(OSError):
        for line in _MEMBERSHIPS.read_text(errors="surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            own = Path(path.lstrip("/"))
            for group in [own, *own.parents] if controller in controllers.split(",") else []:
                with suppress(OSError, ValueError):  # No limit is written as "max".
                    texts = [(_CGROUPS / controller / group / name).read_text() for name in names]
                    limits.append(list(map(int, " ".join(texts).split())))
    return limits


def cache_folder(purpose: str) -> Path:
    """`$FLYVEC_CACHE`, or else `flyvec/<purpose>` in the user's cache folder."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("FLYVEC_CACHE") or Path(user_cache, "flyvec", purpose))


def require_memory(needed: int, task: str, remedy: str) -> None:
    """Refuse a task that cannot fit, before any of it is allocated."""
    if needed > (limit := memory()):
        raise SettingsError(
            f"{task} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and this machine has {limit / 1e9:,.1f} GB; {remedy}"
        )


def fork_safe_lock() -> "threading.RLock":
    """A lock that a fork waits for, so that the child finds it free and what it guards whole."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        free = lock.release
        os.register_at_fork(before=lock.acquire, after_in_parent=free, after_in_child=free)
    return lock
