"""Checks on a model from a file, whose checksums show only that it arrived as it was written."""

import re

import numpy as np

from flyvec.model.data import Model
from flyvec.model.weights import Factors, Synapses, Tables
from flyvec.numeric.arrays import Array
from flyvec.numeric.bits import overlaps, top_k

#: Sums and squares of weights up to this stay finite in float32.
_LARGEST_WEIGHT = 1e12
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
        _check_range("counts", model.counts, 0, 2**62)
        if model.counts.sum(dtype=np.float64) > 2**62:
            raise ValueError("its counts add up to more than 2**62")
    active = _check_hashes(model)
    if model.synapses is not None:
        _check_weights(model.synapses)
        _check_hashes_follow_weights(model, model.synapses, active)


def _check_range(name: str, array: Array, least: float, most: float) -> None:
    if not least <= array.min() <= array.max() <= most:  # NaN fails too.
        raise ValueError(f"its {name} must be numbers from {least:g} to {most:g}")


def _check_hashes(model: Model) -> Array:
    """Give each hash's number of active units, if they all fit `units` and `hash_length`."""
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


def _check_weights(synapses: Synapses) -> None:
    if synapses.fixed_frequencies is not None:
        _check_range("frequencies", synapses.fixed_frequencies, 1e-20, 1)
    if isinstance(synapses, Factors):
        _check_range("frame", synapses.frame, -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        if synapses.sentence_frame is not None:
            _check_range(
                "sentence_frame", synapses.sentence_frame, -_LARGEST_WEIGHT, _LARGEST_WEIGHT
            )
        if synapses.background is not None:
            _check_range("background", synapses.background, 0, 1)
        _check_range("boosts", synapses.boosts, 0, _LARGEST_WEIGHT)
    elif isinstance(synapses, Tables):
        _check_range("context weights", synapses.context, -_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        _check_range("target weights", synapses.target, -_LARGEST_WEIGHT, _LARGEST_WEIGHT)


def _check_hashes_follow_weights(model: Model, synapses: Synapses, active: Array) -> None:
    """A word's hash marks its most active units. Checking all words would take many loads' time."""
    rows = np.linspace(0, len(active) - 1, _SAMPLED_WORDS).astype(np.intp)
    agreeing = overlaps(top_k(synapses.activity(rows), model.hash_length), model.codes[rows])
    if agreeing.sum() < 0.9 * active[rows].sum():  # Rounding may settle a near tie either way.
        raise ValueError("its hashes are not those that its weights give")
