"""The steps of a job: growing the vocabulary, learning, and the model that results."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace

import numpy as np

from flyvec.corpus.summary import Summary
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.corpus.vocabulary import TokenCounts, Vocabulary
from flyvec.embedding.data import Model
from flyvec.errors import CorpusError
from flyvec.learning.checkpoint import Checkpoint
from flyvec.learning.plan import Plan
from flyvec.learning.rule import Job, RareWords, Rule
from flyvec.learning.settings import LARGE_TEXT, Settings
from flyvec.learning.shares import ReadCorpus
from flyvec.learning.state import RULES, Trained
from flyvec.numeric.arrays import Array
from flyvec.runtime.machine import require_memory
from flyvec.runtime.progress import Report
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings

logger = logging.getLogger(__name__)

#: Takes a word and its count, and says whether to keep it. None leaves that to `min_count`.
Keep = Callable[[str, int], bool | None]

_LETTERS_ARE_SUSPECT_FROM = 1000
#: A text of fewer tokens may well come twice, in a stream of small batches.
_SMALL_BATCH = 1000
#: With fewer words than this in the text, a base cannot place many times as many new ones.
_SMALL_BASE = 2000
#: A new tokenizer is tried on this many of a frozen model's words.
_CHECKED_WORDS = 20_000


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


def is_repeat(plan: Plan, corpus: ReadCorpus, as_in_gensim: bool) -> bool:
    """Whether the origin has learned this text before, as in a loop of epochs, which is warned of.

    A small part of all the text so far counts as new, unless the call is made `as_in_gensim`.
    """
    if plan.origin is None or corpus.digest not in plan.origin.texts:
        return False
    small = min(_SMALL_BATCH, plan.known.words.counts.sum() / 10)
    if corpus.summary.tokens < small and not as_in_gensim:
        return False
    logger.warning(
        "the model has learned this text before, so its words are not counted again; for more "
        "passes, train once with a higher epochs (--epochs). If it is a new text with the very "
        "same words, call build_vocab(text, update=True) first"
    )
    return True


def uncounted(known: Vocabulary, summary: Summary) -> Summary:
    """What a repeated text adds: only the tokens that are new, such as phrases that were listed."""
    words = summary.words
    found = np.maximum(*(TokenCounts(part).find(words) for part in (known.words, known.others)))
    return summary._replace(words=words._replace(counts=words.counts * (found < 0)))


def start_job(
    plan: Plan,
    corpus: ReadCorpus,
    vocabulary: Vocabulary,
    repeats: bool,
    pool: Pool,
    report: Report,
) -> tuple[Rule, int]:
    """The rule at the start of its job, and how many of the corpus's tokens are in `vocabulary`."""
    settings, known, rule = plan.settings, plan.known, RULES[plan.settings.rule]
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
    if rule.COUNTS_RARE_WORDS and (plan.number or corpus.summary.tokens < LARGE_TEXT):
        table.add(vocabulary.others)
        rare = RareWords(vocabulary.others.counts, table.find(known.others))
    corpus.use_vocabulary(table.words, pool)
    listed = unpack_strings(words.spellings), words.counts
    planned = settings, plan.origin, plan.kept, plan.freeze, plan.phrases
    job = Job(*planned, corpus, *listed, old_rows, rare, pool, report, repeats)
    if job.base is not None and len(job.words) > len(old_rows):
        _warn_of_unfit_base(job, job.base.counts > 0)
    if job.freeze and job.kept is not None:
        _warn_of_other_splitting(job.kept, corpus.tokenizer)
    return rule(job), known_tokens


def _warn_of_other_splitting(frozen: Model, tokenizer: Tokenizer) -> None:
    if tokenizer.name == frozen.tokenizer.name:
        return
    words = (word for word in frozen.words[:_CHECKED_WORDS] if any(map(str.isalnum, word)))
    if changed := next((word for word in words if tokenizer.key(word) != word), None):
        logger.warning(
            "the tokenizer %r changes frozen words such as %r, so texts that have them get other "
            "hashes than before; name one that keeps these words, or hash lists of tokens",
            *(tokenizer.name, changed),
        )


