"""What a model makes of folded texts: weighted character trigrams, and a vector of meaning."""

import functools
from collections.abc import Callable, Collection, Sequence

import numpy as np

from flyvec.embedding.data import Model
from flyvec.embedding.file import FOLDER, read_model
from flyvec.embedding.spelling import kernels
from flyvec.embedding.spelling.folding import fold
from flyvec.embedding.spelling.word_table import WordTable
from flyvec.numeric.arrays import Array, Codes, Ids, Ints, offsets_of, row_blocks
from flyvec.numeric.bits import code_bytes, pack
from flyvec.storage.container import read_container

#: Only so many of the most frequent words count as known.
_COMMON_WORDS = 100_000
#: A word or a trigram weighs `smoothing / (smoothing + its frequency)` (Arora et al. 2017).
_WORD_SMOOTHING, _TRIGRAM_SMOOTHING = 5e-4, 2e-3
#: The weight of a trigram that no word has, of one from a number, and from a model number.
_RAREST, _NUMBER, _MODEL_NUMBER = 40, 80, 160
_TRIGRAMS, _FIRST_HAN, _ONE = 1 << 21, 0x3400, 1 << 14
_DIGITS, _LETTERS = b"0123456789", b"abcdefghijklmnopqrstuvwxyz"
_CHARACTERS_AT_ONCE = 1 << 18


def _letters(texts: Collection[str]) -> tuple[Array, Ints]:
    """The code points of `texts`, each with a space at both ends, and where each one starts."""
    joined = " " + "  ".join(texts) + "   "
    offsets = offsets_of(np.fromiter(map(len, texts), np.int64) + 2)
    return np.frombuffer(joined.encode("utf-32-le"), "<u4"), offsets


def _trigrams(letters: Array) -> Array:
    """A number for the trigram that starts at each of `letters`.

    The number is 0 where a trigram would join two words. Han characters and emoji are words of
    their own, so it may join two of these within a text.
    """
    first, middle, last = letters[:-2], letters[1:-1], letters[2:]
    numbers: Array = ((first * 127 + middle) * 127 + last) & _TRIGRAMS - 1
    numbers *= (middle != ord(" ")) | (np.minimum(first, last) >= _FIRST_HAN)
    return numbers


def _trigram_weights(words: Sequence[str], frequencies: Array) -> Array:
    """Each trigram's weight, from its frequency in running text. One that begins a word gains."""
    letters, offsets = _letters(words)
    numbers = _trigrams(letters)
    found = np.bincount(numbers, np.repeat(frequencies[: len(words)], np.diff(offsets)), _TRIGRAMS)
    weights, seen = np.full(_TRIGRAMS, float(_RAREST)), np.flatnonzero(found > 0)
    weights[seen] = (_RAREST * _TRIGRAM_SMOOTHING / (_TRIGRAM_SMOOTHING + found[seen])).clip(min=1)
    alphabet = np.array(list(b" " + _DIGITS + _LETTERS), np.uint32)
    every = np.stack(np.meshgrid(*[alphabet] * 3, indexing="ij"), axis=-1).reshape(-1, 3)
    every = every[np.isin(every, list(_DIGITS)).any(axis=1)]
    is_mixed = every.max(axis=1) > ord("9")
    weights[_trigrams(every.ravel())[::3]] = np.where(is_mixed, _MODEL_NUMBER, _NUMBER)
    weights[numbers[offsets[:-1]]] *= 1.5
    weights[0] = 0
    return weights


@functools.cache
def common_english() -> tuple[list[str], Array]:
    """The most frequent words of the frozen model `english`, folded, and their frequencies."""
    english = read_model(read_container(FOLDER / "english.flyvec"))
    return list(map(fold, english.words[:20_000])), english.frequencies


@functools.cache
def _hash_weights() -> Array:
    """The trigrams' weights in every model's hashes, so that training leaves them alone."""
    weights = _trigram_weights(*common_english())
    # The square root evens the weights, so that one slip's rare trigrams do not fill the hash.
    weights *= 256
    return np.asarray(np.rint(np.sqrt(weights, out=weights), out=weights), np.uint8)


