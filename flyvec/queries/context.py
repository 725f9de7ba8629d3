"""From text to contextual hashes: tokens, positions and checks. `embedding` computes them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from bitarray import frozenbitarray

from flyvec.embedding.contexts import hash_known, hash_unknown, rows_around
from flyvec.embedding.data import Model
from flyvec.embedding.spelling.folding import fold
from flyvec.embedding.windows import hash_windows
from flyvec.errors import QueryError, UnknownWordError
from flyvec.numeric.arrays import Codes, Ids, Ints, offsets_of
from flyvec.numeric.bits import to_bitarray
from flyvec.queries import lexicon
from flyvec.queries.dense import synapses_of
from flyvec.queries.lexicon import Sentence
from flyvec.queries.sentences import spelling_features
from flyvec.runtime.checks import flag, real_number, whole_number

#: A batch of up to this many tokens is hashed in NumPy, so that it never waits for the compiler.
#: The two ways may round differently, so the choice must not depend on whether kernels are loaded.
_SMALL_BATCH = 2000


class HashedWords(NamedTuple):
    """Many sentences' known words. Sentence i has the entries `offsets[i] : offsets[i + 1]`."""

    #: Each word's row in the vocabulary.
    rows: Ids
    #: Each word's contextual hash, packed.
    packed: Codes
    offsets: Ints


def hash_in_context(
    model: Model, sentence: Sentence, target: int | str, weight: float | None, window: int | None
) -> frozenbitarray:
    weight, window = _options(model, weight, window)
    tokens, position = _locate(model, sentence, target)
    rows = lexicon.rows(model, tokens)
    around = rows_around(rows, position, window)
    if rows[position] >= 0:
        return to_bitarray(hash_known(model, rows[position], around, weight), model.units)
    spelled = lexicon.spelling(model, tokens[position])
    if (code := hash_unknown(model, spelled, around, weight)) is None:
        raise UnknownWordError(
            f"{tokens[position]!r:.200} is not in the vocabulary, and neither its spelling nor its "
            "context tells anything; pass a sentence with known words around it"
        )
    return to_bitarray(code, model.units)


def hash_words(
    model: Model, sentence: Sentence, weight: float | None, window: int | None
) -> list[tuple[str, frozenbitarray]]:
    weight, window = _options(model, weight, window)
    tokens, rows, offsets = lexicon.flattened(model, [lexicon.tokens(model, sentence)])
    known = np.flatnonzero(rows >= 0).tolist()
    codes = hash_windows(model, rows, offsets, weight, window, None, compiled=False)
    hashes = (to_bitarray(code, model.units) for code in codes)
    return [(tokens[position], bits) for position, bits in zip(known, hashes, strict=True)]


def hash_words_batch(
    model: Model,
    sentences: Iterable[Sentence],
    weight: float | None,
    window: int | None,
    workers: int | None,
) -> HashedWords:
    if isinstance(sentences, str):
        raise QueryError("hash_words_batch takes a list of sentences; for one, use hash_words")
    weight, window = _options(model, weight, window)
    _, rows, offsets = lexicon.flattened(model, list(lexicon.token_lists(model, sentences)))
    compiled = len(rows) > _SMALL_BATCH
    codes = hash_windows(model, rows, offsets, weight, window, workers, compiled)
    return HashedWords(rows[rows >= 0], codes, offsets_of(rows >= 0)[offsets])


def hash_unseen(model: Model, word: str, correct: bool = False) -> frozenbitarray:
    synapses_of(model, "hash_unseen")
    if not isinstance(word, str):
        raise QueryError(f"the word is {word!r:.60}; pass a string")
    if flag("correct", correct) and (row := spelling_features(model).words.meant(fold(word))) >= 0:
        return to_bitarray(model.codes[row], model.units)
    if (code := hash_unknown(model, lexicon.written(model.splitter, word))) is None:
        raise UnknownWordError(
            f"{word!r:.200} shares no part of its spelling with a known word (tokens with digits "
            "never do); use hash_in_context, or train on text that has it"
        )
    return to_bitarray(code, model.units)


def _options(model: Model, weight: float | None, window: int | None) -> tuple[float, int]:
    """The context's weight and window, checked, with the model's defaults."""
    synapses_of(model, "a contextual hash")
    formulas = model.formulas
    weight = formulas.context_weight if weight is None else weight
    window = formulas.context_window if window is None else window
    return (
        real_number("context_weight", weight, most=1e6, error=QueryError),
        min(whole_number("window", window, 0, error=QueryError), 1 << 40),
    )


def _locate(model: Model, sentence: Sentence, target: int | str) -> tuple[list[str], int]:
    """The sentence's tokens, and the position of the target among them."""
    tokens = lexicon.tokens(model, sentence)
    if isinstance(target, int | np.integer) and -len(tokens) <= target < len(tokens):
        return tokens, int(target) % len(tokens)
    if isinstance(target, str):
        splitter = model.splitter
        row = lexicon.find(model.rows, splitter, target)
        if row < 0 and splitter.name is None and isinstance(sentence, str):
            target = " ".join(lexicon.tokenize(model, target))
            row = lexicon.find(model.rows, splitter, target)
        # A word may be hidden in a phrase of the text, and a phrase may come as several tokens.
        if isinstance(sentence, str) and splitter.phrases:
            other = lexicon.tokenize(model, sentence, phrases=False)
        else:
            other = splitter.joined(tokens)
        for split in (tokens, other):
            if row >= 0:
                places = np.flatnonzero(lexicon.rows(model, split) == row).tolist()
            else:
                places = lexicon.places_of_unknown(model, target, split)
            if places:
                return split, places[0]
        if row < 0:
            raise lexicon.missing(model, target)
    raise QueryError(
        f"the target {target!r:.60} is not in the sentence {tokens!r:.200}; "
        "pass one of its tokens, or a position among them"
    )
