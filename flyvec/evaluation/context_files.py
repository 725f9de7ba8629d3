"""Reading SCWS and WiC files: pairs of words, each in a sentence."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flyvec.errors import FormatError
from flyvec.evaluation.files import scoring_lines
from flyvec.storage.locations import shown

# Atomic, so that a line of many marks is not searched again from each of them.
_MARKED = r"(?>([^\t]*?)<b>)(?>[^\t]*?</b>)([^\t]*)"
SCWS_LINE = re.compile(
    rf"[^\t]*\t([^\t]+)\t[^\t]*\t([^\t]+)\t[^\t]*\t{_MARKED}\t{_MARKED}"
    r"\t *(\d{1,9}(?:[.,]\d+)?)\b",
    re.IGNORECASE,
)
WIC_LINE = re.compile(r"([^\t]+)\t[^\t]*\t *(\d{1,9})-(\d{1,9}) *\t([^\t]+)\t([^\t]+)")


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


def _matches(
    lines: Sequence[str], name: str, pattern: re.Pattern[str]
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield each row's line number and cells. Lines above the first row are titles."""
    started = False
    for number, line in enumerate(lines, 1):
        if match := pattern.match(line):
            started = True
            yield number, match.groups()
        elif started and line.strip():
            raise FormatError(
                f"{name}, line {number} lacks the columns of the lines before; correct or remove it"
            )


def read_scws(lines: Sequence[str], name: str) -> list[ContextPair]:
    """The pairs of an SCWS file, with their mean ratings."""
    return [
        ContextPair(
            Occurrence(cells[2], cells[0].strip(), cells[3]),
            Occurrence(cells[4], cells[1].strip(), cells[5]),
            float(cells[6].replace(",", ".")),
        )
        for _, cells in _matches(lines, name, SCWS_LINE)
    ]


def read_wic(lines: Sequence[str], location: str, encoding: str | None = None) -> list[ContextPair]:
    """The pairs of a `*.data.txt`, with the answers in the `*.gold.txt` beside it."""
    name = shown(location)
    start, found, end = location.rpartition("data")
    if not found or "/" in end:
        raise FormatError(f"{name} is a WiC file; name it *.data.txt, beside its *.gold.txt")
    answers = "".join(scoring_lines(f"{start}gold{end}", encoding)).upper().split()
    rows = list(_matches(lines, name, WIC_LINE))
    if len(answers) != len(rows) or set(answers) - {"T", "F"}:
        raise FormatError(
            f"{name} has {len(rows)} pairs; the gold file beside it needs a T or F for each"
        )
    pairs = []
    for (number, (word, *cells)), answer in zip(rows, answers, strict=True):
        occurrences = []
        for place, sentence in zip(map(int, cells[:2]), map(str.split, cells[2:]), strict=True):
            if place >= len(sentence):
                raise FormatError(f"{name}, line {number}: there is no word {place}; correct it")
            before, after = " ".join(sentence[:place]), " ".join(sentence[place + 1 :])
            occurrences.append(Occurrence(before, word.strip(), after))
        pairs.append(ContextPair(occurrences[0], occurrences[1], float(answer == "T")))
    return pairs
