"""Knowing a source by its content: a sum, over its sentences, of a hash of their tokens in order.

So a text is the same after its sentences were shuffled, as between epochs, and not after its words
were. A sentence of megabytes counts as its blocks, whose borders depend on it alone. Model files
hold these digests.
"""

from typing import Any, NamedTuple

import numpy as np

from flyvec.corpus.interning import SENTENCE_END, Keys
from flyvec.numeric.arrays import Ids
from flyvec.runtime.jit import kernel, mix

_BASE = np.uint64(0x9E3779B97F4A7C15)


class Source(NamedTuple):
    """What is known of a source, or of some of its blocks."""

    digest: int = 0
    tokens: int = 0
    sentences: int = 0

    def plus(self, more: "Source") -> "Source":
        digest = (self.digest + more.digest) % 2**64
        return Source(digest, self.tokens + more.tokens, self.sentences + more.sentences)


def sources_in(ids: Ids, keys: Keys, lines: list[int]) -> list[Source]:
    """The sources in a block of `ids`. All but the last have so many `lines` each."""
    ends = np.flatnonzero(ids == SENTENCE_END) + 1 if lines else ids[:0]
    borders = np.append(0, ends)[np.cumsum(lines, dtype=int)]
    return [Source(*_digest(some, keys)) for some in np.split(ids, borders)]


@kernel
def _digest(ids: Ids, keys: Keys) -> tuple[Any, int, int]:
    digest, value, tokens, sentences = np.uint64(0), np.uint64(0), 0, 0
    for word in ids:
        if word >= 0:
            value, tokens = value * _BASE + mix(keys[np.uint32(word)]), tokens + 1
        elif word == SENTENCE_END and value:
            digest, value, sentences = digest + mix(value), np.uint64(0), sentences + 1
    return digest + mix(value), tokens, sentences
