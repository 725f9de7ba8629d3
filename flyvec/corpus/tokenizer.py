"""A model's way of splitting text: a named rule or a user's function, and its phrases."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from flyvec.corpus.editions import NEWEST, KnownCase, UnicodeWords, edition_of
from flyvec.corpus.word_rules import RULES, UNSPACED, fold, plain, unspaced_share
from flyvec.errors import QueryError, SettingsError
from flyvec.migration.pickles import restore_tokenizer
from flyvec.runtime.checks import one_of, whole_number

#: The name of a tokenizer that is a user's function.
FUNCTION = "function"
#: The most words in a phrase.
LONGEST_PHRASE = 16
#: With this share of its letters in scripts without spaces, most of a text's words are in them.
_MOSTLY_UNSPACED = 0.3

Function = Callable[[str], Iterable[str]]
#: What users may pass as `tokenizer=`.
TokenizerLike = str | Function
Phrase = tuple[str, ...]


class _Default(str):
    """A tokenizer's name that the user did not choose, so that a model's own outranks it."""


DEFAULT = _Default("prose")


def is_default(tokenizer: object) -> bool:
    """Whether `tokenizer` is `DEFAULT`, or a copy of it."""
    return isinstance(tokenizer, _Default)


@dataclass(frozen=True)
class Tokenizer:
    """Splits text as a model's training text was split.

    >>> tokenizer = Tokenizer("terms", phrases=(("breast", "cancer"),))
    >>> tokenizer.split("IL-6 in breast cancer."), tokenizer.key("Breast cancer")
    (['il-6', 'in', 'breast_cancer'], 'breast_cancer')
    """

    #: A key of `RULES`, or `FUNCTION`. None if the words came as token lists or were imported.
    name: str | None = None
    #: Runs of tokens that become one token, joined by "_".
    phrases: tuple[Phrase, ...] = field(default=(), repr=False)
    #: Never stored, so a loaded model may be without it.
    function: Function | None = field(default=None, compare=False)
    #: The way of splitting that a stored model has. None stands for the newest.
    stored_edition: UnicodeWords | None = field(default=None, compare=False, repr=False)
    #: Whether phrases will be sought in the text, so that reading must note its full stops.
    seeks_phrases: bool = field(default=False, compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle names its edition, since a later release may have a newer one."""
        return vars(self) | {"stored_edition": self.edition if self.name else None}

    __setstate__ = restore_tokenizer

    @classmethod
    def of(cls, tokenizer: "TokenizerLike | Tokenizer | None") -> "Tokenizer":
        """Check a user's `tokenizer=` argument."""
        if isinstance(tokenizer, Tokenizer):
            return tokenizer
        if callable(tokenizer):
            return cls(FUNCTION, function=tokenizer)
        if tokenizer is None or (isinstance(tokenizer, str) and tokenizer in RULES):
            return cls(tokenizer and str(tokenizer))
        raise SettingsError(
            f"tokenizer is {tokenizer!r:.60}; pass {' or '.join(map(repr, RULES))}, or a function "
            "from a text to a list of strings"
        )

    @classmethod
    def restored(
        cls, header: Mapping[str, Any], phrases: Iterable[str], words: Sequence[str]
    ) -> "Tokenizer":
        """The inverse of `stored`, for a model of `words`. Bad input is a `ValueError`."""
        name = header["tokenizer"]
        if name is not None:
            one_of("tokenizer", name, [*RULES, FUNCTION])
        number = whole_number("word_rules", header.get("word_rules", 1), most=3)
        runs: list[list[str]] = [[]]
        for token in phrases:
            runs[-1].append(token) if token else runs.append([])
        if runs.pop() or not all(2 <= len(run) <= LONGEST_PHRASE for run in runs):
            raise ValueError(f"a phrase must have 2 to {LONGEST_PHRASE} words")
        edition = None if name is None else edition_of(name, number, words)
        return cls(name, tuple(map(tuple, runs)), stored_edition=edition)

    def stored(self) -> tuple[dict[str, Any], list[str]]:
        """Entries for a file's header, and the phrases' words, with "" after each phrase."""
        header = {"tokenizer": self.name, "word_rules": self.edition.number}
        return header, [token for phrase in self.phrases for token in (*phrase, "")]

    @cached_property
    def edition(self) -> UnicodeWords:
        """The released way of splitting that this tokenizer follows."""
        return self.stored_edition or edition_of(self.name, NEWEST)

    @property
    def notes_stops(self) -> bool:
        """Whether full stops matter: there are or will be phrases, which must not cross one."""
        return self.edition.full_stop is not None and bool(self.phrases or self.seeks_phrases)

    @property
    def identity(self) -> object:
        """What a model's fingerprint takes the `repr` of."""
        if self.edition.number > 2:  # The fingerprints of earlier models do not hold the number.
            return ascii((self.name, self.phrases, self.edition.number))
        return ascii((self.name, self.phrases)) if self.phrases else self.name

    def given(self, tokenizer: "TokenizerLike | Tokenizer | None") -> "Tokenizer":
        """This stored tokenizer, completed by a user's `tokenizer=`, which must agree with it."""
        other = Tokenizer.of(tokenizer)
        if other.name is None:
            return self
        if self.name not in (None, other.name):
            own = "its function" if self.name == FUNCTION else "it or leave tokenizer= out"
            raise SettingsError(
                f"this model's text was split by the tokenizer {self.name!r}, and {other.name!r} "
                f"would give other words; pass {own}"
            )
        return replace(self, name=other.name, function=other.function)

    def for_script(self, sample: str) -> "Tokenizer":
        """This tokenizer, or "icu" if `sample` is mostly in scripts without spaces."""
        if unspaced_share(sample) < _MOSTLY_UNSPACED:
            return self
        return replace(self, name="icu", stored_edition=None)

    def knowing(self, words: Sequence[str]) -> "Tokenizer":
        """This tokenizer for a model of `words`, whose case "cased" follows."""
        return replace(self, stored_edition=KnownCase(words)) if self.name == "cased" else self

    def within(self, words: Sequence[str]) -> "Tokenizer":
        """`knowing` a vocabulary's `words`, and with only the phrases that are among them."""
        known = set(words) if self.phrases else set()
        phrases = tuple(run for run in self.phrases if "_".join(run) in known)
        return replace(self.knowing(words), phrases=phrases)

    def split(self, text: str) -> list[str]:
        """The tokens of `text`, with phrases joined. Without a name, white space parts them."""
        if not (self.phrases and self.edition.full_stop):
            return self.joined(self.words(text))
        clauses = self.edition.full_stop.split(self.edition.stripped(text))
        return [token for clause in clauses for token in self.joined(self.words(clause))]

    def words(self, text: str) -> list[str]:
        """The tokens of `text`, before phrases are joined."""
        if self.name != FUNCTION:
            edition = self.edition
            if self.name is not None:
                text = edition.spaced(edition.stripped(text), RULES[self.name])
            return edition.respell(text.split())
        if self.function is None:
            raise QueryError(
                "this model's text was split by a function, which is never stored; pass it again, "
                "as in KeyedHashes.load(path, tokenizer=function) or BioWord.load(path, "
                "tokenizer=function), or give lists of tokens"
            )
        result: Any = self.function(text)
        tokens = list(result) if isinstance(result, Iterable) else [result]
        if isinstance(result, str) or not all(isinstance(token, str) for token in tokens):
            raise SettingsError(
                f"the tokenizer returned {result!r:.60}; have it return a list of strings, "
                "as in lambda text: [token.text for token in nlp(text)]"
            )
        return [token for token in tokens if token and not token.isspace()]

    def joined(self, tokens: list[str]) -> list[str]:
        """`tokens` with each phrase as one, from the left, and the longest first."""
        if not self.phrases:
            return tokens
        result, at = [], 0
        while at < len(tokens):
            lengths = self._lengths.get(tokens[at], ())
            runs = (tuple(tokens[at : at + length]) for length in lengths)
            run = next((run for run in runs if run in self._phrase_set), (tokens[at],))
            result.append("_".join(run))
            at += len(run)
        return result

    def key(self, text: str) -> str | None:
        """The one token that `text` stands for, or None if it is not one."""
        if self.name == FUNCTION and self.function is None:
            tokens = self.joined(text.split())
        else:
            tokens = self.joined(self.words(text)) if self.name or self.phrases else [text]
        return tokens[0] if len(tokens) == 1 else None

    def remedy(self, text: str) -> str | None:
        """Advice for a key that this tokenizer splits or shortens. None if it stays whole."""
        if self.name in (None, FUNCTION) or not text.strip():
            return None
        tokens, whole = self.joined(self.words(text)), fold("_".join(plain(text).split()))
        if list(map(fold, tokens)) == [whole]:
            return None
        if self.name != "icu" and len(text.split()) == 1 and UNSPACED.search(text):
            option = 'tokenizer="icu" (--tokenizer icu)'
        elif list(map(fold, Tokenizer("terms").words(text))) == [whole]:
            option = 'tokenizer="terms" (--tokenizer terms)'
        elif len(tokens) <= 1:
            option = 'tokenizer="whitespace" or a function'
        else:
            option = f"phrases=True (--phrases), or phrases=[{text!r:.60}]"
        return (
            f"the tokenizer {self.name!r} reads {text!r:.60} as {tokens!r:.80}; "
            f"to keep it whole, train with {option}"
        )

    @cached_property
    def _phrase_set(self) -> frozenset[Phrase]:
        return frozenset(self.phrases)

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """For each word, the lengths of the phrases that it begins, the longest first."""
        lengths: dict[str, list[int]] = {}
        for length, first in sorted({(len(run), run[0]) for run in self.phrases}, reverse=True):
            lengths.setdefault(first, []).append(length)
        return lengths


