"""Knowing a source by its content: a sum, over its sentences, of a hash of their tokens in order.

So a text is the same after its sentences were shuffled, as between epochs, and not after its words
were. Model files hold these digests.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import SENTENCE_END, Keys
from flyvec.numeric.arrays import Ids
from flyvec.runtime.jit import kernel, mix

_BASE, _MODULUS = 0x9E3779B97F4A7C15, 2**64


class Lines(NamedTuple):
    """Consecutive lines of a source. The first may have begun earlier, and the last is open."""

    #: For each line, a polynomial in its tokens' keys, which is 0 if it has none.
    hashes: Keys
    lengths: Ids

    @classmethod
    def of(cls, ids: Ids, keys: Keys) -> "Lines":
        size = np.count_nonzero(ids == SENTENCE_END) + 1
        lines = cls(np.empty(size, dtype=np.uint64), np.empty(size, dtype=np.int32))
        _hash_lines(ids, keys, *lines)
        return lines

    def split(self, texts: list[bytes], newline: int) -> list["Lines"]:
        """The lines of each of the `texts` that these are of. All but the last end in `newline`."""
        ends = [0, *accumulate(text.count(newline) for text in texts[:-1])]
        some = [
            Lines(np.append(self.hashes[i:j], np.uint64(0)), np.append(self.lengths[i:j], 0))
            for i, j in pairwise(ends)
        ]
        return [*some, Lines(self.hashes[ends[-1] :], self.lengths[ends[-1] :])]


class Source(NamedTuple):
    """What is known of a source that has been read up to some point."""

    digest: int = 0
    tokens: int = 0
    sentences: int = 0
    #: The hash of the line that has begun.
    begun: int = 0

    def after(self, lines: Lines) -> "Source":
        hashes, shift = lines.hashes.copy(), pow(_BASE, int(lines.lengths[0]), _MODULUS)
        hashes[0] = (self.begun * shift + int(hashes[0])) % _MODULUS
        ended = hashes[:-1]
        added = int((ended ^ ended >> np.uint64(32)) @ (ended | np.uint64(1)))
        counts = self.tokens + lines.lengths.sum(), self.sentences + np.count_nonzero(ended)
        return Source((self.digest + added) % _MODULUS, *map(int, counts), int(hashes[-1]))  # type: ignore[call-arg]


@kernel
def _hash_lines(ids: Ids, keys: Keys, hashes: Keys, lengths: Ids) -> None:
    line, length, value = 0, 0, np.uint64(0)
    for word in ids:
        if word >= 0:
            value, length = value * np.uint64(_BASE) + mix(keys[np.uint32(word)]), length + 1
        elif word == SENTENCE_END:
            hashes[line], lengths[line] = value, length
            line, length, value = line + 1, 0, np.uint64(0)
    hashes[line], lengths[line] = value, length
