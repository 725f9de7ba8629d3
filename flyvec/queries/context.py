"""Hashing new text: words in their context, and words that the model lacks."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from bitarray import frozenbitarray

from flyvec.errors import QueryError, UnknownWordError
from flyvec.numeric.arrays import Codes, Ids, Ints, offsets_of
from flyvec.numeric.bits import to_bitarray, top_k
from flyvec.queries.lexicon import Sentence
from flyvec.queries.lookup import Lookup
from flyvec.runtime.checks import real_number, whole_number

_MOST_WORDS_WITHOUT_KERNELS = 2000


class HashedWords(NamedTuple):
    """Many sentences' known words. Sentence i has the entries `offsets[i] : offsets[i + 1]`."""

    #: Each word's row in the vocabulary.
    rows: Ids
    #: Each word's contextual hash, packed.
    packed: Codes
    offsets: Ints


def hash_in_context(
    lookup: Lookup, sentence: Sentence, target: int | str, weight: float | None, window: int | None
) -> frozenbitarray:
    options = _options(lookup, weight, window)
    tokens = lookup.lexicon.tokens(sentence)
    rows = lookup.lexicon.rows(tokens)
    position = _position(lookup, tokens, rows, target)
    lookup.lexicon.get_index(tokens[position])  # Raises if the target is unknown.
    return to_bitarray(_hash_at(lookup, rows, position, *options), lookup.model.units)


def hash_words(
    lookup: Lookup, sentence: Sentence, weight: float | None, window: int | None
) -> list[tuple[str, frozenbitarray]]:
    options = _options(lookup, weight, window)
    tokens = lookup.lexicon.tokens(sentence)
    rows = lookup.lexicon.rows(tokens)
    known = np.flatnonzero(rows >= 0).tolist()
    codes: Iterable[Codes]
    if len(known) > _MOST_WORDS_WITHOUT_KERNELS or lookup.context_warmup.use_kernels():
        from flyvec.model.windows import hash_windows

        codes = hash_windows(lookup.model, rows, offsets_of([len(rows)]), *options, workers=None)
    else:
        codes = (_hash_at(lookup, rows, position, *options) for position in known)
    hashes = (to_bitarray(code, lookup.model.units) for code in codes)
    return [(tokens[position], bits) for position, bits in zip(known, hashes, strict=True)]


def hash_words_batch(
    lookup: Lookup,
    sentences: Iterable[Sentence],
    weight: float | None,
    window: int | None,
    workers: int | None,
) -> HashedWords:
    from flyvec.model.windows import hash_windows

    if isinstance(sentences, str):
        raise QueryError("hash_words_batch takes a list of sentences; for one, use hash_words")
    options = _options(lookup, weight, window)
    token_lists = list(map(lookup.lexicon.tokens, sentences))
    rows = lookup.lexicon.rows(list(itertools.chain.from_iterable(token_lists)))
    offsets = offsets_of(list(map(len, token_lists)))
    codes = hash_windows(lookup.model, rows, offsets, *options, workers=workers)
    return HashedWords(rows[rows >= 0], codes, offsets_of(rows >= 0)[offsets])


def hash_unseen(lookup: Lookup, word: str) -> frozenbitarray:
    lexicon, model = lookup.lexicon, lookup.model
    if word in lexicon:
        return to_bitarray(model.codes[lexicon.get_index(word)], model.units)
    synapses = lookup.synapses("hash_unseen")
    tokens = lexicon.tokens([word])
    if len(normalised := lexicon.tokenize(word)) == 1:
        tokens = normalised
    rows, shares = lookup.subwords.relatives(tokens[0])
    if not len(rows):
        raise UnknownWordError(
            f"{word!r} shares no part of its spelling with a known word (tokens with digits "
            "never do); skip it, or train on text that has it"
        )
    return to_bitarray(top_k(shares @ synapses.activity(rows), model.hash_length), model.units)


def _options(lookup: Lookup, weight: float | None, window: int | None) -> tuple[float, int]:
    """The context's weight and window, checked, with the model's defaults."""
    synapses = lookup.synapses("a contextual hash")
    weight = synapses.context_weight if weight is None else weight
    window = synapses.context_window if window is None else window
    return (
        real_number("context_weight", weight, most=1e6, error=QueryError),
        min(whole_number("window", window, 0, error=QueryError), 1 << 40),
    )


def _position(lookup: Lookup, tokens: list[str], rows: Ids, target: int | str) -> int:
    if isinstance(target, str):
        if len(places := np.flatnonzero(rows == lookup.lexicon.get_index(target))):
            return int(places[0])
    elif isinstance(target, int | np.integer) and -len(tokens) <= target < len(tokens):
        return int(target) % len(tokens)
    raise QueryError(
        f"the target {target!r} is not in the sentence {tokens!r:.200}; "
        "pass one of its tokens, or a position among them"
    )


def _hash_at(lookup: Lookup, rows: Ids, position: int, weight: float, window: int) -> Codes:
    synapses = lookup.synapses("a contextual hash")
    before, after = rows[max(position - window, 0) : position], rows[position + 1 :][:window]
    around = np.concatenate([before, after])
    around = around[around >= 0]
    if not len(around) or not weight:
        return lookup.model.codes[rows[position]]  # type: ignore[no-any-return]
    context = synapses.context_of(rows[position], around)
    activity = synapses.activity(rows[position : position + 1], context[None], weight)
    return top_k(activity[0], lookup.model.hash_length)
