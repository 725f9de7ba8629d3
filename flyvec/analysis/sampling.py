"""One pass over a word's uses: a quantised vector for each, and the contexts of a sample."""

import array
import random
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from flyvec.analysis.passages import Passage
from flyvec.analysis.uses import Target
from flyvec.errors import CorpusError
from flyvec.numeric.arrays import Array, Floats, Ids, Ints

_SAMPLE = 2000


class Context(NamedTuple):
    """A sampled use: its number among all uses, its context words and their weights, its text."""

    number: int
    rows: Ids
    weights: Floats
    excerpt: str


def collect(
    target: Target, read: Iterable[Passage], seed: int
) -> tuple[Ints, Array, list[Context]]:
    """Each use's place and its context vector in int8, and a reservoir sample of the contexts."""
    places, vectors, rng = array.array("q"), bytearray(), random.Random(seed)
    sample: list[Context] = []
    candidates = 0
    for number, use in enumerate(target.uses(read)):
        places.extend(use.place)
        peak = float(np.abs(use.vector).max())
        vectors += np.rint(use.vector * (127 / (peak or 1))).astype(np.int8).tobytes()
        if peak:
            candidates += 1
            slot = len(sample) if len(sample) < _SAMPLE else rng.randrange(candidates)
            if slot < _SAMPLE:
                sample[slot : slot + 1] = [Context(number, use.rows, use.weights, use.excerpt())]
    if not sample:
        problem = "has no known word beside" if places else "never uses"
        raise CorpusError(
            f"the corpus {problem} {target.word!r}; give whole sentences that have it, in the "
            "model's language"
        )
    rows = np.frombuffer(vectors, dtype=np.int8).reshape(len(places) // 2, -1)
    return np.frombuffer(places, dtype=np.int64).reshape(-1, 2), rows, sample
