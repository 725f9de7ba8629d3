"""The first bytes of a container, and what to say of a file that starts otherwise."""

import struct

from flyvec.errors import ModelFileError
from flyvec.storage import sniff

#: The format version that we write, and the newest that we read.
VERSION = 4
#: Magic, version, header length, header checksum.
PREAMBLE = struct.Struct("<12sIII")
MAX_HEADER_BYTES = 1 << 20


def damaged(name: str, problem: str) -> ModelFileError:
    """The error for a flyvec file that has `problem`."""
    return ModelFileError(f"{name} is damaged: {problem}; copy, download or save it again")


def check_start(head: bytes, name: str) -> None:
    """Raise unless `head` starts a container of a version that we read."""
    if not head:
        raise damaged(name, "it is empty")
    if not sniff.MAGIC.startswith(head[: len(sniff.MAGIC)]):
        if head.startswith(sniff.MAGIC[:7]):
            raise damaged(name, "its first bytes were altered, as by a transfer in text mode")
        kind = sniff.describe(head)
        remedy = sniff.remedy(kind) or (
            "give a file that save() or `flyvec train` wrote; word2vec, GloVe and fastText's "
            ".vec files open with load_word2vec_format or `flyvec import`"
        )
        raise ModelFileError(f"{name} is {kind + ', ' if kind else ''}not a flyvec file; {remedy}")
    if len(head) < PREAMBLE.size:
        raise damaged(name, "it is cut off")
    _, version, length, _ = PREAMBLE.unpack_from(head)
    if version > VERSION:
        raise ModelFileError(
            f"{name} has format version {version}, and this flyvec reads up to {VERSION}; "
            "upgrade flyvec to open it"
        )
    if version < 1:
        raise damaged(name, "its version is 0")
    if length > MAX_HEADER_BYTES:
        raise damaged(name, f"its header is longer than the limit of {MAX_HEADER_BYTES:,} bytes")
