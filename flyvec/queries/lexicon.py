"""Finding words in a vocabulary."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from flyvec.corpus.tokenizer import tokenize
from flyvec.errors import NotTrainedError, QueryError, UnknownWordError
from flyvec.numeric.arrays import Ids, Ints
from flyvec.queries.misspelling import Misspelling

#: Text, or its tokens.
Sentence = str | Iterable[str]


class Lexicon:
    """Words, the most frequent first. A key is tried as it is, and then as tokenised."""

    def __init__(self, words: list[str], counts: Ints | None, tokenizer: str | None) -> None:
        self.index_to_key = words
        self.key_to_index = dict(zip(words, range(len(words)), strict=True))
        self.tokenizer = tokenizer
        self._counts = counts

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        return self._find(key) is not None

    def has_index_for(self, key: object) -> bool:
        return key in self

    def get_index(self, key: str | int, default: int | None = None) -> int:
        """The row of a word. Without a `default`, an unknown word is a `KeyError`."""
        if (row := self._find(key)) is not None:
            return row
        if default is not None:
            return default
        if isinstance(key, str):
            raise Misspelling(key, self.index_to_key)
        raise UnknownWordError(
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

    def tokenize(self, text: str) -> list[str]:
        """Split `text` as the training text was split, or else at white space."""
        return text.split() if self.tokenizer is None else tokenize(text, self.tokenizer)

    def tokens(self, sentence: Sentence) -> list[str]:
        """The tokens of text, or a checked list of tokens."""
        if isinstance(sentence, str):
            return self.tokenize(sentence)
        try:
            tokens = list(sentence)
            "".join(tokens)  # The fastest test that all are strings.
        except TypeError:
            raise QueryError(
                f"the sentence is {sentence!r:.60}; pass text, or a list of strings"
            ) from None
        return tokens

    def rows(self, tokens: list[str]) -> Ids:
        """Each token's row, or -1."""
        exact = map(self.key_to_index.get, tokens, itertools.repeat(-1))
        rows = np.fromiter(exact, dtype=np.int32, count=len(tokens))
        for position in np.flatnonzero(rows < 0).tolist() if self.tokenizer else ():
            rows[position] = self.get_index(tokens[position], -1)
        return rows

    def _find(self, key: object) -> int | None:
        if isinstance(key, str):
            row = self.key_to_index.get(key)
            if row is None and self.tokenizer and len(tokens := self.tokenize(key)) == 1:
                return self.key_to_index.get(tokens[0])
            return row
        is_row = isinstance(key, int | np.integer) and 0 <= key < len(self)
        return int(key) if is_row else None  # type: ignore[call-overload]


class UntrainedLexicon(Lexicon):
    """`model.wv` between `build_vocab` and `train`: it has words, and no hashes yet."""

    def __getitem__(self, key: object) -> Any:
        raise NotTrainedError("the model has words but no hashes yet; call train(sentences)")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]
