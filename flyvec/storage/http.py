"""Reading an HTTP body whole, or not at all.

smart_open's own HTTP reader neither resumes a broken download nor undoes `Content-Encoding`.
"""

import io
import logging
import time
import zlib
from collections.abc import Iterator
from typing import Any

import requests
import urllib3

from flyvec.errors import MissingFileError, StorageError
from flyvec.storage.locations import shown, without_secrets

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30.0
#: The pauses before each new try. A try that gets further starts the list again.
RETRY_SECONDS = (0.2, 1.0, 3.0)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
# These are known by their first bytes, and so unpacked like any compressed file.
_SELF_EVIDENT_ENCODINGS = ("", "identity", "gzip", "x-gzip", "zstd")
_BROKEN = (
    requests.ConnectionError,
    requests.Timeout,
    urllib3.exceptions.HTTPError,
    ConnectionError,
)
_PIECE = 1 << 16


def _version(response: requests.Response) -> tuple[str | None, ...]:
    return tuple(map(response.headers.get, ("ETag", "Last-Modified", "Content-Encoding")))


def _total_size(response: requests.Response) -> int | None:
    if response.status_code == requests.codes.partial_content:
        size = response.headers.get("Content-Range", "").rpartition("/")[2]
    else:
        size = response.headers.get("Content-Length", "")
    return int(size) if size.isdecimal() else None


class _Download:
    """The bytes of a URL as the server sends them, over as many connections as it takes."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._received = 0
        self._checksum = 0
        self._first: requests.Response | None = None

    @property
    def encoding(self) -> str:
        headers: Any = {} if self._first is None else self._first.headers
        return str(headers.get("Content-Encoding", "")).strip().lower()

    def pieces(self) -> Iterator[bytes]:
        failures = 0
        while True:
            received = self._received
            try:
                yield from self._one_try()
                return
            except (*_BROKEN, requests.RequestException, ValueError) as error:
                cause = without_secrets(f"{type(error).__name__}: {error}", self._url)
                passing = isinstance(error, _BROKEN)
            failures = 0 if self._received > received else failures
            if not passing or failures == len(RETRY_SECONDS):
                what = f"was cut off after {self._received:,} bytes" if self._received else "failed"
                raise self._error(f"{what} ({cause}); check the address and the network")
            logger.warning("retrying %s from byte %d: %s", shown(self._url), self._received, cause)
            time.sleep(RETRY_SECONDS[failures])
            failures += 1

    def _one_try(self) -> Iterator[bytes]:
        headers = {"Accept-Encoding": "identity"}
        if self._received:
            headers["Range"] = f"bytes={self._received}-"
        with requests.get(
            self._url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS
        ) as reply:
            self._check_status(reply)
            if self._first is None:
                self._first = reply
            size = _total_size(self._first)
            if _version(reply) != _version(self._first) or size not in (None, _total_size(reply)):
                raise self._changed()
            self._skip_received(reply)
            while piece := reply.raw.read1(_PIECE, decode_content=False):
                self._received += len(piece)
                self._checksum = zlib.crc32(piece, self._checksum)
                yield piece
            if size is not None and self._received < size:
                raise ConnectionError(f"the server promised {size:,} bytes")

    def _check_status(self, reply: requests.Response) -> None:
        status = f"the server answered {reply.status_code} {reply.reason}"
        if reply.status_code in _PASSING_STATUSES:
            raise ConnectionError(status)
        if reply.status_code in (404, 410):
            raise self._error(f"failed: {status}; check the address", MissingFileError)
        if reply.status_code not in (200, 206):
            raise self._error(f"failed: {status}; check the address and your credentials")

    def _skip_received(self, reply: requests.Response) -> None:
        """Bring `reply` to the first byte we lack. Some servers ignore `Range` and start again."""
        if reply.status_code == requests.codes.partial_content:
            if not reply.headers.get("Content-Range", "").startswith(f"bytes {self._received}-"):
                raise self._error("resumed at the wrong byte; download the file and give its path")
            return
        left, checksum = self._received, 0
        while left:
            piece = reply.raw.read(min(left, _PIECE), decode_content=False)
            if not piece:
                raise ConnectionError("the connection closed early")
            left, checksum = left - len(piece), zlib.crc32(piece, checksum)
        if checksum != self._checksum:
            raise self._changed()

    def _changed(self) -> StorageError:
        return self._error("broke, and the file changed on the server meanwhile; try again")

    def _error(self, text: str, kind: type[StorageError] = StorageError) -> StorageError:
        return kind(f"the download of {shown(self._url)} {text}")


def _decoded(url: str) -> Iterator[bytes]:
    download = _Download(url)
    inflater = None
    for piece in download.pieces():
        if download.encoding in _SELF_EVIDENT_ENCODINGS:
            yield piece
        elif download.encoding == "deflate":
            # Servers send "deflate" both with and without its zlib header.
            inflater = inflater or zlib.decompressobj(15 if piece[0] & 0x0F == 8 else -15)
            yield inflater.decompress(piece)
        else:
            raise StorageError(
                f"{shown(url)} came with Content-Encoding {download.encoding!r}, which we did not "
                "ask for and cannot undo; download the file and give its path"
            )
    if inflater and not inflater.eof:
        raise EOFError("the deflate stream ends early")


class HttpBody(io.RawIOBase):
    """The body at `url`, as a stream that raises rather than ends early."""

    def __init__(self, url: str) -> None:
        self._pieces: Any = _decoded(url)
        self._piece = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._piece:
            piece = next(self._pieces, None)
            if piece is None:
                return 0
            self._piece = memoryview(piece)
        size = min(len(buffer), len(self._piece))
        buffer[:size], self._piece = self._piece[:size], self._piece[size:]
        return size

    def close(self) -> None:
        self._pieces.close()
        super().close()


def current_version(url: str) -> str | None:
    """What the server says identifies the file now, or None if it is out of reach."""
    try:
        reply = requests.head(url, allow_redirects=True, timeout=TIMEOUT_SECONDS / 6)
    except (requests.RequestException, ValueError):
        return None
    if not reply.ok:
        return None
    return repr((_version(reply), _total_size(reply)))
