"""The first bytes of a container, and what to say of a file that starts otherwise."""

import struct
from collections.abc import Iterator

from flyvec.errors import ModelFileError
from flyvec.storage import sniff

#: The newest format version that we read. A writer states the oldest that describes its content.
VERSION = 2
#: Magic, version, header length, header checksum.
PREAMBLE = struct.Struct("<12sIII")

_REMEDIES = {
    "a gensim model (a pickle)": "flyvec never unpickles: in gensim, call "
    "wv.save_word2vec_format(path), and open that with load_word2vec_format or `flyvec import`",
    "a pickle": "flyvec never unpickles, as that can run code: give a file that save() wrote",
    "a web page (HTML)": "the address led to a page about the file: use the direct link",
    "a Git LFS pointer": "run `git lfs pull` to fetch the file itself",
}


def damaged(name: str, problem: str) -> ModelFileError:
    return ModelFileError(f"{name} is damaged: {problem}; copy, download or save it again")


def checked_blocks(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Yield `blocks`, unless the first shows that the rest is not worth reading."""
    first = next(blocks, b"")
    check_start(first[: sniff.HEAD_BYTES], name)
    yield first
    yield from blocks


def check_start(head: bytes, name: str) -> None:
    """Raise unless `head` starts a container of a version that we read."""
    if not head:
        raise damaged(name, "it is empty")
    if not sniff.MAGIC.startswith(head[: len(sniff.MAGIC)]):
        if head.startswith(sniff.MAGIC[:7]):
            raise damaged(name, "its first bytes were altered, as by a transfer in text mode")
        kind = sniff.describe(head)
        remedy = _REMEDIES.get(
            kind or "",
            "give a file that save() or `flyvec train` wrote; "
            "word2vec, GloVe and fastText files open with load_word2vec_format or `flyvec import`",
        )
        raise ModelFileError(f"{name} is {kind + ', ' if kind else ''}not a flyvec file; {remedy}")
    if len(head) < PREAMBLE.size:
        raise damaged(name, "it is cut off")
    version = PREAMBLE.unpack_from(head)[1]
    if version > VERSION:
        raise ModelFileError(
            f"{name} has format version {version}, and this flyvec reads up to {VERSION}; "
            "upgrade flyvec to open it"
        )
    if version < 1:
        raise damaged(name, "its version is 0")
