"""The model: ties corpus, learning and storage together."""

import threading
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from typing import Any, Self, cast

from flyvec.callbacks import Listeners
from flyvec.corpus.reading import Corpus, tokenizer_of
from flyvec.corpus.vocabulary import MOST_DISTINCT, Vocabulary
from flyvec.errors import NotTrainedError, SettingsError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.learning.checkpoint import Checkpoint
from flyvec.learning.gensim_arguments import corpus_from, units_from, warn_of_ignored
from flyvec.learning.reading import ReadCorpus, read_corpus
from flyvec.learning.settings import Settings, epochs_for_records
from flyvec.learning.state import Trained
from flyvec.learning.training import Training, check_job, take_census
from flyvec.numeric.arrays import Floats
from flyvec.queries.lexicon import UntrainedLexicon
from flyvec.runtime.progress import Report, silent
from flyvec.runtime.threads import Pool, thread_count
from flyvec.storage.container import header_errors, read_container
from flyvec.storage.locations import Location
from flyvec.storage.strings import unpack_strings


class BioWord:
    """Learns a sparse binary hash for each word. docs/training.md explains each setting.

    `sentences` is an iterable of token lists, a `TextCorpus`, or a path, folder, glob or URL. It
    is read once. The same seed gives the same model for any number of `workers`.

    >>> model = BioWord([["cats", "purr"], ["dogs", "bark"]], min_count=1)
    >>> model.wv["cats"].sum()
    np.float32(64.0)
    """

    #: `epochs` as it was chosen without a corpus, until the first corpus settles it.
    _default_epochs: int | None = None

    def __init__(
        self,
        sentences: Corpus | None = None,
        *,
        units: int | None = None,
        hash_length: int | None = None,
        window: int = 8,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        max_vocab_size: int | None = None,
        sample: float | None = None,
        epochs: int | None = None,
        rule: str = "vote",
        rank: int = 100,
        subwords: bool = True,
        workers: int | None = None,
        seed: int = 1,
        callbacks: Iterable[object] = (),
        spool_dir: Location | None = None,
        checkpoint: Location | None = None,
        client: Any = None,
        corpus_file: Location | None = None,
        vector_size: int | None = None,
        **ignored: object,
    ) -> None:
        self._warned: set[str] = set()
        warn_of_ignored(ignored, self._warned)
        self.units, self.hash_length = units_from(units, vector_size, 512), hash_length
        self.min_count, self.max_final_vocab = min_count, max_final_vocab
        self.max_vocab_size = MOST_DISTINCT if max_vocab_size is None else max_vocab_size
        self.rule, self.rank, self.subwords, self.seed = rule, rank, subwords, seed
        self.window, self.sample, self.epochs = window, sample, epochs
        vars(self).update(asdict(Settings.of(self)))  # Checked, and with their defaults filled in.
        self._default_epochs = self.epochs if epochs is None else None
        self.workers = thread_count(workers)
        self.callbacks = tuple(callbacks or ())
        self.spool_dir, self.checkpoint, self.client = spool_dir, checkpoint, client
        #: The sentences and the tokens of the last corpus.
        self.corpus_count = self.corpus_total_words = 0
        self._trained: Trained | None = None
        self._wv: KeyedHashes | None = None
        # From `build_vocab`, for the next `train`.
        self._census: Vocabulary | None = None
        self._words: UntrainedLexicon | None = None
        # By thread: its job, once that has an epoch to show to its callbacks.
        self._running: dict[int, Training] = {}
        self._lock = threading.RLock()
        if sentences is not None or corpus_file is not None:
            self.train(sentences, corpus_file)

    @property
    def vector_size(self) -> int:
        """gensim's name for `units`."""
        return self.units

    @property
    def wv(self) -> KeyedHashes:
        """The hashes as they are now. Further training makes a new object."""
        if self._words is not None and self._trained is None and not self._running:
            return cast(KeyedHashes, self._words)
        model, wv = self._current().model, self._wv
        if wv is None or wv.model is not model:
            wv = self._wv = KeyedHashes(model)
        return wv

    @property
    def centroids(self) -> Floats:
        """The K x 2V matrix: for each unit, V context weights and then V target weights."""
        return self.wv.centroids

    @property
    def fingerprint(self) -> str:
        """`wv.fingerprint`: it changes whenever a hash may have."""
        return self.wv.fingerprint

    def build_vocab(
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: Location | None = None,
        update: bool = False,
        **ignored: object,
    ) -> None:
        """Fix the vocabulary for the next `train`, as gensim scripts do. It is optional."""
        warn_of_ignored(ignored, self._warned)
        if self._trained is not None and not update:
            raise SettingsError("this model is trained; pass update=True, or start a new model")
        corpus, settings = corpus_from(corpus_iterable, corpus_file), Settings.of(self)
        with self._lock, Pool(self.workers) as pool, self._read(corpus, settings, pool) as read:
            before = self._census if update and self._census else self._known()
            self._census = take_census(before, read.summary, settings)
            self.epochs, self._default_epochs = self._epochs_for(read), None
        if self._trained is None:
            words = self._census.words
            spelled = unpack_strings(words.spellings)
            self._words = UntrainedLexicon(spelled, words.counts, tokenizer_of(corpus))

    def train(
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: Location | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        *,
        sentences: Corpus | None = None,
        callbacks: Iterable[object] = (),
        **ignored: object,
    ) -> tuple[int, int]:
        """Learn from more text; new words join. If this fails, the model stays as it was.

        Returns, as gensim does, the tokens in the vocabulary and all tokens, times the epochs.
        `total_examples` and `total_words` are not needed: the corpus is counted as it is read.
        """
        warn_of_ignored(ignored, self._warned)
        corpus = corpus_from(corpus_iterable if sentences is None else sentences, corpus_file)
        listeners = Listeners(self, [*self.callbacks, *(callbacks or ())])
        with self._lock, Pool(self.workers) as pool:
            settings = Settings.of(self, epochs)
            check_job(self._trained, settings, pool.workers, on_cluster=self.client is not None)
            checkpoint = None if self.checkpoint is None else Checkpoint(self.checkpoint)
            with self._read(corpus, settings, pool, listeners.report) as read:
                settings = Settings.of(self, self._epochs_for(read) if epochs is None else epochs)
                census = self._census or take_census(self._known(), read.summary, settings)
                training = Training(read, census, self._trained, settings, pool, listeners.report)
                listeners.announce("on_train_begin")
                try:
                    for event in training.steps(checkpoint):
                        if event == "on_epoch_end":
                            self._running[threading.get_ident()] = training
                        listeners.announce(event)
                finally:
                    self._running.clear()
                self._trained = training.result()
            self._words = self._census = self._default_epochs = None
            self.epochs = settings.epochs
        listeners.announce("on_train_end")
        if checkpoint is not None:  # Only now, so that a callback can save the model first.
            checkpoint.remove()
        return training.known_tokens * settings.epochs, read.summary.tokens * settings.epochs

    def save(self, path: Location) -> None:
        """Write the model with all that further training needs. `wv.save` writes far less."""
        self._current().write(path)

    @classmethod
    def load(cls, path: Location, mmap: bool | str | None = True) -> Self:
        """Open a file that `save` wrote, from a path or URL."""
        file = read_container(path, mmap=bool(mmap))
        with header_errors(file):
            trained = Trained.read(file)
            loaded = cls(**trained.model.settings)
        state, loaded._trained = trained.state, trained
        loaded.corpus_count, loaded.corpus_total_words = state.sentences, state.tokens
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        """What is tied to this process stays here."""
        return {**vars(self), "_lock": None, "_running": {}, "client": None, "callbacks": ()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _known(self) -> Vocabulary:
        return Vocabulary.empty() if self._trained is None else self._trained.state.census

    def _epochs_for(self, corpus: ReadCorpus) -> int | None:
        if corpus.unordered and self.rule == "vote" and self.epochs == self._default_epochs:
            return epochs_for_records(corpus.summary.tokens, corpus.summary.sentences, self.window)
        return self.epochs

    def _current(self) -> Trained:
        """A job's callbacks see it as it stands. Other threads see the model from before it."""
        if running := self._running.get(threading.get_ident()):
            return running.result()
        if self._trained is None:
            raise NotTrainedError("the model has not learned anything yet; call train(sentences)")
        return self._trained

    def _read(
        self, corpus: Iterable[Any], settings: Settings, pool: Pool, report: Report = silent
    ) -> "closing[ReadCorpus]":
        how = {"max_vocab_size": settings.max_vocab_size, "spool_dir": self.spool_dir}
        opened = read_corpus(corpus, pool, report, client=self.client, **how)
        read = opened.thing
        self.corpus_count, self.corpus_total_words = read.summary.sentences, read.summary.tokens
        return opened
