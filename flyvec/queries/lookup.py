"""What every query starts from: a model, and the indexes that are built over it."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from bitarray import bitarray

from flyvec.embedding.data import Model
from flyvec.embedding.weights import Synapses
from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Floats, ranked
from flyvec.queries.lexicon import Lexicon
from flyvec.runtime.checks import whole_number
from flyvec.search.searcher import Searcher

Word = str | int
#: A word, its row, or a hash in any of the forms that `keys` reads.
Key = Word | bitarray | bytes | bytearray | memoryview | Array
Neighbours = list[tuple[str, float]]


class Lookup:
    """A model, with indexes of its words and their hashes."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.lexicon = Lexicon(model.words, model.counts, model.tokenizer, model.rows)
        self.searcher = Searcher(model.codes, model.units)

    @cached_property
    def word_array(self) -> Array:
        """The words as an array, which is faster than the list to index with many rows."""
        return np.array(self.model.words, dtype=object)

    @cached_property
    def dense_vectors(self) -> Floats:
        """All words' dense vectors."""
        return self.synapses("similar_by_dense").dense(slice(None))

    def best_words(self, scores: Array, topn: int, without: Collection[int] = ()) -> Neighbours:
        """The `topn` words with the highest `scores`, leaving out the rows `without`."""
        best = ranked(scores, whole_number("topn", topn, 0, error=QueryError) + len(without))
        return self.named(best, scores[best], without)[:topn]

    def named(self, rows: Array, scores: Array, without: Collection[int]) -> Neighbours:
        """The word of each of `rows` with its score, leaving out the rows `without`."""
        words, found = self.model.words, zip(rows.tolist(), scores.tolist(), strict=True)
        return [(words[row], score) for row, score in found if row not in without]

    def synapses(self, purpose: str) -> Synapses:
        """The model's weights, or an error that says that `purpose` needs them."""
        if self.model.synapses is None:
            raise QueryError(
                f"{purpose} needs weights, and this model was imported as hashes alone; "
                "train a model, or import dense vectors"
            )
        return self.model.synapses
