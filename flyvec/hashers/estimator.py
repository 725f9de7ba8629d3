"""scikit-learn's conventions for a transformer, in a class that works without scikit-learn."""

import inspect
import sys
from typing import Any, Self

import numpy as np

from flyvec.errors import DataError, NotTrainedError, SettingsError, require
from flyvec.numeric.arrays import Array, Floats
from flyvec.numeric.rows import Rows
from flyvec.runtime.checks import one_of


def column_names(X: Any) -> Array | None:
    """The names of a data frame's columns, if all are strings."""
    names = list(getattr(X, "columns", ()))
    return np.array(names, object) if names and all(isinstance(n, str) for n in names) else None


def unit_names(units: int) -> Array:
    """The names of the features that a hash becomes."""
    return np.array([f"unit{unit}" for unit in range(units)], dtype=object)


def output_kind(estimator: object) -> str:
    """What `set_output`, or else scikit-learn's `set_config`, asks `transform` to return."""
    sklearn = sys.modules.get("sklearn")  # If nobody has imported it, nobody has configured it.
    configured = sklearn.get_config()["transform_output"] if sklearn else "default"
    return str(getattr(estimator, "_sklearn_output_config", {}).get("transform", configured))


def not_fitted(estimator: object) -> NotTrainedError:
    """The error for use before `fit`. With scikit-learn, it is its `NotFittedError` too."""
    return _not_fitted_error(f"this {type(estimator).__name__} is not fitted; call fit(X) first")


def _not_fitted_error(message: str) -> NotTrainedError:
    try:
        from sklearn.exceptions import NotFittedError as TheirError  # Optional, and slow to load.
    except ImportError:
        return NotTrainedError(message)

    class NotFittedError(NotTrainedError, TheirError):  # type: ignore[misc]
        def __reduce__(self) -> tuple[Any, ...]:  # joblib's workers pickle their errors.
            return _not_fitted_error, self.args

    NotFittedError.__qualname__ = NotFittedError.__name__  # For tracebacks.
    return NotFittedError(message)


class Estimator:
    """What scikit-learn's `BaseEstimator` and `TransformerMixin` give, without importing them."""

    #: What `fit` found: the width of a row, a data frame's columns, and the bits of a hash.
    n_features_in_: int
    feature_names_in_: Array
    units_: int

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """List the settings.

        Args:
            deep: Has no effect, as no setting is an estimator.

        Returns:
            The constructor's arguments by name, as they are now.
        """
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **settings: Any) -> Self:
        """Change settings, for the next `fit` to check and use.

        Args:
            **settings: Arguments of the constructor.

        Returns:
            This hasher.

        Raises:
            SettingsError: If a name is not that of a setting.
        """
        if unknown := sorted(set(settings) - set(self.get_params())):
            raise SettingsError(
                f"{unknown[0]} is not a setting; use {', '.join(self.get_params())}"
            )
        vars(self).update(settings)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of `transform`'s result.

        Args:
            input_features: The names of the input's columns. They are only checked.

        Returns:
            An array of the strings `unit0`, `unit1` and so on.

        Raises:
            NotTrainedError: Before `fit`.
            DataError: If `input_features` are not the columns that `fit` saw.
        """
        self._require_fitted()
        if input_features is not None:
            given = list(input_features)
            if given != list(getattr(self, "feature_names_in_", given)):
                raise DataError("input_features is not equal to feature_names_in_; leave it out")
            if len(given) != self.n_features_in_:
                raise DataError(f"input_features should have length equal to {self.n_features_in_}")
        return unit_names(self.units_)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` returns. A data frame needs scikit-learn.

        Args:
            transform: `"pandas"` or `"polars"` for a data frame, or `"default"` for an array.
                None changes nothing.

        Returns:
            This hasher.

        Raises:
            SettingsError: If `transform` is anything else.
        """
        if transform is not None:
            one_of("transform", transform, ("default", "pandas", "polars"))
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name.
        return self

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"

    def __sklearn_tags__(self) -> Any:
        """Tell scikit-learn that a hasher needs no target, takes sparse rows and gives float32."""
        from sklearn import utils

        return utils.Tags(
            estimator_type=None,
            target_tags=utils.TargetTags(required=False),
            transformer_tags=utils.TransformerTags(preserves_dtype=["float32"]),
            input_tags=utils.InputTags(sparse=True),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "units_")

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise not_fitted(self)

    def _remember_input(self, width: int, names: Array | None) -> None:
        self.n_features_in_ = width
        vars(self).pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = names

    def _rows_like_fitted(self, X: Any) -> Rows:
        """`X`, if it has the columns that `fit` saw."""
        self._require_fitted()
        names, fitted = column_names(X), getattr(self, "feature_names_in_", None)
        if names is not None and fitted is not None and list(names) != list(fitted):
            raise DataError(
                f"the columns {list(names)!r:.200} are not those that fit saw, or not in their "
                "order; pass X[hasher.feature_names_in_], or an array"
            )
        rows = Rows(X)
        if rows.width != self.n_features_in_:  # scikit-learn's checks look for these words.
            raise DataError(
                f"X has {rows.width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input: the rows have width {rows.width}; "
                f"give rows of width {self.n_features_in_}"
            )
        return rows

    def _in_container(self, features: Floats, X: Any) -> Any:
        """`features` in an array or a data frame, as `output_kind` says."""
        if (kind := output_kind(self)) == "default":
            return features
        preprocessing = require("sklearn.preprocessing", "scikit-learn", "a hasher's set_output")
        wrapper = preprocessing.FunctionTransformer(  # It gives the frame the index of `X`.
            lambda _: features, feature_names_out=lambda *_: self.get_feature_names_out()
        )
        return wrapper.set_output(transform=kind).fit_transform(X)
