"""NumPy's files: words and hashes in an `.npz`, packed or as SciPy's sparse matrix, and `.npy`."""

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
from flyvec.numeric.codes import as_codes
from flyvec.storage.atomic import write_together
from flyvec.storage.locations import shown
from flyvec.storage.streams import MAX_EXPANSION, MAX_UNPACKED_BYTES

#: NumPy pads all words to the longest, which may be longer than this only in a small array.
MAX_NPZ_WORD_CHARS = 256
_WORD_BYTES = 64  # What Python needs for a word, besides its characters.


def write_npz(location: str, model: Model, sparse: bool) -> None:
    """Write the words, with the packed hashes or with what `scipy.sparse.save_npz` writes."""
    refuse_words(model.words, "\0", "a NumPy array of strings")
    longest = max(model.words, key=len)
    size = 4 * len(longest) * len(model.words)
    if len(longest) > MAX_NPZ_WORD_CHARS and size > MAX_UNPACKED_BYTES:
        raise FormatError(
            f"the word {longest[:40]!r}... has {len(longest):,} characters, past the .npz format's "
            f"limit of {MAX_NPZ_WORD_CHARS}: NumPy would pad all words to {size / 1e6:,.0f} MB; "
            "export another format, such as bits or faiss, or train without that word"
        )
    arrays: dict[str, Any] = {"packed": model.codes, "units": model.units}
    if sparse:
        matrix, parts = to_sparse(model.codes, model.units), ("data", "indices", "indptr", "shape")
        arrays = {"format": b"csr"} | {name: getattr(matrix, name) for name in parts}
    archive = io.BytesIO()  # A zip file seeks, which a compressed stream cannot.
    np.savez_compressed(archive, words=np.array(model.words), **arrays)
    write_together({location: [archive.getvalue()]})


def read_npz(location: str) -> Model:
    """Read what `write_npz` wrote. Each size is checked before it takes memory."""
    from scipy import sparse

    def check_unpacked(size: int) -> None:
        if size > max(MAX_EXPANSION * len(content), MAX_UNPACKED_BYTES):
            raise FormatError(
                f"{shown(location)} unpacks to more than the limit of {MAX_EXPANSION} times its "
                "size; if it is sound, load it with NumPy, and pass its hashes to from_hashes"
            )

    with parsing(location, "an .npz file of words and hashes", "give a file as export writes it"):
        arrays = np.load(io.BytesIO(content := whole_file(location, b"PK")), allow_pickle=False)
        check_unpacked(sum(member.file_size for member in arrays.zip.infolist()))
        for member in arrays.zip.infolist():
            # zipfile unpacks the other methods without a bound on memory.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is not compressed as NumPy does it")
            check_npy(arrays.zip.open(member), member.file_size)
        words = arrays["words"]
        if words.dtype.kind != "U" or words.view(f"{words.dtype.byteorder}u4").max() > 0x10FFFF:
            raise ValueError("its words are not strings")
        check_unpacked(_WORD_BYTES * len(words))
        if "packed" in arrays:
            return from_codes(words.tolist(), arrays["packed"], arrays["units"].item())
        count, units = arrays["shape"].tolist()
        check_width(units, shown(location))
        check_unpacked(count * (units // 8 + _WORD_BYTES))
        if (matrix := sparse.load_npz(io.BytesIO(content))).nnz != arrays["data"].size:
            raise ValueError("its indptr does not fit its data")
        return from_codes(words.tolist(), *as_codes(matrix, units))


def check_npy(stream: IO[bytes], size: int) -> None:
    """Refuse a `.npy` that claims more than its `size` in bytes, as NumPy would allocate that."""
    is_first = npy.read_magic(stream)[0] == 1
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(stream)
    if not 0 <= math.prod(shape) * max(dtype.itemsize, 1) <= size:
        raise ValueError("an array is cut off")
