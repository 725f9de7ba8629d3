"""The formats by name, for `export` and `import_from`."""

import functools
import os
from collections.abc import Callable

from flyvec.errors import SettingsError
from flyvec.interop import matrices, reference, sheets
from flyvec.interop.building import from_hashes, from_vectors, is_binary
from flyvec.interop.word2vec import read_word2vec, write_word2vec
from flyvec.model.data import Model
from flyvec.runtime.checks import one_of, whole_number
from flyvec.storage.compression import CODECS
from flyvec.storage.locations import Location, as_text, shown, suffix

WRITERS: dict[str, Callable[[str, Model], None]] = {
    "word2vec": functools.partial(write_word2vec, binary=False),
    "word2vec-binary": functools.partial(write_word2vec, binary=True),
    "numpy": matrices.write_numpy,
    "scipy": matrices.write_scipy,
    "faiss": matrices.write_faiss,
    "bits": sheets.write_bits,
    "projector": sheets.write_projector,
}
_HASH_READERS: dict[str, Callable[[str], Model]] = {
    "numpy": matrices.read_npz,
    "scipy": matrices.read_npz,
    "faiss": matrices.read_faiss,
    "bits": sheets.read_bits,
    "reference-json": reference.read_json,
}
READABLE = (*WRITERS, "reference", "reference-json")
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


def _by_name(location: str) -> str | None:
    packed = suffix(location) in CODECS
    return _BY_SUFFIX.get(suffix(os.path.splitext(shown(location))[0] if packed else location))


def export_model(location: Location, model: Model, format_name: str | None) -> None:
    target = as_text(location)
    if format_name is None and (format_name := _by_name(target)) not in WRITERS:
        raise SettingsError(
            f"the name {shown(target)} does not tell the format; "
            f"pass format= (--format): one of {', '.join(WRITERS)}"
        )
    WRITERS[one_of("format", format_name, WRITERS)](target, model)


def import_model(
    location: Location,
    format_name: str | None,
    *,
    units: int | None,
    hash_length: int | None,
    seed: int,
    limit: int | None,
    encoding: str | None,
    errors: str,
) -> Model:
    source = as_text(location)
    guess = "reference" if os.path.isdir(source) else _by_name(source) or "word2vec"
    chosen = one_of("format", format_name or guess, READABLE)
    if chosen in _HASH_READERS or chosen == "reference":
        fixed = {"units": units, "limit": limit, "encoding": encoding}
        fixed |= {} if chosen == "reference" else {"hash_length": hash_length}
        if given := [name for name, value in fixed.items() if value is not None]:
            raise SettingsError(f"{given[0]} does not apply to the format {chosen}; leave it out")
        if chosen == "reference":
            return reference.read_folder(source, hash_length)
        return _HASH_READERS[chosen](source)
    limit = None if limit is None else whole_number("limit", limit)
    if chosen == "projector":
        words, vectors = sheets.read_projector(source)
    else:
        words, vectors = read_word2vec(source, limit, encoding, errors)
    if units is None and hash_length is None and vectors.ndim == 2 and is_binary(vectors):
        return from_hashes(words[:limit], vectors[:limit])  # As `export_model` wrote them.
    return from_vectors(words[:limit], vectors[:limit], units or 512, hash_length, seed)
