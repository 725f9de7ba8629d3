"""Words on their way into and out of other formats."""

import logging
import re
from collections.abc import Sequence

from flyvec.errors import FormatError

logger = logging.getLogger(__name__)

# What a spreadsheet would run, and what would be taken for that once it is unguarded.
_FORMULA = re.compile(r"'*[=+\-@\t\r].", re.DOTALL)


def refuse_words(words: Sequence[str], characters: str, format_name: str) -> None:
    """Name the first word that has one of `characters`, or that UTF-8 cannot encode."""
    unfit = re.compile(f"[{characters}\ud800-\udfff]")
    if found := [word for word in words if unfit.search(word)]:
        more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        raise FormatError(
            f"{format_name} cannot hold the word {found[0]!r}{more}; train with such characters "
            "replaced, as in 'new_york', or use save(), which holds any word"
        )


def guarded(words: Sequence[str]) -> list[str]:
    """Put an apostrophe before each word that a spreadsheet would take for a formula."""
    cells = [f"'{word}" if _FORMULA.match(word) else word for word in words]
    if changed := [cell for cell, word in zip(cells, words, strict=True) if cell != word]:
        logger.warning(
            "%d words that look like formulas were written after an apostrophe, as in %s",
            *(len(changed), changed[0]),
        )
    return cells


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def first_of_each(words: Sequence[str]) -> list[int]:
    """The rows to keep. As in gensim, the first of several equal words wins."""
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        if not isinstance(word, str) or not word:
            raise FormatError(f"word {row + 1} is {word!r:.40}; every word must be a string")
        rows.setdefault(word, row)
    if len(rows) < len(words):
        repeated = next(word for row, word in enumerate(words) if rows[word] != row)
        logger.warning("left out %d duplicate words, such as %r", len(words) - len(rows), repeated)
    return list(rows.values())
