"""Runs a job's rounds and epochs: it tells the callbacks, and keeps a checkpoint of the last."""

import logging
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any, Protocol, Self, TypeVar

from flyvec.errors import ModelFileError, SettingsError
from flyvec.learning.job import Job, Section
from flyvec.numeric.arrays import Array
from flyvec.runtime.checks import whole_number
from flyvec.storage.atomic import check_writable
from flyvec.storage.container import Container, header_errors, read_container, write_container
from flyvec.storage.locations import Location, as_text, is_url

logger = logging.getLogger(__name__)

_KIND = "checkpoint"
#: Raise this whenever a rule changes: a checkpoint serves only the rules that wrote it.
_LAYOUT = 4


class State(Protocol):
    """All that a round or an epoch hands to the next."""

    def arrays(self) -> dict[str, Array]:
        """The sections that store it."""

    def resumed(self, section: Section) -> Self:
        """A later state of the same job, from its `arrays`."""


AnyState = TypeVar("AnyState", bound=State)
Result = TypeVar("Result")
#: Takes the name of a callback's method and, after an epoch, a function that finishes the model.
Announce = Callable[[str, Callable[[], Any] | None], None]


class Schedule:
    """The steps of one job. With a `checkpoint` of the same job, it passes over those done.

    `identity` has, by name, what must be the same when the job resumes.
    """

    def __init__(
        self,
        announce: Announce = lambda *_: None,
        checkpoint: Location | None = None,
        identity: Mapping[str, object] | None = None,
    ) -> None:
        self._announce, self._steps = announce, 0
        self._identity = {**(identity or {}), "releases of flyvec": _LAYOUT}
        self._path = None if checkpoint is None else as_text(checkpoint)
        self._file: Container | None = None
        if self._path is None:
            return
        if is_url(self._path):
            raise SettingsError("checkpoint is a URL; pass a local path")
        check_writable(self._path)
        if os.path.exists(self._path):
            self._file = read_container(self._path, mmap=False)
            self._check_identity()

    def start(self, job: Job) -> None:
        """Add to the job's identity what is known only once its text is read."""
        corpus, summary = job.corpus, job.corpus.summary
        self._identity |= {
            "epochs": job.settings.epochs,
            "recipe": vars(job.recipe),
            "input": [summary.tokens, summary.checksum, len(job.counts), corpus.unordered],
            "tokenizer or phrases": zlib.crc32(ascii(corpus.tokenizer.identity).encode()),
        }
        self._check_identity()
        self._announce("on_train_begin", None)

    def rounds(self, state: AnyState, *rounds: Callable[[AnyState, str], AnyState]) -> AnyState:
        """`state` after each of `rounds`, which also takes a name for its progress."""
        for number, step in enumerate(rounds, 1):
            if self._is_done():
                state = self._resumed(state)
            else:
                self._save(state := step(state, f"round {number}/{len(rounds)}"))
                logger.info("finished round %d of %d", number, len(rounds))
        return state

    def epochs(
        self,
        state: AnyState,
        epochs: int,
        step: Callable[[AnyState, int], AnyState],
        finish: Callable[[AnyState, int], Result],
    ) -> Result:
        """Take `step(state, number)` for each epoch, and return `finish(state, epochs)`."""
        for number in range(epochs):
            if is_done := self._is_done():
                state = self._resumed(state)
            else:
                self._announce("on_epoch_begin", None)
                self._save(state := step(state, number))
                logger.info("finished epoch %d of %d", number + 1, epochs)
            result = cache(partial(finish, state, number + 1))
            if not is_done:
                self._announce("on_epoch_end", result)
        return result()

    def remove_checkpoint(self) -> None:
        if self._path is not None:
            with suppress(FileNotFoundError):
                os.unlink(self._path)

    def _is_done(self) -> bool:
        """Go to the next step, and tell whether the checkpoint has it behind it."""
        self._steps += 1
        return self._file is not None and self._steps <= self._file.meta["steps"]

    def _resumed(self, state: AnyState) -> AnyState:
        assert self._file is not None
        if self._steps < self._file.meta["steps"]:
            return state
        logger.info("resuming from %s after step %d", self._path, self._steps)
        with header_errors(self._file):
            return state.resumed(self._file.section)

    def _save(self, state: State) -> None:
        if self._path is not None:
            meta = {"job": self._identity, "steps": self._steps}
            write_container(self._path, _KIND, meta, state.arrays())

    def _check_identity(self) -> None:
        if (file := self._file) is None:
            return
        if file.kind != _KIND:
            raise ModelFileError(f"{self._path} is not a checkpoint; choose another name for one")
        with header_errors(file):
            stored = dict(file.meta["job"])
            whole_number("steps", file.meta["steps"])
        if changed := [name for name, now in self._identity.items() if stored.get(name) != now]:
            raise SettingsError(
                f"cannot resume from {self._path}: it was made with different "
                f"{' and '.join(changed)}; restore that, or delete the checkpoint to start again"
            )
