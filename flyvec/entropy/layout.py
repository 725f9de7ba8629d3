"""Where to shelve items so that borrowers walk least."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from flyvec.callbacks import Listeners
from flyvec.corpus.records import Records
from flyvec.entropy import chances, pictures
from flyvec.entropy.costs import Pairs, walking
from flyvec.entropy.shelves import anneal, lattice
from flyvec.errors import CorpusError, NotTrainedError
from flyvec.interop.words import guarded
from flyvec.numeric.arrays import Array
from flyvec.runtime.checks import real_number, whole_number
from flyvec.storage.locations import Location
from flyvec.storage.tables import write_csv


class _Fitted(NamedTuple):
    rows: dict[Any, int]
    pairs: Pairs
    #: The shelves, the nearest first, and each item's own.
    places: Array
    chosen: Array
    positions: dict[Any, Array]


class LibraryLayout:
    """f is `|v_i| + |v_i - v_j|`: from the entrance, at the origin, to one item and the next.

    No two items come closer than `min_distance`. `max_items` keeps the most borrowed.

    >>> layout = LibraryLayout(dimensions=2).fit([["atlas", "maps"], ["atlas"], ["poems"]])
    >>> layout.positions["atlas"].tolist()
    [0.0, 0.0]
    """

    #: After `fit`: the mean walk over the records that it saw.
    cost_: float

    def __init__(
        self,
        dimensions: int = 3,
        min_distance: float = 1.0,
        *,
        max_items: int | None = None,
        seed: int = 1,
        callbacks: Iterable[object] = (),
    ) -> None:
        self.dimensions = whole_number("dimensions", dimensions, 2, 3)
        self.min_distance = real_number("min_distance", min_distance, 1e-9, 1e9)
        self.max_items = None if max_items is None else whole_number("max_items", max_items, 2)
        self.seed, self.callbacks = whole_number("seed", seed, 0), tuple(callbacks)
        self._fitted: _Fitted | None = None

    def fit(self, records: Iterable[Iterable[Hashable]] | Location) -> Self:
        """`records` are lists of items, `Records`, or a path for `Records.from_csv`."""
        listed = _listed(records)
        counts = Counter(item for record in listed for item in record)
        if len(counts) < 2:
            raise CorpusError(f"the records hold {len(counts)} items; give at least two to arrange")
        rows = {item: row for row, (item, _) in enumerate(counts.most_common(self.max_items))}
        pairs, places = self._pairs(listed, rows), lattice(len(rows), self.dimensions)
        report = Listeners(self, self.callbacks).report
        chosen = anneal(pairs, places, np.random.default_rng(self.seed), report)
        places *= self.min_distance * (1 + 1e-9)  # So that rounding cannot bring two too close.
        # Annealing is not certain to beat its start, which is by popularity.
        trials = [(walking(pairs, points)[0], points) for points in (places[chosen], places)]
        self.cost_, best = min(trials, key=lambda trial: trial[0])
        self._fitted = _Fitted(rows, pairs, places, best, dict(zip(rows, best, strict=True)))
        return self

    @property
    def positions(self) -> dict[Any, Array]:
        """Each item's coordinates, the most borrowed first."""
        return self._require_fitted().positions

    def costs(
        self, records: Iterable[Iterable[Hashable]] | Location | None = None
    ) -> dict[str, float]:
        """The mean walk in this `"layout"`, and on its shelves `"by popularity"` and at `"random"`.

        It is over the fitted records, or over other `records`, whose unknown items are left out.
        """
        rows, pairs, places, best, _ = self._require_fitted()
        if records is not None:
            pairs = self._pairs(_listed(records), rows)
        shuffled = np.random.default_rng(self.seed).permutation(places)
        arrangements = {"layout": best, "by popularity": places, "random": shuffled}
        return {name: walking(pairs, points)[0] for name, points in arrangements.items()}

    def save_csv(self, path: Location) -> None:
        """Write each item with its coordinates."""
        names = guarded(list(map(str, self.positions)))
        places = (place.tolist() for place in self.positions.values())
        rows = ([name, *place] for name, place in zip(names, places, strict=True))
        write_csv(path, [["item", *"xyz"[: self.dimensions]], *rows])

    def draw(self, path: Location) -> None:
        """Draw the plan as `.png` or `.svg`: from above, and in 3-D also from the side."""
        points = np.array(list(self.positions.values()))
        pictures.draw_plan(path, list(map(str, self.positions)), points)

    def _require_fitted(self) -> _Fitted:
        if self._fitted is None:
            raise NotTrainedError("this LibraryLayout is not fitted; call fit(records) first")
        return self._fitted

    def _pairs(self, records: list[list[Any]], rows: dict[Any, int]) -> Pairs:
        known = ([rows[item] for item in record if item in rows] for record in records)
        if not (kept := list(filter(None, known))):
            raise CorpusError(
                "no item of these records is in the layout; check their names and types"
            )
        return chances.of_records(kept, len(rows), np.random.default_rng(self.seed))


def _listed(records: Any) -> list[list[Any]]:
    if isinstance(records, str) or hasattr(records, "__fspath__"):
        records = Records.from_csv(records)
    listed = []
    for number, record in enumerate(Records(records), 1):
        if not isinstance(record, list) or not all(isinstance(item, Hashable) for item in record):
            raise CorpusError(
                f"record {number} is {record!r:.40}; pass a flat list of items for each"
            )
        listed.append(list(dict.fromkeys(record)))
    return listed
