"""URLs other than HTTP, such as `s3://`, through smart_open."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from flyvec.errors import FlyvecError, MissingDependencyError, MissingFileError, StorageError
from flyvec.storage import s3
from flyvec.storage.locations import UnreachableError, shown, without_secrets


@contextmanager
def cloud_errors(action: str, url: str) -> Iterator[None]:
    """Turn the cloud libraries' errors, which may print a URL's secrets, into ours."""
    if url.lower().startswith("azure://"):  # smart_open needs a client object for it.
        raise StorageError(
            f"cannot {action} {shown(url)}: azure:// addresses are not supported; read the blob "
            "from its https:// address with a SAS token, or copy it with azcopy"
        )
    try:
        yield
    except FlyvecError:
        raise
    except Exception as error:
        kind: type[FlyvecError] = StorageError
        remedy = "check the address and your credentials"
        if isinstance(error, ImportError):  # smart_open's names the package that is missing.
            kind, remedy = MissingDependencyError, "install what it names"
        elif s3.status_of(error) == 404:
            kind, remedy = MissingFileError, "there is no such object or bucket: check the address"
        elif s3.status_of(error) == 412:
            remedy = "the object changed while it was being read: try again"
        elif s3.split(url) and s3.is_outage(error):
            kind, remedy = UnreachableError, "check the address and the network"
        cause = without_secrets(" ".join(str(error).split()), url)
        raise kind(f"cannot {action} {shown(url)}: {cause}; {remedy}") from None


def open_url(url: str, mode: str) -> IO[bytes]:
    """Open `url` as it is stored. Call this, and use the stream, under `cloud_errors`."""
    import smart_open

    options = s3.read_options(url) if mode == "rb" else {}
    if url.startswith("s3") and (version := s3.without_version(url))[1]:
        if mode != "rb":
            raise StorageError(f"cannot write a version of {shown(url)}; leave out ?versionId=")
        url, options["version_id"] = version  # Older releases of smart_open take it for the key.
    file = smart_open.open(url, cast(Any, mode), compression="disable", transport_params=options)
    return cast(IO[bytes], file)


def can_abort(url: str) -> bool:
    """Whether an upload to `url` is dropped if its block raises. An unknown scheme is an error.

    Only S3's is known to be. Over SSH or FTP, opening a file for writing already empties it.
    """
    import smart_open

    return bool(smart_open.parse_uri(url).scheme.startswith("s3"))
