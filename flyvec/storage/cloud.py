"""URLs other than HTTP, such as `s3://`, through smart_open."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from flyvec.errors import (
    FlyvecError,
    MissingDependencyError,
    MissingFileError,
    StorageError,
    require,
)
from flyvec.storage import s3
from flyvec.storage.locations import UnreachableError, shown, without_secrets

#: By scheme: the module that smart_open needs for it, and the package that has it.
_DEPENDENCIES = {
    "s3": ("boto3", "boto3"),
    "s3a": ("boto3", "boto3"),
    "s3n": ("boto3", "boto3"),
    "gs": ("google.cloud.storage", "google-cloud-storage"),
    "gcs": ("google.cloud.storage", "google-cloud-storage"),
    "azure": ("azure.storage.blob", "azure-storage-blob"),
    "ssh": ("paramiko", "paramiko"),
    "sftp": ("paramiko", "paramiko"),
    "scp": ("paramiko", "paramiko"),
}


@contextmanager
def cloud_errors(action: str, url: str) -> Iterator[None]:
    """Turn the cloud libraries' errors, which may print a URL's secrets, into ours."""
    scheme = url.partition("://")[0].lower()
    if scheme in _DEPENDENCIES:
        require(*_DEPENDENCIES[scheme], f"a {scheme}:// address")
    try:
        yield
    except FlyvecError:
        raise
    except Exception as error:
        kind: type[FlyvecError] = StorageError
        remedy = "check the address and your credentials"
        if isinstance(error, ImportError):
            kind, remedy = MissingDependencyError, "install what it names"
        elif s3.status_of(error) == 404:
            kind, remedy = MissingFileError, "there is no such object or bucket: check the address"
        elif s3.status_of(error) == 412:
            remedy = "the object changed while it was being read: try again"
        elif scheme == "s3" and s3.is_outage(error):
            kind, remedy = UnreachableError, "check the address and the network"
        cause = without_secrets(str(error), url)
        raise kind(f"cannot {action} {shown(url)}: {cause}; {remedy}") from None


def open_url(url: str, mode: str) -> IO[bytes]:
    """Open `url` as it is stored. Call this, and use the stream, under `cloud_errors`."""
    import smart_open

    options: dict[str, Any] = {}
    if mode == "rb" and (parts := s3.split(url)):
        # smart_open resumes a broken read, from whatever version is there unless one is named.
        options["client"] = s3.client()
        version = s3.current_version(*parts, options["client"])
        options["client_kwargs"] = {"S3.Client.get_object": {"IfMatch": version}}
    file = smart_open.open(url, cast(Any, mode), compression="disable", transport_params=options)
    return cast(IO[bytes], file)


def can_abort(url: str) -> bool:
    """Whether an upload to `url` is dropped if its block raises. An unknown scheme is an error.

    Only S3's is known to be. Over SSH or FTP, opening a file for writing already empties it.
    """
    import smart_open

    return bool(smart_open.parse_uri(url).scheme.startswith("s3"))
