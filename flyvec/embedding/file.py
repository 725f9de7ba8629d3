"""A `Model` as the sections of a container. formats/README.md is the specification."""

import copyreg
import io
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from flyvec.corpus.tokenizer import Function, Tokenizer
from flyvec.embedding.consistency import check_model, check_range
from flyvec.embedding.data import Model
from flyvec.embedding.partners import SECTIONS, Partners
from flyvec.embedding.parts import Part, assembled, parts_of
from flyvec.embedding.weights import Factors, Tables
from flyvec.errors import ModelFileError
from flyvec.numeric.arrays import Array
from flyvec.numeric.bits import code_bytes
from flyvec.runtime.checks import one_of, real_number, whole_number
from flyvec.storage.container import (
    Container,
    header_errors,
    pack_strings,
    read_container,
    write_container,
)
from flyvec.storage.locations import FileOrLocation

#: Where the shipped models are, and their names.
FOLDER = Path(__file__).parents[1] / "pretrained"
NAMES = tuple(sorted(path.stem for path in FOLDER.glob("*.flyvec")))
#: Sections whose names start so belong to other classes, and a word model passes over them.
_OTHERS = ("training/", "vectors/", "documents/")

_KIND = "words"
_SHAPES = {kind.SHAPE: kind for kind in (Factors, Tables)}
#: The header's keys and the sections, beside those of `parts` and of the training state.
_KEYS = "units hash_length tokenizer word_rules space settings weights training".split()  # noqa: SIM905
_SECTIONS = ["words", "hashes", "counts", "phrases", *SECTIONS]

#: Keys of the header, and arrays by name.
Extra = tuple[Mapping[str, Any], Mapping[str, Array]]
NO_EXTRA: Extra = {}, {}
_Source = TypeVar("_Source")


def locate(model: _Source) -> _Source | str:
    """The file of the shipped model that `model` names, or else `model`. A local file wins."""
    if isinstance(model, str) and model in NAMES and not os.path.isfile(model):
        return str(FOLDER / f"{model}.flyvec")
    return model


def write_model(location: FileOrLocation, model: Model, extra: Extra = NO_EXTRA) -> None:
    """Write `model`, and the `extra` keys of the header and sections, which are of `_OTHERS`."""
    meta: dict[str, Any] = {
        "units": model.units,
        "hash_length": model.hash_length,
        "tokenizer": model.tokenizer.name,
        "settings": model.settings,
        "weights": model.synapses and {"shape": model.synapses.SHAPE},
        "training": None,
        **extra[0],
    }
    arrays: dict[str, Array] = {"words": pack_strings(model.words), "hashes": model.codes}
    if model.counts is not None:
        arrays["counts"] = model.counts
    if model.partners is not None:
        arrays |= model.partners.sections()
    if model.kept_space is not None:
        meta["space"] = model.kept_space
    rules, phrases = model.tokenizer.stored()
    if phrases:
        arrays["phrases"] = pack_strings(phrases)
    for part, value in model.parts.items():
        if part.kind is not None:
            (arrays if part.axes else meta["weights"])[part.key] = value
    write_container(location, _KIND, meta | rules, arrays | dict(extra[1]))


def read_model(file: Container) -> Model:
    """The model in `file`, once all its parts have been checked, alone and against each other."""
    if file.kind != _KIND:
        raise ModelFileError(
            f"{file.name} holds {file.kind!r:.40}, not a word model; give a model file"
        )
    with header_errors(file):
        meta, header = file.meta, file.meta["weights"]
        kind = None if header is None else _SHAPES[one_of("shape", header["shape"], _SHAPES)]
        parts = [part for part in parts_of(kind) if part.kind] if kind else []
        _refuse_unknown(file, parts)
        units = whole_number("units", meta["units"], 2)
        words = file.strings("words")
        codes = file.section("hashes", np.uint8, len(words), code_bytes(units))
        counts = file.section("counts", np.int64, len(words)) if "counts" in file else None
        phrases = file.strings("phrases") if "phrases" in file else []
        sizes = {"words": len(words), "units": units}
        values = {part.name: _read_part(file, part, sizes) for part in parts}
        model = Model(
            words,
            counts,
            codes,
            units,
            whole_number("hash_length", meta["hash_length"], most=units - 1),
            tokenizer=Tokenizer.restored(meta, phrases, words),
            settings={**meta["settings"]},
            kept_space=meta.get("space"),
            partners=Partners.read(file, len(words)),
            **(assembled(kind, values | {"codes": codes}) if kind else {}),
        )
        check_model(model)
        return model


def _refuse_unknown(file: Container, parts: list[Part]) -> None:
    """Passing over a part that a later release added would give other hashes, in silence."""
    file.refuse_unknown(file.meta, _KEYS)
    constants = [part.key for part in parts if not part.axes]
    file.refuse_unknown(file.meta["weights"] or (), ["shape", *constants])
    sections = (name for name in file.sections if not name.startswith(_OTHERS))
    file.refuse_unknown(sections, _SECTIONS + [part.key for part in parts if part.axes])


def _read_part(file: Container, part: Part, sizes: dict[str, int]) -> Any:
    """The part's checked value. `sizes` gains the lengths of the axes that it did not have."""
    assert part.kind is not None
    header = file.meta["weights"]
    if part.optional and part.key not in (file if part.axes else header):
        return part.default
    if not part.axes:
        number: Any = whole_number if part.kind is int else real_number
        bounds = (sizes.get(bound, bound) for bound in part.bounds or ())
        return number(part.key, header[part.key], *bounds)
    array = file.section(part.key, part.kind, *map(sizes.get, part.axes))
    for axis, size in zip(part.axes, array.shape, strict=True):
        sizes[axis] = whole_number(f"the length of {part.key}", size)
    if part.bounds is not None:
        check_range(part.key, array, *part.bounds)
    return array


def to_bytes(model: Model) -> bytes:
    """The file that `write_model` writes."""
    file = io.BytesIO()
    write_model(file, model)
    return file.getvalue()


def container_of(data: bytes) -> Container:
    """Open the bytes of a file."""
    return read_container(io.BytesIO(data))


def unpickled(data: bytes, function: Function | None) -> Model:
    """A model from its file and its tokenizer's function. Pickles name this, so it must stay."""
    model = read_model(container_of(data))
    return replace(model, tokenizer=model.tokenizer.given(function))


copyreg.pickle(Model, lambda model: (unpickled, (to_bytes(model), model.tokenizer.function)))


def describe(location: FileOrLocation) -> dict[str, Any]:
    """What a model file holds, once it has passed its checks."""
    file = read_container(location)
    model = read_model(file)
    return {
        "file": file.name,
        "format_version": file.version,
        "words": len(model.words),
        "units": model.units,
        "hash_length": model.hash_length,
        "bytes_a_hash": model.codes.shape[1],
        "tokenizer": model.tokenizer.name,
        "phrases": len(model.tokenizer.phrases),
        "weights": file.meta["weights"] and file.meta["weights"]["shape"],
        "trainable": file.meta.get("training") is not None,
        "fingerprint": model.fingerprint,
        "space": model.space,
        "settings": model.settings,
    }
