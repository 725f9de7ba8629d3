"""A file that lets an interrupted job go on from its last finished round or epoch."""

import logging
import os
import zlib
from contextlib import suppress
from dataclasses import asdict

from flyvec.errors import ModelFileError, SettingsError
from flyvec.learning.rule import Job, Rule
from flyvec.runtime.checks import whole_number
from flyvec.storage.atomic import check_writable
from flyvec.storage.container import header_errors, read_container, write_container
from flyvec.storage.locations import Location, as_text, is_url

logger = logging.getLogger(__name__)

_KIND = "checkpoint"
#: Raise this whenever a rule changes: a checkpoint serves only the rules that wrote it.
_LAYOUT = 2


def _identity(job: Job) -> dict[str, object]:
    summary = job.corpus.summary
    return {
        **asdict(job.settings),
        "releases of flyvec": _LAYOUT,
        "input": [summary.tokens, summary.checksum, len(job.words), job.corpus.unordered],
        "starting model": job.origin and job.origin.model.fingerprint,
        "freeze": job.freeze,
        "tokenizer or phrases": zlib.crc32(ascii(job.corpus.tokenizer.identity).encode()),
    }


class Checkpoint:
    """Holds a rule's arrays, and what identifies the job. The corpus itself is read again."""

    def __init__(self, location: Location) -> None:
        self._path = as_text(location)
        if is_url(self._path):
            raise SettingsError("checkpoint is a URL; pass a local path")
        check_writable(self._path)

    def resume(self, rule: Rule) -> int:
        """Restore `rule`, and return how many steps it has behind it: 0 if there is no file."""
        if not os.path.exists(self._path):
            return 0
        file = read_container(self._path, mmap=False)
        if file.kind != _KIND:
            raise ModelFileError(f"{self._path} is not a checkpoint; choose another name for one")
        with header_errors(file):
            stored, steps = dict(file.meta["job"]), whole_number("steps", file.meta["steps"])
        identity = _identity(rule.job)
        if changed := [name for name, value in identity.items() if stored.get(name) != value]:
            raise SettingsError(
                f"cannot resume from {self._path}: it was made with different "
                f"{' and '.join(changed)}; restore that, or delete the checkpoint to start again"
            )
        with header_errors(file):
            rule.resume(file.section, steps)
        logger.info("resuming from %s after step %d", self._path, steps)
        return steps

    def save(self, rule: Rule, steps: int) -> None:
        write_container(
            self._path, _KIND, {"job": _identity(rule.job), "steps": steps}, rule.checkpoint()
        )

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path)
