"""Reading one version of an HTTP body whole, or not at all.

smart_open's own HTTP reader neither resumes a broken download nor undoes `Content-Encoding`.
"""

import logging
import time
import zlib
from collections.abc import Callable, Iterator

import requests
import urllib3

from flyvec.errors import MissingFileError, StorageError
from flyvec.storage import http_headers
from flyvec.storage.locations import UnreachableError, shown, without_secrets

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30.0
#: The pauses before each new try. A try that gets further starts the list again.
RETRY_SECONDS = (0.2, 1.0, 3.0)
#: The longest `Retry-After` that we wait for.
MAX_WAIT_SECONDS = 120
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
# These are known by their first bytes, and so unpacked like any compressed file.
_SELF_EVIDENT_ENCODINGS = ("", "identity", "gzip", "x-gzip", "zstd")
_BROKEN = (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError)
_UNENCODED = {"Accept-Encoding": "identity"}
_PIECE = 1 << 16


class _TryAgain(Exception):
    """A reply did not bring what we asked for, and the next one may."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class _Download:
    """The bytes of a URL as the server sends them, over as many requests as it takes.

    After a break, a strong validator lets us ask for just the rest. Without one, the body is
    fetched again, and its start must equal what has been passed on.
    """

    def __init__(self, url: str) -> None:
        self.encoding = ""
        self._url = url
        self._received, self._checksum = 0, 0
        self._size: int | None = None
        #: The reply that started at byte 0, if its validator lets us resume.
        self._resumable: requests.Response | None = None

    def pieces(self) -> Iterator[bytes]:
        failures = 0
        while True:
            received = self._received
            try:
                yield from self._one_request()
                if self._received == self._size:
                    return
                if self._received > received:  # A server may send less than all of a range.
                    failures = 0
                    continue
                raise _TryAgain("the server sent nothing new")
            except (_TryAgain, *_BROKEN) as error:
                cause, wait = self._cause(error), getattr(error, "wait", 0)
            except (requests.RequestException, ValueError) as error:
                raise self._error(f"failed ({self._cause(error)}); check the address") from None
            failures = 0 if self._received > received else failures
            if failures == len(RETRY_SECONDS) or wait > MAX_WAIT_SECONDS:
                what = f"was cut off after {self._received:,} bytes" if self._received else "failed"
                remedy = f"try again in {wait:,.0f} s" if wait else "check the address and network"
                kind = StorageError if self._received else UnreachableError
                raise self._error(f"{what} ({cause}); {remedy}", kind)
            pause = max(wait, RETRY_SECONDS[failures])
            logger.warning("retrying %s in %.1f s: %s", shown(self._url), pause, cause)
            time.sleep(pause)
            failures += 1

    def _one_request(self) -> Iterator[bytes]:
        headers = dict(_UNENCODED)
        resumed = self._resumable if self._received else None
        if resumed is not None:
            headers["Range"] = f"bytes={self._received}-"
            headers["If-Range"] = http_headers.strong_validator(resumed) or ""
        with requests.get(
            self._url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS
        ) as reply:
            if resumed is not None and reply.status_code in (206, 416):
                yield from self._rest(reply, resumed)
            else:
                self._check_status(reply)
                yield from self._from_the_start(reply)

    def _check_status(self, reply: requests.Response) -> None:
        status = f"the server answered {reply.status_code} {shown(reply.reason)}"
        if reply.status_code in _PASSING_STATUSES:
            raise _TryAgain(status, http_headers.retry_after(reply))
        if reply.status_code in (404, 410):
            raise self._error(f"failed: {status}; check the address", MissingFileError)
        if reply.status_code not in (200, 203, 206):
            raise self._error(f"failed: {status}; check the address and your credentials")

    def _from_the_start(self, reply: requests.Response) -> Iterator[bytes]:
        """The new bytes of a reply that repeats those that we have."""
        is_part, size = reply.status_code == 206, reply.raw.length_remaining
        if is_part:
            span, size = http_headers.content_range(reply)
            if not span or span.start:
                raise self._error("began at the wrong byte; download the file and give its path")
        if self._received and None not in (size, self._size) and size != self._size:
            raise self._changed()
        left, checksum = self._received, 0
        while left and (piece := reply.raw.read1(min(left, _PIECE), decode_content=False)):
            left, checksum = left - len(piece), zlib.crc32(piece, checksum)
        if left and (is_part or not reply.raw.chunked):  # A chunked body's early end raises.
            raise _TryAgain("the connection closed early")
        if left or checksum != self._checksum:
            raise self._changed()
        self._size = self._size if size is None and self._received else size
        self._resumable = reply if http_headers.strong_validator(reply) else None
        self.encoding = reply.headers.get("Content-Encoding", "").strip().lower()
        yield from self._new_bytes(reply)
        if self._size is None and not is_part:
            self._size = self._received

    def _rest(self, reply: requests.Response, resumed: requests.Response) -> Iterator[bytes]:
        """The bytes of a reply to a range request. Where there is doubt, we start again."""
        span, size = http_headers.content_range(reply)
        sizes = {size, self._size} - {None}
        same_tag = reply.headers.get("ETag") in (None, resumed.headers.get("ETag"))
        if reply.status_code == 416 and same_tag and sizes <= {self._received}:
            self._size = self._received  # Only now do we learn that the last byte had come.
            return
        follows = reply.status_code == 206 and span and span.start == self._received
        if not follows or len(sizes) > 1 or http_headers.contradicts(reply, resumed):
            self._resumable = None
            raise _TryAgain("the server's range does not continue what it sent")
        self._size = next(iter(sizes), None)
        yield from self._new_bytes(reply)

    def _new_bytes(self, reply: requests.Response) -> Iterator[bytes]:
        while piece := reply.raw.read1(_PIECE, decode_content=False):
            self._received += len(piece)
            if self._size is not None and self._received > self._size:
                raise self._error("went on past the size that the server stated; try again")
            self._checksum = zlib.crc32(piece, self._checksum)
            yield piece

    def _cause(self, error: Exception) -> str:
        kind = "" if isinstance(error, _TryAgain) else f"{type(error).__name__}: "
        return without_secrets(f"{kind}{error}", self._url)

    def _changed(self) -> StorageError:
        return self._error("broke, and the file changed on the server meanwhile; try again")

    def _error(self, text: str, kind: type[StorageError] = StorageError) -> StorageError:
        return kind(f"the download of {shown(self._url)} {text}")


def body(url: str, on_read: Callable[[int], None]) -> Iterator[bytes]:
    """Yield the body at `url`, and raise rather than end early. `on_read` hears what arrives."""
    download, inflater = _Download(url), None
    damaged = StorageError(f"{shown(url)} came compressed, and cut off or damaged; try again")
    for piece in download.pieces():
        on_read(len(piece))
        if download.encoding in _SELF_EVIDENT_ENCODINGS:
            yield piece
        elif download.encoding == "deflate":
            # Servers send "deflate" both with and without its zlib header.
            inflater = inflater or zlib.decompressobj(15 if piece[0] & 0x0F == 8 else -15)
            try:
                yield inflater.decompress(piece)
            except zlib.error:
                raise damaged from None
        else:
            raise StorageError(
                f"{shown(url)} came with Content-Encoding {download.encoding!r}, which we did not "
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
        if _cannot_connect(error):
            raise UnreachableError(f"no connection could be made to {shown(url)}") from None
        return None
    validator = reply.headers.get("ETag") or http_headers.settled_date(reply)
    if reply.status_code != 200 or not validator:
        return None
    return repr((validator, reply.headers.get("Content-Length")))


def _cannot_connect(error: Exception) -> bool:
    # A refused connection and an unknown host are kinds of this timeout.
    reason = getattr(error.args[0] if error.args else None, "reason", None)
    return isinstance(
        reason, urllib3.exceptions.ConnectTimeoutError | urllib3.exceptions.ProxyError
    )
