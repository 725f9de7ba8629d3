"""The public index of short texts: arguments, ids and files. A `Catalogue` does the matching."""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from flyvec.corpus.texts import each_text
from flyvec.embedding.file import NAMES, container_of, locate, read_model, to_bytes
from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.matching.catalogue import RELATED, Catalogue
from flyvec.pretrained import load_pretrained
from flyvec.queries.sentences import as_text, spelling_features
from flyvec.runtime.checks import real_number, whole_number
from flyvec.runtime.progress import Report, silent
from flyvec.search.ids import Id, Index, ids_of
from flyvec.search.searcher import INDEX_LOCK
from flyvec.storage.container import Container, pack_strings
from flyvec.storage.locations import FileOrLocation
from flyvec.storage.tables.columns import is_missing

_shipped = functools.cache(load_pretrained)


class TextMatch(NamedTuple):
    """A text that a search found.

    Attributes:
        id: The id that it was added with.
        text: The text, as it was added.
        similarity: From 0 to 1, which only equal texts reach.
    """

    id: Any
    text: str
    similarity: float


class TextIndex(Index):
    """Finds the same product, question or title, written differently.

    Texts are compared by spelling and by meaning. They count as *equal* if they differ only in
    letter case, spacing and Unicode form. Threads may share an index.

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
    >>> index.duplicates(), index.duplicates(0.8)
    ([], [[1, 2]])
    """

    _KIND, _ROW, _PARTS = "texts", ("text", "texts"), ("model", "texts", "model")
    _rows: Catalogue

    def __init__(
        self,
        texts: Iterable[Any] = (),
        ids: Iterable[Id] | None = None,
        model: KeyedHashes | FileOrLocation = "english-2",
    ) -> None:
        super().__init__()
        self._rows = catalogue_of([], model)
        self.add(texts, ids)

    def add(self, texts: Iterable[Any], ids: Iterable[Id] | None = None) -> Self:
        """Add texts. If this fails, none is added.

        Args:
            texts: Texts as `hash_sentences` takes them: a list, a column or a cursor. A missing
                one keeps its place, as an empty text.
            ids: One for each text, in the same forms: all strings, or all whole numbers within
                int64. They may repeat. By default texts are numbered as they are added, and
                removing frees no number.

        Returns:
            This index.

        Raises:
            QueryError: If `texts` are not texts.
            DataError: If the ids do not fit them, or either are a set, which has no order.
        """
        given, listed = ids_of(texts, ids), self._listed(texts)
        hashed = self._rows.hashed(listed)
        with INDEX_LOCK:
            self._append(self._next_ids(len(listed), given), listed, *hashed)
        return self

    def search(self, text: Any, topn: int | None = 10, threshold: float | None = None) -> Any:
        """Find the texts that are most like `text`.

        An identical text comes first. Other ties go to the text that was added first.
        Hashes choose the candidates, so a weak match may be missed. An equal text never is.

        Args:
            text: A string, or several texts as `add` takes them. Several at once are far faster.
            topn: The most matches to return for each. None returns all that reach `threshold`.
            threshold: The least similarity of a match, from 0 to 1. By default there is none, but
                a text that has nothing in common with any gets no matches.

        Returns:
            For a string, a list of `TextMatch`, the best first. For several texts, a list of those.

        Raises:
            QueryError: If `text` is neither, or a number is out of range.
        """
        topn = None if topn is None else whole_number("topn", topn, 0, error=QueryError)
        least = real_number("threshold", threshold or 0, most=1, error=QueryError)
        texts = self._listed([text] if isinstance(text, str) else text)
        ids, catalogue = self._state()
        answers = [
            [TextMatch(ids[row], catalogue.texts[row], similarity) for row, similarity in found]
            * (threshold is not None or any(similarity >= RELATED for _, similarity in found))
            for found in catalogue.search(texts, topn, least)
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
        return self._rows.similarity(as_text(text), as_text(other))

    def duplicates(self, threshold: float | None = None) -> list[list[Any]]:
        """Group the texts that repeat one another. Blank texts, and marks like `NULL`, join none.

        Args:
            threshold: The least similarity of each text with its group's first, from 0 to 1. By
                default only equal texts are grouped. 0.8 allows about two slips in a sentence.
                Texts that differ in a number, a sign, a symbol or a negation are never grouped.

        Returns:
            The ids of each group of two or more. Groups and ids are in the order of adding.

        Raises:
            QueryError: If `threshold` is out of range.
        """
        least = real_number("threshold", 1 if threshold is None else threshold, 0, 1, QueryError)
        ids, catalogue = self._state()
        groups: dict[int, list[Any]] = {}
        for row, (first, _) in catalogue.twins(least).items():
            if not (is_missing(catalogue.texts[row]) or is_missing(catalogue.texts[first])):
                groups.setdefault(first, [ids[first]]).append(ids[row])
        return [groups[first] for first in sorted(groups)]

    def _stored(self) -> tuple[str | None, dict[str, Any]]:
        model = self._rows.features.model
        name = next((n for n in NAMES if _shipped(n).fingerprint == model.fingerprint), None)
        held = {} if name else {"model": np.frombuffer(to_bytes(model), np.uint8)}
        return name, {"texts": pack_strings(self._rows.texts), **held}

    @classmethod
    def _read(cls, file: Container, ids: list[Any]) -> Self:
        if (name := file.meta["model"]) is None:
            content = file.section("model", np.uint8, None).tobytes()
            return cls(file.strings("texts"), ids, KeyedHashes(read_model(container_of(content))))
        file.refuse_unknown([name], NAMES)
        return cls(file.strings("texts"), ids, _shipped(name))

    def _listed(self, texts: Any) -> list[str]:
        return list(map(as_text, each_text(texts, self._rows.features.model.rows, QueryError)))


def catalogue_of(texts: list[str], model: Any, report: Report = silent) -> Catalogue:
    """`model` is a `KeyedHashes`, a `BioWord` or a file. A shipped model is loaded only once."""
    model = getattr(model, "wv", model)
    if not isinstance(model, KeyedHashes):
        model = KeyedHashes.load(model) if locate(model) is model else _shipped(model)
    catalogue = Catalogue(spelling_features(model.model))
    catalogue.append(texts, *catalogue.hashed(texts, report))
    return catalogue
