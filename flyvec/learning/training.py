"""The steps of a job: growing the vocabulary, learning, and the model that results."""

import logging
from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from flyvec.corpus.summary import Summary
from flyvec.corpus.vocabulary import TokenCounts, Vocabulary
from flyvec.errors import CorpusError
from flyvec.learning.checkpoint import Checkpoint
from flyvec.learning.plan import Plan
from flyvec.learning.rule import Job, RareWords, Rule
from flyvec.learning.settings import LARGE_TEXT, Settings
from flyvec.learning.shares import ReadCorpus
from flyvec.learning.state import RULES, Trained
from flyvec.model.data import Model
from flyvec.runtime.machine import require_memory
from flyvec.runtime.progress import Report
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings

logger = logging.getLogger(__name__)

#: Takes a word and its count, and says whether to keep it. None leaves that to `min_count`.
Keep = Callable[[str, int], bool | None]

_LETTERS_ARE_SUSPECT_FROM = 1000


def memory_needed(words: int, settings: Settings, workers: int) -> int:
    """About how many bytes training takes, beside the interpreter and its libraries."""
    scratch = settings.units * (64 * settings.rank + 16_384 * workers)
    return RULES[settings.rule].memory(words, settings) + scratch


def check_memory(words: int, settings: Settings, workers: int) -> None:
    """Refuse a job that needs more memory than the machine has."""
    require_memory(
        memory_needed(words, settings, workers),
        f"training {words:,} words with {settings.units:,} units",
        "lower units, raise min_count or set max_final_vocab",
    )


def grow_vocabulary(
    known: Vocabulary, summary: Summary, settings: Settings, keep: Keep | None
) -> Vocabulary:
    """The `known` vocabulary with the counts of `summary` added, and the words that then join."""
    summary.require_tokens()
    words = summary.words
    if summary.tokens >= _LETTERS_ARE_SUSPECT_FROM and np.diff(words.ends).max() == 2:
        logger.warning("every token is a single letter; unless that is meant, split into words")
    limits = settings.min_count, settings.max_final_vocab, settings.max_vocab_size
    vocabulary = known.grown(words, *limits, keep)
    logger.info("the vocabulary has %d words", len(vocabulary.words.keys))
    return vocabulary


def start_job(
    plan: Plan, corpus: ReadCorpus, vocabulary: Vocabulary, pool: Pool, report: Report
) -> tuple[Rule, int]:
    """The rule at the start of its job, and how many of the corpus's tokens are in `vocabulary`."""
    settings, known = plan.settings, plan.known
    words, in_corpus = vocabulary.words, corpus.summary.words
    check_memory(len(words.keys), settings, pool.workers)
    corpus.summary.require_tokens()
    table = TokenCounts(words)
    found, old_rows = table.find(in_corpus), table.find(known.words)
    if found.max() < 0:
        raise CorpusError(
            "no word of this corpus is in the vocabulary or frequent enough to join it, so "
            "nothing would be learned; check the text and its tokenizer, or lower min_count"
        )
    if missing := len(table) - len(np.union1d(found[found >= 0], old_rows)):
        logger.warning(
            "%d words of the vocabulary are not in this corpus, so their hashes will mean little; "
            "give train the text that build_vocab had",
            missing,
        )
    known_tokens = int(in_corpus.counts[found >= 0].sum())
    rare = RareWords(words.counts[:0], found[:0])
    # Few of the words that matter are rare in a large first text, and counting them takes time.
    if RULES[settings.rule].COUNTS_RARE_WORDS and (
        plan.number or corpus.summary.tokens < LARGE_TEXT
    ):
        table.add(vocabulary.others)
        rare = RareWords(vocabulary.others.counts, table.find(known.others))
    corpus.use_vocabulary(table.words, pool)
    listed = unpack_strings(words.spellings), words.counts
    job = Job(
        settings, plan.origin, plan.kept, plan.freeze, corpus, *listed, old_rows, rare, pool, report
    )
    return RULES[settings.rule](job), known_tokens


def learn(
    rule: Rule,
    checkpoint: Checkpoint | None,
    before_epoch: Callable[[], None],
    after_epoch: Callable[[], None],
) -> None:
    """Run the rounds and epochs that `checkpoint` lacks."""
    rounds, epochs = rule.rounds(), rule.job.settings.epochs
    done = checkpoint.resume(rule) if checkpoint else 0
    for number in range(done, len(rounds)):
        rounds[number]()
        logger.info("finished round %d of %d", number + 1, len(rounds))
        if checkpoint:
            checkpoint.save(rule, number + 1)
    for number in range(max(done - len(rounds), 0), epochs):
        before_epoch()
        rule.epoch(number)
        logger.info("finished epoch %d of %d", number + 1, epochs)
        if checkpoint:
            checkpoint.save(rule, len(rounds) + number + 1)
        after_epoch()


def finish_job(rule: Rule, vocabulary: Vocabulary) -> Trained:
    """The model as it stands, after at least one epoch."""
    job, settings, summary = rule.job, rule.job.settings, rule.job.corpus.summary
    codes, synapses, state = rule.finish()
    frequencies, hashed_counts = None, job.counts
    if job.origin is not None and job.kept is not None:
        hashed_counts = job.moved(job.origin.hashed_counts)
        hashed_counts[job.changing] = job.counts[job.changing]
        if job.freeze:  # Contexts and sentences weigh words by their frequencies.
            frequencies = job.kept.frequencies_after(job.origin_rows, job.counts)
    model = Model(
        job.words,
        job.counts,
        codes,
        settings.units,
        settings.hash_length,
        synapses,
        job.corpus.tokenizer.within(job.words),
        asdict(settings),
        job.kept.space if job.kept else None,
        rule.formulas(synapses),
        frequencies,
    )
    sizes = job.number + 1, summary.sentences, summary.tokens
    grown_at = job.origin.grown_at if job.origin and not job.grown else int(job.seen.sum())
    return Trained(model, vocabulary, state, hashed_counts, grown_at, job.base, *sizes)
