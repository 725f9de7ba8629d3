"""The public index of short texts: arguments, ids and files. A `Catalogue` does the matching."""

import functools
import io
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from flyvec.corpus.texts import each_text
from flyvec.embedding.file import NAMES, container_of, locate, read_model, to_bytes
from flyvec.embedding.spelling.features import Features
from flyvec.embedding.spelling.folding import fold
from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.matching.catalogue import DUPLICATE_THRESHOLD, Catalogue
from flyvec.pretrained import load_pretrained
from flyvec.queries.sentences import as_text, spelling_features
from flyvec.runtime.checks import real_number, whole_number
from flyvec.search.ids import Id, Index, listed_ids
from flyvec.search.searcher import INDEX_LOCK
from flyvec.storage.container import (
    header_errors,
    pack_strings,
    read_container,
    write_container,
)
from flyvec.storage.locations import FileOrLocation

_shipped = functools.cache(load_pretrained)


class TextMatch(NamedTuple):
    """A text that a search found.

    Attributes:
        id: The id that it was added with.
        text: The text, as it was added.
        similarity: From 0 to 1, which only texts that are equal once folded reach.
    """

    id: Any
    text: str
    similarity: float


class TextIndex(Index):
    """Finds the same product, question or title, written differently.

    Texts are compared by spelling and by meaning; case, accents and punctuation do not count. A
    text with no letter, digit or emoji matches nothing. Threads may share an index.

    Args:
        texts: The first texts, as `add` takes them.
        ids: Their ids.
        model: What gives words their meaning: a shipped model's name, a file or a `KeyedHashes`.

    Raises:
        QueryError: If `texts` are not texts, or the model has hashes alone.
        DataError: If the ids do not fit the texts.

    >>> index = TextIndex(["Sony KX-TS208W phone", "Toy Story (1995)", "toy story, 1995"])
    >>> index.search("kxts208w telephone", topn=1)[0].text
    'Sony KX-TS208W phone'
    >>> index.duplicates()
    [[1, 2]]
    """

    _KIND, _ROW = "texts", ("text", "texts")
    _rows: Catalogue

    def __init__(
        self,
        texts: Iterable[Any] = (),
        ids: Iterable[Id] | None = None,
        model: KeyedHashes | FileOrLocation = "english-distilled",
    ) -> None:
        super().__init__()
        self._rows = Catalogue(features_of(model))
        self.add(texts, ids)

    def add(self, texts: Iterable[Any], ids: Iterable[Id] | None = None) -> Self:
        """Add texts. If this fails, none is added.

        Args:
            texts: Texts as `hash_sentences` takes them: a list, a column or a cursor. A missing
                one keeps its place, as an empty text.
            ids: One for each text: all strings, or all whole numbers within int64. They may repeat.
                By default texts are numbered as they are added, and removing frees no number.

        Returns:
            This index.

        Raises:
            QueryError: If `texts` are not texts.
            DataError: If the ids do not fit them.
        """
        listed, given = self._listed(texts), None if ids is None else listed_ids(ids)
        hashed = self._rows.hashed(listed)
        with INDEX_LOCK:
            self.ids.extend(self._next_ids(len(listed), given))
            self._rows.append(listed, *hashed)
        return self

    def search(self, text: Any, topn: int | None = 10, threshold: float = 0) -> Any:
        """Find the texts that are most like `text`. Ties go to the one that was added first.

        Hashes choose the candidates, so a weak match may be missed. An equal text never is.

        Args:
            text: A string, or several texts as `add` takes them. Several at once are far faster.
            topn: The most matches to return for each. None returns all that reach `threshold`.
            threshold: The least similarity of a match, from 0 to 1.

        Returns:
            For a string, a list of `TextMatch`, the best first. For several texts, a list of those.

        Raises:
            QueryError: If `text` is neither, or a number is out of range.
        """
        topn = None if topn is None else whole_number("topn", topn, 0, error=QueryError)
        threshold = real_number("threshold", threshold, most=1, error=QueryError)
        texts = self._listed([text] if isinstance(text, str) else text)
        with INDEX_LOCK:
            ids, catalogue = self.ids, self._rows
        answers = [
            [TextMatch(ids[row], catalogue.texts[row], similarity) for row, similarity in found]
            for found in catalogue.search(texts, topn, threshold)
        ]
        return answers[0] if isinstance(text, str) else answers

    def similarity(self, text: str, other: str) -> float:
        """Compare two texts as `search` does. The result does not depend on what the index holds.

        Args:
            text: A text.
            other: Another. Their order does not matter.

        Returns:
            Their similarity, from 0 to 1.

        Raises:
            QueryError: If either is not a text.
        """
        first, second = fold(as_text(text)), fold(as_text(other))
        return self._rows.features.comparer([first, second])(first, [second])[0]

    def duplicates(self, threshold: float | None = None) -> list[list[Any]]:
        """Group the texts that repeat one another.

        Args:
            threshold: The least similarity of each text with its group's first, from 0 to 1. The
                default is 0.8, and 1 groups only the texts that are equal once folded.

        Returns:
            The ids of each group of two or more. Groups and ids are in the order of adding.

        Raises:
            QueryError: If `threshold` is out of range.
        """
        least = DUPLICATE_THRESHOLD if threshold is None else threshold
        with INDEX_LOCK:
            ids, catalogue = self.ids, self._rows
        twins = catalogue.twins(real_number("threshold", least, most=1, error=QueryError))
        groups: dict[int, list[Any]] = {}
        for row, (first, _) in twins.items():
            groups.setdefault(first, [ids[first]]).append(ids[row])
        return [groups[first] for first in sorted(groups)]

    def save(self, path: FileOrLocation) -> None:
        """Write the texts and their ids, whole or not at all, and the model unless it is shipped.

        Args:
            path: A path, an `s3://` URL or an open binary file.

        Raises:
            StorageError: If it cannot be written.
        """
        model = self._rows.features.model
        name = next((n for n in NAMES if _shipped(n).fingerprint == model.fingerprint), None)
        held = {} if name else {"model": np.frombuffer(to_bytes(model), np.uint8)}
        with INDEX_LOCK:
            (meta, ids), texts = self._stored_ids(), pack_strings(self._rows.texts)
        write_container(path, self._KIND, {"model": name, **meta}, {"texts": texts, **ids, **held})

    @classmethod
    def load(cls, path: FileOrLocation) -> Self:
        """Open a file that `save` wrote, and hash its texts again.

        Args:
            path: A path, a URL or an open binary file.

        Returns:
            The index.

        Raises:
            ModelFileError: If the file holds no index of texts, or is damaged.
            StorageError: If it cannot be read.
        """
        with header_errors(file := read_container(path, mmap=False)):
            ids, removed = cls._read_ids(file, "model", "texts", "model")
            if (name := file.meta["model"]) is None:
                content = file.section("model", np.uint8, None).tobytes()
                model = KeyedHashes(read_model(container_of(content)))
            else:
                file.refuse_unknown([name], NAMES)
                model = _shipped(name)
            index = cls(file.strings("texts"), ids, model)
        index._removed = removed
        return index

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(vars(self.load(io.BytesIO(state))))

    def _listed(self, texts: Any) -> list[str]:
        return list(map(as_text, each_text(texts, self._rows.features.model.rows, QueryError)))


def features_of(model: Any) -> Features:
    """The tables of a `KeyedHashes`, a `BioWord` or a file. A shipped model is loaded only once."""
    model = getattr(model, "wv", model)
    if not isinstance(model, KeyedHashes):
        model = KeyedHashes.load(model) if locate(model) is model else _shipped(model)
    return spelling_features(model.lookup)
