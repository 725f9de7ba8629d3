"""The models that come with the package, each with its card, and distilling."""

from pathlib import Path

from flyvec.embedding.file import FOLDER, NAMES
from flyvec.keyed_hashes import KeyedHashes
from flyvec.runtime.checks import one_of


def load_pretrained(name: str = "english") -> KeyedHashes:
    """Open a model that is shipped with flyvec. No network is needed.

    Args:
        name: "english", which flyvec learned from text alone, or "english-distilled", which has
            more words and better hashes, and learned from a sentence transformer too.

    Returns:
        The model.

    Raises:
        SettingsError: If no shipped model has that name.

    >>> "cat" in load_pretrained("english")
    True
    """
    return KeyedHashes.load(pretrained_path(name))


def pretrained_path(name: str) -> Path:
    """The file of a shipped model."""
    return FOLDER / f"{one_of('the name', name, NAMES)}.flyvec"
