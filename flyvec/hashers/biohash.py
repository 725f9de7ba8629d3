"""BioHash (Ryali et al., ICML 2020): learn centres, and hash a vector by its nearest ones."""

from typing import Any, Self

import numpy as np
from numpy.random import Generator

from flyvec.errors import DataError
from flyvec.hashers.hasher import Hasher, read_weights
from flyvec.numeric.arrays import Array, Floats, row_blocks, unit_length
from flyvec.numeric.kmeans import first_centres, member_sums
from flyvec.numeric.neighbours import smoothed
from flyvec.numeric.pca import principal_span
from flyvec.numeric.rows import Rows
from flyvec.numeric.winners import winners
from flyvec.runtime.checks import one_of, real_number, whole_number
from flyvec.runtime.threads import Pool
from flyvec.storage.container import Container

_SAMPLE_ROWS, _ROWS_A_UNIT, _SAMPLE_CELLS = 8192, 16, 1 << 25
_BATCH = 256
_RATE = 0.3
_COMPONENTS, _RIDGE = 100, 0.002


class BioHash(Hasher):
    """k-means on normalised rows; the `hash_length` nearest centres are active.

    `fit` learns from a sample of 8,192 rows, or 16 for each unit if that is more.

    Args:
        hash_length: How many units are active in a hash.
        units: The bits in a hash. By default, 20 times `hash_length`.
        solver: `"em"` for batched k-means, or `"sgd"` for the published online rule.
        membership: Whether centres compete for a row `"raw"`, or `"normalised"` to unit length.
        epochs: Passes over the sample.
        smoothing: How many times each sampled row is first averaged with its nearest neighbours.
            That finds more things of the same kind, and fewer exact neighbours. The paper has 0.
        delta: With `"sgd"`, how strongly a row pushes one centre away, from 0 to 1.
        repelled: Which centre it pushes away: 2 is the second nearest.
        seed: The same seed gives the same centres, from the same rows.
        workers: How many threads to use. By default, one for each core.

    >>> rows = np.random.default_rng(0).random((100, 10))
    >>> BioHash(hash_length=2, units=8).fit(rows).transform(rows).sum()
    np.float32(200.0)
    """

    def __init__(
        self,
        hash_length: int = 16,
        units: int | None = None,
        *,
        solver: str = "em",
        membership: str = "raw",
        epochs: int = 15,
        smoothing: int = 12,
        delta: float = 0.0,
        repelled: int = 2,
        seed: int = 1,
        workers: int | None = None,
    ) -> None:
        super().__init__(hash_length, units, seed=seed, workers=workers)
        self.solver, self.membership, self.epochs = solver, membership, epochs
        self.smoothing, self.delta, self.repelled = smoothing, delta, repelled

    def partial_fit(self, X: Any, y: object = None) -> Self:
        """Learn from one more batch, in one pass. The first is an ordinary `fit`.

        Args:
            X: Rows with the columns of the earlier batches.
            y: Not used.

        Returns:
            This hasher.

        Raises:
            DataError: If `X` is no matrix of finite numbers, or has other columns.
            SettingsError: If a setting is out of range.
        """
        if not hasattr(self, "arrays_"):
            return self.fit(X)
        self._check(self.units_)
        rows = self._rows_like_fitted(X)
        mean, centres, wins = (self.arrays_[name].copy() for name in ("mean", "centres", "wins"))
        with Pool(self.workers) as pool:
            for block in rows.blocks():
                mean = _mean(rows, block, mean, int(wins.sum()))
                vectors = unit_length(rows.directions(block, mean))
                self._reseed_empty(vectors, centres, wins)
                if self.solver == "em":
                    self._average(vectors, centres, wins, pool)
                else:
                    self._descend(vectors, centres, wins, _RATE / 10)
        self.arrays_ = {"mean": mean, "centres": centres, "wins": wins}
        return self

    def _check(self, units: int) -> None:
        one_of("solver", self.solver, ("em", "sgd"))
        one_of("membership", self.membership, ("normalised", "raw"))
        whole_number("epochs", self.epochs)
        whole_number("smoothing", self.smoothing, 0)
        real_number("delta", self.delta, 0, 1)
        whole_number("repelled", self.repelled, 2, units)

    def _learn(self, rows: Rows, units: int, rng: Generator, pool: Pool) -> dict[str, Array]:
        size = max(min(max(_SAMPLE_ROWS, _ROWS_A_UNIT * units), _SAMPLE_CELLS // rows.width), units)
        sample = np.sort(rng.choice(rows.count, min(size, rows.count), replace=False))
        mean = _mean(rows, sample)
        vectors = unit_length(rows.directions(sample, mean))
        # In a small sample, a few steps would already cross it.
        steps = self.smoothing * min(len(vectors), _SAMPLE_ROWS) // _SAMPLE_ROWS
        if not steps or len(vectors) <= _BATCH:
            centres, wins = self._cluster(vectors, units, rng, pool)
        else:
            components = principal_span(vectors, _COMPONENTS, rng)
            rough = unit_length(vectors @ components.T)
            smooth = smoothed(rough, steps, pool)
            centres, wins = self._cluster(smooth, units, rng, pool)
            centres = self._refitted(centres, smooth, rough) @ components
        return {"mean": mean, "centres": centres, "wins": wins}

    def _cluster(
        self, vectors: Floats, units: int, rng: Generator, pool: Pool
    ) -> tuple[Floats, Array]:
        """The centres, and how many of `vectors` each won in the last epoch."""
        centres = first_centres(vectors, units, rng)
        for epoch in range(self.epochs):
            wins = np.zeros(units, dtype=np.int64)
            if self.solver == "em":
                self._average(vectors, centres, wins, pool)
            else:
                rate = _RATE * (1 - epoch / self.epochs)
                self._descend(rng.permutation(vectors), centres, wins, rate)
        return centres, wins

    def _refitted(self, centres: Floats, smooth: Floats, rough: Floats) -> Floats:
        """Turn the centres, by ridge regression, so that `rough` rows get their `smooth` hashes."""
        competing, length = self._competing(centres), self._shape()[1]
        centred, wanted = rough - rough.mean(axis=0), np.float32(1e-3) * centres.T
        for rows in row_blocks(len(rough), _BATCH):
            wanted += centred[rows].T @ winners(smooth[rows] @ competing.T, length)
        scatter = centred.T @ centred + _RIDGE * len(rough) * np.eye(rough.shape[1])
        directions = unit_length(np.linalg.solve(scatter, wanted).T)
        turned: Floats = directions * np.linalg.norm(centres, axis=1, keepdims=True)
        return turned

    def _competing(self, centres: Floats) -> Floats:
        """The centres as they are compared with a row, by `membership`."""
        return centres if self.membership == "raw" else unit_length(centres)

    @staticmethod
    def _reseed_empty(vectors: Floats, centres: Floats, wins: Array) -> None:
        """Move each centre without members to the vector that is farthest from all centres."""
        served = (vectors @ unit_length(centres).T).max(axis=1)
        for unit in np.flatnonzero(wins == 0)[: len(vectors)]:
            centres[unit] = vectors[served.argmin()]
            served = np.maximum(served, vectors @ centres[unit])

    def _average(self, vectors: Floats, centres: Floats, wins: Array, pool: Pool) -> None:
        """Move each centre to the mean of its `wins` earlier members and its members here."""
        sums, counts = member_sums(vectors, self._competing(centres), pool)
        wins += counts
        centres += (sums - counts[:, None] * centres) / np.maximum(wins, 1)[:, None]

    def _descend(self, vectors: Floats, centres: Floats, wins: Array, rate: float) -> None:
        """In each batch, move each row's winner by `x - <w, x> w`, and the repelled unit back."""
        for batch in row_blocks(len(vectors), _BATCH):
            activity = vectors[batch] @ self._competing(centres).T
            pulls = winners(activity, 1).astype(np.float32)
            counts = pulls.sum(axis=0)
            if self.delta:
                ranked = winners(activity, self.repelled) - winners(activity, self.repelled - 1)
                pulls -= np.float32(self.delta) * ranked
            sums = pulls.T @ vectors[batch]
            change = sums - np.einsum("ij,ij->i", sums, centres)[:, None] * centres
            # Scaled by each unit's own share of the batch, so that one rate suits any shape.
            centres += rate * change / np.abs(pulls).sum(axis=0).clip(min=1)[:, None]
            wins += counts.astype(np.int64)

    def _bits(self, block: Floats) -> Array:
        return winners(block @ self._competing(self.arrays_["centres"]).T, self.hash_length_)

    def _read(self, file: Container) -> dict[str, Array]:
        wins = file.section("wins", np.int64, self.units_)
        if wins.min() < 0 or wins.sum(dtype=np.float64) > 2**62:
            raise ValueError("a centre's number of members is out of range")
        centres = read_weights(file, "centres", self.units_, self.n_features_in_)
        return self._read_mean(file) | {"centres": centres, "wins": wins}


def _mean(rows: Rows, chosen: slice | Array, earlier: Floats | float = 0, count: int = 0) -> Floats:
    """The mean of the `chosen` rows and `count` `earlier` ones. Extreme rows are refused."""
    floats = rows[chosen]
    total = floats.sum(axis=0, dtype=np.float64) + np.float64(count) * earlier
    mean: Floats = (total / (count + len(floats))).astype(np.float32)
    peaks = np.maximum(floats.max(axis=1), -floats.min(axis=1)).astype(np.float64)
    if not count and peaks.max() < 1e-36 and rows.exact(chosen).any():
        raise DataError("all numbers are below 1e-36, too small for float32; scale the matrix up")
    if peaks.any() and min(np.abs(mean).max(), peaks.max()) > 1e6 * np.median(peaks[peaks > 0]):
        raise DataError(
            f"row {np.arange(rows.count)[chosen][peaks.argmax()]} holds {peaks.max():.0e}, which "
            "so outweighs the other rows that all would get one hash; remove it, or scale the rows"
        )
    return mean
