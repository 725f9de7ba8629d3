"""Finding known phrases in a block of ids: `Tokenizer.joined`, as a kernel.

A *symbol* is a number that stands for a word or a phrase: a word's vocabulary row, or the size of
the vocabulary plus the phrase's place in a list.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.interning import EMPTY, SENTENCE_END, STOP
from flyvec.numeric.arrays import Ids, Ints
from flyvec.runtime.jit import inline, kernel

#: In a stream of symbols: a word outside the vocabulary, and a phrase's words after its first.
UNKNOWN, INSIDE = -3, -4

#: 2**64 over the golden ratio, for Fibonacci hashing.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Trie(NamedTuple):
    """Phrases of vocabulary rows, as a tree. The first nodes are the rows themselves.

    An edge is `node << 32 | row`, and lies in an open-addressing table.
    """

    edges: Ints
    children: Ids
    #: For each slot of `edges`, a Bloom filter of the edges whose search begins there.
    marks: NDArray[np.uint32]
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
        edges = np.array(list(nodes), dtype=np.int64)
        symbols = np.full(words + len(nodes), EMPTY, dtype=np.int32)
        symbols[ends] = words + np.arange(len(phrases))
        size = 1 << (2 * len(nodes)).bit_length()
        table = np.full(size, EMPTY, np.int64), np.full(size, EMPTY, np.int32)
        trie = cls(*table, np.zeros(size, dtype=np.uint32), symbols)
        _insert(trie, edges, words)
        return trie


def match(ids: Ids, rows: Ids, trie: Trie) -> Ids:
    """The symbol at each place of a block, or `SENTENCE_END`, `STOP`, `UNKNOWN` or `INSIDE`."""
    marks = np.array([STOP, SENTENCE_END], dtype=np.int32)  # As -2 and -1, they pick themselves.
    symbols: Ids = np.append(np.where(rows < 0, UNKNOWN, rows), marks).take(ids)
    if len(trie.edges) > 1:
        _match(symbols, trie, np.empty_like(symbols))
    return symbols


@inline
def _home(trie: Trie, edge: int) -> tuple[np.uint64, np.uint64]:
    """The slot where the search for `edge` begins, and its bit in that slot's marks."""
    spread = np.uint64(edge) * _SPREAD
    return (spread >> np.uint64(32)) & np.uint64(len(trie.edges) - 1), spread >> np.uint64(59)


@inline
def _slot_of(trie: Trie, edge: int) -> np.uint64:
    slot, _ = _home(trie, edge)
    while trie.edges[slot] != edge and trie.edges[slot] != EMPTY:
        slot = (slot + np.uint64(1)) & np.uint64(len(trie.edges) - 1)
    return slot


@inline
def _edge(node: int, row: int) -> int:
    return int(np.int64(node) << 32 | row)


@kernel
def _insert(trie: Trie, edges: Ints, first_child: int) -> None:
    for number in range(len(edges)):
        slot, bit = _home(trie, edges[number])
        trie.marks[slot] |= np.uint64(1) << bit
        slot = _slot_of(trie, edges[number])
        trie.edges[slot], trie.children[slot] = edges[number], first_child + number


@kernel
def _match(symbols: Ids, trie: Trie, starts: Ids) -> None:
    """Replace each phrase in `symbols`, from the left, the longest first. `starts` is scratch."""
    # Few pairs begin a phrase, and they are sifted out without a branch.
    length = 0
    for at in range(len(symbols) - 1):
        slot, bit = _home(trie, _edge(symbols[at], symbols[at + 1]))
        starts[np.uint64(length)] = at
        length += int(np.int64(trie.marks[slot] >> bit) & 1)
    for start in starts[:length]:
        node = symbols[start]
        at = stop = start + 1
        while node >= 0 and at < len(symbols) and symbols[at] >= 0:
            node = trie.children[_slot_of(trie, _edge(node, symbols[at]))]
            at += 1
            if node >= 0 and trie.symbols[node] != EMPTY:
                symbols[start], stop = trie.symbols[node], at
        for inside in range(start + 1, stop):
            symbols[inside] = INSIDE
