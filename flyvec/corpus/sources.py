"""From what a user names (paths, folders, globs, URLs) to the list of files to read."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import closing

from flyvec.errors import CorpusError, MissingFileError
from flyvec.storage import cloud, sniff
from flyvec.storage.locations import STDIN, as_text, is_url, shown, storage_error
from flyvec.storage.streams import read_blocks


def expand(sources: Iterable[str]) -> list[str]:
    """The files and URLs behind `sources`, in order. A source that names none is an error."""
    return [location for source in sources for location in _expand_one(source)]


def _expand_one(source: str) -> list[str]:
    if source == STDIN or (os.path.exists(source) and not os.path.isdir(source)):
        return [source]
    if is_url(source):
        found = cloud.expand_url(source)
    elif os.path.isdir(source):
        found = list(_text_files(source))
    elif matches := sorted(glob.glob(source, recursive=True)):
        # "**" matches a folder and also what is in it.
        found = list(dict.fromkeys(file for match in matches for file in _text_files(match)))
    else:
        hint = "; to train on text itself, pass [flyvec.tokenize(text)]" if " " in source else ""
        raise MissingFileError(
            f"no such file or folder: {source[:200]!r} names or matches none; check the path{hint}"
        )
    if not found:
        raise CorpusError(
            f"{shown(source)} holds no text files (hidden files and models do not count); "
            "check the path"
        )
    return found


def _text_files(path: str, ancestors: frozenset[str] = frozenset()) -> Iterator[str]:
    if not os.path.isdir(path):
        if not _is_model(path):
            yield path
    elif (real := os.path.realpath(path)) not in ancestors:  # A link may lead back up.
        try:
            names = sorted(name for name in os.listdir(path) if not name.startswith("."))
        except OSError as error:
            raise storage_error("list", path, error) from None
        for name in names:
            yield from _text_files(os.path.join(path, name), ancestors | {real})


def _is_model(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with closing(read_blocks(as_text(path), block_bytes=len(sniff.MAGIC))) as blocks:
        return next(blocks, b"") == sniff.MAGIC
