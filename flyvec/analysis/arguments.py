"""Checks that the functions of this package share."""

from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.model.data import Model


def checked_model(wv: object) -> Model:
    """The data of `wv`, if it is a `KeyedHashes`."""
    if not isinstance(wv, KeyedHashes):
        raise QueryError(
            f"the model is {wv!r:.60}; pass a KeyedHashes, such as model.wv, "
            'KeyedHashes.load(path) or load_pretrained("english")'
        )
    return wv.model
