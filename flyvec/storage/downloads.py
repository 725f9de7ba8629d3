"""The cache of downloaded models."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from flyvec.storage import cloud
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import is_http, shown
from flyvec.storage.streams import read_blocks

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    """`$FLYVEC_CACHE`, or else `flyvec/downloads` in the user's cache folder."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("FLYVEC_CACHE") or Path(user_cache, "flyvec", "downloads"))


def _digest(text: str) -> str:
    # A digest, so that no password or token of a URL shows in a file's name.
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _current_version(url: str) -> str | None:
    if not is_http(url):
        return cloud.current_version(url)
    from flyvec.storage import http

    return http.current_version(url)


def cached_copy(url: str, checked: Callable[[Iterator[bytes]], Iterable[bytes]]) -> Path | None:
    """The path of an unpacked copy of `url`, or None if the cache folder is not writable.

    A copy serves until the server reports another version. A new one passes through `checked`.
    """
    folder = cache_folder()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    copies = sorted(folder.glob(f"{_digest(url)}-*"))
    version = _current_version(url)
    path = folder / f"{_digest(url)}-{_digest(version or '')}"
    if copies and version is None:
        logger.info("%s is out of reach: using the cached copy", shown(url))
        return copies[0]
    if path in copies and version:
        return path
    if not os.access(folder, os.W_OK):
        logger.warning("cannot cache %s in %s; set FLYVEC_CACHE", shown(url), folder)
        return None
    logger.info("downloading %s", shown(url))
    with write_atomically(path) as file:
        file.writelines(checked(read_blocks(url)))
    for outdated in set(copies) - {path}:
        outdated.unlink(missing_ok=True)
    return path
