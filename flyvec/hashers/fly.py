"""Hashers wired like a fly's olfactory circuit: each unit sums a random tenth of the inputs."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from flyvec.errors import DataError, SettingsError
from flyvec.hashers.hasher import Hasher
from flyvec.numeric.arrays import Array, Floats, Ids
from flyvec.numeric.bits import pack
from flyvec.numeric.rows import LANES, Rows
from flyvec.numeric.winners import winners
from flyvec.runtime.checks import whole_number
from flyvec.runtime.jit import kernel
from flyvec.runtime.threads import Pool
from flyvec.storage.container import Container


class _Fly(Hasher):
    def _learn(self, rows: Rows, units: int, rng: Generator, pool: Pool) -> dict[str, Array]:
        if rows.width < 2:
            raise DataError("a row of 1 feature(s) is 0 once it is centred; give wider rows")
        each = max(round(rows.width / 10), 1)
        wiring = [np.sort(rng.choice(rows.width, each, replace=False)) for _ in range(units)]
        return {"wiring": np.array(wiring, dtype=np.int32)}

    def _read(self, file: Container) -> dict[str, Array]:
        wiring = file.section("wiring", np.int32, self.units_, None)
        if not 0 <= wiring.min() <= wiring.max() < self.n_features_in_:
            raise ValueError("a unit samples an input that does not exist")
        return {"wiring": wiring}

    def _activity(self, block: Floats) -> Floats:
        """For each row and unit, the sum of the unit's inputs. It centres `block` in place."""
        block -= block.mean(axis=1, keepdims=True)
        activity = np.empty((len(block), self.units_), dtype=np.float32)
        inputs = np.zeros((block.shape[1], LANES), dtype=np.float32)
        sums = np.empty((16, LANES), dtype=np.float32)
        for start in range(0, len(block), LANES):
            some = block[start : start + LANES]
            inputs[:, : len(some)] = some.T
            _sum_inputs(inputs, self.arrays_["wiring"], sums, activity[start : start + LANES])
        return activity


class FlyHash(_Fly):
    """Centre each row, expand it sparsely, and keep the top `hash_length` (Dasgupta et al. 2017).

    Args:
        hash_length: How many units are active in a hash.
        units: The bits in a hash. By default, 20 times `hash_length`.
        seed: The same seed gives the same wiring.
        workers: How many threads to use. By default, one for each core.

    >>> FlyHash(hash_length=4).fit_transform(np.arange(50.0)[None]).sum()
    np.float32(4.0)
    """

    def _bits(self, block: Floats) -> Array:
        return winners(self._activity(block), self.hash_length_)


class DenseFly(_Fly):
    """`FlyHash`'s units, active wherever they are above zero (Sharma and Navlakha 2018).

    Args:
        hash_length: The bits in a pseudo-hash. It must divide `units`.
        units: The bits in a hash. By default, 20 times `hash_length`.
        seed: The same seed gives the same wiring.
        workers: How many threads to use. By default, one for each core.

    >>> rows = np.arange(50.0)[None]
    >>> DenseFly(hash_length=4).fit(rows).pseudo_hash(rows).shape
    (1, 4)
    """

    def _shape(self) -> tuple[int, int]:
        units, blocks = super()._shape()
        if units % blocks:
            raise SettingsError(f"units is {units}; pass a multiple of hash_length ({blocks})")
        return units, blocks

    def _read(self, file: Container) -> dict[str, Array]:
        if self.units_ % self.hash_length_:
            raise ValueError("hash_length does not divide units")
        return super()._read(file)

    def _bits(self, block: Floats) -> Array:
        return self._activity(block) > 0

    def pseudo_hash(self, X: Any) -> Floats:
        """Give each row a short key: the sign of the sum of each of `hash_length` blocks of units.

        Args:
            X: Rows with the columns that `fit` saw.

        Returns:
            A float32 array of 0s and 1s, with `hash_length` columns.

        Raises:
            NotTrainedError: Before `fit`.
            DataError: If `X` is no matrix of finite numbers, or has other columns.
        """

        def signs(block: Floats) -> Array:
            sums = self._activity(block).reshape(len(block), self.hash_length_, -1).sum(axis=2)
            return np.asarray(sums > 0)

        return self._map(self._rows_like_fitted(X), signs, self.hash_length_, np.float32)

    @staticmethod
    def probes(pseudo_hash: Any, radius: int = 0) -> Iterator[bytes]:
        """List the buckets near a pseudo-hash.

        Args:
            pseudo_hash: One row of the result of `pseudo_hash`.
            radius: In how many bits a bucket's key may differ from it.

        Yields:
            Each bucket's key, as packed bytes: its own first, and then by distance.

        Raises:
            SettingsError: If `radius` is not a whole number.
        """
        bits = np.asarray(pseudo_hash).ravel() != 0
        for distance in range(whole_number("radius", radius, 0) + 1):
            for flipped in itertools.combinations(range(len(bits)), distance):
                yield pack(bits ^ np.isin(np.arange(len(bits)), flipped)).tobytes()


@kernel
def _sum_inputs(inputs: Floats, wiring: Ids, sums: Floats, activity: Floats) -> None:
    """`activity[row, unit]` sums `inputs[wiring[unit], row]`, a cache line of units at a time."""
    for first in range(0, len(wiring), len(sums)):
        units = min(len(sums), len(wiring) - first)
        for unit in range(units):
            for lane in range(inputs.shape[1]):
                sums[unit, lane] = 0
            sources, grouped = wiring[first + unit], wiring.shape[1] // 4 * 4
            for at in range(0, grouped, 4):  # Four at a time, for a quarter of the stores.
                a, b, c, d = sources[at], sources[at + 1], sources[at + 2], sources[at + 3]
                for lane in range(inputs.shape[1]):
                    pair = inputs[a, lane] + inputs[b, lane]
                    sums[unit, lane] += pair + (inputs[c, lane] + inputs[d, lane])
            for source in sources[grouped:]:
                for lane in range(inputs.shape[1]):
                    sums[unit, lane] += inputs[source, lane]
        for row in range(len(activity)):
            for unit in range(units):
                activity[row, np.uint64(first + unit)] = sums[unit, row]
