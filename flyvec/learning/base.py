"""Starting from a pretrained model, of which only the words and their vectors are known."""

from dataclasses import replace

import numpy as np

from flyvec.corpus.vocabulary import Vocabulary, words_from
from flyvec.errors import SettingsError
from flyvec.learning.rule import Base, Origin
from flyvec.model.binarisation import as_factors
from flyvec.model.data import Model
from flyvec.model.formulas import Formulas
from flyvec.model.weights import Factors
from flyvec.numeric.arrays import Ints
from flyvec.storage.container import pack_strings

#: A base without counts is given those of Zipf's law, down to this for its last word.
_LEAST_COUNT = 5


def check_base(model: Model) -> None:
    """Refuse a model that cannot serve as a base."""
    if model.synapses is None:
        raise SettingsError(
            "base has hashes without dense vectors, so nothing tells where new words belong; "
            "pass a trained model, or one imported from vectors"
        )


def base_vocabulary(model: Model) -> Vocabulary:
    """The words of `model`, with their counts."""
    words = words_from(pack_strings(model.words), _counts(model))
    return replace(Vocabulary.empty(), words=words)


def base_origin(model: Model) -> Origin:
    """What a job needs to set out from `model`."""
    assert model.synapses is not None
    factors = model.synapses
    if not isinstance(factors, Factors):
        factors = as_factors(factors.full(slice(None)), model.codes)
        formulas = Formulas.for_factors(factors, model.frequencies)
        model = replace(model, synapses=factors, formulas=formulas, kept_space=model.space)
    counts = _counts(model)
    return Origin(model, None, counts, 0, Base(factors.vectors, counts))


def _counts(model: Model) -> Ints:
    if model.counts is None:
        return _LEAST_COUNT * len(model.words) // np.arange(1, len(model.words) + 1)
    return model.counts.clip(min=1)
