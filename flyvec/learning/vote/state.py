"""What the vote rule keeps of all the text so far, and its sections in a model file."""

from dataclasses import dataclass

import numpy as np

from flyvec.learning.rule import Section
from flyvec.learning.vote.clusters import CLASSES, TOPICS
from flyvec.learning.vote.counting import Clusters
from flyvec.learning.vote.pmi import Projection
from flyvec.learning.vote.readout import Readout
from flyvec.learning.vote.table import COLUMN_BITS, MOST_COLUMNS, MOST_COUNT, Table
from flyvec.numeric.arrays import Array, Floats, row_blocks

#: The tables, and then the further projection of the first that a base brings.
NAMES = ("topics", "neighbours", "contexts")
#: Far above what a sound file holds, and low enough that no product or sum overflows.
_LARGEST_NUMBER, _LARGEST_COUNT = 1e6, 1 << 44


@dataclass(frozen=True, eq=False)
class VoteState:
    """By the name of a table: each word's cluster, and the counts. Records have no neighbours.

    The tables may also have rows for `RareWords`.
    """

    clusters: dict[str, Clusters]
    tables: dict[str, Table]
    #: None in a file of version 1, and in a checkpoint.
    readout: Readout | None = None

    def arrays(self) -> dict[str, Array]:
        projections = {} if self.readout is None else self.readout.projections
        arrays: dict[str, Array] = {
            "parts": np.array([[n in self.tables, n in projections] for n in NAMES], dtype=np.uint8)
        }
        for name, table in self.tables.items():
            arrays[f"{name}/clusters"] = self.clusters[name]
            arrays[f"{name}/offsets"], arrays[f"{name}/cells"] = table
        for name, projection in projections.items():
            arrays[f"{name}/shares"], arrays[f"{name}/axes"] = projection.shares, projection.axes
            arrays[f"{name}/prior"] = np.array([projection.prior])
        if self.readout is not None:
            arrays.update(mean=self.readout.mean, join=self.readout.join)
        return arrays

    @classmethod
    def read(cls, section: Section, words: int, rare: int, width: int | None) -> "VoteState":
        """The inverse of `arrays`, for vectors of `width`. It checks all that a kernel trusts."""
        counted, projected = section("parts", np.uint8, len(NAMES), 2).T
        if not counted[0] or counted[2] or (projected.any() and not projected[0]):
            raise ValueError("the training state lacks the table of topics")
        clusters, tables, projections = {}, {}, {}
        for name, grouping, present in zip(NAMES, (TOPICS, CLASSES), counted, strict=False):
            if present:
                clusters[name] = section(f"{name}/clusters", np.int16, words)
                _require(-1 <= clusters[name].min() <= clusters[name].max() < grouping.size)
                tables[name] = _read_table(
                    section, name, (words, words + rare), columns_of(name, clusters[name])
                )
        for name in (name for name, present in zip(NAMES, projected, strict=True) if present):
            source = "topics" if name == "contexts" else name
            columns = columns_of(name, clusters[source])
            shares = _numbers(section, f"{name}/shares", columns)
            prior = float(section(f"{name}/prior", np.float64, 1)[0])
            _require(shares.min() >= 0 and shares.max() <= 1 and 1 <= prior < _LARGEST_NUMBER)
            projections[name] = Projection(
                shares, prior, _numbers(section, f"{name}/axes", columns, None)
            )
        if not projections:
            return cls(clusters, tables)
        features = sum(projection.axes.shape[1] for projection in projections.values())
        mean, join = _numbers(section, "mean", features), _numbers(section, "join", features, width)
        return cls(clusters, tables, Readout(projections, mean, join))

    @classmethod
    def read_version_1(cls, section: Section, words: int) -> "VoteState":
        """That version has one table, dense: counts modulo 65,536, and a list of carries."""
        clusters, low = section("votes", np.int16, words), section("low", np.uint16, words, None)
        cells, carries = section("carries", np.int64, 2, None)
        columns = low.shape[1]
        _require(0 <= clusters.min() <= clusters.max() < columns <= MOST_COLUMNS)
        _require(((cells >= 0) & (cells < low.size) & (carries >= 0)).all())
        _require((np.diff(cells) > 0).all() and carries.sum(dtype=float) < _LARGEST_COUNT >> 16)
        parts = []
        for rows in row_blocks(words, 1024):
            counts = low[rows].astype(np.int64)
            start, stop = np.searchsorted(cells, [rows.start * columns, rows.stop * columns])
            counts.reshape(-1)[cells[start:stop] - rows.start * columns] += (
                carries[start:stop] << 16
            )
            parts.append(Table.of(counts[:, : columns_of("topics", clusters)]))
        return cls({"topics": clusters}, {"topics": Table.stacked(parts)})


def columns_of(name: str, clusters: Clusters) -> int:
    """How many columns a table or projection has. A small vocabulary has one for each word."""
    if name == "neighbours":
        return 2 * CLASSES.size
    return min(max(int(np.count_nonzero(clusters >= 0)), int(clusters.max()) + 1), TOPICS.size)


def _read_table(section: Section, name: str, sizes: tuple[int, int], columns: int) -> Table:
    offsets = section(f"{name}/offsets", np.int64, None)
    _require((words := len(offsets) - 1) in sizes)
    cells = section(f"{name}/cells", np.uint32, None)
    _require(offsets[0] == 0 and offsets[-1] == len(cells) and (offsets[1:] >= offsets[:-1]).all())
    for rows in row_blocks(words, 1024):
        start, stop = offsets[rows.start], offsets[rows.stop]
        own = cells[start:stop] & MOST_COLUMNS - 1
        # A column may repeat only after a full cell, and fall only where a row starts.
        odd = (own[1:] < own[:-1]) | (
            (own[1:] == own[:-1]) & (cells[start : max(stop - 1, 0)] >> COLUMN_BITS < MOST_COUNT)
        )
        _require(np.isin(start + 1 + np.flatnonzero(odd), offsets[rows]).all())
        _require(own.max(initial=0) < max(columns, 1))
    return Table(offsets, cells)


def _numbers(section: Section, name: str, *shape: int | None) -> Floats:
    array: Floats = section(name, np.float32, *shape)
    _require(array.size > 0 and np.abs(array).max() < _LARGEST_NUMBER)
    return array


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("the training state holds numbers that are out of range or of order")
