"""Hashes as SciPy's sparse matrices and faiss's binary indexes."""

import json
import struct
from typing import Any

import numpy as np

from flyvec.embedding.data import Model
from flyvec.errors import require
from flyvec.interop.building import from_codes
from flyvec.interop.limits import parsing, whole_file, whole_text
from flyvec.numeric.arrays import Codes, offsets_of, row_blocks
from flyvec.numeric.bits import unpack
from flyvec.storage.atomic import write_together
from flyvec.storage.locations import beside

#: How faiss starts an `IndexBinaryFlat`: its mark, bits and bytes in a row, rows, whether it is
#: trained, its metric, and the length of the packed rows that follow.
_FAISS_HEADER = struct.Struct("<4siiq?iQ")
_REMEDY = "give a file as export writes it"


def _faiss() -> Any:
    return require("faiss", "faiss-cpu", "a faiss index")


def to_sparse(codes: Codes, units: int) -> Any:
    """A float32 CSR matrix with a row for each of `codes`."""
    from scipy import sparse  # Only here, since a first query should not wait for it.

    blocks = (unpack(codes[rows], units) for rows in row_blocks(len(codes), 4096))
    columns = np.concatenate([np.empty(0, int), *(np.nonzero(bits)[1] for bits in blocks)])
    starts = offsets_of(np.bitwise_count(codes).sum(axis=1))
    ones = np.ones(len(columns), dtype=np.float32)
    return sparse.csr_matrix((ones, columns, starts), shape=(len(codes), units))


def to_faiss(codes: Codes) -> Any:
    """A faiss `IndexBinaryFlat` of `codes`."""
    index = _faiss().IndexBinaryFlat(8 * codes.shape[1])
    index.add(np.ascontiguousarray(codes))
    return index


def write_faiss(location: str, model: Model) -> None:
    """Write the index, and beside it the words and the number of units, which it cannot hold."""
    index = _faiss().serialize_index_binary(to_faiss(model.codes))
    labels = json.dumps({"units": model.units, "words": model.words}).encode()
    write_together({location: [index.data], beside(location, ".words.json"): [labels]})


def read_faiss(location: str) -> Model:
    """Read what `write_faiss` wrote. faiss's own reader would trust the sizes in the file."""
    with parsing(location, "a faiss IndexBinaryFlat", _REMEDY):
        content = whole_file(location, b"IBxF")
        _, bits, row_bytes, rows, _, _, size = _FAISS_HEADER.unpack_from(content)
        codes = np.frombuffer(content, np.uint8, offset=_FAISS_HEADER.size)
        if bits != 8 * row_bytes or not len(codes) == size == rows * row_bytes:
            raise ValueError("it is cut off, or its sizes disagree")
        codes = codes.reshape(rows, row_bytes)
    labels_location = beside(location, ".words.json")
    with parsing(labels_location, "a JSON object of words and units", _REMEDY):
        labels = json.loads(whole_text(labels_location))
        if not isinstance(labels["words"], list) or not isinstance(labels["units"], int):
            raise ValueError("words must be a list, and units a whole number")
    return from_codes(labels["words"], codes, labels["units"])
