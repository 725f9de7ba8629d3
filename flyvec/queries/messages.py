"""Telling users about their words: the error for an unknown one, and warnings."""

import difflib
import inspect
import warnings
from typing import Any

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.corpus.word_rules import fold
from flyvec.errors import UnknownWordError


class MissingWord(UnknownWordError):
    """Works out its advice only when shown, so that catching it costs nothing."""

    def __init__(self, word: object, words: list[Any], tokenizer: Tokenizer | None = None) -> None:
        super().__init__(f"{word!r:.200} is not in the vocabulary")
        self.word, self._words, self._tokenizer = word, words, tokenizer

    def __str__(self) -> str:
        if not isinstance(self.word, str):
            return f"{self.args[0]}; pass a key of index_to_key, or a row below {len(self._words)}"
        if self._tokenizer and (remedy := self._tokenizer.remedy(self.word)):
            return f"{self.args[0]}: {remedy}"
        if near := _near_spellings(self.word, [w for w in self._words if isinstance(w, str)]):
            return f"{self.args[0]}; did you mean {' or '.join(map(repr, near))}?"
        unseen = ", or go by its spelling with hash_unseen(word) (flyvec similar --unseen)"
        return f"{self.args[0]}; test with `word in wv`{unseen if self._tokenizer else ''}"

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownWordError, (str(self),)


# Tracebacks should show the name that users can catch.
MissingWord.__name__ = MissingWord.__qualname__ = UnknownWordError.__name__
MissingWord.__module__ = UnknownWordError.__module__


def _near_spellings(word: str, words: list[str]) -> list[str]:
    word = fold(word[:100])
    alike = {fold(known): known for known in reversed(words) if abs(len(known) - len(word)) <= 2}

    def likeness(known: str) -> float:
        matcher = difflib.SequenceMatcher(None, known, word)
        return matcher.ratio() + matcher.quick_ratio()  # The second forgives swapped letters.

    close = difflib.get_close_matches(word, alike, n=20, cutoff=0.65)
    return [alike[known] for known in sorted(close, key=likeness, reverse=True)[:3]]


def warn_caller(message: str) -> None:
    """Warn, and point at the nearest line outside flyvec, however deep the query is."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("flyvec."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