def _word_terms(model: Model) -> Array:
    """What each word, and lastly an unknown one, adds to a text, as whole numbers.

    That is its weighted vector, and then its squared weight: in the last column if it is unknown,
    and else in the one before.
    """
    assert model.synapses is not None
    weights = _WORD_SMOOTHING / (_WORD_SMOOTHING + model.frequencies[:_COMMON_WORDS])
    terms = np.zeros((len(weights) + 1, 2 + model.synapses.full(slice(1)).shape[1]), np.int16)
    terms[:-1, -2], terms[-1, -1] = np.ceil(_ONE * weights**2), _ONE
    for rows in row_blocks(len(weights), 4096):
        terms[rows, :-2] = model.synapses.full(rows) * (_ONE * weights[rows, None]).astype("f4")
    return terms


class Features:
    """A model's tables for short texts. All methods take texts in their folded forms."""

    def __init__(self, model: Model) -> None:
        common = list(map(fold, model.words[:_COMMON_WORDS])), model.frequencies
        self.model, self.words, self._terms = model, WordTable(*common), _word_terms(model)
        weights = _trigram_weights(*common)
        # The second half is for the trigrams of a text without its spaces.
        plain = np.uint8(kernels.PLAIN)
        joined = plain * (weights > 0) + 4 * plain * (weights >= _NUMBER)
        self._weights = np.concatenate([np.rint(weights, out=weights).astype(np.uint8), joined])

    def hashes(self, forms: Sequence[str], spelling: float) -> Codes:
        """A packed hash for each, in which `spelling` is the least share that spelling has."""
        units, length = self.model.units, self.model.hash_length
        codes = np.empty((len(forms), code_bytes(units)), np.uint8)
        for block in row_blocks(len(forms), texts_at_once(forms, units // 8)):
            letters, offsets = _letters(forms[block])
            meanings, known = self._meanings(letters, offsets)
            by_meaning = np.rint((1 - spelling) * known * length).astype(np.int64)
            bits, activity = np.zeros((len(known), units), np.uint8), np.empty(units, np.int32)
            texts = _trigrams(letters), offsets, _hash_weights(), meanings, by_meaning
            kernels.hash_texts(*texts, length, activity, bits)
            codes[block] = pack(bits)
        return codes

    def comparer(self, forms: Sequence[str]) -> Callable[[str, Sequence[str]], list[float]]:
        """A function that gives the similarities of one of `forms` with others of them."""
        places = {form: place for place, form in enumerate(dict.fromkeys(forms))}
        spaced, offsets = _letters(places)
        joined, starts = _letters([form.replace(" ", "") for form in places])
        both = np.concatenate([_trigrams(spaced), _trigrams(joined) + _TRIGRAMS])
        bounds = np.stack([offsets, starts + offsets[-1]])
        marks = np.zeros(len(self._weights), np.uint8)
        texts = both, bounds, self._weights, *self._meanings(spaced, offsets), marks

        def compare(form: str, others: Sequence[str]) -> list[float]:
            rows = np.array([places[other] for other in others], np.int64)
            kernels.compare_texts(*texts, places[form], rows, found := np.empty(len(rows)))
            return list(found.tolist())

        return compare

    def _meanings(self, letters: Array, offsets: Ints) -> tuple[Ids, Array]:
        """Each text's sum of `_word_terms`, and the share of its weight that is known."""
        sums = np.zeros((len(offsets) - 1, self._terms.shape[1]), np.int32)
        tables = *self.words.arrays, self._terms
        kernels.sum_words(letters, offsets, tables, np.full(kernels.SEEN, -1), sums)
        return sums, (sums[:, -2] / sums[:, -2:].sum(axis=1).clip(min=1)).clip(0, 1)


def texts_at_once(texts: Sequence[str], overhead: int) -> int:
    """How many of `texts` make a batch, if each counts `overhead` characters more than it has."""
    mean_length = sum(map(len, texts)) // max(len(texts), 1)
    return _CHARACTERS_AT_ONCE // (mean_length + overhead + 1) + 1
