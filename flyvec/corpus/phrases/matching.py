"""Finding known phrases in a block of ids: `Tokenizer.joined`, as a kernel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.interning import EMPTY, SENTENCE_END
from flyvec.numeric.arrays import Ids, Ints
from flyvec.runtime.jit import inline, kernel, mix

#: In a stream of units: a word outside the vocabulary, and a phrase's words after its first.
UNKNOWN, INSIDE = -2, -3


class Trie(NamedTuple):
    """Phrases of vocabulary rows, as a tree. The first nodes are the rows themselves.

    An edge is `node << 32 | row`, and lies in an open-addressing table.
    """

    edges: Ints
    children: Ids
    #: For each node: whether an edge leaves it, and the unit that ends there, or `EMPTY`.
    continues: NDArray[np.bool_]
    units: Ids

    @classmethod
    def of(cls, phrases: Sequence[Sequence[int]], words: int) -> "Trie":
        """A word's unit is its row, and a phrase's is `words` plus its place in `phrases`."""
        nodes: dict[int, int] = {}
        ends = []
        for node, *rest in phrases:
            for row in rest:
                node = nodes.setdefault(node << 32 | row, words + len(nodes))
            ends.append(node)
        edges = np.array(list(nodes), dtype=np.int64)
        units = np.full(words + len(nodes), EMPTY, dtype=np.int32)
        units[ends] = words + np.arange(len(phrases))
        continues = np.zeros(len(units), dtype=np.bool_)
        continues[edges >> 32] = True
        size = 1 << (4 * len(nodes)).bit_length()
        trie = cls(np.full(size, EMPTY, np.int64), np.full(size, EMPTY, np.int32), continues, units)
        _insert(trie, edges, words)
        return trie


def match(ids: Ids, rows: Ids, trie: Trie) -> Ids:
    """The unit at each place of a block, or `SENTENCE_END`, `UNKNOWN` or `INSIDE`."""
    # `SENTENCE_END` is -1, so it picks the entry that is appended.
    units: Ids = np.append(np.where(rows < 0, UNKNOWN, rows), np.int32(SENTENCE_END)).take(ids)
    if len(trie.edges) > 1:
        _match(units, trie)
    return units


@inline
def _slot_of(edges: Ints, edge: int) -> np.uint64:
    mask = np.uint64(len(edges) - 1)
    slot = mix(edge) & mask
    while edges[slot] != edge and edges[slot] != EMPTY:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _insert(trie: Trie, edges: Ints, first_child: int) -> None:
    for number in range(len(edges)):
        slot = _slot_of(trie.edges, edges[number])
        trie.edges[slot] = edges[number]
        trie.children[slot] = first_child + number


@kernel
def _match(units: Ids, trie: Trie) -> None:
    """Replace each phrase in `units`, from the left, and the longest first."""
    for start in range(len(units)):
        node = units[start]
        at = stop = start + 1
        while node >= 0 and trie.continues[np.uint32(node)] and at < len(units):
            row = units[np.uint64(at)]
            if row < 0:
                break
            node = trie.children[_slot_of(trie.edges, np.int64(node) << 32 | row)]
            at += 1
            if node >= 0 and trie.units[node] != EMPTY:
                units[start], stop = trie.units[node], at
        for inside in range(start + 1, stop):
            units[inside] = INSIDE
