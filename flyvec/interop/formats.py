"""The formats by name, for `export` and `import_from`."""

import os
from collections.abc import Callable
from typing import IO

from flyvec.embedding.data import Model
from flyvec.errors import SettingsError
from flyvec.interop import matrices, npz, reference, sheets
from flyvec.interop.building import from_hashes, from_vectors, gathered, is_binary
from flyvec.interop.word2vec import read_counts, read_word2vec, write_word2vec
from flyvec.runtime.checks import one_of, whole_number
from flyvec.storage.locations import (
    FileOrLocation,
    Location,
    as_file_or_text,
    as_text,
    shown,
    suffix,
)
from flyvec.storage.streams import CODECS

WRITABLE = ("word2vec", "word2vec-binary", "numpy", "scipy", "faiss", "bits", "projector")
READABLE = (*WRITABLE, "reference", "reference-json")
_BY_SUFFIX = {
    ".txt": "word2vec",
    ".vec": "word2vec",
    ".bin": "word2vec-binary",
    ".npz": "numpy",
    ".faiss": "faiss",
    ".csv": "bits",
    ".tsv": "projector",
    ".yaml": "reference",
    ".json": "reference-json",
}


def _by_name(location: str | IO[bytes]) -> str | None:
    name = shown(location)
    return _BY_SUFFIX.get(suffix(os.path.splitext(name)[0] if suffix(name) in CODECS else name))


def export_model(
    location: Location, model: Model, format_name: str | None, *, escape_formulas: bool = True
) -> None:
    """Write `model` in the format `format_name`, or in the one that the location's name tells."""
    target = as_text(location)
    if format_name is None and (format_name := _by_name(target)) not in WRITABLE:
        raise SettingsError(
            f"the name {shown(target)} does not tell the format; "
            f"pass format= (--format): one of {', '.join(WRITABLE)}"
        )
    writers: dict[str, Callable[[], None]] = {
        "word2vec": lambda: write_word2vec(target, model, binary=False),
        "word2vec-binary": lambda: write_word2vec(target, model, binary=True),
        "numpy": lambda: npz.write_numpy(target, model),
        "scipy": lambda: npz.write_scipy(target, model),
        "faiss": lambda: matrices.write_faiss(target, model),
        "bits": lambda: sheets.write_bits(target, model, escape_formulas),
        "projector": lambda: sheets.write_projector(target, model, escape_formulas),
    }
    writers[one_of("format", format_name, writers)]()


def import_model(
    location: FileOrLocation,
    format_name: str | None,
    *,
    units: int | None,
    hash_length: int | None,
    seed: int,
    limit: int | None,
    encoding: str | None,
    errors: str,
    fvocab: FileOrLocation | None = None,
    escape_formulas: bool = True,
) -> Model:
    """Read a model of another tool's vectors or hashes. Only word2vec files may be open files."""
    source = as_file_or_text(location)
    is_folder = isinstance(source, str) and os.path.isdir(source)
    guess = "reference" if is_folder else _by_name(source) or "word2vec"
    chosen = one_of("format", format_name or guess, READABLE)
    hash_readers: dict[str, Callable[[str], Model]] = {
        "numpy": npz.read_npz,
        "scipy": npz.read_npz,
        "faiss": matrices.read_faiss,
        "bits": lambda path: sheets.read_bits(path, escape_formulas),
        "reference": lambda path: reference.read_folder(path, hash_length),
        "reference-json": reference.read_json,
    }
    if chosen in hash_readers:
        fixed = {"units": units, "limit": limit, "encoding": encoding, "fvocab": fvocab}
        fixed |= {} if chosen == "reference" else {"hash_length": hash_length}
        if given := [name for name, value in fixed.items() if value is not None]:
            raise SettingsError(f"{given[0]} does not apply to the format {chosen}; leave it out")
        return hash_readers[chosen](as_text(source))
    limit = None if limit is None else whole_number("limit", limit)
    if chosen == "projector":
        entries = sheets.read_projector(as_text(source), escape_formulas)
        words, vectors = gathered(entries, limit, shown(source))
    else:
        words, vectors = read_word2vec(source, limit, encoding, errors)
    counts = None if fvocab is None else read_counts(fvocab, words, encoding, errors)
    if units is None and hash_length is None and is_binary(vectors):
        return from_hashes(words, vectors, counts)  # As `export_model` wrote them.
    return from_vectors(words, vectors, 512 if units is None else units, hash_length, seed, counts)
