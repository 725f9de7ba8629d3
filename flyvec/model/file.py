"""A `Model` as the sections of a container. formats/README.md is the specification."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import ModelFileError
from flyvec.model.consistency import check_model
from flyvec.model.data import Model
from flyvec.model.weights import Factors, Synapses, Tables
from flyvec.numeric.arrays import Array, Codes, Ints
from flyvec.numeric.bits import code_bytes
from flyvec.runtime.checks import one_of, real_number, whole_number
from flyvec.storage.container import Container, header_errors, read_container, write_container
from flyvec.storage.locations import FileOrLocation
from flyvec.storage.strings import pack_strings, unpack_strings

KIND = "words"
_TRAINING = "training/"
#: The optional constants of all weights and of factors, each with the most that it may be.
_CONSTANTS = {"signature": 100, "sentence_smoothing": 1e6}
_FACTOR_CONSTANTS = {"fading": 100, "taper": 20, "repeats": 1}

#: What further training needs: a header, and arrays by name.
Training = tuple[Mapping[str, Any], Mapping[str, Array]]


def write_model(
    location: FileOrLocation, model: Model, training: Training | None = None, version: int = 1
) -> None:
    """Write `model`, with its `training` state if that is given.

    The file gets the lowest version that holds the model, and at least `version`, which is that of
    the training state. So older releases go on reading what they can read rightly.
    """
    meta: dict[str, Any] = {
        "units": model.units,
        "hash_length": model.hash_length,
        "tokenizer": model.tokenizer.name,
        "settings": model.settings,
        "weights": None,
        "training": None,
    }
    arrays: dict[str, Array] = {"words": pack_strings(model.words), "hashes": model.codes}
    if model.counts is not None:
        arrays["counts"] = model.counts
    if model.kept_space is not None:
        meta["space"], version = model.kept_space, 2
    rules, phrases = model.tokenizer.stored()
    if phrases:
        arrays["phrases"] = pack_strings(phrases)
    if phrases or (rules["word_rules"] > 1 and model.tokenizer.name not in (None, "whitespace")):
        meta, version = meta | rules, 2
    if model.synapses is not None:
        meta["weights"], weights = _stored_synapses(model.synapses)
        arrays.update(weights)
        version = 2 if model.synapses.optional_parts() else version
    if training is not None:
        meta["training"] = training[0]
        arrays.update({_TRAINING + name: array for name, array in training[1].items()})
    write_container(location, KIND, meta, arrays, version=version)


def _stored_synapses(synapses: Synapses) -> tuple[dict[str, Any], dict[str, Array]]:
    header: dict[str, Any] = synapses.optional_parts()
    header.update(context_weight=synapses.context_weight, context_window=synapses.context_window)
    arrays: dict[str, Array] = {}
    if isinstance(synapses, Factors):
        header.update(shape="factors", smoothing=synapses.smoothing, attention=synapses.attention)
        arrays.update(vectors=synapses.vectors, frame=synapses.frame, boosts=synapses.boosts)
    elif isinstance(synapses, Tables):
        header.update(shape="tables")
        arrays.update(context=synapses.context, target=synapses.target)
    for name in ("background", "sentence_frame"):
        if name in header:
            arrays[name] = header.pop(name)
    if "fixed_frequencies" in header:
        arrays["frequencies"] = header.pop("fixed_frequencies")
    return header, arrays


def read_model(file: Container) -> Model:
    """The model in `file`, once all its parts have been checked, alone and against each other."""
    if file.kind != KIND:
        raise ModelFileError(
            f"{file.name} holds {file.kind!r:.40}, not a word model; give a model file"
        )
    with header_errors(file):
        meta = file.meta
        units = whole_number("units", meta["units"], 2)
        words = unpack_strings(file.section("words", np.uint8, None))
        codes = file.section("hashes", np.uint8, len(words), code_bytes(units))
        counts = file.section("counts", np.int64, len(words)) if "counts" in file else None
        phrases = (
            unpack_strings(file.section("phrases", np.uint8, None)) if "phrases" in file else []
        )
        model = Model(
            words,
            counts,
            codes,
            units,
            whole_number("hash_length", meta["hash_length"], most=units - 1),
            None if meta["weights"] is None else _read_synapses(file, units, codes, counts),
            Tokenizer.restored(meta, phrases, words),
            {**meta["settings"]},
            meta.get("space"),
        )
        check_model(model)
        return model


def _read_synapses(file: Container, units: int, codes: Codes, counts: Ints | None) -> Synapses:
    header, words = file.meta["weights"], len(codes)
    parts: dict[str, Any] = {
        "context_weight": real_number("context_weight", header["context_weight"], most=1e6),
        "context_window": whole_number("context_window", header["context_window"], 0),
    }
    parts.update(_constants(header, _CONSTANTS))
    if "frequencies" in file:
        parts["fixed_frequencies"] = file.section("frequencies", np.float64, words)
    if one_of("shape", header["shape"], ("factors", "tables")) == "tables":
        for name in Tables.BY_WORD:
            parts[name] = file.section(name, np.float32, words, units)
        return Tables(**parts)
    vectors = file.section("vectors", np.int8, words, None)
    width = whole_number("the vectors' length", vectors.shape[1])
    parts.update(_constants(header, _FACTOR_CONSTANTS))
    for name, shape in (("background", [units]), ("sentence_frame", [width, units])):
        if name in file:
            parts[name] = file.section(name, np.float32, *shape)
    if "rank" in header:
        parts["rank"] = whole_number("rank", header["rank"], most=width)
    return Factors(
        vectors=vectors,
        frame=file.section("frame", np.float32, width, units),
        codes=codes,
        boosts=file.section("boosts", np.float32, words),
        counts=counts,
        smoothing=real_number("smoothing", header["smoothing"], 1e-12, 1e12),
        attention=whole_number("attention", header["attention"], 0, 16),
        **parts,
    )


def _constants(header: Mapping[str, Any], limits: Mapping[str, float]) -> dict[str, float]:
    return {
        name: real_number(name, header[name], most=limits[name])
        for name in limits
        if name in header
    }


def training_section(file: Container, name: str, dtype: type, *shape: int | None) -> Array:
    """An array of the training state, as `Container.section` gives it."""
    return file.section(_TRAINING + name, dtype, *shape)


def to_bytes(model: Model, training: Training | None = None, version: int = 1) -> bytes:
    """The file that `write_model` writes."""
    file = io.BytesIO()
    write_model(file, model, training, version)
    return file.getvalue()


def container_of(data: bytes) -> Container:
    """Open the bytes of a file."""
    return read_container(io.BytesIO(data))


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
