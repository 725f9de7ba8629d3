"""Finding a model's words: a key's row, and the tokens and rows of a text."""

import itertools
import re
import unicodedata
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from flyvec.corpus.texts import each_text
from flyvec.corpus.tokenizer import FUNCTION, Tokenizer
from flyvec.corpus.word_rules import fold, normalized, plain
from flyvec.embedding.data import Model
from flyvec.errors import QueryError
from flyvec.numeric.arrays import Ids, Ints, offsets_of
from flyvec.queries.messages import warn_caller

#: Text, or its tokens.
Sentence = str | Iterable[str]

_WORDS = Tokenizer("words")
#: Tokens that every named tokenizer leaves as they are.
_PLAIN = re.compile("[a-z0-9]+")
#: The models whose user has heard that they have no tokenizer.
_warned: weakref.WeakSet[Model] = weakref.WeakSet()


def find(rows: Mapping[str, int], splitter: Tokenizer, key: str) -> int:
    """The row of `key` as it is, or as `splitter` writes it with all its characters; else -1."""
    if (row := rows.get(key)) is not None:
        return row
    token = _token(splitter, key)
    return rows[token] if token and token in rows and not _loses(splitter, key, token) else -1


def written(splitter: Tokenizer, key: str) -> str:
    """`key` as `splitter` writes it, unless that splits it or drops characters, as of "<pad>"."""
    token = splitter.key(key)
    return key if not token or _loses(splitter, key, token) else token


def tokenize(model: Model, text: str, phrases: bool = True) -> list[str]:
    """Split `text` as the training text was split, or else at white space."""
    splitter = model.splitter
    if splitter.name is not None:
        return splitter.split(text) if phrases else splitter.words(text)
    pieces = [piece if piece in model.rows else _known_form(model, piece) for piece in text.split()]
    return splitter.joined(pieces) if phrases else pieces


def tokens(model: Model, sentence: Sentence, joined: bool = False) -> list[str]:
    """The tokens of text, or a checked list of tokens, with its phrases `joined` if asked."""
    if isinstance(sentence, str):
        return tokenize(model, sentence)
    try:
        listed = list(sentence)
        "".join(listed)  # The fastest test that all are strings.
    except TypeError:
        raise QueryError(
            f"the sentence is {sentence!r:.60}; pass text, or a list of strings"
        ) from None
    return model.splitter.joined(listed) if joined else listed


def token_lists(model: Model, sentences: Any) -> Iterator[list[str]]:
    """`tokens` of each row of `sentences`, as it is read. A missing text has none."""
    texts = each_text(sentences, model.rows, QueryError)
    return ([] if text is None else tokens(model, text) for text in texts)


def rows(model: Model, tokens: list[str]) -> Ids:
    """Each token's row, or -1. Unlike a key, a token of a text may lose its punctuation."""
    exact = map(model.rows.get, tokens, itertools.repeat(-1))
    found = np.fromiter(exact, dtype=np.int32, count=len(tokens))
    if model.tokenizer.name is not None:
        unknown = np.flatnonzero(found < 0)
        others = list(map(tokens.__getitem__, unknown.tolist()))
        retried = set(others)
        if model.tokenizer.name != FUNCTION:
            retried = set(itertools.filterfalse(_PLAIN.fullmatch, retried))
        if row_of := {token: _find_in_text(model, token) for token in retried}:
            found[unknown] = list(map(row_of.get, others, itertools.repeat(-1)))
    return found


def flattened(model: Model, token_lists: list[list[str]]) -> tuple[list[str], Ids, Ints]:
    """Many sentences' tokens end to end, their rows, and where each sentence starts."""
    flat = list(itertools.chain.from_iterable(token_lists))
    return flat, rows(model, flat), offsets_of(list(map(len, token_lists)))


def spelling(model: Model, token: str) -> str:
    """`token` as the tokenizer writes it, known or not. Empty if it is no word at all."""
    if model.tokenizer.name == FUNCTION:
        return model.splitter.key(token) or token
    return " ".join(model.splitter.split(token))


def places(model: Model, word: str, tokens: list[str]) -> list[int]:
    """Where `word`, which is read as a token of a text, stands among `tokens`."""
    if (row := model.rows.get(word, model.rows.get(_token(model.splitter, word) or "", -1))) >= 0:
        return list(map(int, np.flatnonzero(rows(model, tokens) == row)))
    if model.tokenizer.name is None:
        return [at for at, token in enumerate(tokens) if word in (token, _bare(token))]
    spelled = spelling(model, word)
    return [at for at, token in enumerate(tokens) if spelling(model, token) == spelled]


def is_token(model: Model, token: str) -> bool:
    """Whether the tokenizer reads `token` as one known word."""
    return token in model.rows or _token(model.splitter, token) in model.rows


def _token(splitter: Tokenizer, text: str) -> str | None:
    token = splitter.key(text)
    if token is None and " " in text and splitter.name not in (None, FUNCTION):
        # A phrase that was learned under `freeze` has a hash, but is not joined in text.
        return "_".join(splitter.words(text))
    return token


def _loses(splitter: Tokenizer, key: str, token: str) -> bool:
    """Whether `token` lacks characters of `key`. A user's function may drop letters, to stem."""
    before, after = (Counter(fold(plain(re.sub(r"[\s\x1b]", "_", t)))) for t in (key, token))
    return any(splitter.name != FUNCTION or not lost.isalnum() for lost in before - after)


def _find_in_text(model: Model, token: str) -> int:
    """An unknown possessive term has the row of its stem."""
    if (found := _token(model.splitter, token)) in model.rows:
        return model.rows[found]
    if model.tokenizer.name == "terms":
        return model.rows.get(spelling(model, token).removesuffix("'s"), -1)
    return -1


def _known_form(model: Model, piece: str) -> str:
    """`piece` in lower case or without the punctuation around it, if that is a known word.

    This serves a model without a tokenizer, so a piece is never split further.
    """
    bare = _bare(piece)
    for form in (piece.lower(), bare, normalized("NFC", bare.lower())):
        if form and form in model.rows:
            return form
    if model not in _warned and model.rows.keys() & _WORDS.split(piece):
        _warned.add(model)
        warn_caller(
            f"this model has no tokenizer, so pieces of text such as {piece!r:.60} are unknown "
            "though they hold known words; pass lists of tokens, or name the tokenizer, as in "
            'KeyedHashes.load(path, tokenizer="words")'
        )
    return piece


def _bare(piece: str) -> str:
    """`piece` without the punctuation and symbols around it."""
    return piece.strip("".join(c for c in set(piece) if unicodedata.category(c)[0] not in "LNM"))
