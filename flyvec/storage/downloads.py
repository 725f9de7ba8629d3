"""The cache of downloaded models."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from flyvec.runtime.machine import cache_folder
from flyvec.storage import cloud, s3
from flyvec.storage.atomic import write_atomically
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
    try:
        version = _current_version(url)
    except UnreachableError as error:
        if copies:
            return _possibly_outdated(copies[0], error)
        version = None
    path = folder / f"{_digest(url)}-{_digest(version or '')}"
    if version and path in copies:
        return path
    if not os.access(folder, os.W_OK):
        logger.warning("cannot cache %s in %s; set FLYVEC_CACHE", shown(url), folder)
        return None
    logger.info("downloading %s", shown(url))
    try:
        with write_atomically(path) as file:
            file.writelines(download())
    except UnreachableError as error:
        if version or not copies:  # A copy that is known to be outdated is never used.
            raise
        return _possibly_outdated(copies[0], error)
    for outdated in set(copies) - {path}:
        outdated.unlink(missing_ok=True)
    return path


def _possibly_outdated(copy: Path, error: UnreachableError) -> Path:
    logger.warning(
        "using a cached copy, which may be outdated, as the server is out of reach: %s", error
    )
    return copy


def _digest(text: str) -> str:
    # A digest, so that no password or token of a URL shows in a file's name.
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _current_version(url: str) -> str | None:
    if is_http(url):
        from flyvec.storage import http

        return http.current_version(url)
    if parts := s3.split(url):
        with cloud.cloud_errors("read", url):
            return s3.current_version(*parts)
    return None
