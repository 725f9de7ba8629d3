"""Finding known phrases in a block of ids: `Tokenizer.joined`, as a kernel.

A *symbol* is a number that stands for a word or a phrase: a word's vocabulary row, or the size of
the vocabulary plus the phrase's place in a list.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import EMPTY, SENTENCE_END, STOP, Keys, empty_slots, slot_of
from flyvec.numeric.arrays import Ids
from flyvec.runtime.jit import kernel

#: In a stream of symbols: a word outside the vocabulary, and a phrase's words after its first.
UNKNOWN, INSIDE = -3, -4


class Trie(NamedTuple):
    """Phrases of vocabulary rows, as a tree. The first nodes are the rows themselves."""

    #: For each later node, the edge that leads to it: `parent << 32 | row`.
    edges: Keys
    #: A hash table of `edges`.
    slots: Ids
    #: For each node, the symbol that ends there, or `EMPTY`.
    symbols: Ids

    @classmethod
    def of(cls, phrases: Sequence[Sequence[int]], words: int) -> "Trie":
        """The trie of `phrases`, in a vocabulary of so many `words`."""
        nodes: dict[int, int] = {}
        ends = []
        for node, *rest in phrases:
            for row in rest:
                node = nodes.setdefault(node << 32 | row, words + len(nodes))
            ends.append(node)
        edges = np.array(list(nodes), dtype=np.uint64)
        symbols = np.full(words + len(nodes), EMPTY, dtype=np.int32)
        symbols[ends] = words + np.arange(len(phrases))
        _insert(edges, slots := empty_slots(4 * len(edges)))  # Most searches find no edge.
        return cls(edges, slots, symbols)


def match(ids: Ids, rows: Ids, trie: Trie) -> Ids:
    """The symbol at each place of a block, or `SENTENCE_END`, `STOP`, `UNKNOWN` or `INSIDE`."""
    marks = np.array([STOP, SENTENCE_END], dtype=np.int32)  # As -2 and -1, they pick themselves.
    symbols: Ids = np.append(np.where(rows < 0, UNKNOWN, rows), marks).take(ids)
    if len(trie.edges):
        _match(symbols, *trie)
    return symbols


@kernel
def _insert(edges: Keys, slots: Ids) -> None:
    for number, edge in enumerate(edges):
        slots[slot_of(slots, edges, edge)] = number


@kernel
def _match(symbols: Ids, edges: Keys, slots: Ids, ends: Ids) -> None:
    """Replace each phrase in `symbols`, from the left, the longest first."""
    for start in range(len(symbols)):
        node, stop = np.int64(symbols[start]), start + 1
        for at in range(start + 1, len(symbols)):
            # A negative symbol makes an edge that no trie has.
            edge = slots[slot_of(slots, edges, np.uint64(node << 32 | symbols[at]))]
            if edge == EMPTY:
                break
            node = len(ends) - len(edges) + edge
            if ends[node] != EMPTY:
                symbols[start], stop = ends[node], at + 1
        for inside in range(start + 1, stop):
            symbols[inside] = INSIDE
