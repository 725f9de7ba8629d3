"""Finding words in a vocabulary, and splitting text into its words."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from flyvec.corpus.texts import each_text
from flyvec.corpus.tokenizer import FUNCTION, Tokenizer
from flyvec.corpus.word_rules import normalized
from flyvec.errors import QueryError, UnknownWordError
from flyvec.numeric.arrays import Ids, Ints, offsets_of
from flyvec.queries.messages import MissingWord, warn_caller

#: Text, or its tokens.
Sentence = str | Iterable[str]

_WORDS = Tokenizer("words")
#: Tokens that every named tokenizer leaves as they are.
_PLAIN = re.compile("[a-z0-9]+")


class Lexicon:
    """Words, the most frequent first. A key is tried as it is, and then as tokenised."""

    def __init__(
        self,
        words: list[str],
        counts: Ints | None,
        tokenizer: Tokenizer | str | None,
        rows: dict[str, int] | None = None,
    ) -> None:
        self.index_to_key = words
        self.key_to_index = rows or dict(zip(words, range(len(words)), strict=True))
        self._counts, self._given = counts, Tokenizer.of(tokenizer)
        self.tokenizer = self._given.name
        self._warned_of_dropping = False

    @cached_property
    def splitter(self) -> Tokenizer:
        """The tokenizer, without the phrases that have no hash, so that their words still count."""
        return self._given.within(self.index_to_key)

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        return self.find(key) >= 0

    def has_index_for(self, key: object) -> bool:
        """Whether `key` is a known word, or a row."""
        return key in self

    def find(self, key: object) -> int:
        """The row of a word, or -1, without a warning."""
        if isinstance(key, str):
            if (row := self.key_to_index.get(key)) is not None:
                return row
            token = self.splitter.key(key)
            if token is None and " " in key and self.tokenizer not in (None, FUNCTION):
                # A phrase that was learned under `freeze` has a hash, but is not joined in text.
                token = "_".join(self.splitter.words(key))
            return -1 if token is None else self.key_to_index.get(token, -1)
        return int(key) if isinstance(key, int | np.integer) and 0 <= key < len(self) else -1

    def get_index(self, key: str | int, default: int | None = None) -> int:
        """The row of a word. Without a `default`, an unknown word is a `KeyError`."""
        if isinstance(key, str) and (exact := self.key_to_index.get(key)) is not None:
            return exact
        if (row := self.find(key)) < 0:
            if default is None:
                raise self.missing(key)
            return default
        if isinstance(key, str) and (lost := self.splitter.lost(key)):
            remedy = self.splitter.remedy(key) or f"the tokenizer drops {lost!r:.60}"
            warn_caller(f"{key!r:.60} is taken as {self.index_to_key[row]!r:.60}: {remedy}")
        return row

    def missing(self, key: object) -> UnknownWordError:
        """The error for a key that is not in the vocabulary."""
        if isinstance(key, str):
            return MissingWord(key, self.index_to_key, self._given)
        return UnknownWordError(
            f"{key!r:.60} is not a word; pass a string, or a row below {len(self)}"
        )

    def get_vecattr(self, key: str | int, attr: str) -> int:
        """How often training saw a word: `wv.get_vecattr("cat", "count")`."""
        if attr != "count":
            raise QueryError(f"words have no attribute {attr!r}; ask for 'count'")
        if self._counts is None:
            raise QueryError(
                "this model was imported without counts; get_index gives a word's rank"
            )
        return int(self._counts[self.get_index(key)])

    def tokenize(self, text: str, phrases: bool = True) -> list[str]:
        """Split `text` as the training text was split, or else at white space."""
        if self.tokenizer is not None:
            return self.splitter.split(text) if phrases else self.splitter.words(text)
        tokens = [t if t in self.key_to_index else self._known_form(t) for t in text.split()]
        return self.splitter.joined(tokens) if phrases else tokens

    def tokens(self, sentence: Sentence, joined: bool = False) -> list[str]:
        """The tokens of text, or a checked list of tokens, with its phrases `joined` if asked."""
        if isinstance(sentence, str):
            return self.tokenize(sentence)
        try:
            tokens = list(sentence)
            "".join(tokens)  # The fastest test that all are strings.
        except TypeError:
            raise QueryError(
                f"the sentence is {sentence!r:.60}; pass text, or a list of strings"
            ) from None
        return self.splitter.joined(tokens) if joined else tokens

    def token_lists(self, sentences: Any) -> Iterator[list[str]]:
        """`tokens` of each row of `sentences`, as it is read. A missing text has none."""
        texts = each_text(sentences, self.key_to_index, QueryError)
        return ([] if text is None else self.tokens(text) for text in texts)

    def rows(self, tokens: list[str]) -> Ids:
        """Each token's row, or -1. An unknown possessive term has the row of its stem."""
        exact = map(self.key_to_index.get, tokens, itertools.repeat(-1))
        rows = np.fromiter(exact, dtype=np.int32, count=len(tokens))
        if self.tokenizer is not None:
            unknown = np.flatnonzero(rows < 0)
            others = list(map(tokens.__getitem__, unknown.tolist()))
            retried = set(others)
            if self.tokenizer != FUNCTION:
                retried = set(itertools.filterfalse(_PLAIN.fullmatch, retried))
            if found := {token: self._find_in_text(token) for token in retried}:
                rows[unknown] = list(map(found.get, others, itertools.repeat(-1)))
        return rows

    def flattened(self, token_lists: list[list[str]]) -> tuple[list[str], Ids, Ints]:
        """Many sentences' tokens end to end, their rows, and where each sentence starts."""
        tokens = list(itertools.chain.from_iterable(token_lists))
        return tokens, self.rows(tokens), offsets_of(list(map(len, token_lists)))

    def spelling(self, token: str) -> str:
        """`token` as the tokenizer writes it, known or not. Empty if it is no word at all."""
        if self.tokenizer == FUNCTION:
            return self.splitter.key(token) or token
        return " ".join(self.splitter.split(token))

    def places_of_unknown(self, word: str, tokens: list[str]) -> list[int]:
        """Where the unknown `word` stands among `tokens`."""
        if self.tokenizer is None:
            return [at for at, token in enumerate(tokens) if word in (token, _bare(token))]
        spelling = self.spelling(word)
        return [at for at, token in enumerate(tokens) if self.spelling(token) == spelling]

    def _find_in_text(self, token: str) -> int:
        if (row := self.find(token)) < 0 and self.tokenizer == "terms":
            return self.key_to_index.get(self.spelling(token).removesuffix("'s"), -1)
        return row

    def _known_form(self, piece: str) -> str:
        """`piece` in lower case or without the punctuation around it, if that is a known word.

        This serves a model without a tokenizer, so a piece is never split further.
        """
        bare = _bare(piece)
        for form in (piece.lower(), bare, normalized("NFC", bare.lower())):
            if form and form in self.key_to_index:
                return form
        if not self._warned_of_dropping and self.key_to_index.keys() & _WORDS.split(piece):
            self._warned_of_dropping = True
            warn_caller(
                f"this model has no tokenizer, so pieces of text such as {piece!r:.60} are unknown "
                "though they hold known words; pass lists of tokens, or name the tokenizer, as in "
                'KeyedHashes.load(path, tokenizer="words")'
            )
        return piece


def _bare(piece: str) -> str:
    """`piece` without the punctuation and symbols around it."""
    return piece.strip("".join(c for c in set(piece) if unicodedata.category(c)[0] not in "LNM"))
