"""What smart_open leaves to boto3: objects' versions, and listing them."""

import re
from typing import Any
from urllib.parse import unquote

from flyvec.errors import require


def client() -> Any:
    """A client with the credentials that boto3 finds. Threads may share it."""
    return require("boto3", "boto3", "a s3:// address").client("s3")


def split(url: str) -> tuple[str, str] | None:
    """The bucket and key, if `url` is on S3 and leaves its credentials to boto3."""
    parts = re.fullmatch(r"s3://([^/@:]+)(?:/(.*))?", url, re.DOTALL)
    return (parts[1], parts[2] or "") if parts else None


def without_version(address: str) -> tuple[str, str | None]:
    """A URL or key without its `?versionId=`, and the version that this names, if any."""
    rest, _, version = address.partition("?versionId=")
    return rest, unquote(version) or None


def current_version(bucket: str, key: str, s3: Any = None) -> str:
    """The ETag of the version that `key` names, or else of the latest."""
    key, version = without_version(key)
    named = {"VersionId": version} if version else {}
    return str((s3 or client()).head_object(Bucket=bucket, Key=key, **named)["ETag"])


def read_options(url: str) -> dict[str, Any]:
    """smart_open's `transport_params` for reading one version of the object at `url`.

    It resumes a broken read from whichever version is there, unless one is named.
    """
    if not (parts := split(url)):
        return {}
    s3 = client()
    condition = {"IfMatch": current_version(*parts, s3)}
    return {"client": s3, "client_kwargs": {"S3.Client.get_object": condition}}


def keys(bucket: str, prefix: str, s3: Any) -> list[str]:
    """All keys that start with `prefix`."""
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    return [item["Key"] for page in pages for item in page.get("Contents", ())]


def status_of(error: Exception) -> int | None:
    """The HTTP status behind an error of boto3, which smart_open may have wrapped."""
    response = getattr(getattr(error, "backend_error", error), "response", None)
    metadata = response.get("ResponseMetadata", {}) if isinstance(response, dict) else {}
    return int(status) if (status := metadata.get("HTTPStatusCode")) else None


def is_outage(error: Exception) -> bool:
    """Whether an error of boto3 says that S3 is out of reach, rather than that it refuses."""
    kinds = require("botocore.exceptions", "boto3", "a s3:// address")
    silences = kinds.EndpointConnectionError, kinds.ConnectTimeoutError, kinds.ReadTimeoutError
    return isinstance(error, silences) or status_of(error) in (500, 502, 503, 504)
