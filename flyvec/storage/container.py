"""The versioned container: a JSON header and named, checksummed arrays. See formats/README.md."""

import json
import math
import mmap as mmap_module
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from flyvec.errors import ModelFileError
from flyvec.storage import sniff
from flyvec.storage.atomic import write_atomically
from flyvec.storage.compression import MAGIC_BYTES, opener_for
from flyvec.storage.locations import FileOrLocation, as_file_or_text, is_url, shown, storage_error
from flyvec.storage.preamble import PREAMBLE, check_start, checked_blocks, damaged
from flyvec.storage.streams import DamagedArchiveError, read_blocks

_ALIGNMENT = 64
_DTYPES = ("|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8")


@dataclass(frozen=True)
class Container:
    """An opened file. `section` checks an array before handing it out."""

    name: str
    version: int
    kind: str
    meta: dict[str, Any]
    _sections: dict[str, tuple[NDArray[Any], int]]

    def __contains__(self, section: str) -> bool:
        return section in self._sections

    def section(self, name: str, dtype: type, *shape: int | None) -> NDArray[Any]:
        """The read-only array `name`, which must have `dtype` and `shape` (None: any length)."""
        if name not in self._sections:
            raise damaged(self.name, f"its section {name!r} is missing")
        array, checksum = self._sections[name]
        fits = len(shape) == array.ndim and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        )
        if array.dtype != dtype or not fits:
            raise damaged(self.name, f"its section {name!r} has the wrong type or shape")
        if zlib.crc32(array.data) != checksum:
            raise damaged(self.name, f"its section {name!r} fails its checksum")
        return array


@contextmanager
def header_errors(file: Container) -> Iterator[None]:
    """A header that passes its checksum may still be wrong, if another program wrote it."""
    try:
        yield
    except ModelFileError:
        raise
    except (ValueError, TypeError, KeyError, IndexError) as error:
        raise damaged(file.name, f"its parts do not fit together ({error})") from None


def _padding(size: int) -> bytes:
    return bytes(-size % _ALIGNMENT)


def write_container(
    location: FileOrLocation,
    kind: str,
    meta: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    *,
    version: int = 1,
) -> None:
    """Write `meta` and `arrays` atomically. The same content always gives the same bytes.

    `version` is the oldest format version that describes the content: older readers refuse it.
    """
    stored = [np.ascontiguousarray(a, dtype=a.dtype.newbyteorder("<")) for a in arrays.values()]
    sections, offset = {}, 0
    for name, array in zip(arrays, stored, strict=True):
        layout = {"dtype": array.dtype.str, "shape": array.shape, "offset": offset}
        sections[name] = {**layout, "crc32": zlib.crc32(array.data)}
        offset += array.nbytes + len(_padding(array.nbytes))
    content = {"kind": kind, "meta": meta, "sections": sections, "data_bytes": offset}
    header = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()
    start = PREAMBLE.pack(sniff.MAGIC, version, len(header), zlib.crc32(header)) + header
    with write_atomically(location) as file:
        file.write(start + _padding(len(start)))
        for array in stored:
            file.write(array.reshape(-1).view(np.uint8).data)
            file.write(_padding(array.nbytes))


def read_container(location: FileOrLocation, *, mmap: bool = True) -> Container:
    """Open a path, URL or open file, compressed or not. A plain path is mapped if `mmap` is on."""
    source = as_file_or_text(location)
    name = shown(source)
    try:
        if isinstance(source, str) and is_url(source):
            from flyvec.storage.downloads import cached_copy

            if copy := cached_copy(source, lambda blocks: checked_blocks(blocks, name)):
                return _read_copy(str(copy), name, mmap)
        return _parse(_content(source, name, mmap), name)
    except DamagedArchiveError as error:
        raise ModelFileError(str(error)) from None


def _read_copy(path: str, name: str, mmap: bool) -> Container:
    """Open a cached download, and drop it if it is damaged, so that the next try fetches anew."""
    try:
        container = _parse(_content(path, name, mmap), name)
        for section, (array, _) in container._sections.items():
            container.section(section, array.dtype.type, *array.shape)
    except ModelFileError:
        os.unlink(path)
        raise
    return container


def _content(source: str | IO[bytes], name: str, mmap: bool) -> memoryview:
    if mmap and isinstance(source, str) and os.path.isfile(source) and os.path.getsize(source):
        try:
            with open(source, "rb") as file:
                if opener_for(file.read(MAGIC_BYTES)) is None:
                    access = mmap_module.ACCESS_READ
                    return memoryview(mmap_module.mmap(file.fileno(), 0, access=access))
        except OSError as error:
            raise storage_error("read", source, error) from None
    content = bytearray()
    for block in checked_blocks(read_blocks(source), name):
        content += block
    return memoryview(content).toreadonly()


def _parse(content: memoryview, name: str) -> Container:
    check_start(bytes(content[: sniff.HEAD_BYTES]), name)
    _, version, length, checksum = PREAMBLE.unpack_from(content)
    end = PREAMBLE.size + length
    if end > len(content) or zlib.crc32(content[PREAMBLE.size : end]) != checksum:
        raise damaged(name, "its header is cut off or fails its checksum")
    start = end + len(_padding(end))
    try:
        header = json.loads(bytes(content[PREAMBLE.size : end]))
        if (size := start + header["data_bytes"]) != len(content):
            cut = "it is cut off: " if len(content) < size else ""
            raise damaged(name, f"{cut}it has {len(content):,} bytes instead of {size:,}")
        sections = {
            section: (_view(content[start:], **layout), layout["crc32"])
            for section, layout in header["sections"].items()
        }
        return Container(name, version, str(header["kind"]), dict(header["meta"]), sections)
    except ModelFileError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        raise damaged(name, "its header does not describe its content") from None


def _view(data: memoryview, dtype: str, shape: list[int], offset: int, **_: object) -> NDArray[Any]:
    if dtype not in _DTYPES or offset % _ALIGNMENT or min(offset, *shape) < 0:
        raise ValueError(dtype, shape, offset)
    return np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
