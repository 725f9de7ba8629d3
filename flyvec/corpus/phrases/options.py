"""Checking users' `phrases=` and `phrase_threshold=`."""

from collections.abc import Iterable
from typing import Any

from flyvec.corpus.tokenizer import LONGEST_PHRASE, Phrase, Tokenizer
from flyvec.errors import SettingsError
from flyvec.runtime.checks import real_number

#: The NPMI that a phrase needs, unless the user sets another.
DEFAULT_THRESHOLD = 0.5

#: What users may pass as `phrases=`: whether to find them, or each as text or as its tokens.
Phrases = bool | Iterable[str | Iterable[str]] | None


def checked_phrases(phrases: Any, threshold: Any = None) -> bool | tuple[str | Phrase, ...]:
    """`phrases` as a bool or a tuple, since an iterator can be read only once. Checks both."""
    if threshold is not None:
        real_number("phrase_threshold", threshold, 0, 1)
        if phrases is not True:
            raise SettingsError(
                "phrase_threshold says which phrases to find; pass phrases=True (--phrases) too"
            )
    if phrases is None or isinstance(phrases, bool):
        return bool(phrases)
    try:
        if not isinstance(phrases, str | bytes):
            listed = tuple(item if isinstance(item, str) else tuple(item) for item in phrases)
            if all(isinstance(token, str) and token for item in listed for token in item):
                return listed
    except TypeError:
        pass
    raise SettingsError(
        f'phrases is {phrases!r:.60}; pass True to find them, or a list such as ["breast cancer"]'
    )


def split_phrases(phrases: bool | Iterable[str | Phrase], tokenizer: Tokenizer) -> list[Phrase]:
    """Each of a user's `phrases` as tokens. One that is a single token needs no joining."""
    result = []
    for phrase in () if isinstance(phrases, bool) else phrases:
        tokens = list(phrase) if isinstance(phrase, tuple) else tokenizer.words(phrase)
        if len(tokens) == 1:
            tokens = list(filter(None, tokens[0].split("_")))
        if len(tokens) > LONGEST_PHRASE:
            raise SettingsError(
                f"the phrase {phrase!r:.60} has {len(tokens)} words; "
                f"pass phrases of at most {LONGEST_PHRASE}"
            )
        if len(tokens) > 1:
            result.append(tuple(tokens))
    return result
