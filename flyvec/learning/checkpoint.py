"""A file that lets an interrupted job go on from its last finished round or epoch."""

import logging
import os
import zlib
from contextlib import suppress
from dataclasses import asdict

from flyvec.errors import ModelFileError, SettingsError
from flyvec.learning.plan import Plan
from flyvec.learning.rule import Job, Rule
from flyvec.runtime.checks import whole_number
from flyvec.storage.atomic import check_writable
from flyvec.storage.container import Container, header_errors, read_container, write_container
from flyvec.storage.locations import Location, as_text, is_url

logger = logging.getLogger(__name__)

_KIND = "checkpoint"
#: Raise this whenever a rule changes: a checkpoint serves only the rules that wrote it.
_LAYOUT = 3


def _identity(plan: Plan) -> dict[str, object]:
    """What must be the same when a job resumes. Some of it is known only once the text is read."""
    identity = {
        **asdict(plan.settings),
        "releases of flyvec": _LAYOUT,
        "starting model": plan.origin and plan.origin.model.fingerprint,
        "freeze": plan.freeze,
    }
    if not isinstance(plan, Job):
        return {name: value for name, value in identity.items() if name != "epochs"}
    corpus, summary = plan.corpus, plan.corpus.summary
    return identity | {
        "input": [summary.tokens, summary.checksum, len(plan.words), corpus.unordered],
        "tokenizer or phrases": zlib.crc32(ascii(corpus.tokenizer.identity).encode()),
    }


class Checkpoint:
    """Holds a rule's arrays, and what identifies the job. The corpus itself is read again."""

    def __init__(self, location: Location, plan: Plan) -> None:
        self._path = as_text(location)
        if is_url(self._path):
            raise SettingsError("checkpoint is a URL; pass a local path")
        check_writable(self._path)
        self._open(plan)

    def resume(self, rule: Rule) -> int:
        """Restore `rule`, and return how many steps it has behind it: 0 if there is no file."""
        if (file := self._open(rule.job)) is None:
            return 0
        with header_errors(file):
            rule.resume(file.section, steps := whole_number("steps", file.meta["steps"]))
        logger.info("resuming from %s after step %d", self._path, steps)
        return steps

    def save(self, rule: Rule, steps: int) -> None:
        meta = {"job": _identity(rule.job), "steps": steps}
        write_container(self._path, _KIND, meta, rule.checkpoint())

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path)

    def _open(self, plan: Plan) -> Container | None:
        """The file, if there is one. It must be of the same `plan`."""
        if not os.path.exists(self._path):
            return None
        file = read_container(self._path, mmap=False)
        if file.kind != _KIND:
            raise ModelFileError(f"{self._path} is not a checkpoint; choose another name for one")
        with header_errors(file):
            stored = dict(file.meta["job"])
        if changed := [name for name, now in _identity(plan).items() if stored.get(name) != now]:
            raise SettingsError(
                f"cannot resume from {self._path}: it was made with different "
                f"{' and '.join(changed)}; restore that, or delete the checkpoint to start again"
            )
        return file