def tokenize(text: str, tokenizer: TokenizerLike = DEFAULT) -> list[str]:
    """Split `text` into tokens, as training does.

    Args:
        text: The text to split.
        tokenizer: By default `"prose"`, or `"icu"` if the text is mostly Chinese, Japanese or Thai.
            `"words"` gives lower-case runs of letters and digits, with each Han character alone.
            `"terms"` also keeps inner hyphens, apostrophes, full stops and underscores, decimal
            numbers, and a closing + or #. `"prose"` does too, but parts possessives, and compounds
            of longer words. `"cased"` is `"prose"` with its case kept. `"icu"` gives lower-case
            words as ICU finds them. `"whitespace"` gives the pieces between white space, with their
            case. A function takes a text and returns its tokens.

    Returns:
        The tokens, in order. `"whitespace"` gives them in Unicode's form NFC. The other named
        tokenizers also take compatibility forms, as for ligatures, and drop colour codes.

    Raises:
        SettingsError: If `text` is not a string, or `tokenizer` is none of these.
        MissingDependencyError: If `"icu"` is needed, and icu4py is not installed.

    >>> tokenize("IL-6 (3.5 mg) won't bind Tom's well-known CD4+.")
    ['il-6', '3.5', 'mg', "won't", 'bind', 'tom', 's', 'well', 'known', 'cd4+']
    >>> tokenize("Über 2 Brücken won't", "words")
    ['über', '2', 'brücken', 'won', 't']
    """
    if not isinstance(text, str):
        raise SettingsError(f"text is {text!r:.60}; pass one string")
    splitter = Tokenizer.of(tokenizer)
    return (splitter.for_script(text) if is_default(tokenizer) else splitter).split(text)
