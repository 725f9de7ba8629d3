"""Checks that come before every command's work: it can write its files, and they are no input."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import click

from flyvec.errors import FlyvecError
from flyvec.storage import s3
from flyvec.storage.atomic import check_writable
from flyvec.storage.locations import STDIN, as_text, is_url, shown

#: The names of the commands' parameters that give a file to write, and files to read.
_OUTPUTS = "output", "dropped", "review", "plan"
_INPUTS = "corpus source model queries catalogue file files table words_file tune_on fvocab a b"


def guarded(command: click.Command) -> click.Command:
    """Make `command` check its outputs first. An output of `-` is standard output."""
    work: Any = command.callback

    def checked(**given: Any) -> Any:
        named = (given.get(name) or () for name in _INPUTS.split())
        inputs = [one for some in named for one in ([some] if isinstance(some, str) else some)]
        given |= {name: "/dev/stdout" for name in _OUTPUTS if given.get(name) == "-"}
        outputs = [given[name] for name in _OUTPUTS if given.get(name)]
        if len(set(map(_identity, outputs))) < len(outputs):
            raise click.UsageError(f"{' and '.join(map(shown, outputs))} name one file; choose two")
        if _identity(1) in map(_identity, inputs):
            raise click.UsageError("standard output is also an input; redirect it to another file")
        for output in outputs:
            check_output(output, inputs)
        return work(**given)

    command.callback = checked
    return command


def check_output(output: str, inputs: Iterable[str | None]) -> None:
    """Fail now, not after the work, if `output` cannot be written or is a file of `inputs`."""
    output = as_text(output)
    for source in map(as_text, filter(None, inputs)):
        files = [source]
        if is_url(source) if is_url(output) else os.path.isfile(output) and not is_url(source):
            from flyvec.corpus.sources import expand

            with suppress(FlyvecError):  # The command will report a source that names no file.
                files = expand(files)
        if _identity(output) in map(_identity, files):
            raise click.UsageError(f"{shown(output)} is also an input; choose another output")
    with suppress(OSError):
        if os.path.samestat(os.stat(output), os.stat(1)) and output != os.devnull:
            click.get_current_context().meta["stdout_is_taken"] = True
    check_writable(output)


def _identity(location: str | int) -> object:
    """What all names of one file share. A terminal, pipe or device equals nothing."""
    if isinstance(location, str) and is_url(location := as_text(location)):
        return s3.split(location) or shown(location)
    try:
        found = os.stat(0 if location == STDIN else location)
    except OSError:
        return os.path.normcase(os.path.realpath(str(location)))
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else object()
