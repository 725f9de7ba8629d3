"""`model.wv` between `build_vocab` and `train`, when some words have no hashes yet."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import NotTrainedError
from flyvec.numeric.arrays import Array, Ints
from flyvec.queries.keyed import Keyed
from flyvec.queries.messages import MissingWord


class _NoHashesYet(NotTrainedError, AttributeError):
    """Also an `AttributeError`, so that `hasattr` answers."""


class PendingHashes(Keyed):
    """The vocabulary of the next training. Queries for words that have hashes go to `trained`.

    Args:
        words: The vocabulary that `build_vocab` has fixed.
        counts: Their counts.
        tokenizer: How their text was split.
        trained: The model's `KeyedHashes`, if it has been trained before.
        units: The bits that a hash will have, if it has not.
    """

    def __init__(
        self, words: list[str], counts: Ints, tokenizer: Tokenizer, trained: Any, units: int
    ) -> None:
        self._trained, count_of = trained, dict(zip(words, counts.tolist(), strict=True))
        self.index_to_key = list(dict.fromkeys([*(trained or ()), *words]))  # Rows are kept.
        self.key_to_index = {word: row for row, word in enumerate(self)}
        self._counts = np.array([count_of.get(word, 0) for word in self])
        self.units = self.vector_size = trained.units if trained else units
        self.tokenizer = tokenizer.name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self._trained is None or name in ("vectors", "packed"):
            raise _NoHashesYet("some words have no hashes yet; call train(sentences)")
        value = getattr(self._trained, name)
        return functools.partial(self._call, value) if callable(value) else value

    def _vectors(self, rows: Any) -> Any:
        return self.__getattr__("get_vector")(np.array(self.index_to_key, object)[rows])

    def _attribute(self, name: str) -> Array | None:
        return self._counts if name == "count" else None

    def _call(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except MissingWord as error:
            if error.word not in self:
                raise
            message = f"{error.word!r} is new, and has no hash yet; call train(sentences)"
            raise NotTrainedError(message) from None
