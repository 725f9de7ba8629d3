"""The tokenizers, in plain Python. This is their definition; `splitting` is their fast form."""

import unicodedata
from collections.abc import Callable

from flyvec.runtime.checks import one_of

_HAN = (
    (0x3005, 0x3005),
    (0x3007, 0x3007),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)


class _Spacing(dict[int, str]):
    """A `str.translate` table, filled as it is used, that leaves only words and white space."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if any(first <= code <= last for first, last in _HAN):
            spaced = f" {character} "
        elif character == "\n" or unicodedata.category(character)[0] in "LNM":
            spaced = character
        else:
            spaced = " "
        self[code] = spaced
        return spaced


_SPACING = _Spacing()


def _words(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower()).translate(_SPACING)


def _whitespace(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\ufeff", " ")


#: By name: a function that rewrites text so that white space alone parts its tokens.
TOKENIZERS: dict[str, Callable[[str], str]] = {"words": _words, "whitespace": _whitespace}


def tokenize(text: str, tokenizer: str = "words") -> list[str]:
    """Split `text` into tokens, as training does.

    `"words"` gives NFC, lower-case runs of letters, digits and combining marks, with each Han
    character alone. `"whitespace"` gives NFC pieces between white space, with their case.

    >>> tokenize("Über 2 Brücken, 北京!")
    ['über', '2', 'brücken', '北', '京']
    """
    return TOKENIZERS[one_of("tokenizer", tokenizer, TOKENIZERS)](text).split()
