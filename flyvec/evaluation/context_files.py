"""Reading SCWS and WiC files: pairs of words, each in a sentence."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from flyvec.errors import FormatError
from flyvec.evaluation.pair_files import scoring_lines
from flyvec.storage.locations import shown
from flyvec.storage.tables.columns import number_in
from flyvec.storage.tables.delimited import T, parse_line
from flyvec.storage.tables.layout import MAX_TITLE_LINES

_TARGET_MARK = re.compile(r"</?b>", re.IGNORECASE)
_POSITIONS = re.compile(r" *(\d{1,9})-(\d{1,9}) *")


class Occurrence(NamedTuple):
    """A word in its dictionary form, and the text around it."""

    before: str
    word: str
    after: str


class ContextPair(NamedTuple):
    """Two uses of words, and how alike people judged them."""

    first: Occurrence
    second: Occurrence
    #: A rating for SCWS. For WiC, 1 if the senses are the same and otherwise 0.
    score: float


def is_scws(lines: Sequence[str]) -> bool:
    """Whether one of the top lines is a row of SCWS."""
    return any(_row(line, _scws_row) for line in lines[: MAX_TITLE_LINES + 1])


def is_wic(lines: Sequence[str]) -> bool:
    """Whether one of the top lines is a row of WiC."""
    return any(_row(line, _wic_row) for line in lines[: MAX_TITLE_LINES + 1])


def read_scws(lines: Sequence[str], name: str) -> list[ContextPair]:
    """The pairs of an SCWS file, with their mean ratings."""
    return list(_rows(lines, name, _scws_row))


def read_wic(lines: Sequence[str], location: str, encoding: str | None = None) -> list[ContextPair]:
    """The pairs of a `*.data.txt`, with the answers in the `*.gold.txt` beside it."""
    name = shown(location)
    start, found, end = location.rpartition("data")
    if not found or "/" in end:
        raise FormatError(f"{name} is a WiC file; name it *.data.txt, beside its *.gold.txt")
    answers = "".join(scoring_lines(f"{start}gold{end}", encoding)).upper().split()
    rows = list(_rows(lines, name, _wic_row))
    if len(answers) != len(rows) or set(answers) - {"T", "F"}:
        raise FormatError(
            f"{name} has {len(rows)} whole pairs; the gold file beside it needs a T or F for each"
        )
    return [ContextPair(*row, float(a == "T")) for row, a in zip(rows, answers, strict=True)]


def _scws_row(cells: list[str]) -> ContextPair | None:
    """An id, two words with their parts of speech, two contexts, and the mean rating."""
    if len(cells) < 8 or (score := number_in(cells[7])) is None:
        return None
    uses = []
    for word, context in ((cells[1], cells[5]), (cells[3], cells[6])):
        before, *rest = _TARGET_MARK.split(context, maxsplit=2)
        if len(rest) < 2 or not word.strip():
            return None
        uses.append(Occurrence(before, word.strip(), rest[1]))
    return ContextPair(uses[0], uses[1], score)


def _wic_row(cells: list[str]) -> tuple[Occurrence, Occurrence] | None:
    """A word, its part of speech, its position in each of two sentences, and the sentences."""
    if len(cells) < 5 or not (positions := _POSITIONS.fullmatch(cells[2])):
        return None
    uses, word = [], cells[0].strip()
    for at, tokens in zip(map(int, positions.groups()), map(str.split, cells[3:5]), strict=True):
        if at >= len(tokens) or not word:
            return None
        uses.append(Occurrence(" ".join(tokens[:at]), word, " ".join(tokens[at + 1 :])))
    return uses[0], uses[1]


def _row(line: str, parse: Callable[[list[str]], T | None]) -> T | None:
    """Parse a line as published, where quotes are plain text, or else as spreadsheets save it."""
    return parse(line.split("\t")) or parse_line(line, parse)


def _rows(lines: Sequence[str], name: str, parse: Callable[[list[str]], T | None]) -> Iterator[T]:
    """Yield the parsed rows. Lines above the first are titles, unless they hold a <b> mark."""
    started = False
    for number, line in enumerate(lines, 1):
        if row := _row(line, parse):
            started = True
            yield row
        elif line.strip(" \t\n,;|") and (started or _TARGET_MARK.search(line)):
            raise FormatError(
                f"{name}, line {number} lacks a word, its place in a sentence, or its score; "
                "correct or remove the line"
            )
