"""Arrays in a temporary file, so that a corpus is read only once, and never held whole."""

import os
import tempfile
import threading
from contextlib import AbstractContextManager, suppress
from typing import Any

import numpy as np

from flyvec.numeric.arrays import Array
from flyvec.storage.locations import Location, as_text, system_errors

#: Where an array lies in the file: its offset, its length and its type.
Place = tuple[int, int, np.dtype[Any]]


class Spool:
    """Any thread may write or read. The file has no name, so not even a kill leaves it behind."""

    def __init__(self, folder: Location | None = None) -> None:
        self._folder = tempfile.gettempdir() if folder is None else as_text(folder)
        with self._errors():
            self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._lock = threading.Lock()

    def close(self) -> None:
        with suppress(OSError):  # After a full disk, closing fails to flush once more.
            self._file.close()

    def write(self, array: Array) -> Place:
        with self._lock, self._errors():
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(array.data)
            self._file.flush()
        return offset, len(array), array.dtype

    def read(self, place: Place) -> Array:
        array = np.empty(*place[1:])
        with self._lock, self._errors():
            self._file.seek(place[0])
            self._file.readinto(array.data)
        return array

    def _errors(self) -> AbstractContextManager[None]:
        path = os.path.join(self._folder, "<spool>")
        return system_errors("write", path, " with spool_dir= (--spool-dir)")