def _warn_of_unfit_base(job: Job, in_base: Array) -> None:
    new = {job.words[row] for row in np.flatnonzero(job.origin_rows < 0)}
    shared = int(in_base[job.seen_rows].sum())
    if shared < _SMALL_BASE and len(new) > max(4 * shared, _SMALL_BASE // 8):
        logger.warning(
            "only %d words of the base occur in the text, too few to place %d new ones, whose "
            "hashes will be poor; use a larger base, or train without one",
            *(shared, len(new)),
        )
    cased = [row for row in np.flatnonzero(in_base) if job.words[row] != job.words[row].lower()]
    twins = [job.words[row] for row in cased if job.words[row].lower() in new]
    if twins and not job.seen[cased].any():
        logger.warning(
            "the text is in lower case and the base has capitals, so %d of its words, such as %r, "
            "learn nothing and get twins in lower case; pass tokenizer='whitespace' or a function "
            "that keeps case, or a base in lower case",
            *(len(twins), twins[0]),
        )


def learn(rule: Rule, checkpoint: Checkpoint | None) -> Iterator[str]:
    """Run the rounds and epochs that `checkpoint` lacks, and yield the callbacks' events."""
    rounds, epochs = rule.rounds(), rule.job.settings.epochs
    yield "on_train_begin"
    if rule.job.is_idle:
        yield from ("on_epoch_begin", "on_epoch_end") * epochs
        return
    for step in range(checkpoint.resume(rule) if checkpoint else 0, len(rounds) + epochs):
        if (epoch := step - len(rounds)) < 0:
            rounds[step]()
            logger.info("finished round %d of %d", step + 1, len(rounds))
        else:
            yield "on_epoch_begin"
            rule.epoch(epoch)
            logger.info("finished epoch %d of %d", epoch + 1, epochs)
        if checkpoint:
            checkpoint.save(rule, step + 1)
        if epoch >= 0:
            yield "on_epoch_end"


def train_afresh(
    corpus: ReadCorpus, settings: Settings, pool: Pool, report: Report, binarise: bool = True
) -> Model:
    """A new model of a corpus that has been read. Without `binarise`, only its vectors count."""
    plan = Plan(settings, None, None, False, False)
    vocabulary = grow_vocabulary(plan.known, corpus.summary, settings, None)
    rule, _ = start_job(plan, corpus, vocabulary, False, pool, report)
    for _ in learn(rule, None):
        pass
    return finish_job(rule, vocabulary).model


def finish_job(rule: Rule, vocabulary: Vocabulary) -> Trained:
    """The model as it stands, after at least one epoch."""
    job, settings, summary = rule.job, rule.job.settings, rule.job.corpus.summary
    if job.is_idle and isinstance(job.origin, Trained):
        return job.origin
    codes, synapses, state = rule.finish()
    frequencies, hashed_counts = None, job.counts
    tokenizer = for_queries = job.corpus.tokenizer.within(job.words)
    if job.origin is not None and job.kept is not None:
        hashed_counts = job.moved(job.origin.hashed_counts)
        hashed_counts[job.changing] = job.counts[job.changing]
        if job.freeze:  # Contexts and sentences weigh words by their frequencies.
            frequencies = job.kept.frequencies_after(job.origin_rows, job.counts)
            for_queries = _without_new_joins(tokenizer, job.kept)
    model = Model(
        job.words,
        job.counts,
        codes,
        settings.units,
        settings.hash_length,
        synapses,
        for_queries,
        asdict(settings),
        job.kept.space if job.kept else None,
        rule.formulas(synapses),
        frequencies,
    )
    grown_at = job.origin.grown_at if job.origin and not job.grown else int(job.seen.sum())
    texts = tuple(sorted({job.corpus.digest, *(job.origin.texts if job.origin else ())}))
    history = hashed_counts, grown_at, job.base, job.number + 1, tokenizer, texts
    return Trained(model, vocabulary, state, *history, summary.sentences, summary.tokens)


def _without_new_joins(tokenizer: Tokenizer, frozen: Model) -> Tokenizer:
    """`tokenizer`, less the phrases that would change sentences of the words of `frozen`."""
    joined = set(frozen.tokenizer.within(frozen.words).phrases)
    kept = (run for run in tokenizer.phrases if run in joined or frozen.rows_of(run).min() < 0)
    return replace(tokenizer, phrases=tuple(kept))
