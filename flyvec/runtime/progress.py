"""Progress of long jobs: how they report it, and the bars in which the command line shows it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self, TypeVar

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


class Bars:
    """A callback that draws a bar, with rate and time left, for each stage."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._bar: Any = None
        self._stage: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def on_progress(self, progress: Progress) -> None:
        from tqdm import tqdm

        if progress.stage != self._stage:
            self.__exit__()
            self._stage = progress.stage
            self._bar = tqdm(
                desc=f"{progress.stage:>9}",
                total=progress.total,
                unit=progress.unit if progress.unit == "B" else f" {progress.unit}",
                unit_scale=progress.unit in ("B", "tokens"),
                mininterval=0.1 if sys.stderr.isatty() else 10,  # A log needs no animation.
                disable=self._quiet,
            )
        self._bar.update(progress.done - self._bar.n)
