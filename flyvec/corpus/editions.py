"""The released ways of splitting text. A model keeps the one that made its vocabulary.

A file names its edition by number, as `word_rules`.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from flyvec.corpus import word_rules
from flyvec.corpus.word_rules import Rule


class UnicodeWords:
    """Edition 2: a rule of `word_rules`, as it stands. The other editions differ from this one."""

    number = 2
    #: Finds the marks that no phrase crosses, if there are any.
    full_stop: re.Pattern[str] | None = None
    #: Whether `respell` may change a token.
    respells = False

    def stripped(self, text: str) -> str:
        """`text` without what is not text, in any script."""
        return text

    def spaced(self, text: str, rule: Rule) -> str:
        """`stripped` text, rewritten so that white space alone parts its tokens."""
        return rule(text, str)

    def respell(self, tokens: list[str]) -> list[str]:
        """The tokens of `spaced` text, as the model's vocabulary spells them."""
        return tokens


class KnownSpellings(UnicodeWords):
    """Edition 1 of "words" cut at soft hyphens and kept stray marks, and its vocabularies show it.

    Their words are split as they were then, and all others as in edition 2.
    """

    number, respells = 1, True

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words

    def spaced(self, text: str, rule: Rule) -> str:
        new = rule(text, str)
        if text.isascii() or new == (old := word_rules.words_of_version_1(text)):
            return new
        if re.search(r"\s", text):
            return re.sub(r"\S+|\s", lambda piece: self.spaced(piece[0], rule), text)
        known = self._known
        has_old_spelling = any(w in known and rule(w, str).strip() != w for w in old.split())
        only_old_is_known = set(old.split()) <= known and not set(new.split()) <= known
        return old if has_old_spelling or only_old_is_known else new

    def respell(self, tokens: list[str]) -> list[str]:
        return list(map(self.respelled.get, tokens, tokens)) if self.respelled else tokens

    @cached_property
    def respelled(self) -> dict[str, str]:
        # Edition 1 lowered İ to an i with a second dot.
        pairs = ((word_rules.words(word), word) for word in self._words if "i\u0307" in word)
        return {new: old for new, old in pairs if new not in self._known}

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self._words)


class CompatibilityForms(UnicodeWords):
    """Edition 3: no escape sequences, compatibility forms, and no phrase across a full stop."""

    number = 3
    full_stop = word_rules.FULL_STOP

    def stripped(self, text: str) -> str:
        return word_rules.without_escapes(text)

    def spaced(self, text: str, rule: Rule) -> str:
        return rule(text, word_rules.compatible)


class KnownCase(CompatibilityForms):
    """Edition 3 of "cased": a token that the vocabulary has only in another case takes that one."""

    respells = True

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words

    def respell(self, tokens: list[str]) -> list[str]:
        known, by_lower_case = self._forms
        return [t if t in known else by_lower_case.get(t.lower(), t) for t in tokens]

    @cached_property
    def _forms(self) -> tuple[set[str], dict[str, str]]:
        return set(self._words), {word.lower(): word for word in reversed(self._words)}


def edition_of(name: str | None, number: int, words: Sequence[str] = ()) -> UnicodeWords:
    """Edition `number` of the tokenizer `name`, for a model of `words`.

    Text that comes split, or that a function splits, has only ever been read in one way.
    """
    if name == "cased":
        return KnownCase(words)
    if number == 3 and name in ("prose", "words", "terms", "icu"):
        return CompatibilityForms()
    return KnownSpellings(words) if (name, number) == ("words", 1) else UnicodeWords()


NEWEST = CompatibilityForms.number
