"""Damaging a file so that it still reaches its parser: with its checksums made right again."""

import io
import json
import math
import random
import re
import struct
import zipfile
import zlib
from contextlib import suppress

import numpy as np

from flyvec.storage.header import padding
from flyvec.storage.preamble import PREAMBLE
from flyvec.storage.sniff import MAGIC

_TOKEN = re.compile(rb'"[^"\n]{0,40}"|-?\d+(?:\.\d+)?|[A-Za-z_]+|[\t\n ,;]')
_ODD_TOKENS = [
    *b"0 1 2 -1 0.5 65536 2147483648 9223372036854775808 1e-320 1e39 1e999 nan NaN".split(),
    *rb'null true [] {} [[1]] {"a":1} "" "x" "\ud800" "\u0000" " , ; \ |O'.split(),
    *(b"", b"\t", b"\n", b"\r", b"\0", b"\xff", "\ufeff²٣\u2028".encode()),
    *(b"9" * 5000, b"[" * 5000, b"[" * 500 + b"]" * 500, b"a" * 200_000),
]
_ODD_NUMBERS = [
    *(struct.pack("<f", number) for number in (0, -1, 1e-45, 3e38, math.inf, math.nan)),
    *(struct.pack("<d", number) for number in (1e-320, 1e308, math.nan)),
    *(struct.pack("<i", number) for number in (-1, 1, 600, 2**30, -(2**31))),
    *(struct.pack("<q", number) for number in (0, -1, 2**40, 2**63 - 1)),
]


def mutate(content: bytes, rng: random.Random) -> bytes:
    """`content` with one change of a kind that parsers tend to overlook."""
    place, tokens = rng.randrange(len(content) + 1), list(_TOKEN.finditer(content))
    kind = rng.choice(["token", "token", "token", "alike", "number", "number", "cut", "repeat"])
    if kind == "token" and tokens:
        start, end = rng.choice(tokens).span()
        return content[:start] + rng.choice([*_ODD_TOKENS, rng.choice(tokens)[0]]) + content[end:]
    if kind == "alike" and tokens:  # Sizes that must agree then change together.
        old, new = rng.choice(tokens)[0], rng.choice(_ODD_TOKENS[:6])
        return _TOKEN.sub(lambda token: new if token[0] == old else token[0], content)
    if kind == "number":
        number = rng.choice(_ODD_NUMBERS)
        place -= (place - len(content)) % len(number)  # Arrays are aligned with a file's end.
        return content[: max(place, 0)] + number + content[place + len(number) :]
    length = rng.choice([1, 8, len(content)])
    if kind == "cut":
        return content[:place] + content[place + length :]
    return content[: place + length] + content[place:]


def open_container(content: bytes) -> bytes:
    """A container without what `seal_container` works out: its version, header, LF and data."""
    _, version, length, _ = PREAMBLE.unpack_from(content)
    end = PREAMBLE.size + length
    return bytes([version]) + content[PREAMBLE.size : end] + b"\n" + content[end + -end % 64 :]


def seal_container(content: bytes) -> bytes:
    """The container for a changed result of `open_container`, with all checksums right."""
    text, _, data = content[1:].partition(b"\n")
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        header = json.loads(text)
        for section in header["sections"].values():
            sides = [side for side in section["shape"] if isinstance(side, int)]
            size = math.prod(sides) * np.dtype(section["dtype"]).itemsize
            section["crc32"] = zlib.crc32(data[section["offset"] :][:size])
        if isinstance(header["data_bytes"], int):
            header["data_bytes"] = len(data)
        text = json.dumps(header).encode()
    start = PREAMBLE.pack(MAGIC, sum(content[:1]), len(text), zlib.crc32(text)) + text
    return start + padding(len(start)) + data


def zip_members(content: bytes) -> dict[str, bytes]:
    """The files in a zip archive."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def seal_zip(members: dict[str, bytes], name: str, content: bytes) -> bytes:
    """An archive of `members`, in which `name` holds `content`."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for member, stored in (members | {name: content}).items():
            archive.writestr(member, stored)
    return file.getvalue()
