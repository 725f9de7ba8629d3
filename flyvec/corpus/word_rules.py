"""Where words begin and end, and how their case is folded, in plain Python.

Each rule rewrites text so that white space alone parts its tokens, and keeps its line ends.
These are the definitions; `splitting` is their fast form.
"""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Literal

from flyvec.errors import require

#: Gives what a rule is to read in the place of a character. `str` leaves each as it is.
Form = Callable[[str], str]
Rule = Callable[[str, Form], str]

HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
#: The punctuation that may belong to a term.
CONNECTORS = "-'._,+#"

_NEEDS_ICU = 'finding words in Chinese, Japanese or Thai (tokenizer="icu", the extra "icu")'

# Variation selectors and the grapheme joiner: marks that choose a shape, and spell nothing.
_IS_SELECTOR = re.compile("[\u034f\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_INVISIBLE_SPACES = "\u200b\ufeff"
_KEYCAP = "\u20e3"
_PLAIN_FORMS = {"\u2019": "'", "\u02bc": "'", "\u2010": "-", "\u2011": "-"}

_IN_TERM = rf"[^\s{re.escape(CONNECTORS)}]"
# In text that holds only words, spaces and connectors, what `\w` leaves over is marks.
_STRAY_MARKS = re.compile(rf"[^\w\s{re.escape(CONNECTORS)}](?<!{_IN_TERM}.)[^\w\s\x00-\x7f]*")
_LOOSE_CONNECTORS = re.compile(
    rf"[{re.escape(CONNECTORS)}](?:(?<=[-'.])(?!(?<={_IN_TERM}.){_IN_TERM})"  # Not inside a term.
    r"|(?<=,)(?!(?<=[0-9],)[0-9])"  # Not between digits.
    rf"|(?<=_)(?<!__)(?!(?<={_IN_TERM}_)_*{_IN_TERM})_*"  # A run that is not inside a term.
    rf"|(?<=[+#])(?<![+#].)(?!(?<={_IN_TERM}.)[+#]*+(?!{_IN_TERM}))[+#]*)"  # One that closes none.
)

#: After these words, 's is "is", "has" or "us", and no possessive.
CONTRACTED = "it that there here he she what who where how let".split()  # noqa: SIM905
#: French, Italian and Catalan words that lose their last letter before a vowel: l'eau, dell'arte.
ELIDED = "c d j l m n s t qu un all dall dell nell sull jusqu lorsqu puisqu".split()  # noqa: SIM905
_LETTER = rf"[^\s0-9{re.escape(CONNECTORS)}]"


def _after(words: list[str]) -> str:
    """A pattern for the place after one of `words` and an apostrophe."""
    alike = ("|".join(some) for _, some in itertools.groupby(sorted(words, key=len), len))
    return "|".join(rf"(?<=(?<!{_IN_TERM})(?ai:{some})')" for some in alike)


_PARTING_APOSTROPHE = re.compile(
    rf"'(?:(?=[sS](?!{_IN_TERM}))(?!{_after(CONTRACTED)})"
    rf"|(?=[aeiouyhAEIOUYH]|[^\0-\x7f])(?:{_after(ELIDED)}))"
)
# A hyphen holds between a letter and a digit, and beside a first or last part of 1 or 2 letters.
_PARTING_HYPHEN = re.compile(
    rf"-(?!(?<={_LETTER}-)[0-9])(?<!(?<!\S){_LETTER}-)(?<!(?<!\S){_LETTER}{_LETTER}-)"
    rf"(?!{_LETTER}{{1,2}}(?!{_IN_TERM}|-))"
)

# Terminals' escape sequences (ECMA-48): colours and the like, titles and links, and short ones.
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[!-/]*[@-~]|\][^\a\x1b\n\r]*\a?|[!-/]*[0-~])?")
#: Characters that keep their form. The signs are no part of a word, and the Thai and Lao letters
#: are spelled this way by everyone, and in ICU's dictionaries.
_NOT_DECOMPOSED = "™℠\u0e33\u0eb3\u0edc\u0edd"
_MANY_MARKS = re.compile(r"[^\w\s\x00-\u02ff]{32,}")

#: The marks that end a sentence or clause. Those of ASCII do so only before `AFTER_STOP`: white
#: space, quotation marks, brackets, the marks of emphasis, and the punctuation beyond ASCII.
ASCII_STOPS, OTHER_STOPS = ".!?;:", "…।؟。\uff61\uff01\uff1b\uff1f"
AFTER_STOP = r"""[\t-\r "')*\[\]_\x80-\xbf\u2000-\u2fff]"""
#: In most languages, a full stop abbreviates a word of one letter, or of a capital and one or two
#: consonants: "v.", "E.", "St.", "Mrs.". A word begins after a character that is not `IN_WORD`.
LETTER, CAPITAL, CONSONANT = "[A-Za-z]", "[A-Z]", "[b-df-hj-np-tv-xz]"
IN_WORD = r"[^\0-&(-/:-@\[-`{-\xbf\u2000-\u2018\u201a-\u2fff]"
FULL_STOP = re.compile(
    rf"[{ASCII_STOPS}{OTHER_STOPS}](?:(?<=[{OTHER_STOPS}])|(?={AFTER_STOP}|\Z))"
    + "".join(
        rf"(?<!(?<!{IN_WORD}){word}\.)"
        for word in (LETTER, CAPITAL + CONSONANT, CAPITAL + 2 * CONSONANT)
    )
)


class _Table(dict[int, str]):
    """A `str.translate` table that passes each character through `steps`, the first time only."""

    def __init__(self, *steps: Form) -> None:
        self._steps = steps

    def __missing__(self, code: int) -> str:
        text = chr(code)
        for step in self._steps:
            text = "".join(map(step, text))
        return self.setdefault(code, text)


