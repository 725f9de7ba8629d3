"""How long jobs say where they are."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Progress:
    """How far one stage of a long job has come.

    Args:
        stage: What is being done, in a word or two.
        done: How many units of the stage are finished.
        total: How many there are, or `None` if that is not known yet.
        unit: What is counted, such as bytes or words.
    """

    stage: str
    done: int
    total: int | None
    unit: str


Report = Callable[[Progress], None]


def silent(_progress: Progress) -> None:
    """Report to nobody."""


class Stage:
    """Counts the work of one stage, and reports each step."""

    def __init__(self, report: Report, name: str, total: int | None, unit: str) -> None:
        self._report, self._name, self._total, self._unit = report, name, total, unit
        self._done = 0
        self.advance(0)

    def advance(self, amount: int = 1) -> None:
        """Count `amount` more units as done, and report."""
        self._done += amount
        self._report(Progress(self._name, self._done, self._total, self._unit))

    def track(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield `items`, advancing by one after each."""
        for item in items:
            yield item
            self.advance()
