"""The error for a word that is not in the vocabulary."""

import difflib
from typing import Any

from flyvec.errors import UnknownWordError


class Misspelling(UnknownWordError):
    """Looks for near spellings only when shown, so that catching it costs nothing."""

    def __init__(self, word: str, words: list[str]) -> None:
        super().__init__(f"{word!r} is not in the vocabulary")
        self.word, self._words = word, words

    def __str__(self) -> str:
        word = self.word.casefold()[:100]
        alike = {}
        for known in reversed(self._words):
            if abs(len(known) - len(word)) <= 2:
                alike[known.casefold()] = known

        def likeness(known: str) -> float:
            matcher = difflib.SequenceMatcher(None, known, word)
            return matcher.ratio() + matcher.quick_ratio()  # The second forgives swapped letters.

        close = difflib.get_close_matches(word, alike, n=20, cutoff=0.65)
        near = sorted(close, key=likeness, reverse=True)[:3]
        if not near:
            return (
                f"{self.args[0]}; test with `word in wv`, or go by its spelling with "
                "hash_unseen(word) (flyvec similar --unseen)"
            )
        return f"{self.args[0]}; did you mean {' or '.join(repr(alike[w]) for w in near)}?"

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownWordError, (str(self),)


# Tracebacks should show the name that users can catch.
Misspelling.__name__ = Misspelling.__qualname__ = UnknownWordError.__name__
Misspelling.__module__ = UnknownWordError.__module__
