"""What training starts from: a model that trains further, or a pretrained base."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.corpus.vocabulary import Vocabulary, words_from
from flyvec.embedding.binarisation import as_factors
from flyvec.embedding.data import Model
from flyvec.embedding.formulas import Formulas
from flyvec.embedding.weights import Factors
from flyvec.numeric.arrays import Ints
from flyvec.storage.container import pack_strings

#: A base without counts is given those of Zipf's law, down to this for its last word.
_LEAST_COUNT = 5


class Base(NamedTuple):
    """A base's vector and count for each word of the vocabulary: zeros for those it lacked."""

    vectors: NDArray[np.int8]
    counts: Ints


@dataclass(frozen=True, eq=False)
class Origin:
    """The model that a job starts from. It stays as it is, so a failure loses nothing."""

    model: Model
    vocabulary: Vocabulary
    #: What its rule kept of its text. None if the model is a base, which has only vectors.
    state: Any
    #: Each word's count when its hash was last chosen.
    hashed_counts: Ints
    #: How many tokens it had seen when `Job.grown` was last true.
    grown_at: int
    #: The base that it is, or that it once started from.
    base: Base | None
    #: How many calls of `train` led here.
    jobs: int
    #: How its text was split. After a frozen job, this may have more phrases than the model's own.
    tokenizer: Tokenizer
    #: The `ReadCorpus.digest` of each text that it has learned.
    texts: tuple[int, ...]


def base_origin(model: Model) -> Origin:
    """The origin of a job that has `model` as its base."""
    assert model.synapses is not None
    factors = model.synapses
    if not isinstance(factors, Factors):
        factors = as_factors(factors.full(slice(None)), model.codes)
        formulas = Formulas.for_factors(factors, model.frequencies)
        model = replace(model, synapses=factors, formulas=formulas, kept_space=model.space)
    if model.counts is None:
        counts = _LEAST_COUNT * len(model.words) // np.arange(1, len(model.words) + 1)
    else:
        counts = model.counts.clip(min=1)
    vocabulary = replace(Vocabulary.empty(), words=words_from(pack_strings(model.words), counts))
    base = Base(factors.vectors, counts)
    return Origin(model, vocabulary, None, counts, 0, base, 0, model.tokenizer, ())
