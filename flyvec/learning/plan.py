"""What one call of `train` keeps, learns and refuses. It is settled before any text is read.

| Starts from | Space | Known words | Finds phrases, if asked to |
| --- | --- | --- | --- |
| nothing | new | | yes |
| a base | the base's | move, or stay if frozen | yes |
| a trained model | kept | move, or stay if frozen | only if it has none |
| the same, in another shape | new, with a warning | hashed anew | only if it has none |

If frozen, a new phrase of known words gets a hash, but is not yet joined in sentences.

Another shape is refused if frozen or on a base. So is a change of rule, and the published rule on
a base, on a cluster, or with other units.
"""

import logging
from dataclasses import dataclass

from flyvec.corpus.phrases.options import Phrases
from flyvec.corpus.vocabulary import Vocabulary
from flyvec.embedding.data import Model
from flyvec.errors import SettingsError
from flyvec.learning.origin import Origin
from flyvec.learning.settings import Settings

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Plan:
    """The decisions that a rule carries out."""

    settings: Settings
    origin: Origin | None
    #: The model whose space the result stays in. None if it starts a new one.
    kept: Model | None
    #: Whether the words of `kept` keep their hashes.
    freeze: bool
    #: The phrases to add to the origin's: True to find them, a list, or False.
    phrases: Phrases

    @property
    def number(self) -> int:
        """How many calls of `train` came before this one. It goes into every seed."""
        return self.origin.jobs if self.origin else 0

    @property
    def known(self) -> Vocabulary:
        """The tokens that have been counted so far."""
        return self.origin.vocabulary if self.origin else Vocabulary.empty()


def make_plan(
    settings: Settings, origin: Origin | None, freeze: bool, phrases: Phrases, on_cluster: bool
) -> Plan:
    """The plan for a job, or a `SettingsError` if it cannot work."""
    if settings.rule == "paper" and on_cluster:
        raise SettingsError(
            "the published rule learns batch after batch, so a cluster cannot share the work; "
            "use rule='vote', or leave client= out"
        )
    if origin is None:
        return Plan(settings, None, None, False, phrases)
    if origin.base is not None and settings.rule == "paper":
        raise SettingsError("the published rule cannot start from a base; use rule='vote'")
    if origin.state is not None:
        _refuse_changes(settings, origin.model)
        if phrases is True and origin.tokenizer.phrases:
            phrases = False  # More would change the hashes of texts that it has hashed before.
    if not (change := _other_shape(settings, origin.model)):
        return Plan(settings, origin, origin.model, freeze, phrases)
    if freeze or origin.base is not None:
        raise SettingsError(
            f"{change}, so the hashes that base= or freeze= should keep would be lost; "
            "leave the setting as the model has it"
        )
    logger.warning("%s, so all hashes change, and cannot be compared with the old ones", change)
    return Plan(settings, origin, None, False, phrases)


def _refuse_changes(settings: Settings, trained: Model) -> None:
    """Refuse settings that the training state of `trained` cannot serve."""
    for name in ("rule", "units") if settings.rule == "paper" else ("rule",):
        if (before := trained.settings[name]) != getattr(settings, name):
            raise SettingsError(
                f"this model was trained with {name}={before!r}, which cannot change; "
                "set it back, or start a new model"
            )


def _other_shape(settings: Settings, model: Model) -> str | None:
    """What differs, if `model` cannot stay in its space under `settings`."""
    before = {"units": model.units, "hash_length": model.hash_length}
    if settings.rule == "vote" and "rule" in model.settings:
        before["rank"] = model.settings.get("rank", settings.rank)
    for name, value in before.items():
        if value != getattr(settings, name):
            return f"{name} is {getattr(settings, name)}, and the model has {value}"
    return None
