"""Hashes as SciPy's sparse matrices, NumPy's packed bits and faiss's binary indexes."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from flyvec.errors import FormatError, require
from flyvec.interop.building import from_hashes
from flyvec.interop.words import refuse_words
from flyvec.model.data import Model
from flyvec.numeric.arrays import Codes, offsets_of, row_blocks
from flyvec.numeric.bits import unpack
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import beside, shown
from flyvec.storage.streams import read_bytes
from flyvec.storage.text import read_text


def _sparse() -> Any:
    return require("scipy.sparse", "scipy", "a sparse matrix")


def _faiss() -> Any:
    return require("faiss", "faiss-cpu", "a faiss index")


def to_sparse(codes: Codes, units: int) -> Any:
    """A float32 CSR matrix with a row for each of `codes`."""
    blocks = (unpack(codes[rows], units) for rows in row_blocks(len(codes), 4096))
    columns = np.concatenate([np.empty(0, int), *(np.nonzero(bits)[1] for bits in blocks)])
    starts = offsets_of(np.bitwise_count(codes).sum(axis=1))
    ones = np.ones(len(columns), dtype=np.float32)
    return _sparse().csr_matrix((ones, columns, starts), shape=(len(codes), units))


def to_faiss(codes: Codes) -> Any:
    index = _faiss().IndexBinaryFlat(8 * codes.shape[1])
    index.add(np.ascontiguousarray(codes))
    return index


def _write_npz(location: str, model: Model, **arrays: Any) -> None:
    refuse_words(model.words, "\0", "a NumPy array of strings")
    archive = io.BytesIO()  # A zip file seeks, which a compressed stream cannot.
    np.savez_compressed(archive, words=np.array(model.words), **arrays)
    with write_atomically(location) as file:
        file.write(archive.getbuffer())


def write_numpy(location: str, model: Model) -> None:
    _write_npz(location, model, packed=model.codes, units=model.units)


def write_scipy(location: str, model: Model) -> None:
    """What `scipy.sparse.save_npz` writes, and the words."""
    matrix = to_sparse(model.codes, model.units)
    parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
    _write_npz(location, model, format=b"csr", **parts)


def write_faiss(location: str, model: Model) -> None:
    """The index, and beside it the words and the number of units, which it cannot hold."""
    index = _faiss().serialize_index_binary(to_faiss(model.codes))
    with (
        write_atomically(location) as file,
        write_atomically(beside(location, ".words.json")) as labels,
    ):
        file.write(index.data)
        labels.write(json.dumps({"units": model.units, "words": model.words}).encode())


@contextmanager
def _as_exported(location: str, what: str) -> Iterator[None]:
    try:
        yield
    except FormatError:
        raise
    except (ValueError, KeyError, TypeError, RuntimeError, EOFError, zipfile.BadZipFile) as error:
        raise FormatError(
            f"{shown(location)} is not {what} ({error!s:.200}); give a file as export writes it"
        ) from None


def read_npz(location: str) -> Model:
    content = read_bytes(location)
    with _as_exported(location, "an .npz file of words and hashes"):
        arrays = np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False)
        if "packed" in arrays:
            bits = unpack(arrays["packed"], int(arrays["units"]))
        else:
            bits = _sparse().load_npz(io.BytesIO(content)).toarray()
        return from_hashes(arrays["words"].tolist(), bits)


def read_faiss(location: str) -> Model:
    content = np.frombuffer(read_bytes(location), dtype=np.uint8)
    with _as_exported(location, "a faiss binary index with its words beside it"):
        index = _faiss().deserialize_index_binary(content)
        labels = json.loads("".join(read_text(beside(location, ".words.json"))))
        codes = index.reconstruct_n(0, index.ntotal)
        return from_hashes(labels["words"], unpack(codes, labels["units"]))
