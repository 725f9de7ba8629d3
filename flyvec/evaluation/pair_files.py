"""Reading word-pair files: two words and a score on each line, perhaps among other columns."""

import logging
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from flyvec.errors import FormatError
from flyvec.storage.locations import shown
from flyvec.storage.tables.columns import number_in, positions
from flyvec.storage.tables.delimited import checked_delimiter, split_line
from flyvec.storage.tables.layout import MAX_TITLE_LINES, SAMPLE_LINES, Table
from flyvec.storage.text import bad_line, read_lines

logger = logging.getLogger(__name__)

MAX_SCORING_LINES = 1_000_000
MAX_SCORING_CHARS = 1 << 26
# The comma may also be a decimal mark, and a space part of a word, so these two come last.
_DELIMITERS = ("\t", ";", "|", "::", ",", " ")
_COMMENT = re.compile(r"#([ #]|\S*$)")
_WORD_NAMES = [re.compile(r"(word|term|w)[ _]?[1a]"), re.compile(r"(word|term|w)[ _]?[2b]")]
#: The names of the one column that holds the score, the surest first.
_SCORE_NAMES = [
    re.compile("score|similarity|rating"),
    re.compile(r"((human|score|rating)\W?[ _(])?(mean|average|avg|gold)(\)|[ _](score|rating))?"),
    re.compile(r"sim|simlex\d*|relatedness"),
]
_RATER_NAME = re.compile(
    r"(rater|annotator|judge|subject|participant)[ _#-]*\w+|(rating|score|[ars])?[ _#-]*\d+"
)
_NO_SCORE = r"|[-?]+|#.+|n/?a|nan|null|none|[-+]?inf(inity)?"
_BROKEN_SCORE = re.compile(rf"^({_NO_SCORE})$|\d[.,]\d")

Cells = list[str]


class WordPair(NamedTuple):
    """Two words, and how similar people judged them."""

    first: str
    second: str
    score: float


def scoring_lines(location: str, encoding: str | None = None) -> list[str]:
    """All the lines of a file of pairs or analogies. Such files are small, and are read whole."""
    lines, size = [], 0
    for line in read_lines(location, encoding):
        lines.append(line)
        size += len(line)
        if len(lines) > MAX_SCORING_LINES or size > MAX_SCORING_CHARS:
            raise FormatError(
                f"{shown(location)} is past the limit for a scoring file, {MAX_SCORING_LINES:,} "
                f"lines or {MAX_SCORING_CHARS:,} characters; check the name, or score a sample"
            )
    return lines


def read_word_pairs(
    lines: Iterable[str], name: str, delimiter: str | None = None
) -> list[WordPair]:
    """The pairs of the file `name`, after any comments, titles and header."""
    numbered = [
        (number, line.rstrip("\n"))
        for number, line in enumerate(lines, 1)
        if line.strip(' \t\n,;|"\N{NO-BREAK SPACE}') and not _COMMENT.match(line)
    ]
    texts = [line for _, line in numbered]
    delimiter = checked_delimiter(delimiter) or _delimiter_of(texts[:SAMPLE_LINES])
    table = Table(iter(texts), name, delimiter)
    table.find_header(_WORD_NAMES)
    rows, start = _split(texts, delimiter, strip_margin=False), table.start
    words = [at for usual in _WORD_NAMES for at in positions(usual, table.names)]
    if len(words) != 2 or start == len(rows) or not (scores := _named_scores(table.names)):
        rows = _split(texts, delimiter)
        first, words, score = _layout_by_content(rows[start:], name)
        start += first
        scores = _named_scores(rows[start - 1], score) if start else []
        scores = scores or _unnamed_scores(rows[start:], score, name)
    pairs = [_pair(row, words, scores) for row in rows[start:]]
    if None in pairs:
        raise bad_line(name, *numbered[start + pairs.index(None)], "two words and a score")
    if delimiter == "," and _splits_decimals(rows[max(start - 1, 0) :], scores[0]):
        raise FormatError(
            f"{name} seems to have commas both between its cells and inside its scores; "
            "write the scores with points, as in 7.5, or put them in quotes"
        )
    if titles := [at for at in range(start) if at < start - 1 or len(rows[at]) < len(rows[start])]:
        logger.warning("%s: line %d, %.80r, is taken for a title", name, *numbered[titles[0]])
    return [pair for pair in pairs if pair]


def _delimiter_of(lines: list[str]) -> str:
    """The first usual delimiter that finds a score on at least half as many lines as the best."""
    scored = {
        mark: sum(len(row) > 2 and any(map(_is_number, row)) for row in _split(lines, mark))
        for mark in _DELIMITERS
    }
    return next(mark for mark in scored if 2 * scored[mark] >= max(scored.values()))


def _split(lines: list[str], delimiter: str, strip_margin: bool = True) -> list[Cells]:
    """The lines' cells, without the empty or row-numbering columns that programs put first."""
    rows = [[cell.strip() for cell in split_line(line, delimiter)] for line in lines]
    body = [row for row in rows if sum(map(bool, row)) > 2][1:] or rows

    def is_margin(at: int) -> bool:
        return all(len(row) > at + 3 and (not row[at] or row[at].isdecimal()) for row in body)

    margin = 0
    while strip_margin and body and is_margin(margin):
        margin += 1
    return [row[margin:] for row in rows]


