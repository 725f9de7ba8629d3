"""What `Word2Vec` and `Doc2Vec` share: gensim's arguments, and whole numbers as tokens."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from flyvec.models import advice
from flyvec.queries.messages import warn_caller

#: The length of a vector, about that of gensim's. A classifier's default penalty is tuned to such
#: vectors: at length 1, logistic regression loses 1 to 12 points.
LENGTH = np.float32(3)
MOST_NUMBERS = 1024
EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class Model:
    """The base of the classes that stand in for gensim's models."""

    running_training_loss = 0.0

    @cached_property
    def random(self) -> np.random.RandomState:
        """A generator for scripts to seed. Nothing here draws from it."""
        return np.random.RandomState(1)

    def get_latest_training_loss(self) -> float:
        """Warn that there is no loss.

        Returns:
            0, as gensim does for a model that keeps no loss, such as its `Doc2Vec`.
        """
        warn_caller(f"there is no training loss, so it is given as 0: {advice.NO_LOSS}")
        return 0.0

    def _start(
        self, seed: int | None, callbacks: Iterable[object], options: dict[str, Any]
    ) -> dict[str, Any]:
        """Take gensim's arguments, and return those that have an effect."""
        vars(self).update({name: options.get(name, x) for name, x in advice.GRADIENT.items()})
        self.callbacks = tuple(callbacks or ())
        seed = secrets.randbits(31) if seed is None else seed
        return advice.with_effect(options) | {"seed": seed}

    def __repr__(self: Any) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "callbacks": ()}

    if not TYPE_CHECKING:  # Type checkers would take any misspelled name for one that this gives.

        def __getattr__(self, name: str) -> Any:
            raise advice.no_attribute(self, name)


def spelled(tokens: Any, numbers: set[Any]) -> Any:
    """A sentence with its whole numbers as strings. They are added to `numbers`."""
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Sequence | np.ndarray):
        return tokens  # The trainer says what is wrong with it, if anything.
    with suppress(TypeError):
        "".join(tokens)  # The quickest test that all are strings.
        return tokens
    numbers.update(token for token in tokens if isinstance(token, int | np.integer))
    return [str(token) if isinstance(token, int | np.integer) else token for token in tokens]


def unspelled(words: Iterable[str], numbers: set[Any]) -> list[Any]:
    """The trainer's `words` as the corpus had them."""
    by_digits = {str(number): int(number) for number in numbers}
    return [by_digits.get(word, word) for word in words]
