"""A file that lets an interrupted job go on from its last finished round or epoch."""

import logging
import os
from contextlib import suppress
from dataclasses import asdict

from flyvec.errors import ModelFileError, SettingsError
from flyvec.learning.rule import Job, Rule
from flyvec.storage.atomic import check_writable
from flyvec.storage.container import header_errors, read_container, write_container
from flyvec.storage.locations import Location, as_text, is_url

logger = logging.getLogger(__name__)

_KIND = "checkpoint"


def _identity(job: Job) -> dict[str, object]:
    summary = job.corpus.summary
    return {
        **asdict(job.settings),
        "input": [summary.tokens, summary.checksum, len(job.words), job.corpus.unordered],
        "starting model": job.origin and job.origin.fingerprint,
    }


class Checkpoint:
    """Holds a rule's arrays, and what identifies the job. The corpus itself is read again."""

    def __init__(self, location: Location) -> None:
        self._path = as_text(location)
        if is_url(self._path):
            raise SettingsError("checkpoint is a URL; pass a local path")
        check_writable(self._path)

    def resume(self, job: Job, rule: Rule) -> int:
        """Restore `rule`, and return how many steps it has behind it: 0 if there is no file."""
        if not os.path.exists(self._path):
            return 0
        file = read_container(self._path, mmap=False)
        if file.kind != _KIND:
            raise ModelFileError(f"{self._path} is not a checkpoint; choose another name for one")
        with header_errors(file):
            stored, steps = dict(file.meta["job"]), int(file.meta["steps"])
        if changed := [name for name, value in _identity(job).items() if stored.get(name) != value]:
            raise SettingsError(
                f"cannot resume from {self._path}: it was made with different "
                f"{' and '.join(changed)}; restore that, or delete the checkpoint to start again"
            )
        with header_errors(file):
            rule.restore(file.section, len(job.words), job.settings.units)
        logger.info("resuming from %s after step %d", self._path, steps)
        return steps

    def save(self, job: Job, rule: Rule, steps: int) -> None:
        write_container(self._path, _KIND, {"job": _identity(job), "steps": steps}, rule.arrays())

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path)
