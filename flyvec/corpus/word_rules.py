"""Where words begin and end, and how their case is folded, in plain Python.

Each rule rewrites text so that white space alone parts its tokens, and keeps its line ends.
These are the definitions; `splitting` is their fast form.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Set

from flyvec.errors import require

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
#: The punctuation that may belong to a term.
CONNECTORS = "-'._,+#"

_IS_HAN = re.compile(f"[{HAN}]")
# Variation selectors and the grapheme joiner: marks that choose a shape, and spell nothing.
_IS_SELECTOR = re.compile("[\u034f\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_INVISIBLE_SPACES = "\u200b\ufeff"
_KEYCAP = "\u20e3"
_PLAIN_FORMS = {"\u2019": "'", "\u02bc": "'", "\u2010": "-", "\u2011": "-"}

_LETTER = rf"[^\s{re.escape(CONNECTORS)}]"
# In text that holds only words, spaces and connectors, what `\w` leaves over is marks.
_STRAY_MARKS = re.compile(rf"[^\w\s{re.escape(CONNECTORS)}](?<!{_LETTER}.)[^\w\s\x00-\x7f]*")
_TERM = re.compile(
    rf"{_LETTER}+(?:(?:[-'.]|_+|(?<=[0-9]),(?=[0-9])){_LETTER}+)*(?:[+#]++(?!{_LETTER}))?|\n"
)


class _Table(dict[int, str]):
    """A `str.translate` table that asks `replace` about each character once."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        self._replace = replace

    def __missing__(self, code: int) -> str:
        self[code] = self._replace(chr(code))
        return self[code]


def _visible(character: str) -> str:
    """Soft hyphens, joiners and the like do not end a word (UAX 29, rule WB4), so they go."""
    if character in _INVISIBLE_SPACES or character == _KEYCAP:
        return " "
    is_format = unicodedata.category(character) == "Cf" or _IS_SELECTOR.match(character)
    return "" if is_format else character


def _letter_or_space(character: str) -> str:
    if _IS_HAN.match(character):
        return f" {character} "
    return character if character == "\n" or unicodedata.category(character)[0] in "LNM" else " "


def _in_word(character: str) -> str:
    return "".join(map(_letter_or_space, _visible(character)))


def _in_term(character: str) -> str:
    character = _PLAIN_FORMS.get(character, character)
    return character if character in CONNECTORS else _in_word(character)


_VISIBLE = _Table(lambda character: _visible(_PLAIN_FORMS.get(character, character)))
_IN_WORDS, _IN_TERMS = _Table(_in_word), _Table(_in_term)
_IN_FIRST_WORDS = _Table(_letter_or_space)


def _composed(lowered: str) -> str:
    """NFC, without the second dot that Python leaves on the lower case of Turkish İ."""
    if "\u0307" in lowered:
        lowered = re.sub("i\u0307+", "i", lowered)
    return unicodedata.normalize("NFC", lowered)


def _letters(text: str, table: _Table) -> str:
    text = text.translate(table)
    # A mark belongs to the character before it, and goes with it.
    return text.lower() if text.isascii() else _composed(_STRAY_MARKS.sub("", text).lower())


def fold(text: str) -> str:
    """A form for comparing, in which case, composition and invisible characters do not count.

    >>> fold("STRASSE") == fold("Stra\\u00adße"), fold("İyi") == fold("iyi")
    (True, True)
    """
    if text.isascii():
        return text.lower()
    return _composed(unicodedata.normalize("NFD", text.translate(_VISIBLE)).casefold())


def words(text: str) -> str:
    """Lower-case runs of letters, digits and marks, with each Han character alone."""
    return _letters(text, _IN_WORDS)


def words_of_version_1(text: str) -> str:
    """`words` as it was when files had version 1: it took every mark for a letter."""
    return unicodedata.normalize("NFC", text.lower()).translate(_IN_FIRST_WORDS)


def words_as_known(text: str, known: Set[str]) -> str:
    """`words`, except in the pieces where only `words_of_version_1` finds `known` words."""
    new, old = words(text), words_of_version_1(text)
    if new == old:
        return new
    if re.search(r"\s", text):
        return re.sub(r"\S+", lambda piece: words_as_known(piece[0], known), text)
    has_old_spelling = any(word in known and words(word).strip() != word for word in old.split())
    only_old_is_known = set(old.split()) <= known and not set(new.split()) <= known
    return old if has_old_spelling or only_old_is_known else new


def words_and_connectors(text: str) -> str:
    """`words`, with all of `CONNECTORS` left in place."""
    return _letters(text, _IN_TERMS)


def terms(text: str) -> str:
    """`words`, held together by the punctuation inside a term, and by a closing + or #."""
    return " ".join(_TERM.findall(words_and_connectors(text)))


def icu(text: str) -> str:
    """Lower-case words as ICU finds them, by dictionary in scripts without spaces."""
    breakers = require("icu4py.breakers", "icu4py", 'tokenizer="icu"')
    text = unicodedata.normalize("NFC", text.translate(_VISIBLE))
    segments: Iterable[str] = breakers.WordBreaker(re.sub("[\r\ud800-\udfff]", " ", text), "und")
    kept = (s for s in segments if s.isalnum() or s == "\n" or any(map(str.isalnum, s)))
    return _composed(" ".join(kept).lower())


def whitespace(text: str) -> str:
    """The pieces between white space, with their case."""
    return unicodedata.normalize("NFC", text).replace("\ufeff", " ")


RULES: dict[str, Callable[[str], str]] = {
    "words": words,
    "terms": terms,
    "icu": icu,
    "whitespace": whitespace,
}

#: Han, kana, Thai, Lao, Burmese and Khmer: the scripts for which ICU has dictionaries.
UNSPACED = re.compile(f"[{HAN}\u3041-\u30ff\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]")
