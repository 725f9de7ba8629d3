"""The versioned container: a JSON header and named, checksummed arrays. See formats/README.md."""

import math
import mmap as mmap_module
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from flyvec.errors import FormatError, ModelFileError
from flyvec.storage.atomic import write_atomically
from flyvec.storage.header import Header, Section, pack_header, padding, parse_header
from flyvec.storage.locations import FileOrLocation, as_file_or_text, is_url, shown, system_errors
from flyvec.storage.preamble import MAX_HEADER_BYTES, PREAMBLE, VERSION, damaged
from flyvec.storage.sniff import MAGIC
from flyvec.storage.streams import Blocks, DamagedArchiveError, read_blocks


@dataclass(frozen=True)
class Container(Header):
    """An opened file. `section` checks an array before handing it out."""

    name: str
    _data: memoryview

    def __contains__(self, section: str) -> bool:
        return section in self.sections

    def __iter__(self) -> Iterator[str]:
        return iter(self.sections)

    def refuse_unknown(self, found: Iterable[str], known: Iterable[str]) -> None:
        """Raise if `found`, the names of sections or header keys, has one that is not `known`."""
        if unknown := set(found).difference(known):
            raise ModelFileError(
                f"{self.name} has the part {min(unknown)!r:.40}, which this flyvec does not know, "
                "so its answers could be wrong; upgrade flyvec to open it"
            )

    def section(self, name: str, dtype: type, *shape: int | None) -> NDArray[Any]:
        """The read-only array `name`, which must have `dtype` and `shape` (None: any length)."""
        if name not in self.sections:
            raise damaged(self.name, f"its section {name!r} is missing")
        found = self.sections[name]
        fits = len(shape) == len(found.shape) and all(
            wanted in (None, side) for wanted, side in zip(shape, found.shape, strict=True)
        )
        if np.dtype(found.dtype) != dtype or not fits:
            raise damaged(self.name, f"its section {name!r} has the wrong type or shape")
        self._verify(name)
        flat = np.frombuffer(self._data, found.dtype, math.prod(found.shape), found.offset)
        return flat.reshape(found.shape)

    def strings(self, name: str) -> list[str]:
        """The strings that `pack_strings` packed into the section `name`."""
        return unpack_strings(self.section(name, np.uint8, None))

    def _verify(self, name: str) -> None:
        section = self.sections[name]
        if zlib.crc32(self._data[section.offset : section.end]) != section.crc32:
            raise damaged(self.name, f"its section {name!r} fails its checksum")


@contextmanager
def header_errors(file: Container) -> Iterator[None]:
    """Report as damage what goes wrong while the content of `file` is interpreted.

    A header that passes its checksum may still be wrong, if another program wrote it.
    """
    try:
        yield
    except ModelFileError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise damaged(file.name, f"its parts do not fit together ({error})") from None


def pack_strings(strings: Iterable[str]) -> NDArray[np.uint8]:
    """A section that holds `strings`: each in UTF-8, then 0xFF, a byte that UTF-8 never uses."""
    encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
    return np.frombuffer(b"\xff".join([*encoded, b""]), dtype=np.uint8)


def unpack_strings(packed: NDArray[np.uint8]) -> list[str]:
    """The strings that `pack_strings` packed."""
    data = packed.tobytes()
    if data[-1:] not in (b"", b"\xff"):
        raise ValueError("the last string has no end")
    if b"\n" not in data:  # Then one call can decode them all, which is five times as fast.
        return data.replace(b"\xff", b"\n").decode("utf-8", "surrogatepass").split("\n")[:-1]
    return [string.decode("utf-8", "surrogatepass") for string in data.split(b"\xff")[:-1]]


def write_container(
    location: FileOrLocation,
    kind: str,
    meta: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
) -> None:
    """Write `meta` and `arrays` atomically. The same content always gives the same bytes."""
    stored = [np.ascontiguousarray(a, dtype=a.dtype.newbyteorder("<")) for a in arrays.values()]
    sections, offset = {}, 0
    for name, array in zip(arrays, stored, strict=True):
        sections[name] = Section(array.dtype.str, array.shape, offset, zlib.crc32(array.data))
        offset += array.nbytes + len(padding(array.nbytes))
    header = pack_header(VERSION, kind, meta, sections, offset)
    with write_atomically(location) as file:
        file.write(header)
        for array in stored:
            file.write(array.reshape(-1).view(np.uint8).data)
            file.write(padding(array.nbytes))


def read_container(location: FileOrLocation, *, mmap: bool = True) -> Container:
    """Open a path, URL or open file, compressed or not. A plain path is mapped if `mmap` is on."""
    source = as_file_or_text(location)
    name = shown(source)
    try:
        if isinstance(source, str) and is_url(source):
            from flyvec.storage.downloads import cached_copy

            if copy := cached_copy(source, lambda: _checked_blocks(source, name)):
                return _read_copy(str(copy), name, mmap)
        return _read(source, name, mmap)
    except (DamagedArchiveError, FormatError) as error:
        raise ModelFileError(str(error)) from None


def _read_copy(path: str, name: str, mmap: bool) -> Container:
    """Open a cached download, and drop it if it is damaged, so that the next try fetches anew."""
    try:
        container = _read(path, name, mmap)
        for section in container.sections:
            container._verify(section)
    except ModelFileError:
        Path(path).unlink(missing_ok=True)
        raise
    return container


def _read(source: str | IO[bytes], name: str, mmap: bool) -> Container:
    content = _mapped(source) if mmap and isinstance(source, str) else None
    if content is None:
        loaded = bytearray()
        for block in _checked_blocks(source, name):
            loaded += block
        content = memoryview(loaded).toreadonly()
    header = parse_header(content, name)
    _check_length(len(content), header.file_bytes, name)
    return Container(**vars(header), name=name, _data=content[header.data_start :])


def _mapped(path: str) -> memoryview | None:
    """The content of `path` mapped into memory, if it is a regular, uncompressed flyvec file."""
    if not os.path.isfile(path):
        return None
    with system_errors("read", path), open(path, "rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            return None
        mapped = mmap_module.mmap(file.fileno(), 0, access=mmap_module.ACCESS_READ)
        if os.name == "nt":  # There nothing could be saved over the file while it is mapped.
            with mapped as original:
                (mapped := mmap_module.mmap(-1, len(original))).write(original)
        return memoryview(mapped).toreadonly()


def _checked_blocks(source: str | IO[bytes], name: str) -> Blocks:
    """Yield the content of `source`, and stop as soon as it departs from its header."""
    with closing(read_blocks(source, block_bytes=PREAMBLE.size + MAX_HEADER_BYTES)) as blocks:
        block = next(blocks, b"")
        size, expected = len(block), parse_header(block, name).file_bytes
        while block and size <= expected:
            yield block
            block = next(blocks, b"")
            size += len(block)
        _check_length(size, expected, name)


def _check_length(size: int, expected: int, name: str) -> None:
    if size < expected:
        raise damaged(name, f"it is cut off: it has {size:,} bytes instead of {expected:,}")
    if size > expected:
        raise damaged(name, f"it goes on after the {expected:,} bytes that its header states")
