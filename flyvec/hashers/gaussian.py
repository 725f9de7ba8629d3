"""Hashers that project on random Gaussian directions."""

import numpy as np
from numpy.random import Generator

from flyvec.errors import SettingsError
from flyvec.hashers.hasher import Hasher, read_weights
from flyvec.numeric.arrays import Array, Floats
from flyvec.numeric.rows import Rows
from flyvec.numeric.winners import winners
from flyvec.runtime.checks import whole_number
from flyvec.runtime.threads import Pool
from flyvec.storage.container import Container

_SAMPLE_ROWS, _SAMPLE_CELLS = 8192, 1 << 25
#: The mean of fewer rows is no mere offset: without it, alike rows would turn apart.
_FEWEST_TO_CENTRE = 10
#: A row whose largest number is so many times the median row's does not count for the mean.
_OUTLIER = 30


class _Gaussian(Hasher):
    def _learn(self, rows: Rows, units: int, rng: Generator, pool: Pool) -> dict[str, Array]:
        return {"directions": rng.standard_normal((rows.width, units), dtype=np.float32)}

    def _read(self, file: Container) -> dict[str, Array]:
        return {"directions": read_weights(file, "directions", self.n_features_in_, self.units_)}


class RandExp(_Gaussian):
    """A dense Gaussian expansion to `units`, of which the `hash_length` highest are active.

    Args:
        hash_length: How many units are active in a hash.
        units: The bits in a hash. By default, 20 times `hash_length`.
        seed: The same seed gives the same directions.
        workers: How many threads to use. By default, one for each core.

    >>> RandExp(hash_length=2, units=8).fit_transform([[1.0, 2.0]]).sum()
    np.float32(2.0)
    """

    def _bits(self, block: Floats) -> Array:
        return winners(block @ self.arrays_["directions"], self.hash_length_)


class SignLSH(_Gaussian):
    """The signs of a Gaussian projection of centred rows (Charikar 2002).

    Two hashes differ in angle / pi of their bits, where the angle is seen from the mean of the rows
    given to `fit`. Outliers do not count for that mean, and fewer than 10 rows are not centred.

    Args:
        hash_length: The bits in a hash, since all of them count. 64 by default.
        units: Another name for `hash_length`. Pass one of the two.
        seed: The same seed gives the same directions.
        workers: How many threads to use. By default, one for each core.

    >>> SignLSH(32).fit_transform([[1.0, 2.0]]).shape
    (1, 32)
    """

    def __init__(
        self,
        hash_length: int | None = None,
        units: int | None = None,
        *,
        seed: int = 1,
        workers: int | None = None,
    ) -> None:
        super().__init__(hash_length, units, seed=seed, workers=workers)  # type: ignore[arg-type]

    def _shape(self) -> tuple[int, int]:
        given = {self.hash_length, self.units} - {None}
        if len(given) > 1:
            raise SettingsError("in SignLSH, hash_length and units both count the bits; pass one")
        bits = whole_number("the number of bits", given.pop() if given else 64)
        return bits, bits

    def _learn(self, rows: Rows, units: int, rng: Generator, pool: Pool) -> dict[str, Array]:
        arrays = super()._learn(rows, units, rng, pool)
        size = min(rows.count, _SAMPLE_ROWS, _SAMPLE_CELLS // rows.width)
        sample = rows[np.sort(rng.choice(rows.count, size, replace=False))]
        peaks = np.abs(sample).max(axis=1).astype(np.float64)
        if np.count_nonzero(peaks) >= _FEWEST_TO_CENTRE:
            usual = sample[peaks <= _OUTLIER * np.median(peaks[peaks > 0])]
            arrays["mean"] = usual.mean(axis=0, dtype=np.float64).astype(np.float32)
        return arrays

    def _read(self, file: Container) -> dict[str, Array]:
        return super()._read(file) | (self._read_mean(file) if "mean" in file else {})

    def _bits(self, block: Floats) -> Array:
        return np.asarray(block @ self.arrays_["directions"] > 0)
