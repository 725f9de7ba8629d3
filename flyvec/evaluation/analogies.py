"""Word analogies, in the format of word2vec's `questions-words.txt`."""

from collections.abc import Callable, Iterable
from typing import Any

from flyvec.errors import FormatError, QueryError

#: For "a is to b as c is to d": whether the model finds d; None if it lacks one of the words.
Solver = Callable[[str, str, str, str], bool | None]


def score_analogies(
    lines: Iterable[str], name: str, solve: Solver, count_unknown: bool
) -> tuple[float, list[dict[str, Any]]]:
    """The share answered correctly, and each section's questions by outcome, as gensim has them."""

    def section(title: str) -> dict[str, Any]:
        return {"section": title, "correct": [], "incorrect": []}

    sections, total = [], section("Total accuracy")
    for number, line in enumerate(lines, 1):
        if line.startswith(":"):
            sections.append(section(line.lstrip(": ").strip()))
        elif question := tuple(line.split()):
            if len(question) != 4:
                raise FormatError(
                    f"{name}, line {number}: {line.strip()[:80]!r} is neither four words nor "
                    "': section'; correct or remove the line"
                )
            if (right := solve(*question)) is not None or count_unknown:
                for counted in (*sections[-1:], total):
                    counted["correct" if right else "incorrect"].append(question)
    if not (asked := len(total["correct"]) + len(total["incorrect"])):
        raise QueryError(f"the model knows the words of no question in {name}; train on more text")
    return len(total["correct"]) / asked, [*sections, total]
