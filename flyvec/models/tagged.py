"""gensim's documents with tags, and the vectors of those tags."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from flyvec.errors import CorpusError, SettingsError
from flyvec.models.base import LENGTH, spelled
from flyvec.models.keyedvectors import KeyedVectors
from flyvec.numeric.arrays import Floats, unit_length
from flyvec.storage.locations import Location, as_text
from flyvec.storage.text import read_text, split_lines


class TaggedDocument(NamedTuple):
    """A document's tokens, and the tags under which `Doc2Vec` keeps its vector."""

    words: Any
    tags: Any


@dataclass
class TaggedLineDocument:
    """gensim's corpus: a document a line, split at white space, and tagged with its number from 0.

    Args:
        source: A path or URL.
    """

    source: Location

    def __iter__(self) -> Iterator[TaggedDocument]:
        for number, line in enumerate(split_lines(read_text(as_text(self.source)))):
            yield TaggedDocument(line.split(), [number])


class Documents:
    """Tagged documents as `BioDoc` takes them: iterating gives their tokens, and notes the rest."""

    def __init__(self, documents: Any, corpus_file: Any) -> None:
        if (documents is None) == (corpus_file is None):
            raise SettingsError("there must be exactly one corpus; pass documents or corpus_file")
        self._documents = TaggedLineDocument(corpus_file) if documents is None else documents
        #: Each document's tags, the tokens that are whole numbers, and the number of all tokens.
        self.tags, self.numbers, self.tokens = list[Any](), set[Any](), 0

    def __iter__(self) -> Iterator[Any]:
        for document in self._documents:
            if not (hasattr(document, "words") and hasattr(document, "tags")):
                raise CorpusError(
                    f"a document is {document!r:.40}; pass TaggedDocument(words, tags)"
                )
            self.tags.append([document.tags] if np.isscalar(document.tags) else [*document.tags])
            self.tokens += len(document.words)
            yield spelled(document.words, self.numbers)

    def added_to(self, dv: KeyedVectors, vectors: Floats) -> KeyedVectors:
        """`dv`, in which each new tag has the mean direction of its documents' `vectors`."""
        tags = [tag for own in self.tags for tag in own]
        # As in gensim, whole numbers come first, so that `dv.vectors[n]` is that of the tag n.
        numbers = sorted({int(tag) for tag in tags if isinstance(tag, int | np.integer)})
        if numbers and not dv and numbers[0] >= 0 and numbers[-1] < 2 * len(numbers):
            numbers = list(range(numbers[-1] + 1))
        rows = {tag: row for row, tag in enumerate(dict.fromkeys([*numbers, *tags]))}
        sums = np.zeros((len(rows), dv.vector_size), np.float32)
        np.add.at(sums, [rows[tag] for tag in tags], vectors.repeat([*map(len, self.tags)], 0))
        dv.add_vectors(list(rows), LENGTH * unit_length(sums))
        return dv
