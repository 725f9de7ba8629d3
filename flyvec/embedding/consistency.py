"""Checks on a model from a file, whose checksums show only that it arrived as it was written."""

import re

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.weights import Factors, Synapses
from flyvec.numeric.arrays import Array
from flyvec.numeric.bits import overlaps

_SAMPLED_WORDS = 16
_SPACE = re.compile("[0-9a-f]{32}")


def check_model(model: Model) -> None:
    """Raise a `ValueError` that names the first number out of range, or the first contradiction."""
    if not model.words:
        raise ValueError("it has no words")
    if len(model.rows) < len(model.words):
        repeated = next(word for row, word in enumerate(model.words) if model.rows[word] != row)
        raise ValueError(f"it has the word {repeated!r:.40} twice")
    if model.kept_space is not None and not _SPACE.fullmatch(model.kept_space):
        raise ValueError("its space is not 32 hexadecimal digits")
    if model.counts is not None:
        check_range("counts", model.counts, 0, 2**62)
        if model.counts.sum(dtype=np.float64) > 2**62:
            raise ValueError("its counts add up to more than 2**62")
    active = _check_hashes(model)
    if model.synapses is not None:
        _check_hashes_follow_weights(model, model.synapses, active)


def check_range(name: str, array: Array, least: float, most: float) -> None:
    """Raise a `ValueError` unless all numbers of `array` lie within the bounds."""
    if not least <= array.min() <= array.max() <= most:  # NaN fails too.
        raise ValueError(f"its {name} must be numbers from {least:g} to {most:g}")


def _check_hashes(model: Model) -> Array:
    """Check the hashes against `units` and `hash_length`, and return their active units' number."""
    if (model.codes[:, -1] & ((1 << -model.units % 8) - 1)).any():
        raise ValueError(f"a hash has bits beyond its {model.units} units")
    active = overlaps(model.codes, model.codes)
    # Imported hashes may have fewer active units, and so may tables whose weights tie.
    fewest = model.hash_length if isinstance(model.synapses, Factors) else 0
    if (misfits := (active < fewest) | (active > model.hash_length)).any():
        row = int(misfits.argmax())
        raise ValueError(
            f"the hash of {model.words[row]!r:.40} has {active[row]} active units, "
            f"and hash_length is {model.hash_length}"
        )
    return active


def _check_hashes_follow_weights(model: Model, synapses: Synapses, active: Array) -> None:
    """Check that some words' hashes mark their most active units. All would take too long."""
    rows = np.linspace(0, len(active) - 1, _SAMPLED_WORDS).astype(np.intp)
    agreeing = overlaps(model.hash_of(synapses.activity(rows)), model.codes[rows])
    if agreeing.sum() < 0.9 * active[rows].sum():  # Rounding may settle a near tie either way.
        raise ValueError("its hashes are not those that its weights give")
