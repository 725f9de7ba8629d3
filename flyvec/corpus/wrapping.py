"""Text that is wrapped at some column: reading it by paragraph, and telling that it is wrapped."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from flyvec.corpus.blocks import SOFT_BREAK, peeked
from flyvec.corpus.word_rules import FULL_STOP

_BEFORE_BLANK_LINE = re.compile(rf"{SOFT_BREAK}(?=[^\S{SOFT_BREAK}]*+{SOFT_BREAK})")
_LAST_STOP = re.compile(r"[.!?…。\uff01\uff1f।]\W*$")

#: A text's first characters are sampled in many short stretches, as a book has tables and verses.
_BEGINNING, _STRETCHES, _STRETCH = 1 << 19, 16, 1 << 11
#: The columns at which text is wrapped, from Chinese to a wide page.
_WIDTHS = range(30, 135)
#: A line is full if it comes within this share of the width, since proportional fonts and typists
#: leave a gap. With the next line's first word it must come nearer still.
_GAP, _GAP_WITH_WORD = 0.25, 0.14
_FEWEST_FULL_LINES = 8


def by_sentence(pieces: Iterable[str], paragraphs: bool | None) -> Iterable[str]:
    """The text, `unwrapped` if `paragraphs` is set, or is None and its beginning is wrapped."""
    if paragraphs is None:
        beginning, pieces = peeked(pieces, _BEGINNING)
        paragraphs = is_wrapped(beginning)
    return unwrapped(pieces) if paragraphs else pieces


def unwrapped(pieces: Iterable[str]) -> Iterator[str]:
    """The text with `SOFT_BREAK` for each line end, except before a blank line and at its end."""
    held = ""  # A line end waits until the next line shows whether it is blank.
    for piece in pieces:
        text = _BEFORE_BLANK_LINE.sub("\n", (held + piece).replace("\n", SOFT_BREAK))
        lines, held, last = text.rpartition(SOFT_BREAK)
        if last.strip():
            held = ""
        yield lines if held else text
    yield "\n"


def is_wrapped(text: str) -> bool:
    """Whether a sample of `text` is mostly lines of one width, through which sentences run on."""
    if text.count("\n", 0, _STRETCHES * _STRETCH) < _FEWEST_FULL_LINES:
        return False
    starts = range(0, len(text), max(len(text) // _STRETCHES, _STRETCH))
    sample = "".join(text[at : at + _STRETCH] for at in starts)
    lines = [line.lstrip("> ").strip() for line in sample.split("\n")]  # Mail quotes with ">".
    lengths = sorted(filter(None, map(len, lines))) or [0]
    if (width := lengths[len(lengths) * 9 // 10]) not in _WIDTHS:
        return False
    pairs = list(pairwise(lines))
    run_on = [(line, following) for line, following in pairs if _runs_on(line, following, width)]
    if len(run_on) < _FEWEST_FULL_LINES or sum(len(a) for a, _ in run_on) < sum(lengths) / 2:
        return False
    # Titles and log lines may have one width too. But they begin with a capital or a digit, or
    # else no sentence ends inside a line, and no paragraph short of the margin. The end of a
    # paragraph is rarer, and counts as four.
    continued = sum(b[0].isalpha() and not b[0].isupper() for _, b in run_on)
    endings = sum(mark not in ":;" for a, _ in run_on for mark in FULL_STOP.findall(a))
    endings += 4 * sum(0 < len(a) < (1 - _GAP) * width and not b for a, b in pairs[:-1])
    return continued > 0.4 * len(run_on) and endings > 0.1 * len(run_on)


def _runs_on(line: str, following: str, width: int) -> bool:
    """Whether `line` ends in mid-sentence, for lack of room."""
    if not following or not abs(len(line) - width) <= _GAP * width or _LAST_STOP.search(line):
        return False
    return len(line) + 1 + len(following.split()[0]) >= (1 - _GAP_WITH_WORD) * width
