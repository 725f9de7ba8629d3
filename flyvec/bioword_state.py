"""What a `BioWord` holds between its calls, and the base that it may start from."""

import io
import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

from flyvec.corpus.tokenizer import Tokenizer, TokenizerLike
from flyvec.corpus.vocabulary import RareTokens, Vocabulary, words_from
from flyvec.embedding.data import Model
from flyvec.embedding.file import container_of
from flyvec.errors import NotTrainedError, SettingsError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.learning import plan, training
from flyvec.learning.trained import Trained
from flyvec.migration.files import current
from flyvec.numeric.arrays import Ints
from flyvec.queries.pending import PendingHashes
from flyvec.runtime.progress import silent
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings
from flyvec.storage.locations import Location

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class State:
    """All that a `BioWord` knows. Each step replaces it whole, so a failure changes nothing."""

    trained: Trained | None = None
    #: The model to start from, until the first training.
    base: Model | None = None
    #: What `build_vocab` has fixed for the next `train`, and how its text was split.
    pending: tuple[Vocabulary, Tokenizer] | None = None
    #: `epochs` as it was chosen without a corpus, until the first corpus settles it.
    default_epochs: int | None = None
    #: The `units` that the pending words will have, and the threads for bits that are yet to be.
    units: int = 512
    workers: int | None = None

    @cached_property
    def hashed(self) -> Trained:
        """`trained`, with all its bits chosen."""
        if self.trained is None:
            raise NotTrainedError("the model has not learned anything yet; call train(sentences)")
        if not len(self.trained.waiting):
            return self.trained
        with Pool(self.workers) as pool:
            return training.binarised(self.trained, pool, silent)

    @cached_property
    def _on_base(self) -> Trained | None:
        return None if self.base is None else plan.untrained_on(self.base)

    @property
    def earlier(self) -> Trained | None:
        """What the next job continues. Bits that have been asked for are the ones to keep."""
        return vars(self).get("hashed") or self.trained or self._on_base

    @cached_property
    def wv(self) -> KeyedHashes:
        if self.pending is None:
            return KeyedHashes(self.hashed.model)
        hashed = None if self.trained is None else KeyedHashes(self.hashed.model)
        return cast(KeyedHashes, PendingHashes(*self.words(), hashed, self.units))

    def words(self) -> tuple[list[str], Ints, Tokenizer]:
        """The vocabulary, with pending words; its counts; and its tokenizer."""
        if self.pending is None:
            trained = self.trained or self.hashed
            return trained.model.words, trained.vocabulary.words.counts, trained.model.tokenizer
        words = unpack_strings(self.pending[0].words.spellings)
        return words, self.pending[0].words.counts, self.pending[1].within(words)

    def vocabulary_to_extend(self, update: bool) -> Vocabulary:
        """The tokens so far. Without `update`, there must be none but a base's."""
        if self.trained is not None and not update:
            raise SettingsError("this model is trained; pass update=True, or start a new model")
        if update and self.pending:
            return self.pending[0]
        return self.earlier.vocabulary if self.earlier else Vocabulary.empty()

    def pickled(self) -> tuple[Any, ...]:
        """A file's bytes and plain values, which any later release can read."""
        file, pending = io.BytesIO(), None
        if self.trained is not None:
            self.hashed.write(file)
        if self.pending is not None:
            words, rare = self.pending[0].words, self.pending[0].rare()
            pending = (words.spellings, words.counts), tuple(rare), self.pending[1].stored()
        return file.getvalue(), self.base, pending, self.default_epochs

    @classmethod
    def unpickled(cls, values: tuple[Any, ...], tokenizer: TokenizerLike | None) -> Self:
        """The inverse of `pickled`. `tokenizer` is the model's argument of that name."""
        data, base, pending, default_epochs = values
        if pending is not None:
            words, rare, (header, phrases) = pending
            vocabulary = Vocabulary(words_from(*words), lambda: RareTokens(*rare))
            pending = vocabulary, Tokenizer.restored(header, phrases, []).given(tokenizer)
        trained = Trained.read(current(container_of(data)), tokenizer) if data else None
        return cls(trained, base, pending, default_epochs)


def open_base(base: KeyedHashes | Location | None) -> Model | None:
    """The model that the argument `base` stands for. A `BioWord` stands for its `wv`."""
    if base is None:
        return None
    base = getattr(base, "wv", base)
    model = (base if isinstance(base, KeyedHashes) else KeyedHashes.load(base)).model
    if model.synapses is None:
        raise SettingsError(
            "base has hashes without dense vectors, so nothing tells where new words belong; "
            "pass a trained model, or one imported from vectors"
        )
    return model


def rank_on(base: Model, rank: int | None) -> Any:
    """The setting `rank` of a model on `base`. The plan refuses one that a trained base lacks."""
    assert base.synapses is not None
    own = base.synapses.dense(slice(0)).shape[1]
    if rank not in (None, own) and "rule" not in base.settings:
        logger.warning("rank is %r, but a base keeps its own, which is %d; leave it out", rank, own)
    return base.settings.get("rank") if rank is None else rank
