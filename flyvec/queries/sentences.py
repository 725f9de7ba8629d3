"""One hash for a whole sentence: the top k of a sum over its words."""

import hashlib
import itertools
import logging
from collections.abc import Iterable

import numpy as np
from bitarray import frozenbitarray

from flyvec.errors import QueryError, UnknownWordError
from flyvec.model.weights import frequencies
from flyvec.numeric.arrays import Array, Codes, Floats, row_blocks, unit_length
from flyvec.numeric.bits import code_bytes, to_bitarray, top_k
from flyvec.queries.lexicon import Sentence
from flyvec.queries.lookup import Lookup

logger = logging.getLogger(__name__)

_SENTENCES_AT_ONCE, _WORDS_AT_ONCE = 64, 1024
_SHARPNESS = 2.5
#: In a distinctive hash, the length of a word's signature beside that of its activity.
_SIGNATURE = 1.5


def hash_sentence(lookup: Lookup, sentence: Sentence, distinctive: bool) -> frozenbitarray:
    tokens = lookup.lexicon.tokens(sentence)
    (code,) = _hash_token_lists(lookup, [tokens], distinctive)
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
    parts = [np.empty((0, code_bytes(lookup.model.units)), dtype=np.uint8)]
    while some := list(itertools.islice(token_lists, _SENTENCES_AT_ONCE)):
        parts.append(_hash_token_lists(lookup, some, distinctive))
    codes = np.concatenate(parts)
    if len(blank := np.flatnonzero(~codes.any(axis=1))):
        logger.warning(
            "%d sentences have no known word, so their hashes are zeros; the first is row %d",
            *(len(blank), blank[0]),
        )
    return codes


def _hash_token_lists(lookup: Lookup, token_lists: list[list[str]], distinctive: bool) -> Codes:
    synapses = lookup.synapses("hash_sentence")
    tokens = list(itertools.chain.from_iterable(token_lists))
    rows = lookup.lexicon.rows(tokens)
    unknown = _number_unknown(lookup, tokens, rows) if distinctive else []
    owners = np.repeat(np.arange(len(token_lists)), list(map(len, token_lists)))[rows >= 0]
    words, places = np.unique(rows[rows >= 0], return_inverse=True)
    times = np.zeros((len(token_lists), len(words)))
    np.add.at(times, (owners, places), 1)
    totals = np.zeros((len(token_lists), lookup.model.units))
    for part in row_blocks(len(words), _WORDS_AT_ONCE):
        some = words[part]
        activity = synapses.activity(some[some < len(lookup.lexicon)])
        terms = _distinct(lookup, some, activity, unknown) if distinctive else _sharpened(activity)
        totals += times[:, part] @ terms
    codes = top_k(totals, lookup.model.hash_length)
    codes[~times.any(axis=1)] = 0
    return codes


def _number_unknown(lookup: Lookup, tokens: list[str], rows: Array) -> list[str]:
    """Give the unknown words rows after the last known one, and list them in that order."""
    numbers: dict[str, int] = {}
    for position in np.flatnonzero(rows < 0).tolist():
        if word := " ".join(lookup.lexicon.tokenize(tokens[position])):
            rows[position] = len(lookup.lexicon) + numbers.setdefault(word, len(numbers))
    return list(numbers)


def _distinct(lookup: Lookup, rows: Array, activity: Floats, unknown: list[str]) -> Floats:
    """Each word's term in a distinctive hash. `activity` is that of the known ones, first."""
    known = len(activity)
    words = [lookup.model.words[row] for row in rows[:known]]
    words += [unknown[row - len(lookup.lexicon)] for row in rows[known:]]
    terms = np.float32(_SIGNATURE) * _signatures(words, lookup.model.units)
    terms[:known] += unit_length(activity - activity.mean(axis=1, keepdims=True))
    # An unknown word weighs as the last, and so the rarest, known one.
    rarity = np.square(
        np.log(frequencies(lookup.model.counts, len(lookup.lexicon))), dtype=np.float32
    )
    weighted: Floats = unit_length(terms) * rarity.take(rows, mode="clip")[:, None]
    return weighted


def _sharpened(activity: Floats) -> Array:
    """Each row's peak becomes 1, and a unit one deviation below it becomes `exp(-_SHARPNESS)`."""
    wide = activity.astype(np.float64)
    spread = wide.std(axis=1, keepdims=True).clip(min=1e-30)
    sharp: Array = np.exp((wide - wide.max(axis=1, keepdims=True)) * (_SHARPNESS / spread))
    return sharp


def _signatures(words: list[str], units: int) -> Floats:
    """For each word, a random direction that depends on its spelling alone."""
    spellings = (word.encode("utf-8", "surrogatepass") for word in words)
    digests = b"".join(hashlib.shake_128(spelling).digest(units) for spelling in spellings)
    return unit_length(np.frombuffer(digests, dtype=np.uint8).reshape(-1, units) - 127.5)
