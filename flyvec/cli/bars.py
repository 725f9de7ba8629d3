"""Progress bars."""

import sys
from typing import Any, Self

from tqdm import tqdm

from flyvec.runtime.progress import Progress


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
