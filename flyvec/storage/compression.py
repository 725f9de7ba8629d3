"""Compression, through xopen: known by content when reading, and by name when writing."""

import re
from typing import IO, Any, Literal

#: By extension: how such a file starts. xopen's own guess trusts the name over the content, takes
#: any text that starts with "BZh" for bzip2, and misses the skippable frame that pzstd writes.
CODECS = {
    ".gz": rb"\x1f\x8b\x08",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    ".xz": rb"\xfd7zXZ\x00",
    ".zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}
MAGIC_BYTES = 10


def codec_of(head: bytes) -> str | None:
    """The extension of the compressed format that starts with `head`, if any does."""
    return next((codec for codec, magic in CODECS.items() if re.match(magic, head)), None)


def through_codec(file: Any, codec: str, mode: Literal["rb", "wb"]) -> IO[bytes]:
    """A stream that unpacks from `file`, or packs into it. Closing it leaves `file` open."""
    from xopen import xopen

    return xopen(
        file, mode, compresslevel=6 if codec == ".gz" else None, threads=0, format=codec[1:]
    )
