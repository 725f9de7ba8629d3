"""From text to sentence hashes: tokens and checks. `model.sentences` computes them."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator

import numpy as np
from bitarray import frozenbitarray

from flyvec.errors import QueryError, UnknownWordError
from flyvec.model import sentences as arithmetic
from flyvec.numeric.arrays import Codes, Ids
from flyvec.numeric.bits import to_bitarray
from flyvec.queries.lexicon import Lexicon, Sentence
from flyvec.queries.lookup import Lookup

logger = logging.getLogger(__name__)

_SENTENCES_AT_ONCE = 4096
_JOINTS = re.compile("[-.]")


def hash_sentence(lookup: Lookup, sentence: Sentence, distinctive: bool) -> frozenbitarray:
    tokens = lookup.lexicon.tokens(sentence)
    (code,) = hash_token_lists(lookup, [tokens], distinctive)
    if not code.any():
        raise UnknownWordError(
            f"no word of {' '.join(tokens)[:80]!r} is in the vocabulary; "
            "pass a sentence with a known word, or try hash_unseen(word)"
        )
    return to_bitarray(code, lookup.model.units)


def hash_sentences(lookup: Lookup, sentences: Iterable[Sentence], distinctive: bool) -> Codes:
    if isinstance(sentences, str):
        raise QueryError("hash_sentences takes a list of sentences; for one, use hash_sentence")
    token_lists = map(lookup.lexicon.tokens, sentences)
    parts = [lookup.model.codes[:0]]
    while some := list(itertools.islice(token_lists, _SENTENCES_AT_ONCE)):
        parts.append(hash_token_lists(lookup, some, distinctive))
    codes = np.concatenate(parts)
    if len(blank := np.flatnonzero(~codes.any(axis=1))):
        logger.warning(
            "%d sentences have no known word, so their hashes are zeros; the first is row %d",
            *(len(blank), blank[0]),
        )
    return codes


def hash_token_lists(lookup: Lookup, token_lists: list[list[str]], distinctive: bool) -> Codes:
    """A packed hash for each list of tokens, or zeros if none of them counts."""
    lookup.synapses("hash_sentence")
    lexicon = lookup.lexicon
    token_lists = list(map(lexicon.splitter.joined, token_lists))
    if lexicon.tokenizer == "terms":
        token_lists = [list(_without_compounds(lexicon, terms)) for terms in token_lists]
    tokens, rows, offsets = lexicon.flattened(token_lists)
    unknown = _number_unknown(lexicon, tokens, rows) if distinctive else []
    return arithmetic.hash_sentences(lookup.model, rows, offsets, distinctive, unknown)


def _without_compounds(lexicon: Lexicon, terms: list[str]) -> Iterator[str]:
    """Yield `terms`, but an unknown compound of known words as those words. "IL-6" stays whole.

    Only a sentence hash can do this, since it has no positions that would shift.
    """
    known = lexicon.key_to_index
    for term in terms:
        if term in known or term in lexicon:
            yield term
        else:
            parts = _JOINTS.split(lexicon.spelling(term).removesuffix("'s"))
            is_compound = all(len(part) > 1 and part.isalpha() and part in known for part in parts)
            yield from parts if is_compound else [term]


def _number_unknown(lexicon: Lexicon, tokens: list[str], rows: Ids) -> list[str]:
    """Give the unknown words rows after the last known one, and list them in that order."""
    numbers: dict[str, int] = {}
    for position in np.flatnonzero(rows < 0).tolist():
        if word := lexicon.spelling(tokens[position]):
            rows[position] = len(lexicon) + numbers.setdefault(word, len(numbers))
    return list(numbers)
