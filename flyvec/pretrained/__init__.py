"""The models that come with the package. Each has its card beside it."""

from pathlib import Path

from flyvec.keyed_hashes import KeyedHashes
from flyvec.runtime.checks import one_of

NAMES = ("english",)


def load_pretrained(name: str = "english") -> KeyedHashes:
    """Open a model that is shipped with flyvec. No network is needed.

    >>> "cat" in load_pretrained("english")
    True
    """
    return KeyedHashes.load(pretrained_path(name))


def pretrained_path(name: str) -> Path:
    return Path(__file__).with_name(f"{one_of('the name', name, NAMES)}.flyvec")


def locate(model: str) -> str:
    """The file that a name, path or URL stands for. A local file outranks a shipped model."""
    return str(pretrained_path(model)) if model in NAMES and not Path(model).is_file() else model
