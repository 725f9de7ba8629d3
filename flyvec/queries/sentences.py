"""One hash for a whole sentence: the top k of a sum over its words."""

import hashlib
import itertools
import logging
from collections.abc import Iterable
from functools import cached_property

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


class SentenceHashing(Lookup):
    """Hashes of sentences. The order of their words does not count."""

    def hash_sentence(self, sentence: Sentence, *, distinctive: bool = False) -> frozenbitarray:
        """One hash for `sentence`, from the summed activity of its words.

        By default all known words count alike, which suits classifying. A `distinctive` hash suits
        search: rare words count most, and each word, known or not, also stands for itself.

        >>> texts = "Where is Peru?", "Peru lies where?", "Where is Mars?"
        >>> asked, same, other = (wv.hash_sentence(text, distinctive=True) for text in texts)
        >>> wv.overlap(asked, same) > wv.overlap(asked, other)
        True
        """
        tokens = self._tokens(sentence)
        (code,) = self._hash_token_lists([tokens], distinctive)
        if not code.any():
            raise UnknownWordError(
                f"no word of {' '.join(tokens)[:80]!r} is in the vocabulary; "
                "pass a sentence with a known word, or try hash_unseen(word)"
            )
        return to_bitarray(code, self.units)

    def hash_sentences(self, sentences: Iterable[Sentence], *, distinctive: bool = False) -> Codes:
        """`hash_sentence` for many, packed as `packed` is. One with no word to go by gets zeros.

        >>> wv.hash_sentences(["a cat sat", "the bank"]).shape
        (2, 64)
        """
        if isinstance(sentences, str):
            raise QueryError("hash_sentences takes a list of sentences; for one, use hash_sentence")
        token_lists = map(self._tokens, sentences)
        parts = [np.empty((0, code_bytes(self.units)), dtype=np.uint8)]
        while some := list(itertools.islice(token_lists, _SENTENCES_AT_ONCE)):
            parts.append(self._hash_token_lists(some, distinctive))
        codes = np.concatenate(parts)
        if len(blank := np.flatnonzero(~codes.any(axis=1))):
            logger.warning(
                "%d sentences have no known word, so their hashes are zeros; the first is row %d",
                *(len(blank), blank[0]),
            )
        return codes

    def _hash_token_lists(self, token_lists: list[list[str]], distinctive: bool) -> Codes:
        synapses = self._synapses("hash_sentence")
        tokens = list(itertools.chain.from_iterable(token_lists))
        rows = self._rows(tokens)
        unknown = self._number_unknown(tokens, rows) if distinctive else []
        owners = np.repeat(np.arange(len(token_lists)), list(map(len, token_lists)))[rows >= 0]
        words, places = np.unique(rows[rows >= 0], return_inverse=True)
        times = np.zeros((len(token_lists), len(words)))
        np.add.at(times, (owners, places), 1)
        totals = np.zeros((len(token_lists), self.units))
        for part in row_blocks(len(words), _WORDS_AT_ONCE):
            some = words[part]
            activity = synapses.activity(some[some < len(self)])
            terms = self._distinct(some, activity, unknown) if distinctive else _sharpened(activity)
            totals += times[:, part] @ terms
        codes = top_k(totals, self.hash_length)
        codes[~times.any(axis=1)] = 0
        return codes

    def _number_unknown(self, tokens: list[str], rows: Array) -> list[str]:
        """Give the unknown words rows after the last known one, and list them in that order."""
        numbers: dict[str, int] = {}
        for position in np.flatnonzero(rows < 0).tolist():
            if word := " ".join(self.tokenize(tokens[position])):
                rows[position] = len(self) + numbers.setdefault(word, len(numbers))
        return list(numbers)

    def _distinct(self, rows: Array, activity: Floats, unknown: list[str]) -> Floats:
        """Each word's term in a distinctive hash. `activity` is that of the known ones, first."""
        known = len(activity)
        words = [self.index_to_key[row] for row in rows[:known]]
        words += [unknown[row - len(self)] for row in rows[known:]]
        terms = np.float32(_SIGNATURE) * _signatures(words, self.units)
        terms[:known] += unit_length(activity - activity.mean(axis=1, keepdims=True))
        # An unknown word weighs as the last, and so the rarest, known one.
        weighted: Floats = unit_length(terms) * self._rarity.take(rows, mode="clip")[:, None]
        return weighted

    @cached_property
    def _rarity(self) -> Floats:
        shares = frequencies(self.model.counts, len(self))
        return np.square(np.log(shares), dtype=np.float32)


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
