"""Which texts are equal, and which say different things however alike they look."""

import difflib
import functools
import itertools
import re
from collections import Counter
from unicodedata import category, normalize

from flyvec.embedding.spelling.features import common_english
from flyvec.embedding.spelling.folding import fold
from flyvec.storage.tables.columns import BETWEEN_FIELDS

_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")
#: What is normalised at once: no powers, indices or fractions, which would become plain digits,
#: and no endless run of non-ASCII, since the time is quadratic in a run of marks.
_PIECE = re.compile("[ -~]*+[^ -~\xb2\xb3\xb9\xbc-\xbe\u2070-\u209f\u2150-\u215f]{1,1000}|[ -~]+")
_AS_ASCII = str.maketrans("\u2010\u2012\u2013\u2212\u2019\u2032\u201d", "----''\"", "©®")
_NUMBERS_AND_SIGNS = re.compile(
    r"""(?![a-z ])(?:
      \(\W?(?!(?:1[89]|20)\d\d\))\d[\d.,]*+\)(?!\ ?\d)  # A debt in accounts, but not a year.
    | (?:(?<![\w.])[.,])?\d++(?:(?:[.,:]|e-|\ ?[-/]\ ?)\d++)*+(?:['"]++(?!\w))?
    | (?<![\w-])-(?=[^\s-]) | (?<=\w)-(?![\w-]) | \A-(?=\ \W?\d)  # A minus, but no hyphen or dash.
    | (?<=\b\w\ )[-/](?=\ \w\b) | !(?==) | (?<!\w)!(?=\w) | [:;]-?[()]
    | [\#$%*+<=>@\\^|~] | [^\x00-\x7f\w]
    | [\xb2-\xbe\u2070-\u2189\u3007零一二两三四五六七八九十百千万萬億亿]
    )""",
    re.VERBOSE,
)
#: "One", "first" and "I" are mostly no numbers, and any other numeral in their place shows.
_NUMERALS = (
    "zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundreds?|thousands?|half"
    "|(thir|four|fif|six|seven|eigh|nine)teen(th)?|(twen|thir|for|fif|six|seven|eigh|nine)t(y|ieth)"
    "|second|third|(four|fif|six|seven|eigh|nin|ten|eleven|twelf)th|(m|b|tr)illions?|dozen|twice"
    "|(?<=ty )(one|first)|minus|plus|(?=[xv]|i[ixv])x{0,3}(i[xv]|v?i{0,3})|x+[ls]"
)
_NEGATIONS = (
    "no|not|never|nor|neither|none|nothing|nobody|nowhere|without|cannot|(do|does|did|is|are|was"
    "|were|has|have|had|ca|wo|sha|ai|could|would|should|must|need|might|ought)nt"
)
#: No typing slip stands for these, as "ein" otherwise would for "kein", or "corded" for "cordless".
_OTHER_NEGATIONS = normalize(
    "NFD",
    r"non|anti|free|\w{3,}less|nicht|nie|kein(e[mnrs]?)?|ohne|niet|geen|pas|jamais|sans|nunca|sin"
    r"|nao|sem|senza|inte|ikke|не|нет|ни|без|[不没沒無无非未否别別勿]|안|못|\S*(ない|ません|않|없)\S*",
)
_NUMERAL_OR_NEGATION = re.compile(
    f"(?<![^ ])(?:({_NUMERALS})|{_NEGATIONS}|{_OTHER_NEGATIONS})(?![^ ])"
)
_OTHER_NEGATION = re.compile(f"(?<![^ ])({_OTHER_NEGATIONS})(?![^ ])")
_NEGATING_PREFIXES = "un in im il ir non dis de mis anti a ab не".split()  # noqa: SIM905
#: A word with a digit, and after it a word that is short enough to be a unit.
_CODE = re.compile(r"(?<![^ ])[^ \d]*+\d[^ ]*+(?: [^ \d]{1,3}(?![^ ]))?")
#: A negation or numeral stands in the same place if it moved by at most so many characters.
_SAME_PLACE = 5
#: The most words of a text that are corrected, and their greatest length.
_MOST_SLIPS, _LONGEST_SLIP = 4, 40
#: The least share of their first characters that two fields have in common if they are alike.
_LIKE_FIELDS = 0.6
_common_words = functools.cache(lambda: set(common_english()[0]))


