"""The formats by name, for `export` and `import_from`."""

import os
from typing import IO

from flyvec.embedding.data import Model
from flyvec.errors import SettingsError
from flyvec.interop import matrices, npz, reference, sheets
from flyvec.interop.building import from_hashes, from_vectors, gathered, is_binary
from flyvec.interop.word2vec import read_counts, read_word2vec, write_vectors
from flyvec.numeric.bits import unpack
from flyvec.runtime.checks import one_of, whole_number
from flyvec.storage import locations
from flyvec.storage.locations import FileOrLocation, Location, as_text, shown, suffix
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
    if one_of("format", format_name, WRITABLE) in ("word2vec", "word2vec-binary"):
        rows = (unpack(code, model.units) for code in model.codes)
        write_vectors(target, model.words, rows, model.units, None, format_name != "word2vec")
    elif format_name in ("numpy", "scipy"):
        npz.write_npz(target, model, sparse=format_name == "scipy")
    elif format_name == "faiss":
        matrices.write_faiss(target, model)
    else:
        write = sheets.write_bits if format_name == "bits" else sheets.write_projector
        write(target, model, escape_formulas)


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
    source = locations.as_file_or_text(location)
    is_folder = isinstance(source, str) and os.path.isdir(source)
    guess = "reference" if is_folder else _by_name(source) or "word2vec"
    chosen = one_of("format", format_name or guess, READABLE)
    limit = None if limit is None else whole_number("limit", limit)
    if chosen in ("word2vec", "word2vec-binary"):
        words, vectors = read_word2vec(source, limit, encoding, errors)
    elif chosen == "projector":
        entries = sheets.read_projector(as_text(source), escape_formulas)
        words, vectors = gathered(entries, limit, shown(source))
    else:
        fixed = {"units": units, "limit": limit, "encoding": encoding, "fvocab": fvocab}
        fixed |= {} if chosen == "reference" else {"hash_length": hash_length}
        if given := [name for name, value in fixed.items() if value is not None]:
            raise SettingsError(f"{given[0]} does not apply to the format {chosen}; leave it out")
        if chosen == "reference":
            return reference.read_folder(as_text(source), hash_length)
        if chosen == "bits":
            return sheets.read_bits(as_text(source), escape_formulas)
        readers = {"faiss": matrices.read_faiss, "reference-json": reference.read_json}
        return readers.get(chosen, npz.read_npz)(as_text(source))
    counts = None if fvocab is None else read_counts(fvocab, words, encoding, errors)
    if units is None and hash_length is None and is_binary(vectors):
        return from_hashes(words, vectors, counts)  # As `export_model` wrote them.
    return from_vectors(words, vectors, 512 if units is None else units, hash_length, seed, counts)
