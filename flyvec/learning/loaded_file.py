"""Saving a model over the file that it came from, without losing another run's update."""

import hashlib
import os
import tempfile

from flyvec.embedding.file import Extra
from flyvec.errors import MissingFileError, ModelFileError, StorageError
from flyvec.learning.trained import Trained
from flyvec.storage.container import Container, read_container
from flyvec.storage.locations import FileOrLocation, as_file_or_text, is_url, shown, system_errors


def canonical(location: FileOrLocation) -> str | None:
    """A name that is equal for all ways to write one path or URL. None for an open file."""
    if not isinstance(name := as_file_or_text(location), str):
        return None
    return name if is_url(name) else os.path.normcase(os.path.realpath(name))


class LoadedFile:
    """The file that a model was loaded from, as this process last saw it."""

    def __init__(self, location: FileOrLocation, file: Container, jobs: int) -> None:
        # The header has a checksum of each section, so it stands for the whole content.
        self._header: object = file.meta, file.sections
        self._name, self._jobs = canonical(location), jobs

    def save(self, trained: Trained, location: FileOrLocation, extra: Extra) -> None:
        """Write `trained`, unless that would replace what another run has saved here meanwhile."""
        from filelock import FileLock

        if (name := self._name) is None or name != canonical(location):
            trained.write(location, extra)
            return
        key = hashlib.sha256(os.fsencode(os.path.expanduser("~") + name)).hexdigest()[:32]
        lock = os.path.join(tempfile.gettempdir(), f"flyvec-{key}.lock")
        with system_errors("write", lock), FileLock(lock):
            # To save the model as it was loaded is no update, but a return to that state.
            if trained.jobs > self._jobs and _header_of(name) not in (None, self._header):
                raise StorageError(
                    f"{shown(name)} has changed since this model was loaded from it, and saving "
                    "would lose that change; load it and train on this text again, or save under "
                    "another name"
                )
            trained.write(location, extra)
            self._header = _header_of(name)


def _header_of(name: str) -> object:
    try:
        file = read_container(name)
    except (MissingFileError, ModelFileError):  # Then there is no model to lose.
        return None
    return file.meta, file.sections
