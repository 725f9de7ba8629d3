"""Running one job: the vocabulary, the rule's rounds and epochs, and the model that results."""

import logging
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from flyvec.corpus.reading import Summary
from flyvec.corpus.vocabulary import TokenCounts, Vocabulary
from flyvec.errors import CorpusError, SettingsError
from flyvec.learning.checkpoint import Checkpoint
from flyvec.learning.reading import ReadCorpus
from flyvec.learning.rule import Job
from flyvec.learning.settings import Settings
from flyvec.learning.state import RULES, State, Trained
from flyvec.model.data import Model
from flyvec.numeric.arrays import Array
from flyvec.runtime.machine import require_memory
from flyvec.runtime.progress import Report
from flyvec.runtime.threads import Pool
from flyvec.storage.strings import unpack_strings

logger = logging.getLogger(__name__)

_LETTERS_ARE_SUSPECT_FROM = 1000


def check_job(earlier: Trained | None, settings: Settings, workers: int, on_cluster: bool) -> None:
    """Refuse, before any text is read, settings that cannot work."""
    _check_memory(0, settings, workers)
    if on_cluster and settings.rule == "paper":
        raise SettingsError(
            "the published rule learns batch after batch, so a cluster cannot share the work; "
            "use rule='vote', or leave client= out"
        )
    for name in ("rule", "units") if settings.rule == "paper" else ("rule",):
        if earlier and (before := earlier.model.settings[name]) != getattr(settings, name):
            raise SettingsError(
                f"this model was trained with {name}={before!r}, which cannot change; "
                "set it back, or start a new model"
            )


def _check_memory(words: int, settings: Settings, workers: int) -> None:
    scratch = settings.units * (48 * settings.rank + 16_384 * workers)
    require_memory(
        RULES[settings.rule].memory(words, settings) + scratch,
        f"training {words:,} words with {settings.units:,} units",
        "lower units, raise min_count or set max_final_vocab",
    )


def take_census(census: Vocabulary, summary: Summary, settings: Settings) -> Vocabulary:
    """The vocabulary and the other tokens, once the corpus of `summary` is counted in."""
    summary.require_tokens()
    words = summary.words
    if summary.tokens >= _LETTERS_ARE_SUSPECT_FROM and np.diff(words.ends).max() == 2:
        logger.warning("every token is a single letter; unless that is meant, split into words")
    census = census.grown(
        words, settings.min_count, settings.max_final_vocab, settings.max_vocab_size
    )
    logger.info("the vocabulary has %d words", len(census.words.keys))
    return census


def _check_coverage(words: int, seen: Array, old: Array) -> None:
    """Speak up if the vocabulary came from other text than the corpus. Both arrays hold rows."""
    if not len(seen):
        raise CorpusError(
            "no word of this corpus is in the vocabulary or frequent enough to join it, so "
            "nothing would be learned; check the text and its tokenizer, or lower min_count"
        )
    if missing := words - len(np.union1d(seen, old)):
        logger.warning(
            "%d words of the vocabulary are not in this corpus, so their hashes will mean little; "
            "give train the text that build_vocab had",
            missing,
        )


class Training:
    """One job. It leaves `earlier` as it is, so a failure loses nothing."""

    def __init__(
        self,
        corpus: ReadCorpus,
        census: Vocabulary,
        earlier: Trained | None,
        settings: Settings,
        pool: Pool,
        report: Report,
    ) -> None:
        vocabulary = census.words
        _check_memory(len(vocabulary.keys), settings, pool.workers)
        corpus.summary.require_tokens()
        table, seen = TokenCounts(vocabulary), corpus.summary.words
        before = earlier.state.census if earlier else Vocabulary.empty()
        found, old = table.find(seen), table.find(before.words)
        #: How many tokens of the corpus are in the vocabulary.
        self.known_tokens = int(seen.counts[found >= 0].sum())
        _check_coverage(len(table), found[found >= 0], old)
        corpus.use_vocabulary(vocabulary, pool)
        words = unpack_strings(vocabulary.spellings)
        number, origin = (earlier.state.jobs, earlier.model) if earlier else (0, None)
        self._job = Job(settings, corpus, words, vocabulary.counts, number, origin, pool, report)
        self._census = census
        self._tokenizer = (origin and origin.tokenizer) or corpus.tokenizer
        self._rule = RULES[settings.rule]()
        self._rule.begin(self._job, earlier.state.rule if earlier else None, old)

    def steps(self, checkpoint: Checkpoint | None) -> Iterator[str]:
        """Run the steps that `checkpoint` lacks. Yield the name of each event for callbacks."""
        job, rule = self._job, self._rule
        rounds = rule.rounds(job)
        done = checkpoint.resume(job, rule) if checkpoint else 0
        for step in range(done, len(rounds) + job.settings.epochs):
            if (epoch := step - len(rounds)) < 0:
                rounds[step]()
                logger.info("finished round %d of %d", step + 1, len(rounds))
            else:
                yield "on_epoch_begin"
                rule.epoch(job, epoch)
                logger.info("finished epoch %d of %d", epoch + 1, job.settings.epochs)
            if checkpoint:
                checkpoint.save(job, rule, step + 1)
            if epoch >= 0:
                yield "on_epoch_end"

    def result(self) -> Trained:
        """The model as it stands, after at least one epoch."""
        job, settings, summary = self._job, self._job.settings, self._job.corpus.summary
        codes, synapses = self._rule.finish(job)
        shape = settings.units, settings.hash_length
        model = Model(
            job.words, job.counts, codes, *shape, synapses, self._tokenizer, asdict(settings)
        )
        state = State(self._census, self._rule, job.number + 1, summary.sentences, summary.tokens)
        return Trained(model, state)
