"""Opening URLs through smart_open, and explaining the errors of the libraries behind it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from flyvec.errors import FlyvecError, MissingDependencyError, MissingFileError, StorageError
from flyvec.storage import s3
from flyvec.storage.locations import UnreachableError, shown, without_secrets

TEMPORARY_STATUSES = 408, 429, 500, 502, 503, 504
#: How requests and boto3 end the names of their errors for a server that does not answer.
_SILENCES = "ConnectionError", "ProxyError", "Timeout", "TimeoutError"


@contextmanager
def cloud_errors(action: str, url: str) -> Iterator[None]:
    """Turn the network libraries' errors, which may print a URL's secrets, into ours."""
    try:
        yield
    except FlyvecError:
        raise
    except Exception as error:
        kind: type[FlyvecError] = StorageError
        remedy, status = "check the address and your credentials", _status(error)
        if isinstance(error, ImportError):  # smart_open's names the package that is missing.
            kind, remedy = MissingDependencyError, "install what it names"
        elif status in (404, 410):
            kind, remedy = MissingFileError, "there is no such file or bucket: check the address"
        elif status == 412:
            remedy = "the file changed while it was being read: try again"
        elif status in TEMPORARY_STATUSES or type(error).__name__.endswith(_SILENCES):
            kind, remedy = UnreachableError, "check the address and the network, and try again"
        cause = without_secrets(" ".join(str(error).split()), url)
        raise kind(f"cannot {action} {shown(url)}: {cause}; {remedy}") from None


def _status(error: Exception) -> Any:
    """The HTTP status behind an error of requests, or of boto3, which smart_open may wrap."""
    reply = getattr(getattr(error, "backend_error", error), "response", None)
    if isinstance(reply, dict):
        return reply.get("ResponseMetadata", {}).get("HTTPStatusCode")
    return getattr(reply, "status_code", None)


def checked_scheme(url: str) -> str:
    """The scheme of `url`, if smart_open can open it."""
    import smart_open

    if url.lower().startswith("azure://"):  # smart_open needs a client object for it.
        raise StorageError(
            f"{shown(url)}: azure:// addresses are not supported; read the blob from its "
            "https:// address with a SAS token, or copy it with azcopy"
        )
    return str(smart_open.parse_uri(url).scheme)


def open_url(url: str, mode: Any) -> IO[bytes]:
    """Open `url` as it is stored. Call this, and use the stream, under `cloud_errors`."""
    import smart_open

    if s3.is_s3(url):
        return s3.open_object(url, mode)
    checked_scheme(url)
    return cast(IO[bytes], smart_open.open(url, mode, compression="disable"))
