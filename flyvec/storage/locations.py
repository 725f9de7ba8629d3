"""Paths and URLs: telling them apart, and showing them without their secrets."""

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast
from urllib.parse import unquote, urlsplit

from flyvec.errors import FlyvecError, MissingFileError, SettingsError, StorageError

Location = str | os.PathLike[str]
#: A location, or a file that the caller opened in binary mode and will close.
FileOrLocation = Location | IO[bytes]
STDIN = "-"

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+://)(.*)", re.DOTALL)
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)|/dev/std(out|err)")
# Controls, line and paragraph separators, overrides of the direction of text, and surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class UnreachableError(StorageError):
    """A server cannot be reached, or is out of order, as opposed to one that refuses."""


def is_url(location: str) -> bool:
    """Whether `location` starts with a scheme. A Windows drive letter is none."""
    return _URL.match(location) is not None


def is_http(location: str) -> bool:
    """Whether `location` is an HTTP or HTTPS address."""
    return location.lower().startswith(("http://", "https://"))


def as_text(location: object) -> str:
    """The location as a string: a URL, `-`, or a local path with `~` and `file://` resolved."""
    if not isinstance(location, str | bytes | os.PathLike):
        raise SettingsError(f"expected a path or URL, not a {type(location).__name__}; pass one")
    text = os.fsdecode(location)
    if "\0" in text:
        raise SettingsError(f"{text[:40]!r} holds a null byte, so it is no path or URL; pass one")
    if text.lower().startswith("file://"):
        from urllib.request import url2pathname  # Slow to import, and seldom needed.

        _, host, path, *_ = urlsplit(text)
        if host.lower() in ("", "localhost"):
            return url2pathname(path)
        if os.name != "nt":
            raise StorageError(
                f"{shown(text)} is on the host {shown(host.rpartition('@')[2])}; give the path at "
                "which its share is mounted, or write a local file as file:///path"
            )
        return os.path.normpath(unquote(host + path if host.endswith(":") else f"//{host}{path}"))
    return text if is_url(text) else os.path.expanduser(text)


def as_file_or_text(location: object) -> str | IO[bytes]:
    """An open binary file as it is, and any other location as `as_text` gives it."""
    is_file = hasattr(location, "read") or hasattr(location, "write")
    if isinstance(location, os.PathLike) or not is_file:
        return as_text(location)
    if isinstance(location, io.TextIOBase):
        raise SettingsError("the file is open in text mode; open it with 'rb' or 'wb'")
    if getattr(location, "closed", False):
        raise SettingsError("the file is closed; pass an open file, or its path")
    return cast(IO[bytes], location)


def descriptor(path: str) -> int:
    """The number of the open file that `path` leads to, as `/dev/stdout` does; else 0."""
    with suppress(OSError):
        while os.path.islink(path) and not _DESCRIPTOR.fullmatch(path) and os.stat(path):
            path = os.path.abspath(os.path.join(os.path.dirname(path), os.readlink(path)))
    found = _DESCRIPTOR.fullmatch(path)
    return int(found[1] or {"out": 1, "err": 2}[found[2]]) if found else 0


def shown(location: str | IO[bytes]) -> str:
    """The location as messages give it: without a URL's secrets, and with controls escaped."""
    if not isinstance(location, str):
        name = getattr(location, "name", None)
        return shown(name) if name and isinstance(name, str) else "the open file"
    return "standard input" if location == STDIN else printable(_public(location))


def printable(text: str) -> str:
    """`text`, with escapes for what would break a line of output or steer the terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def _public(location: str) -> str:
    """A URL without its user, password, query and fragment; a path as it is."""
    url = _URL.match(location)
    if url is None:
        return location
    scheme, rest = url.groups()
    # A password may hold "/", "?" or "#" as typed, so "user:...@" is cut before the query is.
    rest = re.sub(r"^(?:[^/?#@:]*:(?!\d+(?:[/?#]|$))[^@]*@)?(?:[^/?#]*@)?", "", rest)
    return scheme + re.split(r"[?#]", rest, maxsplit=1)[0]


def without_secrets(message: str, location: str) -> str:
    """`message`, which another library wrote about `location`, fit to be shown."""
    url = _URL.match(location)
    if url is None:
        return message
    message = message.replace(location, shown(location))
    before, _, after = url[2].partition(_public(location)[len(url[1]) :])
    for secret in re.split(r"[:@?&#]", f"{before}&{after}"):
        if len(secret) > 2:
            message = message.replace(secret, "...").replace(unquote(secret), "...")
    return re.sub(r"\?\S+|(?<=//)[^/\s]*@", "", message)


def suffix(location: str) -> str:
    """The location's last extension, in lower case."""
    return os.path.splitext(_public(location))[1].lower()


def beside(location: str, ending: str) -> str:
    """The name of a companion file: `location` with `ending` for its last extension."""
    path, mark, query = location.partition("?") if is_url(location) else (location, "", "")
    return os.path.splitext(path)[0] + ending + mark + query


@contextmanager
def system_errors(action: str, path: str, how: str = "") -> Iterator[None]:
    """Turn the system's errors about a local `path` into ours. `how` is added to the remedy."""
    try:
        yield
    except FlyvecError:
        raise
    except OSError as error:
        kind, problem = _explained(error, action, path)
        raise kind(f"cannot {action} {shown(path)}: {problem}{how}") from None


def _explained(error: OSError, action: str, path: str) -> tuple[type[StorageError], str]:
    """Our type for the system's `error`, and its cause and remedy."""
    folder = path if os.path.isdir(path) else os.path.dirname(os.path.abspath(path))
    name = shown(folder)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return StorageError, f"no space is left in {name}; free some, or choose another folder"
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        if os.path.isdir(folder):
            return MissingFileError, "there is no such file; check the name"
        return MissingFileError, f"the folder {name} does not exist; check the path"
    if isinstance(error, io.UnsupportedOperation):
        return StorageError, f"it is not open for that; open it with '{action[0]}b'"
    if isinstance(error, IsADirectoryError):
        return StorageError, "it is a folder; give a file's name"
    return StorageError, f"{error.strerror or error}; check the path and its permissions"
