"""From text to contextual hashes: tokens, positions and checks. `embedding` computes them."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from bitarray import frozenbitarray

from flyvec.embedding.contexts import hash_known, hash_unknown, rows_around
from flyvec.embedding.windows import hash_windows
from flyvec.errors import QueryError, UnknownWordError
from flyvec.numeric.arrays import Codes, Ids, Ints, offsets_of
from flyvec.numeric.bits import to_bitarray
from flyvec.queries import lexicon
from flyvec.queries.dense import synapses_of
from flyvec.queries.hashes import Hashes
from flyvec.queries.lexicon import Sentence
from flyvec.queries.misspellings import meant
from flyvec.runtime.checks import real_number, whole_number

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


class Contexts(Hashes):
    """Adds the hashes of words in their sentences, and of unseen words."""

    def tokenize(self, text: str) -> list[str]:
        """Split text as every query of this model does.

        Args:
            text: Any text.

        Returns:
            Its tokens, known or not.
        """
        return lexicon.tokenize(self.model, text)

    def hash_in_context(
        self,
        sentence: Sentence,
        target: int | str,
        context_weight: float | None = None,
        window: int | None = None,
    ) -> frozenbitarray:
        """Hash one word as a sentence uses it.

        >>> bank = wv.hash_in_context("the bank of the river", "bank")
        >>> wv.overlap(bank, "river") > wv.overlap("bank", "river")
        True

        Args:
            sentence: Text, or its tokens.
            target: A position among the tokens, or a word, whose first use is taken.
            context_weight: How much the context counts beside the word. The model's default suits
                comparing different words; several times as much suits telling senses apart.
            window: How many tokens on each side are context. By default, the model's.

        Returns:
            The hash. With no known word in the context, it is the word's own. An unknown target is
            hashed by its context and spelling.

        Raises:
            QueryError: If the target is not in the sentence, or the model has hashes alone.
            UnknownWordError: If the target is unknown and nothing tells of it.
        """
        model, (weight, window) = self.model, self._options(context_weight, window)
        tokens, position = self._locate(sentence, target)
        rows = lexicon.rows(model, tokens)
        around, row = rows_around(rows, position, window), rows[position]
        if row >= 0 or (row := meant(model, tokens[position])) >= 0:
            return to_bitarray(hash_known(model, row, around, weight), self.units)
        spelled = lexicon.spelling(model, tokens[position])
        if (code := hash_unknown(model, spelled, around, weight)) is None:
            raise UnknownWordError(
                f"{tokens[position]!r:.200} is not in the vocabulary, and neither its spelling nor "
                "its context tells anything; pass a sentence with known words around it"
            )
        return to_bitarray(code, self.units)

    def hash_words(
        self, sentence: Sentence, context_weight: float | None = None, window: int | None = None
    ) -> list[tuple[str, frozenbitarray]]:
        """Hash each known word of a sentence in its context.

        >>> [(word, bits.count()) for word, bits in wv.hash_words("Cats zzzqx sleep")]
        [('cats', 64), ('sleep', 64)]

        Args:
            sentence: Text, or its tokens.
            context_weight: As in `hash_in_context`.
            window: As in `hash_in_context`.

        Returns:
            (token, hash) pairs, in the sentence's order.

        Raises:
            QueryError: If an argument is malformed, or the model has hashes alone.
        """
        model, options = self.model, self._options(context_weight, window)
        tokens, rows, offsets = lexicon.flattened(model, [lexicon.tokens(model, sentence)])
        codes = hash_windows(model, rows, offsets, *options, None, compiled=False)
        known = zip(itertools.compress(tokens, rows >= 0), codes, strict=True)
        return [(token, to_bitarray(code, self.units)) for token, code in known]

    def hash_words_batch(
        self,
        sentences: Iterable[Sentence],
        context_weight: float | None = None,
        window: int | None = None,
        *,
        workers: int | None = None,
    ) -> HashedWords:
        """Hash each known word of many sentences in its context.

        >>> wv.hash_words_batch(["cats sleep", "dogs bark loudly"]).offsets
        array([0, 2, 5])

        Args:
            sentences: Texts, or lists of tokens.
            context_weight: As in `hash_in_context`.
            window: As in `hash_in_context`.
            workers: How many threads hash. By default, one for each core.

        Returns:
            Flat arrays: the words' `rows` in the vocabulary and their `packed` hashes. Sentence i
            has the entries from `offsets[i]` to `offsets[i + 1]`.

        Raises:
            QueryError: If an argument is malformed, or the model has hashes alone.
        """
        if isinstance(sentences, str):
            raise QueryError("hash_words_batch takes a list of sentences; for one, use hash_words")
        model, options = self.model, self._options(context_weight, window)
        _, rows, offsets = lexicon.flattened(model, list(lexicon.token_lists(model, sentences)))
        codes = hash_windows(model, rows, offsets, *options, workers, len(rows) > _SMALL_BATCH)
        return HashedWords(rows[rows >= 0], codes, offsets_of(rows >= 0)[offsets])

    def hash_unseen(self, word: str, *, correct: bool | None = None) -> frozenbitarray:
        """Hash any word: as the word that it misspells, or by the known words that share its parts.

        >>> "volcano" in dict(wv.most_similar(wv.hash_unseen("volcanoish")))
        True

        Args:
            word: A word. A known one gets its own hash.
            correct: Whether a word within about two slips of a known one gets the hash of that.
                Any other goes by character n-grams. By default it does if a slip is likelier than
                a new form or compound, and never in a model from before flyvec 0.3.

        Returns:
            The hash.

        Raises:
            QueryError: If the model has hashes alone.
            UnknownWordError: If no known word shares an n-gram with it.
        """
        if word in self:
            return self.get_hash(word)
        synapses_of(self.model, "hash_unseen")
        if not isinstance(word, str):
            raise QueryError(f"the word is {word!r:.60}; pass a string")
        if (row := meant(self.model, word, correct)) >= 0:
            return self.get_hash(row)
        if (code := hash_unknown(self.model, lexicon.written(self.model.splitter, word))) is None:
            raise UnknownWordError(
                f"{word!r:.200} shares no part of its spelling with a known word (tokens with "
                "digits never do); use hash_in_context, or train on text that has it"
            )
        return to_bitarray(code, self.units)

    def _options(self, weight: float | None, window: int | None) -> tuple[float, int]:
        """The context's weight and window, checked, with the model's defaults."""
        synapses_of(self.model, "a contextual hash")
        weight = self.model.formulas.context_weight if weight is None else weight
        window = self.model.formulas.context_window if window is None else window
        weight = real_number("context_weight", weight, most=1e6, error=QueryError)
        return weight, min(whole_number("window", window, 0, error=QueryError), 1 << 40)

    def _locate(self, sentence: Sentence, target: int | str) -> tuple[list[str], int]:
        """The sentence's tokens, and the position of the target among them."""
        model, tokens = self.model, lexicon.tokens(self.model, sentence)
        if isinstance(target, int | np.integer) and -len(tokens) <= target < len(tokens):
            return tokens, int(target) % len(tokens)
        if isinstance(target, str):
            if self.tokenizer is None and isinstance(sentence, str) and target not in self:
                target = " ".join(self.tokenize(target))
            # A word may be hidden in a phrase of the text, and a phrase may come as several tokens.
            if isinstance(sentence, str) and model.splitter.phrases:
                other = lexicon.tokenize(model, sentence, phrases=False)
            else:
                other = model.splitter.joined(tokens)
            for split in (tokens, other):
                if places := lexicon.places(model, target, split):
                    return split, places[0]
            self.get_index(target)  # An unknown word has an error of its own.
        raise QueryError(
            f"the target {target!r:.60} is not in the sentence {tokens!r:.200}; "
            "pass one of its tokens, or a position among them"
        )
