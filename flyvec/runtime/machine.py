"""What this machine has: cores, memory, and a folder for caches."""

import os
from contextlib import suppress
from pathlib import Path

from flyvec.errors import SettingsError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def cores() -> int:
    """How many cores this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def memory() -> int | None:
    """The bytes of memory that this machine or container has, if the system tells."""
    limits = []
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    with suppress(ImportError):
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min((limit for limit in limits if limit > 0), default=None)


def cache_folder(purpose: str) -> Path:
    """`$FLYVEC_CACHE`, or else `flyvec/<purpose>` in the user's cache folder."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("FLYVEC_CACHE") or Path(user_cache, "flyvec", purpose))


def require_memory(needed: int, task: str, remedy: str) -> None:
    """Refuse a task that cannot fit, before any of it is allocated."""
    limit = memory()
    if limit is not None and needed > limit:
        raise SettingsError(
            f"{task} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and this machine has {limit / 1e9:,.1f} GB; {remedy}"
        )
