"""`model.wv` between `build_vocab` and `train`, when some words have no hashes yet."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import NotTrainedError
from flyvec.numeric.arrays import Ints
from flyvec.queries.lexicon import Lexicon
from flyvec.queries.messages import MissingWord


class _NoHashesYet(NotTrainedError, AttributeError):
    """Also an `AttributeError`, so that `hasattr` answers."""


class PendingHashes(Lexicon):
    """The words that the next training will have. Those of `trained` answer every query.

    Args:
        words: The vocabulary that `build_vocab` has fixed.
        counts: Their counts.
        tokenizer: How their text was split.
        trained: The model's `KeyedHashes`, if it has been trained before.
    """

    def __init__(
        self, words: list[str], counts: Ints, tokenizer: Tokenizer | str | None, trained: Any = None
    ) -> None:
        if trained is not None:  # Its words keep their rows, so that `vectors` fits them.
            count_of = dict(zip(words, counts.tolist(), strict=True))
            words = list(dict.fromkeys([*trained.index_to_key, *words]))
            counts = np.array([count_of.get(word, 0) for word in words], dtype=np.int64)
        super().__init__(words, counts, tokenizer)
        self._trained = trained

    def __getitem__(self, keys: object) -> Any:
        return self._of_trained("__getitem__")(keys)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._of_trained(name)

    def _of_trained(self, name: str) -> Any:
        if self._trained is None:
            raise _NoHashesYet("the model has no hashes yet; call train(sentences)")
        value = getattr(self._trained, name)
        return functools.partial(self._call, value) if callable(value) else value

    def _call(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except MissingWord as error:
            if error.word not in self:
                raise
            raise NotTrainedError(
                f"{error.word!r} is new, and has no hash yet; call train(sentences)"
            ) from None
