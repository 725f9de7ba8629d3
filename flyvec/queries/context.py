"""Hashing new text: words in their context, and words that the model lacks."""

import itertools
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from bitarray import frozenbitarray

from flyvec.errors import QueryError, UnknownWordError
from flyvec.model.data import Model
from flyvec.model.subwords import Subwords
from flyvec.numeric.arrays import Codes, Ids, Ints, offsets_of
from flyvec.numeric.bits import to_bitarray, top_k
from flyvec.queries.lexicon import Sentence
from flyvec.queries.lookup import Lookup
from flyvec.runtime.checks import real_number, whole_number
from flyvec.runtime.warmup import Warmup

_MOST_WORDS_WITHOUT_KERNELS = 2000


class HashedWords(NamedTuple):
    """Many sentences' known words. Sentence i has the entries `offsets[i] : offsets[i + 1]`."""

    #: Each word's row in the vocabulary.
    rows: Ids
    #: Each word's contextual hash, packed.
    packed: Codes
    offsets: Ints


class ContextHashing(Lookup):
    """Hashes that are computed from the weights."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._warmup = Warmup()

    def hash_in_context(
        self,
        sentence: Sentence,
        target: int | str,
        context_weight: float | None = None,
        window: int | None = None,
    ) -> frozenbitarray:
        """The hash of the word at position `target`, or of the first `target`, in `sentence`.

        The context is `window` tokens on each side; with none known, this is the static hash.

        >>> bank = wv.hash_in_context("the bank of the river", "bank")
        >>> wv.overlap(bank, "river") > wv.overlap("bank", "river")
        True
        """
        options = self._context_options(context_weight, window)
        tokens = self._tokens(sentence)
        rows = self._rows(tokens)
        position = self._position(tokens, rows, target)
        self.get_index(tokens[position])  # Raises if the target is unknown.
        return to_bitarray(self._hash_at(rows, position, *options), self.units)

    def hash_words(
        self, sentence: Sentence, context_weight: float | None = None, window: int | None = None
    ) -> list[tuple[str, frozenbitarray]]:
        """Each known word of `sentence`, with its hash in that context.

        >>> [(word, bits.count()) for word, bits in wv.hash_words("Cats zzzqx sleep")]
        [('cats', 64), ('sleep', 64)]
        """
        options = self._context_options(context_weight, window)
        tokens = self._tokens(sentence)
        rows = self._rows(tokens)
        known = np.flatnonzero(rows >= 0).tolist()
        codes: Iterable[Codes]
        if len(known) > _MOST_WORDS_WITHOUT_KERNELS or self._warmup.use_kernels():
            from flyvec.model.windows import hash_windows

            codes = hash_windows(self.model, rows, offsets_of([len(rows)]), *options, workers=None)
        else:
            codes = (self._hash_at(rows, position, *options) for position in known)
        hashes = (to_bitarray(code, self.units) for code in codes)
        return [(tokens[position], bits) for position, bits in zip(known, hashes, strict=True)]

    def hash_words_batch(
        self,
        sentences: Iterable[Sentence],
        context_weight: float | None = None,
        window: int | None = None,
        *,
        workers: int | None = None,
    ) -> HashedWords:
        """`hash_words` for many sentences, as flat arrays, on `workers` threads (default: all).

        >>> wv.hash_words_batch(["cats sleep", "dogs bark loudly"]).offsets
        array([0, 2, 5])
        """
        from flyvec.model.windows import hash_windows

        if isinstance(sentences, str):
            raise QueryError("hash_words_batch takes a list of sentences; for one, use hash_words")
        options = self._context_options(context_weight, window)
        token_lists = [self._tokens(sentence) for sentence in sentences]
        rows = self._rows(list(itertools.chain.from_iterable(token_lists)))
        offsets = offsets_of(list(map(len, token_lists)))
        codes = hash_windows(self.model, rows, offsets, *options, workers=workers)
        return HashedWords(rows[rows >= 0], codes, offsets_of(rows >= 0)[offsets])

    def hash_unseen(self, word: str) -> frozenbitarray:
        """A hash for `word` from the known words that share parts of its spelling.

        A known word gets its own hash.

        >>> "volcano" in dict(wv.most_similar(wv.hash_unseen("volcanoish")))
        True
        """
        if word in self:
            return self.get_hash(word)
        synapses = self._synapses("hash_unseen")
        tokens = self._tokens([word])
        if len(normalised := self.tokenize(word)) == 1:
            tokens = normalised
        rows, shares = self._subwords.relatives(tokens[0])
        if not len(rows):
            raise UnknownWordError(
                f"{word!r} shares no part of its spelling with a known word (tokens with digits "
                "never do); skip it, or train on text that has it"
            )
        return to_bitarray(top_k(shares @ synapses.activity(rows), self.hash_length), self.units)

    @cached_property
    def _subwords(self) -> Subwords:
        return Subwords(self.index_to_key, self.model.counts)

    def _context_options(self, weight: float | None, window: int | None) -> tuple[float, int]:
        synapses = self._synapses("a contextual hash")
        weight = synapses.context_weight if weight is None else weight
        window = synapses.context_window if window is None else window
        return (
            real_number("context_weight", weight, most=1e6, error=QueryError),
            min(whole_number("window", window, 0, error=QueryError), 1 << 40),
        )

    def _position(self, tokens: list[str], rows: Ids, target: int | str) -> int:
        if isinstance(target, str):
            if len(places := np.flatnonzero(rows == self.get_index(target))):
                return int(places[0])
        elif isinstance(target, int | np.integer) and -len(tokens) <= target < len(tokens):
            return int(target) % len(tokens)
        raise QueryError(
            f"the target {target!r} is not in the sentence {tokens!r:.200}; "
            "pass one of its tokens, or a position among them"
        )

    def _hash_at(self, rows: Ids, position: int, weight: float, window: int) -> Codes:
        synapses = self._synapses("a contextual hash")
        before, after = rows[max(position - window, 0) : position], rows[position + 1 :][:window]
        around = np.concatenate([before, after])
        around = around[around >= 0]
        if not len(around) or not weight:
            return self.model.codes[rows[position]]  # type: ignore[no-any-return]
        context = synapses.context_of(rows[position], around)
        activity = synapses.activity(rows[position : position + 1], context[None], weight)
        return top_k(activity[0], self.hash_length)
