"""Checking and escaping words for other formats, and dropping duplicates from them."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from flyvec.errors import FormatError

logger = logging.getLogger(__name__)

T = TypeVar("T")

# What a spreadsheet would run. Leading apostrophes count too, so that escaping can be undone.
_FORMULA = re.compile(r"'*[=+\-@\t\r].", re.DOTALL)


def refuse_words(words: Sequence[str], pattern: str, format_name: str) -> None:
    """Name the first word in which `pattern` is found, or that UTF-8 cannot encode."""
    unfit = re.compile(f"{pattern}|[\ud800-\udfff]")
    if found := [word for word in words if unfit.search(word)]:
        more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        raise FormatError(
            f"{format_name} cannot hold the word {found[0][:80]!r}{more}; train with such words "
            "replaced, as in 'new_york', or use save(), which holds any word"
        )


def guarded(words: Sequence[str], warning_suffix: str = "") -> list[str]:
    """Put an apostrophe before each word that a spreadsheet would take for a formula.

    One warning counts them, and `warning_suffix` is added to it.
    """
    cells = [f"'{word}" if _FORMULA.match(word) else word for word in words]
    if changed := [cell for cell, word in zip(cells, words, strict=True) if cell != word]:
        logger.warning(
            "%d words that look like formulas were written after an apostrophe, as in %r%s",
            *(len(changed), changed[0][:80], warning_suffix),
        )
    return cells


def unguarded(cell: str) -> str:
    """The word that `guarded` turned into `cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def first_of_each(entries: Iterable[tuple[str, T]]) -> Iterator[tuple[str, T]]:
    """Yield the entries, less those whose word is empty or, as in gensim, came before."""
    seen, left_out, example = {""}, 0, ""
    for number, (word, value) in enumerate(entries, 1):
        if not isinstance(word, str):
            raise FormatError(f"word {number} is {word!r:.40}; every word must be a string")
        if word in seen:
            left_out, example = left_out + 1, example if left_out else word
        else:
            seen.add(word)
            yield str(word), value
    if left_out:
        logger.warning("left out %d empty or duplicate words, such as %r", left_out, example[:80])
