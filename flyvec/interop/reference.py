"""Models of the reference FlyVec package (github.com/bhoov/flyvec): a folder, or its JSON."""

import io
import json
import logging
import os
import re

import numpy as np

from flyvec.errors import FormatError
from flyvec.interop.building import from_hashes
from flyvec.interop.gensim_dictionary import read_dictionary
from flyvec.model.data import Model
from flyvec.model.weights import Tables
from flyvec.numeric.arrays import Floats
from flyvec.numeric.bits import pack
from flyvec.runtime.checks import checked_shape
from flyvec.storage.locations import shown
from flyvec.storage.streams import read_bytes
from flyvec.storage.text import read_lines, read_text

logger = logging.getLogger(__name__)

_HASH_LENGTH = 50  # The reference's default.
_WINDOW = 5  # Its 11 words are the target and 5 on each side.
_SETTING = re.compile(r"""\s*(\w+)\s*:\s*(["']?)(.*?)\2\s*(\s#.*)?""", re.DOTALL)


def read_json(location: str) -> Model:
    """`simple-flyvec-embeddings.json`: each token's list of bits."""
    try:
        table = json.loads("".join(read_text(location)))
        words, bits = list(table), np.array(list(table.values()), dtype=np.float32)
        known = np.asarray(bits.any(axis=1))
    except FormatError:
        raise
    except (ValueError, TypeError, AttributeError) as error:
        raise FormatError(
            f"{shown(location)} is not a JSON object from tokens to equally long lists of bits "
            f"({error!s:.200}); fetch it again"
        ) from None
    if not known.all():
        logger.warning("left out %d tokens without bits, which count as unknown", (~known).sum())
    return from_hashes([word for word, keep in zip(words, known, strict=True) if keep], bits[known])


def read_folder(location: str, hash_length: int | None) -> Model:
    """A `config.yaml` or the folder of one, with the weights and the dictionary that it names."""
    places = [os.path.join(location, *parts, "config.yaml") for parts in ([], ["data"])]
    path = next(filter(os.path.isfile, [location, *places]), places[0])
    config = {found[1]: found[3] for found in map(_SETTING.fullmatch, read_lines(path)) if found}
    if missing := [key for key in ("synapses", "tokenizer") if not config.get(key)]:
        raise FormatError(
            f"{path} does not name its {missing[0]}; add the line `{missing[0]}: PATH`"
        )
    if config.get("phrases", "") not in ("", "null", "~"):
        logger.warning("%s names phrases, which are not read: join such words yourself", path)
    weights_path, dictionary_path = (
        os.path.join(os.path.dirname(path), config[key]) for key in ("synapses", "tokenizer")
    )
    ids = read_dictionary(read_bytes(dictionary_path), dictionary_path)
    weights = _read_weights(weights_path, len(ids))
    if config.get("normalize_synapses", "").lower() in ("true", "yes", "on"):
        weights = weights / (np.linalg.norm(weights, axis=1, keepdims=True) + 1e-32)
    hash_length = _HASH_LENGTH if hash_length is None else hash_length
    units, active = checked_shape(len(weights), hash_length)
    columns = np.array(list(ids.values()))
    context, target = weights.T[columns], weights.T[len(ids) + columns]
    # The reference cuts at a midpoint, so a tie there leaves a word fewer bits.
    ranked = np.sort(target, axis=1)
    codes = pack(target > (ranked[:, -active, None] + ranked[:, -active - 1, None]) / 2)
    tables = Tables(1.0, _WINDOW, *(np.ascontiguousarray(t, np.float32) for t in (context, target)))
    return Model(list(ids), None, codes, units, active, tables, "words", {"imported": "reference"})


def _read_weights(path: str, words: int) -> Floats:
    content = io.BytesIO(read_bytes(path))
    try:
        weights: Floats = np.lib.format.read_array(content, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise FormatError(f"{path} is not a whole .npy matrix ({error}); fetch it again") from None
    if (
        weights.shape[1:] != (2 * words,)
        or weights.dtype.kind != "f"
        or not np.isfinite(weights).all()
    ):
        raise FormatError(
            f"{path} has shape {weights.shape}, and {words} tokens need finite floats in "
            f"{2 * words} columns; check that the weights and the dictionary belong together"
        )
    return weights
