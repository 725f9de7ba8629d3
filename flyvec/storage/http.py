"""Downloading one version of a file over HTTP: whole, or not at all (RFC 9110)."""

import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from smart_open.http import open as open_http
from urllib3.exceptions import ConnectTimeoutError, HTTPError, InvalidHeader, ProxyError
from urllib3.util import Retry

from flyvec.errors import StorageError
from flyvec.storage.cloud import TEMPORARY_STATUSES
from flyvec.storage.locations import shown

TIMEOUT_SECONDS, MAX_WAIT_SECONDS = 30.0, 120
#: How often a try that brings nothing new is repeated, and by how much the pauses grow.
RETRIES, BACKOFF_SECONDS = 3, 0.5
#: Small, since smart_open drops a piece that a break leaves unfinished.
_PIECE = 1 << 13
#: urllib3 undoes deflate. The rest are known by their first bytes, like any compressed file.
_CODINGS = "", "identity", "deflate", "gzip", "x-gzip", "zstd"
#: A date shows every change only if the reply was sent well after it (section 8.8.2.2).
_SETTLED_SECONDS = 60


class _WaitTimeout(Exception):
    """A server asks for a long pause. requests would take an `OSError` for a broken connection."""


class _Retry(Retry):
    """Retries a status. `body` retries a connection, since urllib3 would log the URL's secrets."""

    def get_retry_after(self, response: Any) -> float | None:
        with suppress(InvalidHeader):
            if (wait := super().get_retry_after(response)) and wait > MAX_WAIT_SECONDS:
                raise _WaitTimeout(f"the server asks to try again in {wait:,.0f} s")
            return wait
        return None


def body(url: str) -> Iterator[bytes]:
    """Yield the body at `url`, and raise rather than end early. Call it under `cloud_errors`.

    After a break, only the rest is asked for if the server can vouch for the version. Otherwise the
    file is fetched again, and its start must equal what has been yielded already.
    """
    received = checksum = failures = 0
    file: Any = None
    version = ""
    retry = _Retry(RETRIES, 0, 0, other=0, backoff_factor=BACKOFF_SECONDS, raise_on_status=False)
    with requests.Session() as session:
        adapter = HTTPAdapter(max_retries=retry.new(status_forcelist=TEMPORARY_STATUSES))
        session.adapters.update({"https://": adapter, "http://": adapter})
        while True:
            try:
                if not (received and _resumed(file, received, version)):
                    new, its_version = _opened(url, session)
                    start = new.content_length, _crc(new, received)
                    if received and start != (file.content_length, checksum):
                        raise StorageError(f"{shown(url)} changed on the server; try again")
                    file, version = new, its_version
                while piece := file.read(_PIECE):
                    failures, checksum = 0, zlib.crc32(piece, checksum)
                    received += len(piece)
                    yield piece
                return
            except (HTTPError, requests.ConnectionError, requests.Timeout) as error:
                if (failures := failures + 1) > RETRIES:
                    cut = StorageError(f"{shown(url)} was cut off again and again; try later")
                    raise (cut if file else error) from None
                time.sleep(BACKOFF_SECONDS * failures)


def _opened(url: str, session: requests.Session) -> tuple[Any, str]:
    """smart_open's reader of `url`, and the version in which a range can continue it, if any."""
    file: Any = open_http(url, "rb", session=session, timeout=TIMEOUT_SECONDS, buffer_size=_PIECE)
    reply = file.response
    coding = reply.headers.get("Content-Encoding", "identity").strip().lower()
    if reply.status_code not in (200, 203) or coding not in _CODINGS:
        raise OSError(f"the reply has status {reply.status_code} and Content-Encoding {coding!r}")
    reply.raw.decode_content = coding == "deflate"
    return file, "" if coding == "deflate" else _version(reply)


def _resumed(file: Any, position: int, version: str) -> bool:
    """Whether `file` could be made to go on at `position` of `version`."""
    with suppress(OSError):
        if version and not version.startswith("W/"):
            file.response = None  # Else seeking to where it stands would make no new request.
            file.seek(position)
            return bool(file.response) and _version(file.response) == version
    return False


def _crc(file: Any, length: int) -> int:
    """The checksum of the next `length` bytes."""
    checksum = 0
    for left in range(length, 0, -_PIECE):
        checksum = zlib.crc32(file.read(min(left, _PIECE)), checksum)
    return checksum


def _version(reply: requests.Response) -> str:
    """The ETag, else `Last-Modified` if the file cannot change again in that second, else ""."""
    with suppress(KeyError, TypeError, ValueError):
        sent, modified = (
            parsedate_to_datetime(reply.headers[k]) for k in ("Date", "Last-Modified")
        )
        if "ETag" not in reply.headers and (sent - modified).total_seconds() >= _SETTLED_SECONDS:
            return reply.headers["Last-Modified"]
    return reply.headers.get("ETag", "")


def current_version(url: str) -> str | None:
    """What identifies the file at `url` now, or None if only a download can tell.

    Many servers refuse HEAD and serve GET, as for a signed address, so a refusal shows nothing.
    """
    plain = {"Accept-Encoding": "identity"}
    try:
        reply = requests.head(url, headers=plain, allow_redirects=True, timeout=TIMEOUT_SECONDS / 6)
    except requests.RequestException as error:
        # A refused connection and an unknown host are kinds of this timeout.
        if isinstance(getattr(error.args[0], "reason", None), ConnectTimeoutError | ProxyError):
            raise requests.ConnectionError("no connection could be made") from None
        return None
    version = _version(reply) if reply.status_code == 200 else ""
    return f"{version} {reply.headers.get('Content-Length')}" if version else None
