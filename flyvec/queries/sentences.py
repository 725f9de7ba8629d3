"""Sentence hashes: tokens and checks. `embedding.sentences` and `.spelling` compute them."""

import itertools
import logging
import re
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from bitarray import frozenbitarray

from flyvec.corpus.texts import each_text
from flyvec.embedding import sentences as arithmetic
from flyvec.embedding.data import Model
from flyvec.embedding.spelling.features import Features
from flyvec.embedding.spelling.folding import fold
from flyvec.errors import QueryError, UnknownWordError
from flyvec.numeric.arrays import Codes, Ids
from flyvec.numeric.bits import to_bitarray
from flyvec.queries import lexicon
from flyvec.queries.dense import synapses_of
from flyvec.queries.lexicon import Sentence
from flyvec.runtime.checks import real_number
from flyvec.search.searcher import INDEX_LOCK

logger = logging.getLogger(__name__)

_SENTENCES_AT_ONCE = 4096
_JOINTS = re.compile("[-.]")
_features: weakref.WeakKeyDictionary[Model, Features] = weakref.WeakKeyDictionary()


def hash_sentence(
    model: Model, sentence: Sentence, distinctive: bool | None, spelling: float | None = None
) -> frozenbitarray:
    sentence = sentence if isinstance(sentence, str) else lexicon.tokens(model, sentence)
    (code,) = hash_texts(model, [sentence], distinctive, spelling)
    if not code.any():
        raise UnknownWordError(
            f"no word of {as_text(sentence)[:80]!r} is in the vocabulary; "
            "pass a sentence with a known word, or try hash_unseen(word)"
            if spelling is None
            else f"{as_text(sentence)[:80]!r} has no letter, digit or emoji; pass a text that has"
        )
    return to_bitarray(code, model.units)


def hash_sentences(
    model: Model,
    sentences: Iterable[Sentence],
    distinctive: bool | None,
    spelling: float | None = None,
) -> Codes:
    if isinstance(sentences, str):
        raise QueryError("hash_sentences takes a list of sentences; for one, use hash_sentence")
    texts, parts = each_text(sentences, model.rows, QueryError), [model.codes[:0]]
    while some := list(itertools.islice(texts, _SENTENCES_AT_ONCE)):
        parts.append(hash_texts(model, some, distinctive, spelling))
    codes = np.concatenate(parts)
    if len(blank := np.flatnonzero(~codes.any(axis=1))):
        logger.warning(
            "%d sentences have no %s, so their hashes are zeros; the first is row %d",
            *(len(blank), "known word" if spelling is None else "letter, digit or emoji", blank[0]),
        )
    return codes


def hash_texts(
    model: Model, texts: list[Any], distinctive: bool | None, spelling: float | None = None
) -> Codes:
    """A packed hash for each text or list of tokens, or zeros if no word of it counts."""
    synapses_of(model, "hash_sentence")
    if spelling is not None:
        share = real_number("spelling", spelling, most=1, error=QueryError)
        return spelling_features(model).hashes([fold(as_text(text)) for text in texts], share)
    if distinctive is None:
        distinctive = bool(model.formulas.distinctive_by_default)
    split = [[] if text is None else lexicon.tokens(model, text, joined=True) for text in texts]
    if model.tokenizer.name in ("prose", "terms"):
        split = [list(_without_compounds(model, terms)) for terms in split]
    tokens, rows, offsets = lexicon.flattened(model, split)
    unknown = _number_unknown(model, tokens, rows) if distinctive else []
    return arithmetic.hash_sentences(model, rows, offsets, distinctive, unknown)


def spelling_features(model: Model) -> Features:
    """The model's tables for short texts, which are made at their first use."""
    synapses_of(model, "matching by spelling")
    with INDEX_LOCK:
        if model not in _features:
            _features[model] = Features(model)
        return _features[model]


def as_text(sentence: Any) -> str:
    """A text, its tokens or a missing text, as a string."""
    if isinstance(sentence, str | None):
        return sentence or ""
    try:
        return " ".join(sentence)
    except TypeError:
        raise QueryError(
            f"the text is {sentence!r:.60}; pass a string, or a list of them"
        ) from None


def _without_compounds(model: Model, terms: list[str]) -> Iterator[str]:
    """Yield `terms`, but an unknown compound of known words as those words. "IL-6" stays whole.

    Contextual hashes cannot do this, since it would shift the tokens' positions.
    """
    for term in terms:
        if lexicon.is_token(model, term):
            yield term
        else:
            parts = _JOINTS.split(lexicon.spelling(model, term).removesuffix("'s"))
            is_compound = all(len(p) > 1 and p.isalpha() and p in model.rows for p in parts)
            yield from parts if is_compound else [term]


def _number_unknown(model: Model, tokens: list[str], rows: Ids) -> list[str]:
    """Give the unknown words rows after the last known one, and list them in that order."""
    numbers: dict[str, int] = {}
    for position in np.flatnonzero(rows < 0).tolist():
        if word := lexicon.spelling(model, tokens[position]):
            rows[position] = len(model.words) + numbers.setdefault(word, len(numbers))
    return list(numbers)
