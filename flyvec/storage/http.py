"""Downloading one version of a file over HTTP: whole, or not at all (RFC 9110).

No library that we use resumes a broken download safely. smart_open's reader does not resume, and
urllib3's `Retry` covers a request only until its body starts.
"""

import logging
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import requests
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, InvalidHeader, ProxyError

from flyvec.errors import MissingFileError, StorageError
from flyvec.storage.locations import UnreachableError, shown, without_secrets

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30.0
#: The pauses before each new try. A try that brings new bytes starts the list again.
RETRY_SECONDS = (0.2, 1.0, 3.0)
#: The longest `Retry-After` that we wait for.
MAX_WAIT_SECONDS = 120
#: A date shows every change only if the reply was sent well after it (section 8.8.2.2).
_SETTLED_SECONDS = 60
_TEMPORARY_STATUSES = (408, 429, 500, 502, 503, 504)
# These are known by their first bytes, and so are unpacked like any compressed file.
_SELF_EVIDENT_ENCODINGS = ("", "identity", "gzip", "x-gzip", "zstd")
_CONTENT_RANGE = re.compile(r"\s*bytes +(\d{1,19})-\d+/(\d{1,19})?", re.ASCII | re.IGNORECASE)
_UNENCODED = {"Accept-Encoding": "identity"}
_PIECE = 1 << 16


class _TryAgain(Exception):
    """A reply did not bring what we asked for, and the next one may."""


class _Download:
    """The bytes of a URL as the server sends them, over as many requests as it takes.

    After a break, a strong validator lets us ask for just the rest. Without one, the file is
    fetched again, and its start must equal what has been yielded already.
    """

    def __init__(self, url: str) -> None:
        self._url, self._received, self._checksum, self._wait = url, 0, 0, 0.0
        self._size: int | None = None
        #: What `If-Range` may carry, if the download can be resumed.
        self._validator: str | None = None
        #: The reply that began at byte 0.
        self.first = requests.Response()

    def pieces(self) -> Iterator[bytes]:
        failures = 0
        while self._received != self._size:
            received, cause, self._wait = self._received, "", 0
            try:
                yield from self._one_request()
            except (_TryAgain, requests.ConnectionError, requests.Timeout, HTTPError) as error:
                cause = self._cause(error)
            except (requests.RequestException, ValueError) as error:
                raise self._error(f"failed ({self._cause(error)}); check the address") from None
            failures = 0 if self._received > received else failures
            if cause:
                self._pause(failures, cause)
                failures += 1

    def _pause(self, failures: int, cause: str) -> None:
        """Wait before the next try, or give up."""
        wait = self._wait
        if failures == len(RETRY_SECONDS) or wait > MAX_WAIT_SECONDS:
            what = f"was cut off after {self._received:,} bytes" if self._received else "failed"
            remedy = f"try again in {wait:,.0f} s" if wait else "check the address and network"
            kind = StorageError if self._received else UnreachableError
            raise self._error(f"{what} ({cause}); {remedy}", kind)
        pause = max(wait, RETRY_SECONDS[failures])
        logger.warning("retrying %s in %.1f s: %s", shown(self._url), pause, cause)
        time.sleep(pause)

    def _one_request(self) -> Iterator[bytes]:
        before, resuming = self._received, self._received and self._validator
        rest = {"Range": f"bytes={before}-", "If-Range": resuming} if resuming else {}
        headers = _UNENCODED | rest
        with requests.get(
            self._url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS
        ) as reply:
            if resuming and reply.status_code in (206, 416):
                self._check_continues(reply)
            else:
                self._check_status(reply)
                self._skip_received(reply)
            while piece := reply.raw.read1(_PIECE, decode_content=False):
                self._received += len(piece)
                if self._size is not None and self._received > self._size:
                    raise self._error("went on past the size that the server stated; try again")
                self._checksum = zlib.crc32(piece, self._checksum)
                yield piece
        if self._size is None and reply.status_code != 206:
            self._size = self._received
        if before == self._received != self._size:
            raise _TryAgain("the server sent nothing new")

    def _check_status(self, reply: requests.Response) -> None:
        status = f"the server answered {reply.status_code} {shown(reply.reason)}"
        if reply.status_code in _TEMPORARY_STATUSES:
            with suppress(InvalidHeader, ValueError, OverflowError):
                self._wait = urllib3.Retry().get_retry_after(reply.raw) or 0
            raise _TryAgain(status)
        if reply.status_code in (404, 410):
            raise self._error(f"failed: {status}; check the address", MissingFileError)
        if reply.status_code not in (200, 203, 206):
            raise self._error(f"failed: {status}; check the address and your credentials")

    def _skip_received(self, reply: requests.Response) -> None:
        """Read a reply from byte 0 up to the first new byte, and compare what it repeats."""
        is_part = reply.status_code == 206
        start, size = _content_range(reply) if is_part else (0, reply.raw.length_remaining)
        if start != 0:
            raise self._error("began at the wrong byte; download the file and give its path")
        changed = self._error("broke, and the file changed on the server meanwhile; try again")
        if self._received and not _agree(size, self._size):
            raise changed
        left, checksum = self._received, 0
        while left and (piece := reply.raw.read1(min(left, _PIECE), decode_content=False)):
            left, checksum = left - len(piece), zlib.crc32(piece, checksum)
        if left and (is_part or not reply.raw.chunked):  # A chunked body's early end raises.
            raise _TryAgain("the connection closed early")
        if left or checksum != self._checksum:
            raise changed
        self._size = self._size if size is None and self._received else size
        validator = _validator(reply)  # `If-Range` may not carry a weak one (13.1.5).
        self.first, self._validator = reply, None if validator.startswith("W/") else validator

    def _check_continues(self, reply: requests.Response) -> None:
        """Accept a range that surely continues the same version. In any doubt, start again.

        Such a reply must repeat the ETag, and may leave out the other fields (15.3.7).
        """
        (start, size), new, old = _content_range(reply), reply.headers, self.first.headers
        is_same = new.get("ETag") == old.get("ETag") and all(
            new.get(key) in (None, old.get(key)) for key in ("Last-Modified", "Content-Encoding")
        )
        if start != self._received or not is_same or not _agree(size, self._size):
            self._validator = None
            raise _TryAgain("the server's range does not continue what it sent")
        self._size = size or self._size

    def _cause(self, error: Exception) -> str:
        kind = "" if isinstance(error, _TryAgain) else f"{type(error).__name__}: "
        return without_secrets(f"{kind}{error}", self._url)

    def _error(self, text: str, kind: type[StorageError] = StorageError) -> StorageError:
        return kind(f"the download of {shown(self._url)} {text}")


