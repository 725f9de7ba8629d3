"""From what a user names (paths, folders, globs, URLs) to the list of files to read."""

import glob
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import IO

from flyvec.errors import CorpusError, MissingFileError, StorageError
from flyvec.runtime.threads import Pool
from flyvec.storage import cloud, key_globs, s3, sniff
from flyvec.storage.locations import STDIN, UnreachableError, is_url, shown, system_errors
from flyvec.storage.streams import DamagedArchiveError, stream_blocks

#: Consecutive files are read as one part until they have so many stored bytes.
_PART_BYTES = 1 << 20
_S3_REQUESTS = 8  # At a time; boto3 keeps 10 connections.
#: The markers, logs and unfinished work that Spark and Hadoop leave beside their output.
_JOB_FILE = re.compile(
    r"(^|[/\\])_(SUCCESS|(started|committed)_\w+|(common_|spark_)?metadata|temporary)($|[/\\])"
)


def expand(sources: Iterable[str]) -> list[str]:
    """The files and URLs behind `sources`, in order. A source that names none is an error."""
    return [location for source in sources for location in _expand_one(source)]


def is_stream(source: str) -> bool:
    """Whether `source` can be read only once, as standard input or a pipe."""
    is_lasting = os.path.isfile(source) or os.path.isdir(source) or not os.path.exists(source)
    return source == STDIN or not is_lasting


def stored_bytes(files: list[str]) -> int | None:
    """The total size of `files` as they are stored, or None unless there are some, all local."""
    return sum(map(os.path.getsize, files)) if files and all(map(os.path.isfile, files)) else None


def runs_of(files: list[str]) -> list[list[str]]:
    """`files` in runs that threads may read at once: a large file, a URL, or many small files."""
    runs, size = list[list[str]](), _PART_BYTES
    for file in files:
        if size >= _PART_BYTES:
            runs.append([])
            size = 0
        runs[-1].append(file)
        size += os.path.getsize(file) if os.path.isfile(file) else _PART_BYTES * is_url(file)
    return [files] if STDIN in files or not files else runs


def _expand_one(source: str) -> list[str]:
    if source == STDIN or (os.path.exists(source) and not os.path.isdir(source)):
        return [source]
    if parts := s3.split(source):
        with cloud.cloud_errors("list", source):
            found = [f"s3://{parts[0]}/{key}" for key in _text_objects(source, *parts)]
    elif is_url(source):
        return [source]
    elif os.path.isdir(source):
        found = list(_text_files(source))
    elif matches := sorted(filter(os.path.lexists, glob.glob(source, recursive=True))):
        # "a/**" matches a folder and also what is in it; in Python 3.11, even if there is no "a".
        found = list(dict.fromkeys(file for match in matches for file in _text_files(match)))
    else:
        hint = "; to train on text itself, pass [flyvec.tokenize(text)]" if " " in source else ""
        raise MissingFileError(
            f"no such file or folder: {source[:200]!r} names or matches none; check the path{hint}"
        )
    if not _JOB_FILE.search(source):
        found = list(itertools.filterfalse(_JOB_FILE.search, found))
    if not found:
        raise CorpusError(
            f"{shown(source)} holds no text files (hidden files and models do not count); "
            "check the path"
        )
    return found


def _text_files(path: str, ancestors: frozenset[str] = frozenset()) -> Iterator[str]:
    if not os.path.isdir(path):
        if not (os.path.isfile(path) and _is_model(path)):
            yield path
    elif (real := os.path.realpath(path)) not in ancestors:  # A link may lead back up.
        with system_errors("list", path):
            names = sorted(name for name in os.listdir(path) if not name.startswith("."))
        for name in names:
            yield from _text_files(os.path.join(path, name), ancestors | {real})


def _text_objects(url: str, bucket: str, pattern: str) -> list[str]:
    """The keys that `pattern` names. As on a disk, it is an object, else a folder, else a glob."""
    client = s3.client()
    prefix = key_globs.literal_prefix(pattern)
    if pattern[-1:] not in ("", "/"):
        try:
            with cloud.cloud_errors("read", url):
                s3.current_version(bucket, pattern, client)
            return [pattern]  # Reading one object needs no permission to list.
        except UnreachableError:
            raise
        except StorageError:
            pass  # S3 may answer 403 for an absent key, and the listing tells which it is.
    keys = s3.keys(bucket, prefix, client)
    if pattern in keys and not pattern.endswith("/"):
        return [pattern]
    folder = pattern.removesuffix("/") + "/" if pattern else ""
    found = key_globs.keys_in_folder(keys, folder) or key_globs.matching_keys(keys, pattern)
    if not found and not any(key.startswith(folder) for key in keys):
        raise MissingFileError(f"{shown(url)} names or matches no object; check the address")

    def is_text(key: str) -> bool:
        with closing(client.get_object(Bucket=bucket, Key=key)["Body"]) as body:
            return not _is_model(body)

    with Pool(_S3_REQUESTS, serial_blas=False) as pool:
        return list(itertools.compress(found, pool.map(is_text, found)))


def _is_model(source: str | IO[bytes]) -> bool:
    try:
        with closing(stream_blocks(source, block_bytes=len(sniff.MAGIC))) as blocks:
            return next(blocks, b"") == sniff.MAGIC
    except DamagedArchiveError:
        return False  # Reading it as text will name it and its fault.