def plain(text: str) -> str:
    """What texts share if they are equal but for letter case, spacing and Unicode form.

    >>> plain(" Café  STRAßE ") == plain("cafe\\u0301 strasse"), plain("10²") == plain("102")
    (True, False)
    """
    if not text.isascii():
        text = _PIECE.sub(
            lambda piece: normalize("NFKC", normalize("NFKD", piece[0]).casefold()),
            _INVISIBLE.sub("", text),
        )
    return " ".join(text.lower().split())


def numbers_and_signs(text: str) -> tuple[str, ...]:
    """The numbers of a `plain` text, and the signs and symbols that carry meaning, in order."""
    found = _NUMBERS_AND_SIGNS.findall(text if text.isascii() else text.translate(_AS_ASCII))
    return tuple(s for s in found if s < "\x80" or s in "‰§" or category(s[0])[0] in "SNL")


def differ(text: str, other: str) -> bool:
    """Whether two `plain` texts differ in a number or its unit, a sign, a symbol or a negation.

    Texts that are made of several fields also differ if one pair of these is unlike.
    """
    if numbers_and_signs(text) != numbers_and_signs(other):
        return True
    if BETWEEN_FIELDS in text and any(
        map(_unlike, *(t.split(BETWEEN_FIELDS) for t in (text, other)))
    ):
        return True
    first, second = fold(text), fold(other)
    if _has_more(first, second) or _has_more(second, first):
        return True
    return not (
        _agree(first, second) or _agree(_corrected(first, second), _corrected(second, first))
    )


def _unlike(field: str, other: str) -> bool:
    return difflib.SequenceMatcher(None, field[:100], other[:100]).ratio() < _LIKE_FIELDS


def _has_more(form: str, other: str) -> bool:
    """Whether a folded text has a code or quantity that `other` lacks, or negates a word of it."""
    words, joined = set(other.split()), other.replace(" ", "")
    codes = set(_CODE.findall(form)).difference(_CODE.findall(other))
    new = (word for word in set(form.split()) - words if len(word) > 4)
    negated = (w for w in new if any(w.removeprefix(p) in words for p in _NEGATING_PREFIXES))
    return any(part.replace(" ", "") not in joined for part in (*codes, *negated))


def _agree(form: str, other: str) -> bool:
    """Whether two folded texts have the same numerals and negations, in the same places."""
    own, others = (list(_NUMERAL_OR_NEGATION.finditer(text)) for text in (form, other))
    shifts = 0, len(form) - len(other)  # A place may be counted from either end.
    return len(own) == len(others) and all(
        a[1] == b[1] and any(abs(a.end() - b.end() - shift) <= _SAME_PLACE for shift in shifts)
        for a, b in zip(own, others, strict=True)
    )


def _corrected(form: str, other: str) -> str:
    """A folded text, with each typing slip replaced by the word or two that `other` has for it.

    So "nto" may stand for "not". But "now" may not, since it is a word, nor may "could've".
    """
    words, others = form.split(), other.split()
    rare = {word for word in words if len(word) <= _LONGEST_SLIP} - set(others) - _common_words()
    slips = [word for word in rare if not (_NUMERAL_OR_NEGATION.match(word) or word[-2:] == "ve")]
    own, theirs = (Counter([*w, *map(" ".join, itertools.pairwise(w))]) for w in (words, others))
    meant = [part for part in theirs - own if not _OTHER_NEGATION.search(part)]
    found = {s: difflib.get_close_matches(s, meant, 1) for s in slips if len(slips) <= _MOST_SLIPS}
    return " ".join((found.get(word) or [word])[0] for word in words)
