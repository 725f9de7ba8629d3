"""URLs other than HTTP, such as `s3://`, through smart_open."""

import fnmatch
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from flyvec.errors import FlyvecError, MissingDependencyError, StorageError, require
from flyvec.storage.locations import shown, without_secrets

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
    """Each cloud's library has errors of its own, and they print whole URLs: raise ours."""
    scheme = url.partition("://")[0].lower()
    if scheme in _DEPENDENCIES:
        require(*_DEPENDENCIES[scheme], f"a {scheme}:// address")
    try:
        yield
    except FlyvecError:
        raise
    except Exception as error:
        kind = MissingDependencyError if isinstance(error, ImportError) else StorageError
        cause = without_secrets(str(error), url)
        raise kind(
            f"cannot {action} {shown(url)}: {cause}; check the address and your credentials"
        ) from None


def open_url(url: str, mode: str) -> IO[bytes]:
    """Open `url` as it is stored. Call this, and use the stream, under `cloud_errors`."""
    import smart_open

    return cast(IO[bytes], smart_open.open(url, cast(Any, mode), compression="disable"))


def can_abort(url: str) -> bool:
    """Whether an upload to `url` is dropped if its block raises. An unknown scheme is an error.

    Only S3's is known to be. Over SSH or FTP, opening a file for writing already empties it.
    """
    import smart_open

    return bool(smart_open.parse_uri(url).scheme.startswith("s3"))


def _s3() -> Any:
    return require("boto3", "boto3", "a s3:// address").client("s3")


def _plain_s3(url: str) -> tuple[str, str] | None:
    """The bucket and key, if `url` is on S3 and leaves its credentials to boto3."""
    parts = re.fullmatch(r"s3://([^/@:]+)(?:/(.*))?", url)
    return (parts[1], parts[2] or "") if parts else None


def expand_url(url: str) -> list[str]:
    """The objects that an S3 folder (ending in `/`) or glob names; any other URL itself."""
    parts = _plain_s3(url)
    if parts is None or not (parts[1][-1:] in ("", "/") or "*" in parts[1]):
        return [url]
    bucket, pattern = parts
    prefix = pattern.partition("*")[0]
    with cloud_errors("list", url):
        pages = _s3().get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        keys = [item["Key"] for page in pages for item in page.get("Contents", ())]
    if "*" in pattern:
        keys = fnmatch.filter(keys, pattern)
    visible = (key for key in keys if not re.search(r"/$|(^|/)\.", key[len(prefix) :]))
    return [f"s3://{bucket}/{key}" for key in sorted(visible)]


def current_version(url: str) -> str | None:
    """What S3 says identifies the object now: "" if it cannot say, None if it is out of reach."""
    parts = _plain_s3(url)
    if parts is None:
        return ""
    try:
        with cloud_errors("read", url):
            return str(_s3().head_object(Bucket=parts[0], Key=parts[1])["ETag"])
    except StorageError:
        return None