def _agree(size: int | None, other: int | None) -> bool:
    return None in (size, other) or size == other


def _content_range(reply: requests.Response) -> tuple[int | None, int | None]:
    """The first byte that `reply` holds, and the whole file's size; each None if unstated."""
    found = _CONTENT_RANGE.match(reply.headers.get("Content-Range", ""))
    return (int(found[1]), int(found[2]) if found[2] else None) if found else (None, None)


def _validator(reply: requests.Response) -> str:
    """The ETag, else `Last-Modified` if the file cannot change again in that second, else ""."""
    if tag := reply.headers.get("ETag"):
        return tag
    modified, sent = (parsedate_tz(reply.headers.get(key)) for key in ("Last-Modified", "Date"))
    with suppress(ValueError, OverflowError):
        if modified and sent and mktime_tz(sent) - mktime_tz(modified) >= _SETTLED_SECONDS:
            return reply.headers["Last-Modified"]
    return ""


def body(url: str, on_read: Callable[[int], None]) -> Iterator[bytes]:
    """Yield the body at `url`, and raise rather than end early. `on_read` gets each size."""
    download, inflater = _Download(url), None
    damaged = StorageError(f"{shown(url)} came compressed, and cut off or damaged; try again")
    for piece in download.pieces():
        on_read(len(piece))
        encoding = download.first.headers.get("Content-Encoding", "").strip().lower()
        if encoding in _SELF_EVIDENT_ENCODINGS:
            yield piece
        elif encoding == "deflate":
            # Servers send "deflate" both with and without its zlib header.
            inflater = inflater or zlib.decompressobj(15 if piece[0] & 0x0F == 8 else -15)
            try:
                yield inflater.decompress(piece)
            except zlib.error:
                raise damaged from None
        else:
            raise StorageError(
                f"{shown(url)} came with Content-Encoding {encoding!r}, which we did not "
                "ask for and cannot undo; download the file and give its path"
            )
    if inflater and not inflater.eof:
        raise damaged


def current_version(url: str) -> str | None:
    """What identifies the file at `url` now, or None if only a download can tell.

    Many servers refuse HEAD and serve GET, as for a signed address, so a refusal shows nothing.
    """
    try:
        reply = requests.head(
            url, headers=_UNENCODED, allow_redirects=True, timeout=TIMEOUT_SECONDS / 6
        )
    except (requests.RequestException, ValueError) as error:
        # A refused connection and an unknown host are kinds of this timeout.
        reason = getattr(error.args[0] if error.args else None, "reason", None)
        if isinstance(reason, ConnectTimeoutError | ProxyError):
            raise UnreachableError(f"no connection could be made to {shown(url)}") from None
        return None
    if reply.status_code != 200 or not (validator := _validator(reply)):
        return None
    return repr((validator, reply.headers.get("Content-Length")))
