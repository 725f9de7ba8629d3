"""Where to shelve items so that borrowers walk least."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from flyvec.callbacks import Listeners
from flyvec.corpus.records import Records
from flyvec.entropy import pictures, probabilities
from flyvec.entropy.annealing import anneal, lattice
from flyvec.entropy.probabilities import Pairs
from flyvec.errors import CorpusError, NotTrainedError
from flyvec.interop.words import guarded
from flyvec.numeric.arrays import Array
from flyvec.runtime.checks import real_number, whole_number
from flyvec.storage.locations import Location
from flyvec.storage.tables import write_csv

#: Finding each shelf's neighbours takes time in the square of the items: many minutes for so many.
MOST_ITEMS = 500_000


class _Fitted(NamedTuple):
    """What `fit` found."""

    rows: dict[Any, int]
    pairs: Pairs
    #: The lattice points, the nearest to the entrance first, and the point of each item.
    places: Array
    chosen: Array
    positions: dict[Any, Array]


class LibraryLayout:
    """Places items on shelves, so that popular ones are near the door and related ones together.

    The loss of two items that are borrowed together is `|v_i| + |v_i - v_j|`: the walk from the
    entrance, at the origin, to the first, and on to the second.

    Args:
        dimensions: 2 for one floor, or 3.
        min_distance: No two items come closer than this.
        max_items: Place only so many of the most borrowed items. The default is all.
        seed: Seeds the simulated annealing.
        callbacks: Objects whose `on_progress` hears of each round.

    Attributes:
        cost_: After `fit`, the mean walk over the records.

    Raises:
        SettingsError: If an argument is out of range.

    >>> layout = LibraryLayout(dimensions=2).fit([["atlas", "maps"], ["atlas"], ["poems"]])
    >>> layout.positions["atlas"].tolist()
    [0.0, 0.0]
    """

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
        """Choose each item's place.

        Args:
            records: For each borrower a list of items, or `Records`, or the path of a table that
                `Records.from_csv` reads without options.

        Returns:
            This object.

        Raises:
            CorpusError: If a record is no flat list, or there are under 2 or over 500,000 items.
        """
        listed = _checked_records(records)
        counts = Counter(item for record in listed for item in record)
        if len(counts) < 2:
            raise CorpusError(f"the records hold {len(counts)} items; give at least two to arrange")
        rows = {item: row for row, (item, _) in enumerate(counts.most_common(self.max_items))}
        if len(rows) > MOST_ITEMS:
            raise CorpusError(
                f"the records hold {len(counts):,} items, and a layout takes {MOST_ITEMS:,}; "
                "keep the most borrowed with max_items (--max-items)"
            )
        pairs, places = self._pairs(listed, rows), lattice(len(rows), self.dimensions)
        report = Listeners(self, self.callbacks).report
        chosen = anneal(pairs, places, np.random.default_rng(self.seed), report)
        places *= self.min_distance * (1 + 1e-9)  # So that rounding cannot bring two too close.
        # Annealing is not certain to beat its start, which is by popularity.
        trials = [(walking_loss(pairs, points), points) for points in (places[chosen], places)]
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
        """Compare the mean walk in this layout with that of two plain ways to fill its shelves.

        Args:
            records: Other records to score, whose unknown items are left out. The default is
                those given to `fit`.

        Returns:
            The mean walk for each of `"layout"`, `"by popularity"` and `"random"`.

        Raises:
            NotTrainedError: Before `fit`.
            CorpusError: If `records` have no item of the layout.
        """
        rows, pairs, places, best, _ = self._require_fitted()
        if records is not None:
            pairs = self._pairs(_checked_records(records), rows)
        shuffled = np.random.default_rng(self.seed).permutation(places)
        arrangements = {"layout": best, "by popularity": places, "random": shuffled}
        return {name: walking_loss(pairs, points) for name, points in arrangements.items()}

    def save_csv(self, path: Location, *, escape_formulas: bool = True) -> None:
        """Write each item with its coordinates.

        Args:
            path: The file to write.
            escape_formulas: Whether a name that a spreadsheet would run as a formula gets an
                apostrophe before it. Turn it off for a database.

        Raises:
            NotTrainedError: Before `fit`.
            StorageError: If the file cannot be written.
        """
        names = list(map(str, self.positions))
        if escape_formulas:
            names = guarded(names, "; --no-escape-formulas or escape_formulas=False keeps them")
        places = (place.tolist() for place in self.positions.values())
        rows = ([name, *place] for name, place in zip(names, places, strict=True))
        write_csv(path, [["item", *"xyz"[: self.dimensions]], *rows])

    def draw(self, path: Location) -> None:
        """Draw the plan from above, and in three dimensions also from the side.

        Args:
            path: A `.png` or `.svg` file.

        Raises:
            NotTrainedError: Before `fit`.
            SettingsError: If `path` has another extension.
            MissingDependencyError: If matplotlib is not installed.
            StorageError: If the file cannot be written.
        """
        points = np.array(list(self.positions.values()))
        pictures.draw_plan(path, list(map(str, self.positions)), points)

    def _require_fitted(self) -> _Fitted:
        if self._fitted is None:
            raise NotTrainedError("this LibraryLayout is not fitted; call fit(records) first")
        return self._fitted

    def _pairs(self, records: list[list[Any]], rows: dict[Any, int]) -> Pairs:
        """The probability that two of the items in `rows` are borrowed together."""
        known = ([rows[item] for item in record if item in rows] for record in records)
        if not (kept := list(filter(None, known))):
            raise CorpusError(
                "no item of these records is in the layout; check their names and types"
            )
        return probabilities.of_records(kept, len(rows), np.random.default_rng(self.seed))


def walking_loss(pairs: Pairs, v: Array) -> float:
    """The mean of `|v_i| + |v_i - v_j|`: a walk from the origin to item i, and on to item j."""
    legs = v[pairs.first], v[pairs.first] - v[pairs.second]
    return sum(float(pairs.p @ np.linalg.norm(leg, axis=1)) for leg in legs)


def _checked_records(records: Any) -> list[list[Any]]:
    """Each record as a list of its distinct items."""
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