def _is_number(cell: str) -> bool:
    return number_in(cell) is not None


def _score_column(cells: Cells) -> int | None:
    """The position of the first number after two cells."""
    return next((at for at in range(2, len(cells)) if _is_number(cells[at])), None)


def _pair(cells: Cells, words: list[int], scores: list[int]) -> WordPair | None:
    """The row's pair, with the mean of the ratings that it has. None if the row is broken."""
    first, second = (cells[at] if at < len(cells) else "" for at in words)
    given = [cells[at].lower() for at in scores[: len(cells)] if at < len(cells)]
    given = [cell for cell in given if not re.fullmatch(_NO_SCORE, cell)]
    ratings = [number for cell in given if (number := number_in(cell)) is not None]
    is_whole = first and second and ratings and len(ratings) == len(given)
    return WordPair(first, second, statistics.fmean(ratings)) if is_whole else None


def _named_scores(header: Cells, start: int = 0) -> list[int]:
    """The column from `start` on that `header` names as the score, or else the raters' columns."""
    *single, raters = (
        [at for at in positions(usual, header) if at >= start]
        for usual in (*_SCORE_NAMES, _RATER_NAME)
    )
    return next((found for found in single if len(found) == 1), raters if len(raters) > 1 else [])


def _unnamed_scores(rows: list[Cells], score: int, name: str) -> list[int]:
    """The score's column or, if all columns of numbers from there on share a scale, all of them."""
    columns = defaultdict(list)
    for at, cell in (entry for row in rows for entry in enumerate(row[score:], score)):
        if (number := number_in(cell)) is not None:
            columns[at].append(number)
    if len(columns) < 2:
        return [score]
    scale = max(map(max, columns.values())) - min(map(min, columns.values()))
    are_raters = all(2 * (max(column) - min(column)) >= scale for column in columns.values())
    used = "their mean, as if each were a rater's" if are_raters else "the first"
    logger.warning(
        "%s has %d columns of numbers, and is scored by %s; to choose, add a header that names "
        "word1, word2, and score or rater1, rater2 and so on",
        *(name, len(columns), used),
    )
    return sorted(columns) if are_raters else [score]


def _splits_decimals(rows: list[Cells], score: int) -> bool:
    """Whether commas split the scores: some rows end at their score, and some in more digits."""
    ends = [row[score:] for row in rows]
    has_split = any(len(end) == 2 and all(map(str.isdecimal, end)) for end in ends)
    return has_split and any(len(end) == 1 for end in ends)


def _is_broken_pair(cells: Cells, width: int, score: int) -> bool:
    """Whether a row above the first whole pair was meant as a pair, and not as a title."""
    if len(texts := list(filter(None, cells))) < 2:
        return False
    if _is_number(texts[-1]):
        is_year, is_whole = re.fullmatch(r"(19|20)\d\d", texts[-1]), texts[-1].isdecimal()
        return not is_year and (len(cells) <= width or not is_whole)
    is_full = len(cells) == width and all(cells[:2])
    return is_full and _BROKEN_SCORE.search(cells[score].lower()) is not None


def _layout_by_content(rows: list[Cells], name: str) -> tuple[int, list[int], int]:
    """The first pair's row, and the columns of the two words and the score."""
    # By majority, so that neither a title with a number nor a missing score passes for a pair.
    found = list(map(_score_column, rows))
    score = statistics.mode([at for at in reversed(found) if at] or [0])
    if not score or (whole := found.index(score)) > MAX_TITLE_LINES:
        raise FormatError(
            f"{name} is not a word-pair file; write word TAB word TAB score on each line, add a "
            "header that names word1, word2 and score, or pass delimiter= (--delimiter)"
        )
    broken = (at for at in range(whole) if _is_broken_pair(rows[at], len(rows[whole]), score))
    start = next(broken, whole)
    return start, _word_columns(rows[whole:], score, name), score


def _word_columns(rows: list[Cells], score: int, name: str) -> list[int]:
    """The two columns before `score` that hold words. Any others are ids, blanks or labels."""
    whole = [row[:score] for row in rows if len(row) > score]
    values = [set(column) for column in zip(*whole, strict=True)]
    most = max(map(len, values))
    signs_of_a_label: list[Callable[[set[str]], bool]] = [
        lambda cells: all(not cell or _is_number(cell) for cell in cells),
        lambda cells: all(len(cell) <= 1 and cell.isascii() for cell in cells),
        lambda cells: 2 * len(cells) <= most,
    ]
    columns = list(range(score))
    for is_label in signs_of_a_label:
        if len(columns) > 2:
            columns = [at for at in columns if not is_label(values[at])]
    if len(columns) != 2:
        raise FormatError(
            f"{name} has {score} columns before its scores, as in {rows[0]!r:.100}, and it is "
            "unclear which two are the words; remove the others, or add a header that names "
            "word1, word2 and score"
        )
    return columns
