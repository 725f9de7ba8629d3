"""What the vote rule keeps of all the text so far, and its sections in a model file."""

import itertools
from dataclasses import dataclass

import numpy as np

from flyvec.learning.rule import Section
from flyvec.learning.vote.clusters import CLASSES, TOPICS
from flyvec.learning.vote.counting import Clusters
from flyvec.learning.vote.pmi import Projection, WordProjection
from flyvec.learning.vote.readout import Readout
from flyvec.learning.vote.recipes import NGRAMS, RECIPES, Recipe
from flyvec.learning.vote.table import MOST_CLUSTERS, MOST_COLUMNS, Table
from flyvec.numeric.arrays import Array, Floats, row_blocks

#: The tables, and then the further projection of topics that a base brings. Version 2 has no words.
NAMES = ("words", "topics", "neighbours", "contexts")
_MOST_COLUMNS = {"words": MOST_COLUMNS, "topics": TOPICS.size, "neighbours": CLASSES.size}
#: Far above what a sound file holds, and low enough that no product or sum overflows.
_LARGEST_NUMBER, _LARGEST_COUNT = 1e6, 1 << 44


@dataclass(frozen=True, eq=False)
class VoteState:
    """By the name of a table: each word's column as a context, and the counts.

    Records have no table of neighbours, and only a small text has one of words. The tables may
    also have rows for `RareWords`.
    """

    clusters: dict[str, Clusters]
    tables: dict[str, Table]
    recipe: Recipe
    #: None in a file of version 1, and in a checkpoint.
    readout: Readout | None = None

    def arrays(self) -> dict[str, Array]:
        projections = {} if self.readout is None else self.readout.projections
        arrays: dict[str, Array] = {
            "parts": np.array([[n in self.tables, n in projections] for n in NAMES], np.uint8),
            "recipe": np.array([RECIPES.index(self.recipe)], dtype=np.uint8),
        }
        for name, table in sorted(self.tables.items()):
            arrays[f"{name}/clusters"] = self.clusters[name]
            arrays[f"{name}/offsets"], arrays[f"{name}/cells"] = table.offsets, table.cells
        for name, projection in projections.items():
            arrays[f"{name}/shares"], arrays[f"{name}/axes"] = projection.shares, projection.axes
            arrays[f"{name}/prior"] = np.array([projection.prior])
        if self.readout is not None:
            arrays.update(mean=self.readout.mean, join=self.readout.join)
        return arrays

    @classmethod
    def read(
        cls, section: Section, words: int, rare: int, width: int | None, version: int = 3
    ) -> "VoteState":
        """The inverse of `arrays`, for vectors of `width`. It checks all that a kernel trusts."""
        names = NAMES[1:] if version < 3 else NAMES
        number = 0 if version < 3 else section("recipe", np.uint8, 1)[0]
        _require(number < len(RECIPES))
        parts = section("parts", np.uint8, len(names), 2)
        counted, projected = (list(itertools.compress(names, marks)) for marks in parts.T)
        if "topics" not in counted or "contexts" in counted:
            raise ValueError("the training state lacks the table of topics")
        clusters, tables, projections = {}, {}, {}
        for name in counted:
            own = clusters[name] = section(f"{name}/clusters", np.int16, words)
            _require(-1 <= own.min() <= own.max() < _MOST_COLUMNS[name])
            if name == "words":  # Each column is one word's.
                _require((np.bincount(own[own >= 0]) == 1).all())
            tables[name] = _read_table(section, name, (words, words + rare), columns_of(name, own))
        for name in projected:
            source = "topics" if name == "contexts" else name
            _require(source in tables)
            columns = columns_of(source, clusters[source])
            shares = _numbers(section, f"{name}/shares", columns)
            prior = float(section(f"{name}/prior", np.float64, 1)[0])
            _require(shares.min() >= 0 and shares.max() <= 1 and 1e-3 <= prior < _LARGEST_NUMBER)
            projections[name] = (WordProjection if name == "words" else Projection)(
                shares, prior, _numbers(section, f"{name}/axes", columns, None)
            )
        if not projections:
            return cls(clusters, tables, RECIPES[number])
        features = sum(projection.axes.shape[1] for projection in projections.values())
        mean, join = _numbers(section, "mean", features), _numbers(section, "join", features, width)
        return cls(clusters, tables, RECIPES[number], Readout(projections, mean, join))

    @classmethod
    def read_version_1(cls, section: Section, words: int) -> "VoteState":
        """That version has one table, dense: counts modulo 65,536, and a list of carries."""
        clusters, low = section("votes", np.int16, words), section("low", np.uint16, words, None)
        cells, carries = section("carries", np.int64, 2, None)
        columns = low.shape[1]
        _require(0 <= clusters.min() <= clusters.max() < columns <= MOST_CLUSTERS)
        _require(((cells >= 0) & (cells < low.size) & (carries >= 0)).all())
        _require((np.diff(cells) > 0).all() and carries.sum(dtype=float) < _LARGEST_COUNT >> 16)
        parts = []
        for rows in row_blocks(words, 1024):
            counts = low[rows].astype(np.int64)
            own = slice(*np.searchsorted(cells, [rows.start * columns, rows.stop * columns]))
            counts.reshape(-1)[cells[own] - rows.start * columns] += carries[own] << 16
            parts.append(Table.of(counts[:, : columns_of("topics", clusters)]))
        return cls({"topics": clusters}, {"topics": Table.stacked(parts)}, NGRAMS)


def columns_of(name: str, clusters: Clusters) -> int:
    """How many columns a table or projection has. A small vocabulary has one for each word."""
    if name == "neighbours":
        return 2 * CLASSES.size
    needed = max(int(np.count_nonzero(clusters >= 0)), int(clusters.max()) + 1)
    return min(needed, _MOST_COLUMNS[name])


def _read_table(section: Section, name: str, sizes: tuple[int, int], columns: int) -> Table:
    offsets = section(f"{name}/offsets", np.int64, None)
    _require((words := len(offsets) - 1) in sizes)
    cells = section(f"{name}/cells", np.uint32, None)
    _require(offsets[0] == 0 and offsets[-1] == len(cells) and (offsets[1:] >= offsets[:-1]).all())
    table = Table.zeros(0, columns)._replace(offsets=offsets, cells=cells)
    for rows in row_blocks(words, 1024):
        start, stop = offsets[rows.start], offsets[rows.stop]
        own = cells[start:stop] & (1 << table.bits) - 1
        # A column may repeat only after a full cell, and fall only where a row starts.
        has_room = cells[start:stop] >> table.bits < table.most_count
        odd = (own[1:] < own[:-1]) | ((own[1:] == own[:-1]) & has_room[:-1])
        _require(np.isin(start + 1 + np.flatnonzero(odd), offsets[rows]).all())
        _require(own.max(initial=0) < max(columns, 1))
    return table


def _numbers(section: Section, name: str, *shape: int | None) -> Floats:
    array: Floats = section(name, np.float32, *shape)
    _require(array.size > 0 and np.abs(array).max() < _LARGEST_NUMBER)
    return array


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("the training state holds numbers that are out of range or of order")
