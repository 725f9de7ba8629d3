"""What all hashers share: fitting, hashing a block of rows at a time, and files."""

import inspect
import io
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from flyvec.errors import DataError, ModelFileError
from flyvec.hashers.estimator import Estimator, column_names
from flyvec.numeric.arrays import Array, Codes, Floats
from flyvec.numeric.bits import code_bytes, pack
from flyvec.numeric.rows import Rows
from flyvec.runtime.checks import checked_shape, whole_number
from flyvec.runtime.machine import require_memory
from flyvec.runtime.threads import Pool
from flyvec.storage.container import (
    Container,
    header_errors,
    pack_strings,
    read_container,
    write_container,
)
from flyvec.storage.locations import FileOrLocation

_KIND = "hasher"
#: Units for each active one, unless `units` is given: 5% are active, as in the fly.
EXPANSION = 20
#: Learned weights are about 1. Far larger ones in a file could make float32 sums overflow.
MOST_WEIGHT = 1e6
_FITTED = ("n_features_in_", "feature_names_in_", "units_", "hash_length_", "arrays_")


def read_weights(file: Container, name: str, *shape: int, most: float = MOST_WEIGHT) -> Floats:
    """A section of float32 whose numbers all lie between `-most` and `most`."""
    weights = file.section(name, np.float32, *shape)
    if not -most <= weights.min() <= weights.max() <= most:
        raise ValueError(f"the section {name!r} holds NaN or a number beyond {most:g}")
    return weights


