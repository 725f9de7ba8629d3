"""Objects that hear how training goes."""

from collections.abc import Sequence
from typing import Any

from flyvec.errors import SettingsError
from flyvec.runtime.progress import Progress

_EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end", "on_progress")


class Callback:
    """Override any of these. Any object with such methods works, so gensim's callbacks do."""

    def on_train_begin(self, model: Any) -> None:
        """The corpus is read.

        Args:
            model: The model that is training.
        """

    def on_epoch_begin(self, model: Any) -> None:
        """A pass over the corpus starts.

        Args:
            model: The model that is training.
        """

    def on_epoch_end(self, model: Any) -> None:
        """A pass has ended. `model.wv` and `model.save` give the model as it stands.

        Args:
            model: The model that is training.
        """

    def on_train_end(self, model: Any) -> None:
        """The model is finished.

        Args:
            model: The model that is training.
        """

    def on_progress(self, progress: Progress) -> None:
        """A little more of a stage is done.

        Args:
            progress: The `stage`'s name, and how many `unit`s are `done` of its `total` (or None).
        """


class Listeners:
    """The callbacks of one job."""

    def __init__(self, model: object, callbacks: Sequence[object]) -> None:
        for callback in callbacks:
            if isinstance(callback, type) or not any(hasattr(callback, name) for name in _EVENTS):
                raise SettingsError(
                    f"the callback {callback!r:.60} would never be called; "
                    f"pass an object with one of the methods {', '.join(_EVENTS)}"
                )
        self._model, self._callbacks = model, callbacks

    def announce(self, event: str) -> None:
        """Call each callback's method of that name with the model."""
        self._call(event, self._model)

    def report(self, progress: Progress) -> None:
        """Pass `progress` on."""
        self._call("on_progress", progress)

    def _call(self, event: str, argument: object) -> None:
        for callback in self._callbacks:
            if method := getattr(callback, event, None):
                method(argument)
