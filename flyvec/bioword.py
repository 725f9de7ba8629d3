"""The trainer: reads a corpus, grows the vocabulary, learns, and binarises."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from functools import cache
from typing import Any, Self

import numpy as np

from flyvec.bioword_state import State, open_base, rank_on
from flyvec.callbacks import Listeners
from flyvec.corpus.phrases.options import Phrases, checked_phrases
from flyvec.corpus.reading import Corpus
from flyvec.corpus.summary import Summary
from flyvec.corpus.tokenizer import Tokenizer, TokenizerLike
from flyvec.corpus.vocabulary import MOST_DISTINCT, Vocabulary
from flyvec.embedding.file import NO_EXTRA, Extra, locate
from flyvec.errors import SettingsError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.learning import gensim_arguments as gensim, plan, training
from flyvec.learning.further import Update, kept_bits
from flyvec.learning.job import Job
from flyvec.learning.loaded_file import LoadedFile
from flyvec.learning.reading import read_corpus
from flyvec.learning.schedule import Schedule
from flyvec.learning.settings import LARGE_TEXT, Recipe, Settings, epochs_for_records
from flyvec.learning.shares import ReadCorpus
from flyvec.learning.trained import Trained
from flyvec.migration import files as migration
from flyvec.numeric.arrays import Floats, Ints, row_blocks
from flyvec.queries.dense import predict_word
from flyvec.runtime.checks import flag, whole_number
from flyvec.runtime.progress import Report, silent
from flyvec.runtime.threads import Pool, thread_count
from flyvec.storage.container import Container, read_container
from flyvec.storage.locations import FileOrLocation, Location

logger = logging.getLogger(__name__)

#: The arguments that a file keeps beside the `Settings`.
_STORED = ("freeze", "phrases", "phrase_threshold")
#: An iterable of fewer tokens may well come twice, in a stream of small batches.
_SMALL_BATCH = 1000
#: A base's bits may have been chosen in any way, which is no reason for them to change.
_BASE_LOYALTY = 4


class BioWord:
    """Learns a sparse binary hash for each word of a corpus: gensim's `Word2Vec`, in bits.

    The same corpus, settings and seed give the same model for any number of `workers`.

    Args:
        sentences: The corpus, which is read once: an iterable of token lists, a `TextCorpus`,
            `Records`, or a path, folder, glob or URL. With a `tokenizer`, also an iterable of
            texts, such as a data frame's column. Without a corpus, call `train` later.
        units: The bits in a hash, up to 65,536. Default: 512, or the base's.
        hash_length: How many of them are active. Default: `units // 8`, or the base's.
        window: The context words on each side, up to 1,000.
        min_count: Rarer words get no hash. Use 1 for a toy corpus.
        max_final_vocab: Keep only so many of the most frequent words.
        max_vocab_size: The cap on distinct tokens while reading. Default: 4,000,000.
        sample: word2vec's threshold for subsampling frequent words, or 0 for none. The default
            follows the corpus's size.
        epochs: The passes of counting, after three that prepare it. The first corpus settles the
            default: 2; 1 from ten million tokens; more for long records; 3 for `rule="paper"`.
        rule: `"vote"`, which counts co-occurrences, or `"paper"`, the published FlyVec rule,
            which is slower and scores lower.
        rank: The length of `wv.get_dense(word)`. Default: 100, or the base's. Vote rule only.
        subwords: Whether words that differ by an affix inform each other. Vote rule only.
        tokenizer: How text is split: `"prose"`, `"words"`, `"terms"`, `"icu"`, `"whitespace"` or
            a function; see `flyvec.tokenize`. Default: the corpus's, the base's, or `"prose"`.
        phrases: True finds collocations and trains them as tokens joined by `_`. A list names them.
        phrase_threshold: The NPMI, from 0 to 1, that a found phrase needs. Default: 0.5.
        base: A model with dense vectors to start from: a `KeyedHashes`, a shipped model's name, a
            path or a URL. The result has its words and the corpus's, in its space.
        freeze: Whether known words, such as the base's, keep their hashes exactly. It is also
            the default of each later `train`.
        workers: The number of threads. Default: all cores.
        seed: The seed of every random choice.
        callbacks: gensim's callbacks, or instances of `flyvec.Callback`.
        spool_dir: The folder for the temporary file of token ids. Default: the system's.
        checkpoint: A file that keeps the progress, so that the same call can go on after a stop.
        client: A `dask.distributed.Client` whose workers read and count the corpus.
        corpus_file: In place of `sentences`, a file with a sentence a line, split at white space.
        vector_size: gensim's name for `units`.
        trim_rule: As in gensim, a function of a word, its count and `min_count` that returns 1
            to drop the word, 2 to keep it, or 0 to leave it to `min_count`. It is never stored.

    Attributes:
        corpus_count: The number of sentences in the last corpus.
        corpus_total_words: The number of tokens in it.
        recipe: The vote rule's numbers, which the first corpus settles by its size.

    Raises:
        SettingsError: If a setting is out of range, or needs more memory than the machine has.
        CorpusError: If the corpus is malformed, or holds nothing to learn from.
        StorageError: If a source cannot be read, or the temporary file cannot be written.
        ModelFileError: If `base` is not a sound model file.

    >>> model = BioWord([["cats", "purr"], ["dogs", "bark"]], min_count=1)
    >>> model.wv["cats"].sum()
    np.float32(64.0)
    """

    #: Whether `train` chooses the bits. If not, the first use of `wv` or `save` does.
    _BINARISES_AT_ONCE = True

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
        rank: int | None = None,
        subwords: bool = True,
        tokenizer: TokenizerLike | None = None,
        phrases: Phrases = False,
        phrase_threshold: float | None = None,
        base: KeyedHashes | Location | None = None,
        freeze: bool = False,
        workers: int | None = None,
        seed: int = 1,
        callbacks: Iterable[object] = (),
        spool_dir: Location | None = None,
        checkpoint: Location | None = None,
        client: Any = None,
        corpus_file: Location | None = None,
        vector_size: int | None = None,
        trim_rule: gensim.TrimRule | None = None,
    ) -> None:
        if None not in (units, vector_size) and units != vector_size:
            raise SettingsError("vector_size is another name for units; pass only one of them")
        units = vector_size if units is None else units
        start = open_base(base)
        if start is not None:
            hash_length = start.hash_length if hash_length is None else hash_length
            rank = rank_on(start, rank)
        self.units = (512 if start is None else start.units) if units is None else units
        self.hash_length, self.min_count = hash_length, min_count
        self.max_final_vocab = max_final_vocab
        self.max_vocab_size = MOST_DISTINCT if max_vocab_size is None else max_vocab_size
        self.rule, self.subwords, self.seed = rule, subwords, seed
        self.rank = 100 if rank is None else rank
        self.window, self.sample, self.epochs = window, sample, epochs
        vars(self).update(asdict(Settings.of(vars(self))))  # Checked, with defaults filled in.
        Tokenizer.of(tokenizer)
        self.tokenizer, self.phrase_threshold = tokenizer, phrase_threshold
        self.phrases = checked_phrases(phrases, phrase_threshold)
        self.freeze, self.workers = flag("freeze", freeze), thread_count(workers)
        self.callbacks, self._trim_rule = tuple(callbacks or ()), trim_rule
        self.spool_dir, self.checkpoint, self.client = spool_dir, checkpoint, client
        self.corpus_count = self.corpus_total_words = 0
        self.recipe: Recipe | None = None
        self._state = State(base=start, default_epochs=self.epochs if epochs is None else None)
        self._file: LoadedFile | None = None
        #: By process, since a fork would copy a lock that another thread holds.
        self._locks: dict[int, threading.RLock] = {}
        #: In the thread that trains, `now` gives the model as it stands, for the callbacks.
        self._running = threading.local()
        if sentences is not None or corpus_file is not None:
            self.train(sentences, corpus_file)

    @property
    def _lock(self) -> "threading.RLock":
        return self._locks.setdefault(os.getpid(), threading.RLock())

    @property
    def vector_size(self) -> int:
        """The name that gensim has for `units`."""
        return self.units

    @property
    def wv(self) -> KeyedHashes:
        """The hashes as they are now. Further training makes a new object."""
        return self._now().wv

    @wv.setter
    def wv(self, _value: object) -> None:
        raise AttributeError(
            "wv cannot be replaced; to start from it, use BioWord(corpus, base=wv)"
        )

    @property
    def centroids(self) -> Floats:
        """The K x 2V matrix: for each unit, V context weights and then V target weights."""
        return self.wv.centroids

    @property
    def fingerprint(self) -> str:
        """`wv.fingerprint`: it changes whenever a hash may have."""
        return self.wv.fingerprint

    def train(
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: Location | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        *,
        sentences: Corpus | None = None,
        freeze: bool | None = None,
        callbacks: Iterable[object] = (),
    ) -> tuple[int, int]:
        """Learn from more text. New words join, and hashes move only as far as the text moves them.

        Known words keep their rows. If this raises, for whatever reason, the model stays as it was.
        A source that the model has learned is left out, so set `epochs` instead of using a loop.

        Args:
            corpus_iterable: The corpus, of any kind that `BioWord` takes.
            corpus_file: In its place, a file with a sentence a line, split at white space.
            total_examples: Not needed: the corpus is counted as it is read.
            total_words: Not needed either.
            epochs: Passes over the corpus. Default: the model's.
            sentences: Another name for `corpus_iterable`.
            freeze: Whether known words keep their hashes exactly, as do the sentences and
                contexts that are made of them. Default: the model's.
            callbacks: Callbacks for this call, beside the model's.

        Returns:
            As in gensim: the tokens that are in the vocabulary, and all tokens, times the epochs.

        Raises:
            CorpusError: If the corpus is malformed, or is a first one with nothing to learn from.
            SettingsError: If a setting is out of range, or has changed when it must not.
            StorageError: If a source cannot be read, or the temporary file cannot be written.
        """
        sentences = corpus_iterable if sentences is None else sentences
        source = gensim.corpus_from(sentences, corpus_file)
        freeze = flag("freeze", self.freeze if freeze is None else freeze)
        listeners = Listeners(self, [*self.callbacks, *(callbacks or ())])
        is_loop = (total_examples, total_words) != (None, None)
        with self._lock, self._undone_on_failure():
            earlier, settings = self._state.earlier, Settings.of(vars(self), epochs)
            if settings.rule == "paper" and self.client is not None:
                raise SettingsError(
                    "the published rule learns batch after batch, so a cluster cannot share the "
                    "work; use rule='vote', or leave client= out"
                )
            keeps_space = earlier is not None and plan.keeps_space(settings, earlier, freeze)
            plan.check_memory(0, settings, thread_count(self.workers))
            schedule = self._schedule(listeners, settings, freeze)
            report, known = listeners.report, len(earlier.model.words) if earlier else 0
            with Pool(self.workers) as pool:
                with self._read_corpus(source, pool, report, skips=True, is_loop=is_loop) as corpus:
                    job = self._job(corpus, epochs, pool, report)
                    counts = plan.known_tokens(job, known), corpus.summary.tokens
                    # Free the distinct tokens, of which there may be millions.
                    corpus.summary = corpus.summary._replace(words=job.vocabulary.words)
                    schedule.start(job)
                    if earlier is None:
                        trained = training.train(job, schedule)
                    else:
                        plan.warn_of_misfits(job, earlier, freeze)
                        trained = Update(job, earlier, freeze, keeps_space).train(schedule)
                self._running.now, self.epochs, self.recipe = None, job.settings.epochs, job.recipe
                del job, corpus
                if self._BINARISES_AT_ONCE:
                    trained = training.binarised(trained, pool, report)
                    if earlier is not None:
                        kept = kept_bits(earlier.model, trained.model), settings.hash_length
                        logger.info("the known words kept %.1f of their %d bits", *kept)
            self._state = State(trained, workers=self.workers)
            self.corpus_count, self.corpus_total_words = trained.sentences, trained.tokens
            listeners.announce("on_train_end")
            schedule.remove_checkpoint()  # Only now, so that a callback can save the model first.
        return counts[0] * self.epochs, counts[1] * self.epochs

    def build_vocab(
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: Location | None = None,
        update: bool = False,
        *,
        trim_rule: gensim.TrimRule | None = None,
    ) -> None:
        """Fix the vocabulary for the next `train`, as gensim scripts do. It is optional.

        Afterwards the new words are in `wv`, and get their hashes from `train`.

        Args:
            corpus_iterable: The corpus, of any kind that `BioWord` takes.
            corpus_file: In its place, a file with a sentence a line, split at white space.
            update: Whether to add to the vocabulary that the model has.
            trim_rule: As for `BioWord`. Default: the model's.

        Raises:
            SettingsError: If the model is trained, and `update` is false.
            CorpusError: If the corpus is malformed, or no word reaches `min_count`.
        """
        source = gensim.corpus_from(corpus_iterable, corpus_file)
        with self._lock, Pool(self.workers) as pool:
            known = self._state.vocabulary_to_extend(update)
            with self._read_corpus(source, pool) as corpus:
                vocabulary = self._grown(known, corpus.summary, trim_rule)
            self.epochs = self._epochs_for(corpus)
            self._fix_vocabulary((vocabulary, corpus.tokenizer), corpus.summary)
            self._state = replace(self._state, default_epochs=None)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[str, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: gensim.TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """`build_vocab`, from counts instead of text.

        Args:
            word_freq: Each word's count.
            keep_raw_vocab: Does nothing: the counts of rare words are always kept.
            corpus_count: The number of sentences behind the counts, for `self.corpus_count`.
            trim_rule: As for `BioWord`. Default: the model's.
            update: Whether to add to the vocabulary that the model has.

        Raises:
            SettingsError: If the model is trained, and `update` is false.
            CorpusError: If `word_freq` is malformed, or no word reaches `min_count`.
        """
        summary = gensim.summary_from(word_freq, corpus_count or 0)
        with self._lock:
            state, known = self._state, self._state.vocabulary_to_extend(update)
            vocabulary = self._grown(known, summary, trim_rule)
            tokenizer = state.earlier.tokenizer if state.earlier else Tokenizer.of(self.tokenizer)
            self._fix_vocabulary((vocabulary, tokenizer), summary)

    def predict_output_word(
        self, context_words_list: Iterable[str | int], topn: int = 10
    ) -> list[tuple[str, float]] | None:
        """The words that fit best among some context words.

        Args:
            context_words_list: The words, or their rows. Unknown ones are left out.
            topn: How many words to return.

        Returns:
            (word, probability) pairs, the likeliest first, from a softmax over all words' cosines
            with the context. As in gensim, None with a warning if no context word is known.

        Raises:
            NotTrainedError: If the model has not been trained.
        """
        return predict_word(KeyedHashes(self._now().hashed.model), context_words_list, topn)

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """About how many bytes training takes, beside the interpreter and its libraries.

        Args:
            vocab_size: The number of words. Default: that of the model's vocabulary.
            report: A dict to add the figures to.

        Returns:
            The bytes for `"vocab"`, `"vectors"` (the hashes) and `"training"`, and their `"total"`.
        """
        if vocab_size is None:
            vocab_size = len(self._state.vocabulary_to_extend(update=True).words.keys)
        words = whole_number("vocab_size", vocab_size, 0)
        report = {} if report is None else report
        report.update(vocab=200 * words, vectors=words * -(-self.units // 8))
        report["training"] = plan.memory_needed(words, Settings.of(vars(self)), self.workers)
        report["total"] = sum(size for name, size in report.items() if name != "total")
        return report

    def save(self, path: FileOrLocation) -> None:
        """Write the model with all that further training needs. `wv.save` writes far less.

        Args:
            path: A path, an `s3://` URL or an open binary file. A file is replaced whole or not
                at all, and is compressed if its name ends in `.gz`, `.bz2`, `.xz` or `.zst`.

        Raises:
            NotTrainedError: If the model has not been trained.
            StorageError: If the file cannot be written. Also if this model was loaded from it and
                trained further, and another run has saved there meanwhile.
        """
        self._write(path)

    @classmethod
    def load(
        cls,
        path: FileOrLocation,
        mmap: bool | str | None = True,
        *,
        tokenizer: TokenizerLike | None = None,
    ) -> Self:
        """Open a file that `save` wrote.

        Args:
            path: A path, a URL or an open binary file.
            mmap: Whether to map a plain local file into memory instead of reading it.
            tokenizer: The function that split the model's text, as that is never stored.

        Returns:
            The model, ready for queries and for further training.

        Raises:
            ModelFileError: If the file is damaged, or holds no training state.
            StorageError: If it cannot be read.
        """
        loaded = cls._read(file := read_container(locate(path), mmap=bool(mmap)), tokenizer)
        loaded._file = LoadedFile(path, file, loaded._state.hashed.jobs)
        return loaded

    @classmethod
    def _read(cls, file: Container, tokenizer: TokenizerLike | None = None) -> Self:
        trained = Trained.read(migration.current(file), tokenizer)
        settings = trained.model.settings
        given = asdict(Settings.of(settings)) | {name: getattr(trained, name) for name in _STORED}
        loaded = cls(**given, tokenizer=tokenizer)
        loaded._state = State(trained)
        loaded.corpus_count, loaded.corpus_total_words = trained.sentences, trained.tokens
        loaded.recipe = Recipe.of(settings["recipe"]) if loaded.rule == "vote" else None
        return loaded

    def _write(self, path: FileOrLocation, extra: Extra = NO_EXTRA) -> None:
        """`save`, with `extra` keys and sections."""
        stored = {name: getattr(self, name) for name in _STORED}
        stored["phrases"] = checked_phrases(self.phrases, self.phrase_threshold)
        trained = replace(self._now().hashed, **stored)
        (self._file.save if self._file else Trained.write)(trained, path, extra)

    def __getstate__(self) -> dict[str, Any]:
        """Plain values and a file's bytes. What is tied to this process stays here."""
        plain = {name: value for name, value in vars(self).items() if name[0] != "_"}
        plain |= {"client": None, "callbacks": (), "recipe": self.recipe and asdict(self.recipe)}
        return plain | {"_stored": self._state.pickled()}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(vars(BioWord()), **migration.bioword_state(attributes))
        state = State.unpickled(vars(self).pop("_stored"), self.tokenizer)
        self._state = replace(state, units=self.units, workers=self.workers)
        stored = state.trained.model.settings if state.trained else {}
        recipe = attributes.get("recipe") or stored.get("recipe")
        self.recipe = Recipe.of(recipe) if recipe else None

    @contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        names = "_state", "epochs", "recipe", "corpus_count", "corpus_total_words"
        before = {name: getattr(self, name) for name in names}
        try:
            yield
        except BaseException:
            vars(self).update(before)
            self._running.now = None
            raise

    def _schedule(self, listeners: Listeners, settings: Settings, freeze: bool) -> Schedule:
        def announce(event: str, finish: Callable[[], Trained] | None) -> None:
            if finish is not None:
                self._running.now = cache(lambda: State(finish(), workers=self.workers))
            listeners.announce(event)

        earlier = self._state.earlier if self.checkpoint is not None else None
        identity = {name: value for name, value in asdict(settings).items() if name != "epochs"}
        identity |= {"starting model": earlier and earlier.model.fingerprint, "freeze": freeze}
        return Schedule(announce, self.checkpoint, identity)

    def _read_corpus(
        self,
        source: Iterable[Any],
        pool: Pool,
        report: Report = silent,
        *,
        skips: bool = False,
        is_loop: bool = False,
    ) -> "closing[ReadCorpus]":
        """Read a corpus. If it `skips` known sources, it spares a small batch unless `is_loop`."""
        trained, base = self._state.trained, self._state.base
        settings = Settings.of(vars(self))
        phrases = checked_phrases(self.phrases, self.phrase_threshold)
        if phrases is True and trained and trained.tokenizer.phrases:
            phrases = False  # More would change the hashes of texts that it has hashed before.
        tenth = int(trained.vocabulary.words.counts.sum()) // 10 if trained else 0
        return read_corpus(
            source,
            pool,
            report,
            max_vocab_size=settings.max_vocab_size,
            spool_dir=self.spool_dir,
            client=self.client,
            min_count=settings.min_count,
            tokenizer=self.tokenizer,
            phrases=phrases,
            phrase_threshold=self.phrase_threshold if phrases else None,
            earlier=trained.tokenizer if trained else None,
            base=base.tokenizer if base else None,
            base_words=self._state.earlier.model.words if self._state.earlier else (),
            known=trained.sources if trained and skips and not self._state.pending else (),
            least_repeat=1 if is_loop else min(_SMALL_BATCH, tenth),
        )

    def _job(self, corpus: ReadCorpus, epochs: int | None, pool: Pool, report: Report) -> Job:
        state, earlier, summary = self._state, self._state.earlier, corpus.summary
        if summary.skipped:
            logger.warning(
                "the model has learned %d of these sources before, so they are not counted again; "
                "for more passes, train once with a higher epochs (--epochs)",
                summary.skipped,
            )
        if state.pending or not state.trained:
            summary.require_tokens()
        vocabulary = state.vocabulary_to_extend(update=True)
        if summary.tokens and not state.pending:
            vocabulary = self._grown(vocabulary, summary)
        settings = Settings.of(vars(self), epochs or self._epochs_for(corpus))
        plan.check_memory(len(vocabulary.words.keys), settings, pool.workers)
        counts = vocabulary.words.counts.copy()
        recipe = self.recipe or Recipe.for_corpus(summary.tokens, corpus.unordered)
        if earlier and earlier.base:
            counts[: len(earlier.base.counts)] -= earlier.base.counts
            recipe = self.recipe or replace(recipe, loyalty=_BASE_LOYALTY)
        number = earlier.jobs if earlier else 0
        return Job(corpus, vocabulary, counts, settings, recipe, number, pool, report)

    def _grown(
        self, known: Vocabulary, summary: Summary, trim_rule: gensim.TrimRule | None = None
    ) -> Vocabulary:
        summary.require_tokens()
        if summary.tokens >= _SMALL_BATCH and np.diff(summary.words.ends).max() == 2:
            logger.warning("every token is a single letter; unless that is meant, split into words")
        settings = Settings.of(vars(self))
        keep = gensim.keep_from(trim_rule or self._trim_rule, settings.min_count)
        limits = settings.min_count, settings.max_final_vocab, settings.max_vocab_size
        vocabulary = known.grown(summary.words, *limits, keep)
        logger.info("the vocabulary has %d words", len(vocabulary.words.keys))
        return vocabulary

    def _now(self) -> State:
        """The model after the last epoch for a job's callbacks, and as it was for other threads."""
        now: Callable[[], State] | None = getattr(self._running, "now", None)
        return self._state if now is None else now()

    def _dense(self) -> tuple[list[str], Ints, Tokenizer, Floats]:
        """Words, counts, tokenizer and dense vectors, which are zeros for untrained words."""
        words, counts, tokenizer = (state := self._now()).words()
        width = self.units if self.rule == "paper" else self.rank
        vectors = np.zeros((len(words), width), dtype=np.float32)
        if state.trained and (synapses := state.trained.model.synapses):
            for rows in row_blocks(len(state.trained.model.words), 4096):
                own = synapses.full(rows)[:, :width]
                vectors[rows, : own.shape[1]] = own
        return words, counts, tokenizer, vectors

    def _epochs_for(self, corpus: ReadCorpus) -> int | None:
        if self.rule != "vote" or self.epochs != self._state.default_epochs:
            return self.epochs
        if corpus.unordered:
            return epochs_for_records(corpus.summary.tokens, corpus.summary.sentences, self.window)
        return 1 if corpus.summary.tokens >= LARGE_TEXT else self.epochs

    def _fix_vocabulary(self, pending: tuple[Vocabulary, Tokenizer], summary: Summary) -> None:
        state = self._state
        trained = state.earlier if state.trained else None
        self._state = replace(state, trained=trained, pending=pending, units=self.units)
        self.corpus_count, self.corpus_total_words = summary.sentences, summary.tokens
