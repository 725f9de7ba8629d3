"""What smart_open leaves to boto3: objects' versions, and listing them."""

import re
from typing import IO, Any, cast
from urllib.parse import unquote

from flyvec.errors import StorageError, require
from flyvec.runtime.machine import fork_safe_lock
from flyvec.storage.locations import shown

#: boto3's default session, which a program may have set up, is not safe for threads.
_SESSION_LOCK = fork_safe_lock()


def client(key: str | None = None, secret: str | None = None) -> Any:
    """A client with these credentials, or with those that boto3 finds. Threads may share it."""
    with _SESSION_LOCK:
        boto3 = require("boto3", "boto3", "a s3:// address")
        return boto3.client("s3", aws_access_key_id=key, aws_secret_access_key=secret)


def is_s3(url: str) -> bool:
    return url.lower().startswith(("s3://", "s3a://", "s3n://"))


def split(url: str) -> tuple[str, str] | None:
    """The bucket and key, if `url` is on S3 and leaves its credentials to boto3."""
    parts = re.fullmatch(r"(?is)s3[an]?://([^/@:]+)(?:/(.*))?", url)
    return (parts[1], parts[2] or "") if parts else None


def current_version(bucket: str, key: str, s3: Any = None) -> str:
    """The ETag of the version that `key` names with `?versionId=`, or else of the latest."""
    key, _, version = key.partition("?versionId=")
    named = {"VersionId": unquote(version)} if version else {}
    return str((s3 or client()).head_object(Bucket=bucket, Key=key, **named)["ETag"])


def open_object(url: str, mode: str) -> IO[bytes]:
    """smart_open's stream of the object at `url`. An upload is dropped if its block raises."""
    from smart_open.s3 import open, parse_uri

    uri = parse_uri(url)
    s3, place = client(uri["access_id"], uri["access_secret"]), (uri["bucket_id"], uri["key_id"])
    version = unquote(uri["version_id"] or "") or None
    if version and mode != "rb":
        raise StorageError(f"cannot write a version of {shown(url)}; leave out ?versionId=")
    # smart_open would resume a broken read from whichever version is there by then.
    same = {"IfMatch": current_version(*place, s3)} if mode == "rb" and not version else {}
    file = open(*place, mode, version, client=s3, client_kwargs={"S3.Client.get_object": same})
    return cast(IO[bytes], file)


def keys(bucket: str, prefix: str, s3: Any) -> list[str]:
    """All keys that start with `prefix`."""
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    return [item["Key"] for page in pages for item in page.get("Contents", ())]
