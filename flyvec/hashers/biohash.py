"""BioHash (Ryali et al., ICML 2020): learn centres, and hash a vector by its nearest ones."""

from typing import Any, Self

import numpy as np

from flyvec.hashers.hasher import Hasher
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
_AXES, _RIDGE = 100, 0.002


class BioHash(Hasher):
    """k-means on normalised rows; the `hash_length` nearest centres are active.

    `solver` is `"em"` or `"sgd"`, the published rule, where the unit ranked `repelled` is pushed
    away by the factor `delta`. `membership` says whether centres compete `"raw"` or `"normalised"`.
    `fit` learns from a sample that it first smooths for `smoothing` steps; see docs/hashers.md.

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
        """Learn from one more batch, in one pass. The first is an ordinary `fit`."""
        if not hasattr(self, "arrays_"):
            return self.fit(X)
        self._check(self.units_)
        rows = Rows(X, self.n_features_in_)
        mean, centres, wins = (self.arrays_[name].copy() for name in ("mean", "centres", "wins"))
        with Pool(self.workers) as pool:
            for block in rows.blocks():
                vectors = rows[block]
                mean += (vectors - mean).sum(axis=0) / (wins.sum() + len(vectors))
                vectors = unit_length(vectors - mean)
                self._employ_idle(vectors, centres, wins)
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

    def _learn(
        self, rows: Rows, units: int, rng: np.random.Generator, pool: Pool
    ) -> dict[str, Array]:
        self._check(units)
        size = max(min(max(_SAMPLE_ROWS, _ROWS_A_UNIT * units), _SAMPLE_CELLS // rows.width), units)
        sample = rows[np.sort(rng.choice(rows.count, min(size, rows.count), replace=False))]
        mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
        vectors = unit_length(sample - mean)
        # In a small sample, a few steps would already cross it.
        steps = self.smoothing * min(len(vectors), _SAMPLE_ROWS) // _SAMPLE_ROWS
        if not steps or len(vectors) <= _BATCH:
            centres, wins = self._cluster(vectors, units, rng, pool)
            return {"mean": mean, "centres": centres, "wins": wins}
        axes = principal_span(vectors, _AXES, rng)
        rough = unit_length(vectors @ axes.T)
        smooth = smoothed(rough, steps, pool)
        centres, wins = self._cluster(smooth, units, rng, pool)
        return {"mean": mean, "centres": self._aimed(centres, smooth, rough) @ axes, "wins": wins}

    def _cluster(
        self, vectors: Floats, units: int, rng: np.random.Generator, pool: Pool
    ) -> tuple[Floats, Array]:
        centres = first_centres(vectors, units, rng)
        for epoch in range(self.epochs):
            wins = np.zeros(units, dtype=np.int64)
            if self.solver == "em":
                self._average(vectors, centres, wins, pool)
            else:
                rate = _RATE * (1 - epoch / self.epochs)
                self._descend(rng.permutation(vectors), centres, wins, rate)
        return centres, wins

    def _aimed(self, centres: Floats, smooth: Floats, rough: Floats) -> Floats:
        """Turn the centres, by ridge regression, so that `rough` rows get their `smooth` hashes."""
        competing, length = self._competing(centres), self._shape()[1]
        centred, wanted = rough - rough.mean(axis=0), np.float32(1e-3) * centres.T
        for rows in row_blocks(len(rough), _BATCH):
            wanted += centred[rows].T @ winners(smooth[rows] @ competing.T, length)
        scatter = centred.T @ centred + _RIDGE * len(rough) * np.eye(rough.shape[1])
        directions = unit_length(np.linalg.solve(scatter, wanted).T)
        aimed: Floats = directions * np.linalg.norm(centres, axis=1, keepdims=True)
        return aimed

    def _competing(self, centres: Floats) -> Floats:
        return centres if self.membership == "raw" else unit_length(centres)

    @staticmethod
    def _employ_idle(vectors: Floats, centres: Floats, wins: Array) -> None:
        """Move centres without members to the vectors that are served worst."""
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
        activity = (block - self.arrays_["mean"]) @ self._competing(self.arrays_["centres"]).T
        return winners(activity, self.hash_length_)

    def _read(self, file: Container) -> dict[str, Array]:
        self._check(self.units_)
        return {
            "mean": file.section("mean", np.float32, self.n_features_in_),
            "centres": file.section("centres", np.float32, self.units_, self.n_features_in_),
            "wins": file.section("wins", np.int64, self.units_),
        }
