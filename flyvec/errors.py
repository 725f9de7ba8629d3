"""Our exceptions. Each message names the cause and the remedy."""

import importlib
from types import ModuleType


class FlyvecError(Exception):
    """Base of every error that flyvec raises on purpose."""


class SettingsError(FlyvecError, ValueError):
    """An argument is out of range, or asks for more than this machine has."""


class CorpusError(FlyvecError, ValueError):
    """The training data cannot be learned from."""


class FormatError(CorpusError):
    """A data file does not hold what was expected, or a format cannot hold a word."""


class DataError(FlyvecError, ValueError):
    """A matrix has the wrong shape, or holds what is not a finite number."""


class ModelFileError(FlyvecError, ValueError):
    """A file is not a flyvec file, is damaged, or is of a newer version."""


class StorageError(FlyvecError, OSError):
    """A path or URL cannot be read or written."""


class MissingFileError(StorageError, FileNotFoundError):
    """Nothing is at a path or URL."""


class QueryError(FlyvecError, ValueError):
    """A query is malformed, or this model cannot answer it."""


class NotTrainedError(FlyvecError, RuntimeError):
    """The model has not learned anything yet."""


class UnknownWordError(FlyvecError, KeyError):
    """A word is not in the vocabulary."""

    def __str__(self) -> str:
        # KeyError would show the message as a quoted, escaped key.
        return str(self.args[0])


class MissingDependencyError(FlyvecError, ImportError):
    """An optional dependency is not installed."""


def nothing_to_learn() -> CorpusError:
    return CorpusError(
        "no two different words of the vocabulary share a sentence, so there is nothing to "
        "learn; put whole sentences on each line or in each list, or lower min_count"
    )


def require(module: str, package: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which `package` to install for `purpose`."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingDependencyError(
            f'{purpose} needs {package}, which is not installed; run: pip install "{package}"'
        ) from error
