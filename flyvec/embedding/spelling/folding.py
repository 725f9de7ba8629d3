"""A text's folded form: its words, without case, accents or punctuation, between single spaces.

Stored hashes depend on it, so it shares nothing with the tokenizers, whose rules may change.
"""

import functools
import re
import unicodedata

#: Accents, the vowel points of Hebrew and Arabic, apostrophes, and what only shapes an emoji.
_DROPPED = re.compile(
    "['\u2018\u2019\u02bc\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u1ab0-\u1aff"
    "\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe2f\U000e0100-\U000e01ef]"
)
#: Han characters and emoji, each of which is a word.
_WORD_ALONE = re.compile(
    "[\u231a\u231b\u23e9-\u23fa\u25aa-\u27bf\u2b05-\u2b55\u3400-\u9fff\U0001f000-\U0003ffff]"
)
#: Unicode does not decompose these.
_PLAIN = str.maketrans("øłđħı\u2010\u2011\u2012\u2013\u2212\u200b", "oldhi----- ")
_NON_ASCII = re.compile("[^\x00-\x7f]+")
_COLOUR_CODE = re.compile("\x1b\\[[0-9;]*m")
_HYPHENATED = re.compile(r"(?<![^ ])[^ -]*+-[^ ]*")


@functools.cache
def _folded_character(character: str) -> str:
    """A character's folded form. Normalising a whole text would be quadratic in a run of marks."""
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    parts = []
    for part in _DROPPED.sub("", decomposed).translate(_PLAIN):
        category = unicodedata.category(part)
        if _WORD_ALONE.match(part):
            parts.append(f" {part} ")
        elif category != "Cf":  # Soft hyphens and joiners are invisible, and end no word.
            parts.append(part if category[0] in "LNM" or part == "-" else " ")
    return "".join(parts)


_ASCII = bytes(c if c > 127 else ord(_folded_character(chr(c)) or " ") for c in range(256))


def fold(text: str) -> str:
    """The folded form of `text`, which is empty if it has no letter, digit or emoji.

    >>> fold("Café-Crème's  KX-TS208W, ﬁne!")
    'cafe cremes kxts208w fine'
    """
    if text.isascii() and text.isalnum():  # As nearly all of a vocabulary is.
        return text.lower()
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if not text.isascii():
        text = _NON_ASCII.sub(lambda found: "".join(map(_folded_character, found[0])), text)
    text = text.encode().translate(_ASCII, b"'").decode()
    if "-" in text:
        text = _HYPHENATED.sub(_without_hyphens, text)
    return " ".join(text.split())


def _without_hyphens(found: re.Match[str]) -> str:
    """Hyphens part words, but not a model number."""
    return found[0].replace("-", "" if any(map(str.isdigit, found[0])) else " ")
