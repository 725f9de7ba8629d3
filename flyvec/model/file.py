"""A `Model` as the sections of a container. formats/README.md is the specification."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from flyvec.corpus.tokenizer import TOKENIZERS
from flyvec.errors import ModelFileError
from flyvec.model.data import Model
from flyvec.model.weights import Factors, Synapses, Tables
from flyvec.numeric.arrays import Array, Codes, Ints
from flyvec.numeric.bits import code_bytes
from flyvec.runtime.checks import one_of, real_number, whole_number
from flyvec.storage.container import Container, header_errors, read_container, write_container
from flyvec.storage.locations import Location
from flyvec.storage.strings import pack_strings, unpack_strings

KIND = "words"
_TRAINING = "training/"


def write_model(
    location: Location,
    model: Model,
    training: tuple[Mapping[str, Any], Mapping[str, Array]] | None = None,
) -> None:
    """Write `model`, and what further `training` needs (a header and arrays) if that is given."""
    meta: dict[str, Any] = {
        "units": model.units,
        "hash_length": model.hash_length,
        "tokenizer": model.tokenizer,
        "settings": model.settings,
        "weights": None,
        "training": None,
    }
    arrays: dict[str, Array] = {"words": pack_strings(model.words), "hashes": model.codes}
    if model.counts is not None:
        arrays["counts"] = model.counts
    if model.kept_space is not None:
        meta["space"] = model.kept_space
    if (synapses := model.synapses) is not None:
        meta["weights"] = {
            "context_weight": synapses.context_weight,
            "context_window": synapses.context_window,
        }
        if synapses.fixed_frequencies is not None:
            arrays["frequencies"] = synapses.fixed_frequencies
        if isinstance(synapses, Factors):
            if synapses.rank is not None:
                meta["weights"]["rank"] = synapses.rank
            meta["weights"].update(
                shape="factors", smoothing=synapses.smoothing, attention=synapses.attention
            )
            arrays.update(vectors=synapses.vectors, frame=synapses.frame, boosts=synapses.boosts)
        elif isinstance(synapses, Tables):
            meta["weights"].update(shape="tables")
            arrays.update(context=synapses.context, target=synapses.target)
    if training is not None:
        meta["training"] = training[0]
        arrays.update({_TRAINING + name: array for name, array in training[1].items()})
    write_container(location, KIND, meta, arrays)


def training_section(file: Container, name: str, dtype: type, *shape: int | None) -> Array:
    return file.section(_TRAINING + name, dtype, *shape)


def read_model(file: Container) -> Model:
    if file.kind != KIND:
        raise ModelFileError(
            f"{file.name} holds {file.kind!r}, not a word model; give a model file"
        )
    with header_errors(file):
        meta = file.meta
        units = whole_number("units", meta["units"], 2)
        words = unpack_strings(file.section("words", np.uint8, None))
        codes = file.section("hashes", np.uint8, len(words), code_bytes(units))
        counts = file.section("counts", np.int64, len(words)) if "counts" in file else None
        return Model(
            words,
            counts,
            codes,
            units,
            whole_number("hash_length", meta["hash_length"], most=units - 1),
            meta["weights"] and _read_synapses(file, units, codes, counts),
            meta["tokenizer"] and one_of("tokenizer", meta["tokenizer"], TOKENIZERS),
            dict(meta["settings"]),
            meta.get("space"),
        )


def describe(location: Location) -> dict[str, Any]:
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
        "tokenizer": model.tokenizer,
        "weights": file.meta["weights"] and file.meta["weights"]["shape"],
        "trainable": file.meta.get("training") is not None,
        "fingerprint": model.fingerprint,
        "space": model.space,
        "settings": model.settings,
    }


def _read_synapses(file: Container, units: int, codes: Codes, counts: Ints | None) -> Synapses:
    weights, words = file.meta["weights"], len(codes)
    weight = real_number("context_weight", weights["context_weight"])
    window = whole_number("context_window", weights["context_window"], 0)
    fixed = file.section("frequencies", np.float64, words) if "frequencies" in file else None
    if one_of("shape", weights["shape"], ("factors", "tables")) == "tables":
        tables = (file.section(name, np.float32, words, units) for name in ("context", "target"))
        return Tables(weight, window, *tables, fixed_frequencies=fixed)
    vectors = file.section("vectors", np.int8, words, None)
    frame = file.section("frame", np.float32, vectors.shape[1], units)
    boosts = file.section("boosts", np.float32, words)
    smoothing = real_number("smoothing", weights["smoothing"])
    attention = whole_number("attention", weights["attention"], 0, 16)
    parts = vectors, frame, codes, boosts, counts, smoothing, attention, weights.get("rank")
    return Factors(weight, window, *parts, fixed_frequencies=fixed)
