"""The vote rule's two tables of counts with the meaning of their columns."""

import zlib
from typing import NamedTuple

import numpy as np

from flyvec.learning.job import Section
from flyvec.learning.vote.clusters import CLASSES, TOPICS
from flyvec.learning.vote.counting import Clusters
from flyvec.learning.vote.table import Cells, Table
from flyvec.numeric.arrays import Array, Bytes

#: So many of the most frequent words get columns in a table of words.
CONTEXT_WORDS = 1 << 15


class Counts(NamedTuple):
    """The first three have a number for each word, or -1. A table's missing rows are empty."""

    #: A word's cluster by what it is about.
    topics: Clusters
    #: Its column in `wide`: its topic or, in a *table of words*, one of its own.
    columns: Clusters
    #: Its cluster by how it is used, which is its column in each half of `neighbours`.
    classes: Clusters
    #: The counts in the window.
    wide: Table
    #: Those of the next two words on the left, and then on the right. Records have none.
    neighbours: Table

    @classmethod
    def empty(cls, words: int) -> "Counts":
        none = np.full(words, -1, dtype=np.int16)
        return cls.of_clusters(none, none, none)

    @classmethod
    def of_clusters(cls, topics: Clusters, columns: Clusters, classes: Clusters) -> "Counts":
        """Empty tables with these columns."""
        # The last clusters may have lost their words, and still have counts.
        width = max(int(columns.max()) + 1, min(int((columns >= 0).sum()), TOPICS.size), 1)
        tables = (Table.zeros(len(topics), size) for size in (width, 2 * CLASSES.size))
        return cls(topics, columns, classes, *tables)

    @property
    def is_by_word(self) -> bool:
        return self.wide.columns > TOPICS.size

    def arrays(self) -> dict[str, Array]:
        arrays: dict[str, Array] = {}
        for name, value in self._asdict().items():
            if isinstance(value, Table):
                arrays |= {f"{name}/offsets": value.offsets, f"{name}/cells": _packed(value.cells)}
            else:
                arrays[name] = value
        return arrays

    @classmethod
    def read(cls, section: Section, words: int) -> "Counts":
        """The inverse of `arrays`. It checks all that a kernel trusts."""
        clusters = [section(name, np.int16, words) for name in cls._fields[:3]]
        for own, size in zip(clusters, (TOPICS.size, CONTEXT_WORDS, CLASSES.size), strict=True):
            require(-1 <= own.min() <= own.max() < size)
        counts, tables = cls.of_clusters(*clusters), {}
        if counts.is_by_word:
            require((np.bincount(counts.columns[counts.columns >= 0]) == 1).all())
        for name in ("wide", "neighbours"):
            offsets = section(f"{name}/offsets", np.int64, None)
            cells = _unpacked(section(f"{name}/cells", np.uint8, None))
            tables[name] = Table(offsets, cells, getattr(counts, name).columns)
            require(tables[name].rows >= words and tables[name].is_sound())
        return counts._replace(wide=tables["wide"], neighbours=tables["neighbours"])

    def resumed(self, section: Section) -> "Counts":
        return Counts.read(section, len(self.topics))


def _packed(cells: Cells) -> Bytes:
    """Cells have no runs to find, so Huffman codes alone are as small, and far faster."""
    packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    return np.frombuffer(
        packer.compress(cells.astype("<u2", copy=False).data) + packer.flush(), "u1"
    )


def _unpacked(packed: Bytes) -> Cells:
    """No Huffman code is shorter than a bit, which bounds what a forged file can unpack to."""
    try:
        return np.frombuffer(
            zlib.decompressobj().decompress(packed.data, 8 * len(packed) + 2), "<u2"
        )
    except zlib.error as error:
        raise ValueError(error) from None


def require(condition: object) -> None:
    """Refuse a stored training state unless `condition` holds."""
    if not condition:
        raise ValueError("the training state holds numbers that are out of range or of order")
