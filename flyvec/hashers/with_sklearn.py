"""What the hashers take from scikit-learn. It is optional and slow to load, so import this late."""

from typing import Any

from flyvec.errors import NotTrainedError, require
from flyvec.numeric.arrays import Array, Floats

require("sklearn", "scikit-learn", "a hasher's set_output")

from sklearn import exceptions, preprocessing, utils  # noqa: E402


class NotFittedError(NotTrainedError, exceptions.NotFittedError):  # type: ignore[misc]
    """`fit` has not been called yet."""


def hasher_tags() -> Any:
    """Tell scikit-learn that a hasher needs no target, takes sparse input and gives float32."""
    return utils.Tags(
        estimator_type=None,
        target_tags=utils.TargetTags(required=False),
        transformer_tags=utils.TransformerTags(preserves_dtype=["float32"]),
        input_tags=utils.InputTags(sparse=True),
    )


def data_frame(features: Floats, names: Array, kind: str, X: Any) -> Any:
    """`features` as a frame of the library `kind`, with the index of `X` if that has one."""
    wrapper = preprocessing.FunctionTransformer(
        lambda _: features, feature_names_out=lambda *_: names
    )
    return wrapper.set_output(transform=kind).fit_transform(X)
