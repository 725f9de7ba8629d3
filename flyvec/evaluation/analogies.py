"""Word analogies, in the format of word2vec's `questions-words.txt`."""

from collections.abc import Callable, Iterator
from typing import Any

from flyvec.errors import FormatError, QueryError
from flyvec.evaluation.pair_files import scoring_lines
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.tables.delimited import parse_line
from flyvec.storage.text import bad_line

#: The words of "a is to b as c is to d".
Question = tuple[str, ...]
#: For each question, whether the model finds d; None if it lacks one of the words.
Solver = Callable[[list[Question]], Iterator[bool | None]]


def score_analogies(
    location: Location,
    solve: Solver,
    count_unknown: bool,
    *,
    upper: bool = False,
    encoding: str | None = None,
) -> tuple[float, list[dict[str, Any]]]:
    """The share answered correctly, and each section's questions by outcome, as gensim has them.

    With `upper`, the result gives the questions in capitals. `solve` gets them as they are written.
    """

    def section(title: str) -> dict[str, Any]:
        return {"section": title, "correct": [], "incorrect": []}

    source = as_text(location)
    entries = list(_entries(scoring_lines(source, encoding), shown(source)))
    questions = [entry for entry in entries if not isinstance(entry, str)]
    if not questions:
        raise FormatError(f"{shown(source)} holds no analogies; write four words on each line")
    sections, total, solved = [], section("Total accuracy"), solve(questions)
    for entry in entries:
        if isinstance(entry, str):
            sections.append(section(entry))
        elif (right := next(solved)) is not None or count_unknown:
            question = tuple(map(str.upper, entry)) if upper else entry
            for counted in (*sections[-1:], total):
                counted["correct" if right else "incorrect"].append(question)
    if not (asked := len(total["correct"]) + len(total["incorrect"])):
        raise QueryError(
            f"the model knows the words of none of the {len(questions)} questions in "
            f"{shown(source)}; check the file's language, or train on more text"
        )
    return len(total["correct"]) / asked, [*sections, total]


def _entries(lines: list[str], name: str) -> Iterator[str | Question]:
    """Yield each section's title and each question."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith(":"):
            yield line.strip(": \t,;")
        elif line.strip(",;") and not line.startswith("# "):
            words = parse_line(line, lambda cells: cells if len(cells) == 4 else None, "\t;, ")
            if not words:
                raise bad_line(name, number, line, "four words, nor ': section'")
            yield tuple(map(str.strip, words))
