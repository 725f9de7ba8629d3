"""Models of the reference FlyVec package (github.com/bhoov/flyvec): a folder, or its JSON."""

import io
import json
import logging
import os

import numpy as np

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.embedding.data import Model
from flyvec.embedding.formulas import Formulas
from flyvec.embedding.weights import Tables
from flyvec.errors import FormatError
from flyvec.interop.building import from_hashes
from flyvec.interop.gensim_dictionary import read_dictionary
from flyvec.interop.limits import parsing, whole_file, whole_text
from flyvec.interop.npz import check_npy
from flyvec.numeric.arrays import Floats
from flyvec.numeric.bits import pack
from flyvec.runtime.checks import checked_shape
from flyvec.storage.locations import is_url, shown
from flyvec.storage.text import read_text

logger = logging.getLogger(__name__)

_HASH_LENGTH = 50  # The reference's default.
_WINDOW = 5  # Its 11 words are the target and 5 on each side.
MAX_CONFIG_CHARS = 1 << 16
#: Sums of squares of such weights still fit in float32.
MAX_WEIGHT = 1e15


def read_json(location: str) -> Model:
    """Read `simple-flyvec-embeddings.json`: each token's list of bits."""
    what = "a JSON object from tokens to equally long lists of bits"
    with parsing(location, what, "fetch it again"), np.errstate(over="ignore"):
        table = json.loads(whole_text(location))
        words, bits = list(table), np.array(list(table.values()), dtype=np.float32)
        if bits.ndim != 2:
            raise ValueError(f"its values have the shape {bits.shape}")
    known = np.asarray(bits.any(axis=1))
    if not known.all():
        logger.warning("left out %d tokens without bits, which count as unknown", (~known).sum())
    return from_hashes([word for word, keep in zip(words, known, strict=True) if keep], bits[known])


def read_folder(location: str, hash_length: int | None) -> Model:
    """Read a `config.yaml` or the folder of one, and the weights and dictionary that it names."""
    places = [os.path.join(location, *parts, "config.yaml") for parts in ([], ["data"])]
    path = next(filter(os.path.isfile, [location, *places]), places[0])
    config = _read_config(path)
    if config.get("phrases", "") not in ("", "null", "~"):
        logger.warning(
            "%s names phrases, which are not read: join such words yourself", shown(path)
        )
    ids = read_dictionary(_named_file(config, "tokenizer", path))
    weights = _read_weights(_named_file(config, "synapses", path), len(ids))
    if str(config.get("normalize_synapses")).lower() in ("true", "yes", "on"):
        weights = weights / (np.linalg.norm(weights, axis=1, keepdims=True) + 1e-32)
    hash_length = _HASH_LENGTH if hash_length is None else hash_length
    units, active = checked_shape(len(weights), hash_length)
    columns = np.array(list(ids.values()))
    context, target = weights.T[columns], weights.T[len(ids) + columns]
    # The reference cuts at a midpoint, so a tie there leaves a word fewer bits.
    ranked = np.sort(target, axis=1)
    codes = pack(target > (ranked[:, -active, None] + ranked[:, -active - 1, None]) / 2)
    tables = Tables(*(np.ascontiguousarray(t, np.float32) for t in (context, target)))
    settings = {"imported": "reference"}
    rest = tables, Tokenizer.restored({"tokenizer": "words", "word_rules": 2}, [], []), settings
    return Model(list(ids), None, codes, units, active, *rest, formulas=Formulas(1.0, _WINDOW))


def _read_config(path: str) -> dict[str, str]:
    """The settings whose values are plain text."""
    import yaml

    text = ""
    with parsing(path, "a YAML file of settings", "correct it, or fetch it again"):
        for piece in read_text(path):
            if len(text := text + piece) > MAX_CONFIG_CHARS:
                raise ValueError(f"it is past the limit of {MAX_CONFIG_CHARS:,} characters")
        # This loader builds only strings, lists and dicts, whatever tags the file has.
        settings = yaml.load(text, yaml.BaseLoader) or {}
        if not isinstance(settings, dict):
            raise ValueError("its lines are not `name: value`")
    return {name: value for name, value in settings.items() if isinstance(value, str)}


def _named_file(config: dict[str, str], key: str, path: str) -> str:
    """The file that the setting `key` names. It cannot lead from a disk to a URL, or back."""
    if not (named := config.get(key, "")).isprintable() or not named:
        raise FormatError(f"{shown(path)} does not name its {key}; add the line `{key}: PATH`")
    folder = os.path.dirname(path)
    return f"{folder}/{named}" if is_url(path) else os.path.join(folder or os.curdir, named)


def _read_weights(path: str, words: int) -> Floats:
    with parsing(path, "a whole .npy matrix", "fetch it again"):
        check_npy(io.BytesIO(content := whole_file(path, b"\x93NUMPY")), len(content))
        weights: Floats = np.load(io.BytesIO(content), allow_pickle=False)
    if weights.shape[1:] != (2 * words,) or weights.dtype.kind != "f":
        raise FormatError(
            f"{shown(path)} holds {weights.dtype} and has shape {weights.shape}, and {words} "
            f"tokens need floats in {2 * words} columns; check that the weights and the "
            "dictionary belong together"
        )
    if not float(np.abs(weights).max(initial=0)) <= MAX_WEIGHT:
        raise FormatError(
            f"{shown(path)} holds NaN, or a weight past the limit of {MAX_WEIGHT:g}; "
            "its training diverged, so train it again"
        )
    return weights.astype(np.promote_types(weights.dtype, np.float32), copy=False)
