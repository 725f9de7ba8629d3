"""A `KeyedVectors` as sections of a container. formats/README.md is the specification."""

import json
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from flyvec.embedding.file import read_model
from flyvec.errors import DataError
from flyvec.numeric.arrays import Array, Floats
from flyvec.numeric.bits import unpack
from flyvec.storage.container import Container, header_errors

#: The kind of a file that has only these sections. A word model's file may have them too.
KIND = "vectors"
_TABLE, _MATRIX = "vectors/table", "vectors/matrix"


class Content(NamedTuple):
    """All that a `KeyedVectors` knows."""

    matrix: Floats
    keys: list[Any]
    attributes: dict[str, Array]
    subwords: bool = False


def column(values: Any) -> Array:
    """An attribute's values as an array: of numbers if they all are, or else of objects."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        return values
    is_numeric = all(issubclass(kind, Real | np.bool_) for kind in set(map(type, values)))
    return np.array(values) if is_numeric else np.fromiter(values, object)


def sections(content: Content) -> dict[str, Array]:
    """The matrix, and all else as JSON."""
    table = content._asdict()
    matrix = table.pop("matrix")
    try:
        text = json.dumps(table, default=lambda array: array.tolist())
    except (TypeError, ValueError, AttributeError) as error:
        raise DataError(
            f"an attribute or key cannot be stored ({error}); use numbers, strings or lists"
        ) from None
    return {_TABLE: np.frombuffer(text.encode(), np.uint8), _MATRIX: matrix}


def read(file: Container) -> Content:
    """The inverse of `sections`, or else a word model's vectors. The matrix may be read-only."""
    if _TABLE not in file and file.kind != KIND:
        model = read_model(file)
        weights, counts = model.synapses, model.counts
        rows: Array = weights.dense(slice(None)) if weights else unpack(model.codes, model.units)
        attributes = {} if counts is None else {"count": counts.copy()}
        return Content(np.asarray(rows, np.float32), model.words, attributes)
    with header_errors(file):
        try:
            table = json.loads(file.section(_TABLE, np.uint8, None).tobytes())
        except RecursionError:
            raise ValueError("its table is nested too deeply") from None
        own = [name for name in file if name.startswith("vectors/")]
        file.refuse_unknown([*own, *table], (_TABLE, _MATRIX, *Content._fields))
        keys, attributes = table["keys"], {k: column(v) for k, v in table["attributes"].items()}
        filled = [key for key in keys if key is not None]
        if not set(map(type, filled)) <= {str, int} or len(set(filled)) < len(filled):
            raise ValueError("its keys are not distinct strings and integers")
        if any(len(values) != len(keys) for values in attributes.values()):
            raise ValueError("an attribute lacks a value for each key")
        matrix = file.section(_MATRIX, np.float32, len(keys), None)
        return Content(matrix, list(keys), attributes, table["subwords"] is True)
