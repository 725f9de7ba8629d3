"""The models that come with the package, each with its card, and distilling."""

from flyvec.embedding.file import FOLDER, NAMES
from flyvec.keyed_hashes import KeyedHashes
from flyvec.runtime.checks import one_of


def load_pretrained(name: str = "english-2") -> KeyedHashes:
    """Open a model that is shipped with flyvec. No network is needed.

    Args:
        name: "english-2", or for hashes that were stored with them, the older "english" or
            "english-distilled".

    Returns:
        The model.

    Raises:
        SettingsError: If no shipped model has that name.

    >>> "cat" in load_pretrained()
    True
    """
    return KeyedHashes.load(FOLDER / f"{one_of('the name', name, NAMES)}.flyvec")
