"""The cache of downloaded models."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from flyvec.runtime.machine import cache_folder
from flyvec.storage import cloud, s3
from flyvec.storage.atomic import write_together
from flyvec.storage.locations import UnreachableError, is_http, shown

logger = logging.getLogger(__name__)


def cached_copy(url: str, download: Callable[[], Iterable[bytes]]) -> Path | None:
    """The path of a copy of what `download` gives, or None if the cache cannot be written.

    A copy is reused if the server reports the same version or, with a warning, is out of reach.
    """
    folder = cache_folder("downloads")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    copies = sorted(folder.glob(f"{_digest(url)}-*"))
    version = None
    try:
        # Without a copy to fall back on, the download may have more luck, as it tries again.
        with suppress(*[] if copies else [UnreachableError]), cloud.cloud_errors("read", url):
            version = _current_version(url)
        path = folder / f"{_digest(url)}-{_digest(version or '')}"
        if not (version and path in copies):
            if not os.access(folder, os.W_OK):
                logger.warning("cannot cache %s in %s; set FLYVEC_CACHE", shown(url), folder)
                return None
            logger.info("downloading %s", shown(url))
            write_together({str(path): download()})
    except UnreachableError as error:
        if version or not copies:  # A copy that is known to be outdated is never used.
            raise
        logger.warning("using a cached copy, which may be outdated: %s", error)
        return copies[0]
    for outdated in set(copies) - {path}:
        outdated.unlink(missing_ok=True)
    return path


def _digest(text: str) -> str:
    # A digest, so that no password or token of a URL shows in a file's name.
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _current_version(url: str) -> str | None:
    if is_http(url):
        from flyvec.storage import http

        return http.current_version(url)
    return s3.current_version(*parts) if (parts := s3.split(url)) else None
