"""Words and hashes in NumPy's `.npz`: packed, or as `scipy.sparse.save_npz` lays a matrix out.

Reading checks each size before it takes memory, and each index before it is used.
"""

import io
import math
import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from flyvec.embedding.data import Model
from flyvec.errors import FormatError
from flyvec.interop.building import from_codes
from flyvec.interop.limits import check_width, parsing, whole_file
from flyvec.interop.matrices import to_sparse
from flyvec.interop.words import refuse_words
from flyvec.numeric.arrays import Array, Codes, row_blocks
from flyvec.numeric.bits import code_bytes
from flyvec.numeric.codes import as_codes
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import shown
from flyvec.storage.streams import MAX_EXPANSION, MAX_UNPACKED_BYTES

#: NumPy pads all words to the longest, which may be longer than this only in a small array.
MAX_NPZ_WORD_CHARS = 256
_SMALL_ARRAY_BYTES = 1 << 27
_BLOCK_BYTES = 1 << 22
_STRING_BYTES = 64  # What Python needs for a word, besides its characters.


def write_numpy(location: str, model: Model) -> None:
    """Write the words, the packed hashes and the number of units."""
    _write(location, model, packed=model.codes, units=model.units)


def write_scipy(location: str, model: Model) -> None:
    """Write what `scipy.sparse.save_npz` does, and the words."""
    matrix = to_sparse(model.codes, model.units)
    parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
    _write(location, model, format=b"csr", **parts)


def _write(location: str, model: Model, **arrays: Any) -> None:
    refuse_words(model.words, "\0", "a NumPy array of strings")
    longest = max(model.words, key=len)
    size = 4 * len(longest) * len(model.words)
    if len(longest) > MAX_NPZ_WORD_CHARS and size > _SMALL_ARRAY_BYTES:
        raise FormatError(
            f"the word {longest[:40]!r}... has {len(longest):,} characters, past the .npz format's "
            f"limit of {MAX_NPZ_WORD_CHARS}: NumPy would pad all words to {size / 1e6:,.0f} MB; "
            "export another format, such as bits or faiss, or train without that word"
        )
    archive = io.BytesIO()  # A zip file seeks, which a compressed stream cannot.
    np.savez_compressed(archive, words=np.array(model.words), **arrays)
    with write_atomically(location) as file:
        file.write(archive.getbuffer())


def read_npz(location: str) -> Model:
    """Read what `write_numpy` or `write_scipy` wrote."""
    with parsing(location, "an .npz file of words and hashes", "give a file as export writes it"):
        archive = _Archive(whole_file(location, b"PK"), shown(location))
        if "packed" in archive:
            codes, units = archive.array("packed", "u", 2), int(archive.array("units", "iu", 0))
        else:
            codes, units = _sparse_codes(archive)
        return from_codes(archive.words(), codes, units)


def read_npy(stream: IO[bytes]) -> Array:
    """The array in a `.npy` stream. It takes no more memory than the stream really holds."""
    shape, is_fortran, dtype = _npy_header(stream)
    content = stream.read(math.prod(shape) * dtype.itemsize)
    return np.frombuffer(content, dtype).reshape(shape, order="F" if is_fortran else "C")


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    version, _ = npy.read_magic(stream)
    read = npy.read_array_header_1_0 if version == 1 else npy.read_array_header_2_0
    shape, is_fortran, dtype = read(stream)
    if dtype.hasobject or min(shape, default=0) < 0:
        raise ValueError("an array holds pickled objects, or has a negative size")
    return shape, is_fortran, dtype


class _Archive:
    """The arrays of an `.npz` file, with a count of the memory that they have taken."""

    def __init__(self, content: bytes, name: str) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._stored, self._taken, self.name = len(content), 0, name

    def __contains__(self, key: str) -> bool:
        return f"{key}.npy" in self._zip.namelist()

    def reserve(self, size: int) -> None:
        """Count `size` more bytes of memory, and raise past the limit on unpacking."""
        self._taken += size
        if self._taken > max(MAX_EXPANSION * self._stored, MAX_UNPACKED_BYTES):
            raise FormatError(
                f"{self.name} unpacks to more than the limit of {MAX_EXPANSION} times its size; "
                "if it is sound, load it with NumPy, and pass its hashes to from_hashes"
            )

    def array(self, key: str, kinds: str, dimensions: int) -> Array:
        """The array `key`, which must have one of NumPy's `kinds` of values."""
        member = self._member(key)
        self.reserve(member.file_size)
        array = read_npy(io.BytesIO(self._zip.read(member)))
        if array.dtype.kind not in kinds or array.ndim != dimensions:
            raise ValueError(f"{key} holds {array.dtype} and has shape {array.shape}")
        return array

    def words(self) -> list[str]:
        """The words. They are read a block at a time, since their padding may be most of them."""
        with self._zip.open(self._member("words")) as stream:
            shape, _, dtype = _npy_header(stream)
            if dtype.kind != "U" or len(shape) != 1 or not 0 < dtype.itemsize <= _BLOCK_BYTES:
                raise ValueError(f"words holds {dtype} and has shape {shape}")
            self.reserve(shape[0] * _STRING_BYTES)
            words: list[str] = []
            for rows in row_blocks(shape[0], _BLOCK_BYTES // dtype.itemsize):
                count = rows.stop - rows.start
                block = np.frombuffer(stream.read(count * dtype.itemsize), dtype, count)
                if block.view(f"{dtype.byteorder}u4").max() > 0x10FFFF:
                    raise ValueError("words holds what is not Unicode")
                words += block.tolist()
                self.reserve(sum(map(len, words[rows])))
        return words

    def _member(self, key: str) -> zipfile.ZipInfo:
        if key not in self:
            raise ValueError(f"it has no array {key!r}")
        member = self._zip.getinfo(f"{key}.npy")
        # zipfile unpacks the other methods without a bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is not compressed as NumPy does it")
        return member


def _sparse_codes(archive: _Archive) -> tuple[Codes, int]:
    """The packed rows of a CSR, CSC or COO matrix, and its number of columns."""
    from scipy import sparse

    layout = archive.array("format", "S", 0).item().decode()
    if layout not in ("csr", "csc", "coo"):
        raise ValueError(f"its matrix is {layout!r}, and not CSR")
    count, units = map(int, archive.array("shape", "iu", 1))
    check_width(units, archive.name)
    archive.reserve(count * (code_bytes(units) + 8))  # With the row's entry in `indptr`.
    keys = ("row", "col") if layout == "coo" else ("indices", "indptr")
    data, indices = archive.array("data", "biuf", 1), [archive.array(k, "iu", 1) for k in keys]
    parts = (data, tuple(indices)) if layout == "coo" else (data, *indices)
    matrix = getattr(sparse, f"{layout}_array")(parts, shape=(count, units))
    if matrix.nnz != len(data):
        raise ValueError("its indptr does not fit its data")
    return as_codes(matrix, units)
