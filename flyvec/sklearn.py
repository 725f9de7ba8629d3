"""A scikit-learn transformer from texts to sparse features."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from flyvec.errors import QueryError, require
from flyvec.interop.matrices import to_sparse
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Array
from flyvec.pretrained import locate
from flyvec.storage.locations import Location, as_text

require("sklearn", "scikit-learn", "flyvec.sklearn")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


class HashVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each text or token list into its `hash_sentence`: a feature for each unit.

    `model` is a `KeyedHashes`, a model file or the name of a shipped model. A text without a
    known word gets a row of zeros, as in `CountVectorizer`.

    >>> HashVectorizer().fit_transform(["a cat", "the bank"]).shape
    (2, 512)
    """

    def __init__(self, model: KeyedHashes | Location = "english") -> None:
        self.model = model

    def fit(self, X: object = None, y: object = None) -> Self:
        """Open the model. Nothing is learned from `X`."""
        model = self.model
        self.wv_ = (
            model if isinstance(model, KeyedHashes) else KeyedHashes.load(locate(as_text(model)))
        )
        return self

    def transform(self, X: Iterable[str | Iterable[str]]) -> Any:
        """A CSR matrix with a row for each text."""
        check_is_fitted(self)
        if isinstance(X, str) or getattr(X, "ndim", 1) != 1:
            raise QueryError("X must hold one text for each row; pass a list, or a single column")
        return to_sparse(self.wv_.hash_sentences(X), self.wv_.units)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return np.array([f"unit{unit}" for unit in range(self.wv_.units)], dtype=object)