_table = functools.cache(_Table)


def compatible(character: str) -> str:
    """A character's compatibility form. That of a sign such as ½ or № stands apart from words."""
    form = character if character in _NOT_DECOMPOSED else unicodedata.normalize("NFKC", character)
    return f" {form} " if len(form) > 1 and unicodedata.category(character)[0] in "SN" else form


def _straight(character: str) -> str:
    return _PLAIN_FORMS.get(character, character)


def _visible(character: str) -> str:
    """Soft hyphens, joiners and the like do not end a word (UAX 29, rule WB4), so they go."""
    if character in _INVISIBLE_SPACES or character == _KEYCAP:
        return " "
    is_format = unicodedata.category(character) == "Cf" or _IS_SELECTOR.match(character)
    return "" if is_format else character


def _letter_or_space(character: str) -> str:
    if not character.isascii() and re.match(f"[{HAN}]", character):
        return f" {character} "
    return character if character == "\n" or unicodedata.category(character)[0] in "LNM" else " "


def _in_term(character: str) -> str:
    return character if character in CONNECTORS else _letter_or_space(character)


def normalized(form: Literal["NFC", "NFD"], text: str) -> str:
    """`unicodedata.normalize`, which alone takes quadratic time to sort a long run of marks."""
    if unicodedata.is_normalized(form, text):
        return text
    return unicodedata.normalize(form, _MANY_MARKS.sub(_in_canonical_order, text))


def _in_canonical_order(marks: re.Match[str]) -> str:
    decomposed = "".join(unicodedata.normalize("NFD", mark) for mark in marks[0])
    runs = itertools.groupby(decomposed, lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def without_escapes(text: str) -> str:
    """`text` without a terminal's escape sequences, such as a log's colour codes."""
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def plain(text: str) -> str:
    """`text` without escape sequences, and with each character in its compatibility form.

    >>> plain("\\x1b[31m\\ufb01nal \\uff26ox")
    'final Fox'
    """
    return without_escapes(text).translate(_table(compatible))


def _composed(lowered: str) -> str:
    """NFC, without the second dot that Python leaves on the lower case of Turkish İ."""
    if "\u0307" in lowered:
        lowered = re.sub("i\u0307+", "i", lowered)
    return normalized("NFC", lowered)


def _letters(text: str, *steps: Form, case: Form = str.lower) -> str:
    text = text.translate(_table(*steps))
    # A mark belongs to the character before it, and goes with it.
    return case(text) if text.isascii() else _composed(case(_STRAY_MARKS.sub("", text)))


def fold(text: str) -> str:
    """A form for comparing, in which case, composition and invisible characters do not count.

    >>> fold("STRASSE") == fold("Stra\\u00adße"), fold("İyi") == fold("iyi")
    (True, True)
    """
    if text.isascii():
        return text.lower()
    return _composed(normalized("NFD", text.translate(_table(_straight, _visible))).casefold())


def words(text: str, form: Form = str) -> str:
    """Lower-case runs of letters, digits and marks, with each Han character alone."""
    return _letters(text, form, _visible, _letter_or_space)


def words_of_version_1(text: str) -> str:
    """`words` as it was when files had version 1: it took every mark for a letter."""
    return normalized("NFC", text.lower()).translate(_table(_letter_or_space))


def words_and_connectors(text: str, form: Form = str, case: Form = str.lower) -> str:
    """`words`, with all of `CONNECTORS` left in place."""
    return _letters(text, form, _straight, _visible, _in_term, case=case)


def terms(text: str, form: Form = str, case: Form = str.lower) -> str:
    """`words`, held together by the punctuation inside a term, and by a closing + or #."""
    return _LOOSE_CONNECTORS.sub(" ", words_and_connectors(text, form, case))


def prose(text: str, form: Form = str, case: Form = str.lower) -> str:
    """`terms`, cut at possessives, elisions and compounds, which would thin out words' counts."""
    return _PARTING_HYPHEN.sub(" ", _PARTING_APOSTROPHE.sub(" ", terms(text, form, case)))


def icu(text: str, form: Form = str) -> str:
    """Lower-case words as ICU finds them, by dictionary in scripts without spaces."""
    breakers = require("icu4py.breakers", "icu4py", _NEEDS_ICU)
    text = normalized("NFC", text.translate(_table(form, _straight, _visible)))
    segments: Iterable[str] = breakers.WordBreaker(re.sub("[\r\ud800-\udfff]", " ", text), "und")
    kept = (s for s in segments if s.isalnum() or s == "\n" or any(map(str.isalnum, s)))
    return _composed(" ".join(kept).lower())


def whitespace(text: str, _form: Form = str) -> str:
    """The pieces between white space, with their case."""
    return normalized("NFC", text).replace("\ufeff", " ")


RULES: dict[str, Rule] = {
    "prose": prose,
    "cased": functools.partial(prose, case=str),
    "words": words,
    "terms": terms,
    "icu": icu,
    "whitespace": whitespace,
}
#: For the rules that keep some connectors: the same, with all of them left in place.
WITH_CONNECTORS: dict[str, Rule] = dict.fromkeys(("prose", "terms"), words_and_connectors)
WITH_CONNECTORS["cased"] = functools.partial(words_and_connectors, case=str)

#: Han, kana, Thai, Lao, Burmese and Khmer: the scripts for which ICU has dictionaries.
UNSPACED = re.compile(f"[{HAN}\u3041-\u30ff\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff]")


def unspaced_share(text: str) -> float:
    """The share of the letters of `text` that are in scripts without spaces."""
    unspaced = 0 if text.isascii() else len(UNSPACED.findall(text))
    return unspaced and unspaced / (unspaced + sum(map(str.isalpha, UNSPACED.sub("", text))))
