"""The content of a `KeyedVectors` as a container. formats/README.md is the specification."""

import io
import json
from numbers import Real
from typing import Any

import numpy as np

from flyvec.embedding.file import locate, read_model
from flyvec.errors import DataError
from flyvec.numeric.arrays import Array, Floats
from flyvec.numeric.bits import unpack
from flyvec.storage.container import header_errors, read_container, write_container
from flyvec.storage.locations import FileOrLocation
from flyvec.storage.preamble import VERSION

_KIND = "vectors"
#: The section in which a `Word2Vec`'s file holds the file of its `wv`.
NESTED = "gensim/wv"


def column(values: Any) -> Array:
    """An attribute's values as an array: of numbers if they all are, or else of objects."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        return values
    values = list(values)
    is_numeric = all(isinstance(value, Real | np.bool_) for value in values)
    return np.array(values) if is_numeric else np.fromiter(values, object)


def write(
    location: FileOrLocation, keys: list[Any], matrix: Floats, columns: dict[str, Array]
) -> None:
    """Write the keys, their vectors, and each attribute's values."""
    try:
        text = json.dumps({"keys": keys, "attributes": columns}, default=lambda v: v.tolist())
    except (TypeError, ValueError, AttributeError) as error:
        raise DataError(
            f"an attribute or key cannot be stored ({error}); use numbers, strings or lists"
        ) from None
    arrays: dict[str, Array] = {"table": np.frombuffer(text.encode(), np.uint8), "vectors": matrix}
    write_container(location, _KIND, {}, arrays, version=VERSION)


def read(location: FileOrLocation) -> tuple[list[Any], Floats, dict[str, Array]]:
    """What `write` wrote, or the same of a word model. The matrix may be read-only."""
    file = read_container(locate(location))
    if NESTED in file:
        file = read_container(io.BytesIO(file.section(NESTED, np.uint8, None)))
    if file.kind != _KIND:
        model = read_model(file)
        weights, counts = model.synapses, model.counts
        matrix = weights.dense(slice(None)) if weights else unpack(model.codes, model.units)
        columns = {} if counts is None else {"count": counts.copy()}
        return model.words, matrix.astype(np.float32, copy=False), columns
    with header_errors(file):
        file.refuse_unknown([*file, *file.meta], ("table", "vectors"))
        try:
            table = json.loads(file.section("table", np.uint8, None).tobytes())
        except RecursionError:
            raise ValueError("its table is nested too deeply") from None
        keys = [key for key in table["keys"] if key is not None]
        columns = {name: column(values) for name, values in table["attributes"].items()}
        if not set(map(type, keys)) <= {str, int} or len(set(keys)) < len(keys):
            raise ValueError("its keys are not distinct strings and integers")
        if {len(values) for values in columns.values()} - {rows := len(table["keys"])}:
            raise ValueError("an attribute lacks a value for each key")
        return list(table["keys"]), file.section("vectors", np.float32, rows, None), columns
