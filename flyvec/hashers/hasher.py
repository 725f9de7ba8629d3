"""What all hashers share: scikit-learn's interface, packing, and files."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from flyvec.errors import DataError, ModelFileError, NotTrainedError, SettingsError
from flyvec.numeric.arrays import Array, Codes, Floats
from flyvec.numeric.bits import code_bytes, pack
from flyvec.numeric.rows import Rows
from flyvec.runtime.checks import checked_shape, whole_number
from flyvec.runtime.machine import require_memory
from flyvec.runtime.threads import Pool
from flyvec.storage.container import Container, header_errors, read_container, write_container
from flyvec.storage.locations import Location

_KIND = "hasher"
#: Units for each active one, unless `units` is given: 5% are active, as in the fly.
EXPANSION = 20


class Hasher(ABC):
    """Turns vectors into hashes of `units` bits. As in scikit-learn, `fit` checks the settings."""

    #: What `fit` found: the width of a row, the shape of a hash, and the arrays that make one.
    n_features_in_: int
    units_: int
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
    def _learn(
        self, rows: Rows, units: int, rng: np.random.Generator, pool: Pool
    ) -> dict[str, Array]:
        """The arrays that `_bits` needs."""

    @abstractmethod
    def _bits(self, block: Floats) -> Array:
        """The 0/1 hashes of `block`, which may be overwritten."""

    @abstractmethod
    def _read(self, file: Container) -> dict[str, Array]:
        """The arrays of `_learn`, checked against the shapes that they must have."""

    def _shape(self) -> tuple[int, int]:
        length = whole_number("hash_length", self.hash_length)
        return checked_shape(EXPANSION * length if self.units is None else self.units, length)

    def fit(self, X: Any, y: object = None) -> Self:
        """Prepare for rows like those of `X`: an array, memory map or sparse matrix."""
        rows, (units, hash_length) = Rows(X), self._shape()
        if not rows.count:
            raise DataError("the matrix has no rows; give at least one")
        task = f"hashing rows of width {rows.width:,} into {units:,} units"
        require_memory(8 * rows.width * units, task, "lower units, or reduce the width first")
        rng = np.random.default_rng(whole_number("seed", self.seed, 0))
        with Pool(self.workers) as pool:
            pool.run(rows.__getitem__, rows.blocks())  # Reading them checks them.
            self.arrays_ = self._learn(rows, units, rng, pool)
        self.n_features_in_, self.units_, self.hash_length_ = rows.width, units, hash_length
        return self

    def transform(self, X: Any) -> Floats:
        """The hashes as an (n, units) matrix of 0s and 1s, in float32."""
        self._require_fitted()
        return self._map(X, self._bits, self.units_, np.float32)

    def transform_packed(self, X: Any) -> Codes:
        """The hashes as `np.packbits` packs them, in a 32nd of the memory."""
        self._require_fitted()
        width = code_bytes(self.units_)
        return self._map(X, lambda block: pack(self._bits(block)), width, np.uint8)

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        return self.fit(X).transform(X)

    def save(self, path: Location) -> None:
        self._require_fitted()
        given = {name: value for name, value in self.get_params().items() if name != "workers"}
        meta = {
            "hasher": type(self).__name__,
            "settings": {name: np.asarray(value).item() for name, value in given.items()},
            "width": self.n_features_in_,
            "units": self.units_,
            "hash_length": self.hash_length_,
        }
        write_container(path, _KIND, meta, self.arrays_)

    @classmethod
    def load(cls, path: Location) -> Self:
        """Open a saved hasher of this class. `Hasher.load` opens any."""
        file = read_container(path)
        found = file.meta.get("hasher") if file.kind == _KIND else file.kind
        if (own := cls._named(found)) is None:
            raise ModelFileError(
                f"{file.name} holds {found!r}, not a {cls.__name__}; open it with its own class"
            )
        with header_errors(file):
            meta = file.meta
            hasher = own(**meta["settings"])
            hasher.n_features_in_ = whole_number("width", meta["width"])
            hasher.units_ = whole_number("units", meta["units"])
            hasher.hash_length_ = whole_number("hash_length", meta["hash_length"], 1, hasher.units_)
            hasher.arrays_ = hasher._read(file)
        return hasher

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **settings: Any) -> Self:
        if unknown := sorted(set(settings) - set(self.get_params())):
            raise SettingsError(
                f"{unknown[0]} is not a setting; use {', '.join(self.get_params())}"
            )
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils  # Only scikit-learn calls this.

        return utils.Tags(
            estimator_type=None,
            target_tags=utils.TargetTags(required=False),
            transformer_tags=utils.TransformerTags(preserves_dtype=["float32"]),
            input_tags=utils.InputTags(sparse=True),
        )

    @classmethod
    def _named(cls, name: object) -> type[Self] | None:
        if cls.__name__ == name and not inspect.isabstract(cls):
            return cls
        return next(filter(None, (child._named(name) for child in cls.__subclasses__())), None)

    def _require_fitted(self) -> None:
        if not hasattr(self, "arrays_"):
            raise NotTrainedError(f"this {type(self).__name__} is not fitted; call fit(X) first")

    def _map(self, X: Any, function: Callable[[Floats], Array], width: int, dtype: type) -> Array:
        rows = Rows(X, self.n_features_in_)
        size = rows.count * width * np.dtype(dtype).itemsize
        require_memory(size, f"{rows.count:,} hashes", "use transform_packed, or fewer rows")
        result: Array = np.empty((rows.count, width), dtype=dtype)

        def fill(block: slice) -> None:
            result[block] = function(rows[block])

        with Pool(self.workers) as pool:
            pool.run(fill, rows.blocks(self.units_))
        return result
