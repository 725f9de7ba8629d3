"""`model.wv` between `build_vocab` and `train`, when some words have no hashes yet."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import NotTrainedError
from flyvec.numeric.arrays import Codes, Floats, Ints, read_only
from flyvec.numeric.bits import code_bytes, unpack
from flyvec.queries.lexicon import Lexicon
from flyvec.queries.messages import MissingWord, warn_caller


class _NoHashesYet(NotTrainedError, AttributeError):
    """Also an `AttributeError`, so that `hasattr` answers."""


class PendingHashes(Lexicon):
    """The vocabulary of the next training. Queries for words that have hashes go to `trained`.

    Args:
        words: The vocabulary that `build_vocab` has fixed.
        counts: Their counts.
        tokenizer: How their text was split.
        trained: The model's `KeyedHashes`, if it has been trained before.
        units: The bits that a hash will have, if it has not.
    """

    def __init__(
        self,
        words: list[str],
        counts: Ints,
        tokenizer: Tokenizer | str | None,
        trained: Any = None,
        units: int = 512,
    ) -> None:
        if trained is not None:  # Its words keep their rows.
            count_of = dict(zip(words, counts.tolist(), strict=True))
            words = list(dict.fromkeys([*trained.index_to_key, *words]))
            counts = np.array([count_of.get(word, 0) for word in words], dtype=np.int64)
        super().__init__(words, counts, tokenizer)
        self._trained = trained
        self.units = self.vector_size = units if trained is None else trained.units

    @functools.cached_property
    def packed(self) -> Codes:
        """A row for each word, read-only. New words have zeros, with a warning."""
        codes, new = np.zeros((len(self), code_bytes(self.units)), np.uint8), len(self)
        if self._trained is not None:
            codes[: len(self._trained)] = self._trained.packed
            new -= len(self._trained)
        if new:
            warn_caller(f"{new:,} words have no hashes yet, so their rows are zeros; call train")
        return read_only(codes)

    @functools.cached_property
    def vectors(self) -> Floats:
        """`packed` as 0s and 1s."""
        return read_only(unpack(self.packed, self.units).astype(np.float32))

    def _vectors(self, rows: Any) -> Any:
        return self._of_trained("__getitem__")(np.array(self.index_to_key, object)[rows])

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