class Hasher(Estimator, ABC):
    """Turns vectors into hashes of `units` bits. As in scikit-learn, `fit` checks the settings.

    Args:
        hash_length: How many units are active in a hash.
        units: The bits in a hash. By default, 20 times `hash_length`.
        seed: The same seed and rows give the same hasher.
        workers: How many threads to use. By default, one for each core. Hashes do not depend on it.
    """

    #: What `fit` found, beside what `Estimator` keeps: the active bits, and the learned arrays.
    hash_length_: int
    arrays_: dict[str, Array]

    def __init__(
        self,
        hash_length: int = 16,
        units: int | None = None,
        *,
        seed: int = 1,
        workers: int | None = None,
    ) -> None:
        self.hash_length, self.units, self.seed, self.workers = hash_length, units, seed, workers

    @abstractmethod
    def _learn(self, rows: Rows, units: int, rng: Generator, pool: Pool) -> dict[str, Array]:
        """The arrays that `_bits` needs. Rows have an array named `mean` subtracted first."""

    @abstractmethod
    def _bits(self, block: Floats) -> Array:
        """The 0/1 hashes of `block`, which may be overwritten. No row's length may matter."""

    @abstractmethod
    def _read(self, file: Container) -> dict[str, Array]:
        """The arrays of `_learn`, with their shapes and values checked."""

    def _check(self, units: int) -> None:
        """Raise if a setting that only this kind of hasher has is out of range."""

    def _shape(self) -> tuple[int, int]:
        length = whole_number("hash_length", self.hash_length)
        return checked_shape(EXPANSION * length if self.units is None else self.units, length)

    def fit(self, X: Any, y: object = None) -> Self:
        """Prepare for rows like those of `X`.

        Args:
            X: A row for each vector: an array, memory map, sparse matrix or data frame.
            y: Not used.

        Returns:
            This hasher.

        Raises:
            DataError: If `X` is no matrix of finite numbers, or has no rows.
            SettingsError: If a setting is out of range, or needs more memory than there is.
        """
        rows, (units, hash_length) = Rows(X), self._shape()
        self._check(units)
        if not rows.count:
            raise DataError("the matrix has no rows; give at least one")
        task = f"hashing rows of width {rows.width:,} into {units:,} units"
        require_memory(8 * rows.width * units, task, "lower units, or reduce the width first")
        rng = np.random.default_rng(whole_number("seed", self.seed, 0))
        with Pool(self.workers) as pool:
            pool.run(rows.__getitem__, rows.blocks())  # Reading them checks them.
            self.arrays_ = self._learn(rows, units, rng, pool)
        self._remember_input(rows.width, column_names(X))
        self.units_, self.hash_length_ = units, hash_length
        return self

    def transform(self, X: Any) -> Any:
        """Hash each row.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            A float32 array of 0s and 1s with a column for each unit, or the data frame that
            `set_output` asks for.

        Raises:
            NotTrainedError: Before `fit`. It is scikit-learn's `NotFittedError` too.
            DataError: If `X` is no matrix of finite numbers, or has other columns.
        """
        rows = self._rows_like_fitted(X)
        return self._in_container(self._map(rows, self._bits, self.units_, np.float32), X)

    def transform_packed(self, X: Any) -> Codes:
        """Hash each row, in a 32nd of the memory of `transform`.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            A row of uint8 for each hash, as `np.packbits` packs it.

        Raises:
            NotTrainedError: Before `fit`.
            DataError: If `X` is no matrix of finite numbers, or has other columns.
        """
        rows, width = self._rows_like_fitted(X), code_bytes(self.units_)
        return self._map(rows, lambda some: pack(self._bits(some)), width, np.uint8)

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """`fit`, and then `transform` the same rows. It raises what they raise.

        Args:
            X: A row for each vector.
            y: Not used.

        Returns:
            The hashes, as `transform` gives them.
        """
        return self.fit(X).transform(X)

    def save(self, path: FileOrLocation) -> None:
        """Write the fitted hasher, whole or not at all.

        Args:
            path: A path, an `s3://` URL or an open binary file.

        Raises:
            NotTrainedError: Before `fit`.
            StorageError: If it cannot be written.
        """
        self._require_fitted()
        given = {name: value for name, value in self.get_params().items() if name != "workers"}
        self._write(path, {name: np.asarray(value).item() for name, value in given.items()})

    @classmethod
    def load(cls, path: FileOrLocation) -> Self:
        """Open a saved hasher of this class. `Hasher.load` opens any.

        Args:
            path: A path, a URL or an open binary file.

        Returns:
            The fitted hasher.

        Raises:
            ModelFileError: If the file holds something else, or is damaged.
            StorageError: If it cannot be read.
        """
        file = read_container(path, mmap=False)  # A mapped file could change after the checks.
        found = file.meta.get("hasher") if file.kind == _KIND else file.kind
        if (own := cls._named(found)) is None:
            raise ModelFileError(
                f"{file.name} holds {found!r:.80}, not a {cls.__name__}; open it with its own class"
            )
        with header_errors(file):
            names = set(inspect.signature(own).parameters) - {"workers"}
            settings = {name: v for name, v in file.meta["settings"].items() if name in names}
            if any(isinstance(value, list | dict) for value in settings.values()):
                raise ValueError("a setting is not a single value")
            hasher = own(**settings)
            hasher._restore(file)
            hasher._check(hasher.units_)
        return hasher

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the settings as they are, and what `fit` found as a file's bytes."""
        state = {name: value for name, value in vars(self).items() if name not in _FITTED}
        if self.__sklearn_is_fitted__():
            self._write(file := io.BytesIO(), {})
            state["_file"] = file.getvalue()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if content := vars(self).pop("_file", None):
            with header_errors(file := read_container(io.BytesIO(content))):
                self._restore(file)

    def _write(self, path: FileOrLocation, settings: dict[str, Any]) -> None:
        meta = {
            "hasher": type(self).__name__,
            "settings": settings,
            "width": self.n_features_in_,
            "units": self.units_,
            "hash_length": self.hash_length_,
        }
        arrays = dict(self.arrays_)
        if hasattr(self, "feature_names_in_"):
            arrays["columns"] = pack_strings(self.feature_names_in_)
        write_container(path, _KIND, meta, arrays)

    def _restore(self, file: Container) -> None:
        """Take what `fit` found from a file, and check it."""
        width, names = whole_number("width", file.meta["width"]), None
        if "columns" in file:
            names = np.array(file.strings("columns"), dtype=object)
            if len(names) != width:
                raise ValueError(f"{len(names)} columns are named, and there are {width}")
        self._remember_input(width, names)
        self.units_ = whole_number("units", file.meta["units"])
        self.hash_length_ = whole_number("hash_length", file.meta["hash_length"], 1, self.units_)
        self.arrays_ = self._read(file)
        file.refuse_unknown(file.meta, ["hasher", "settings", "width", "units", "hash_length"])
        file.refuse_unknown(file.sections, ["columns", *self.arrays_])

    def _read_mean(self, file: Container) -> dict[str, Array]:
        most = float(np.finfo(np.float32).max)
        return {"mean": read_weights(file, "mean", self.n_features_in_, most=most)}

    @classmethod
    def _named(cls, name: object) -> type[Self] | None:
        """This class or the subclass that has `name`."""
        if cls.__name__ == name and not inspect.isabstract(cls):
            return cls
        return next(filter(None, (child._named(name) for child in cls.__subclasses__())), None)

    def _map(
        self, rows: Rows, function: Callable[[Floats], Array], width: int, dtype: type
    ) -> Array:
        """Apply `function` to `rows`, a block at a time, on threads."""
        size = rows.count * width * np.dtype(dtype).itemsize
        require_memory(size, f"{rows.count:,} hashes", "use transform_packed, or fewer rows")
        result: Array = np.empty((rows.count, width), dtype=dtype)

        def fill(block: slice) -> None:
            result[block] = function(rows.directions(block, self.arrays_.get("mean")))

        with Pool(self.workers) as pool:
            pool.run(fill, rows.blocks(self.units_))
        return result
