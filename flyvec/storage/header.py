"""A container's preamble and JSON header: writing them, and checking them before use."""

import itertools
import json
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from flyvec.errors import SettingsError
from flyvec.storage import sniff
from flyvec.storage.preamble import MAX_HEADER_BYTES, PREAMBLE, check_start, damaged

MAX_HEADER_DEPTH = 32
_ALIGNMENT = 64
_DTYPES = ("|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8")


@dataclass(frozen=True)
class Section:
    """Where an array lies in the data, and its checksum."""

    dtype: str
    shape: tuple[int, ...]
    offset: int
    crc32: int

    @property
    def end(self) -> int:
        """The offset just past the array's last byte."""
        return self.offset + math.prod(self.shape) * np.dtype(self.dtype).itemsize


@dataclass(frozen=True)
class Header:
    """What a file says of itself. Its sections lie apart, between `data_start` and `file_bytes`."""

    version: int
    kind: str
    meta: dict[str, Any]
    sections: dict[str, Section]
    data_start: int
    file_bytes: int


def padding(size: int) -> bytes:
    """The zeros that bring `size` to a multiple of the alignment."""
    return bytes(-size % _ALIGNMENT)


def pack_header(
    version: int, kind: str, meta: Mapping[str, Any], sections: Mapping[str, Section], size: int
) -> bytes:
    """Everything that comes before `size` bytes of data."""
    layouts = {name: vars(section) for name, section in sections.items()}
    content = {"kind": kind, "meta": meta, "sections": layouts, "data_bytes": size}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()
    if len(text) > MAX_HEADER_BYTES or _is_too_deep(json.loads(text)):
        raise SettingsError(
            f"the settings are past a file's limits of {MAX_HEADER_BYTES:,} bytes and "
            f"{MAX_HEADER_DEPTH} levels of nesting; pass smaller ones"
        )
    start = PREAMBLE.pack(sniff.MAGIC, version, len(text), zlib.crc32(text)) + text
    return start + padding(len(start))


def parse_header(start: bytes | memoryview, name: str) -> Header:
    """The header of the file `name`. `start` is all of the file, or enough for any header."""
    check_start(bytes(start[: sniff.HEAD_BYTES]), name)
    _, version, length, checksum = PREAMBLE.unpack_from(start)
    end = PREAMBLE.size + length
    text = bytes(start[PREAMBLE.size : end])
    if len(text) < length or zlib.crc32(text) != checksum:
        raise damaged(name, "its header is cut off or fails its checksum")
    try:
        content = json.loads(text.decode(), parse_float=_finite, parse_constant=_finite)
        if _is_too_deep(content):
            raise RecursionError
        kind, meta, size = content["kind"], content["meta"], _size(content["data_bytes"])
        if not isinstance(kind, str) or not isinstance(meta, dict):
            raise TypeError(kind, meta)
        sections = {key: _section(layout) for key, layout in content["sections"].items()}
        spans = [*sorted((s.offset, s.end) for s in sections.values()), (size, size)]
        if any(first[1] > second[0] for first, second in itertools.pairwise(spans)):
            raise ValueError(spans)
    except RecursionError:
        raise damaged(name, f"its header is nested past the limit of {MAX_HEADER_DEPTH}") from None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise damaged(name, "its header does not describe its content") from None
    data_start = end + len(padding(end))
    return Header(version, kind, meta, sections, data_start, data_start + size)


def _is_too_deep(content: Any, levels: int = MAX_HEADER_DEPTH) -> bool:
    if not isinstance(content, dict | list):
        return False
    parts = content.values() if isinstance(content, dict) else content
    return not levels or any(_is_too_deep(part, levels - 1) for part in parts)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _size(value: object) -> int:
    if type(value) is not int or not 0 <= value < 1 << 62:
        raise ValueError(value)
    return value


def _section(layout: dict[str, Any]) -> Section:
    dtype, shape, offset = layout["dtype"], layout["shape"], _size(layout["offset"])
    if dtype not in _DTYPES or offset % _ALIGNMENT or not 1 <= len(shape) <= 32:
        raise ValueError(layout)
    # NumPy refuses even an empty array whose other sides multiply past its largest size.
    _size(8 * math.prod(_size(side) or 1 for side in shape))
    return Section(dtype, tuple(shape), offset, _size(layout["crc32"]))
