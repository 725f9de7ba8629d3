"""Giving a read corpus its phrases: a model's own, a user's list, and those found in it."""

import logging
from dataclasses import replace
from functools import partial
from itertools import chain, compress

import numpy as np

from flyvec.corpus.interning import Words
from flyvec.corpus.phrases.finding import find_phrases
from flyvec.corpus.phrases.joining import Joining, count_phrases
from flyvec.corpus.phrases.matching import Trie
from flyvec.corpus.tokenizer import Phrase
from flyvec.corpus.vocabulary import TokenCounts, select, words_of
from flyvec.learning.shares import ReadCorpus
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings

logger = logging.getLogger(__name__)

#: A phrase must occur so often to be found: any two neighbours that occur once have an NPMI of 1.
_FEWEST_OCCURRENCES = 3


def add_phrases(
    corpus: ReadCorpus,
    listed: list[Phrase],
    threshold: float | None,
    min_count: int,
    pool: Pool,
    report: Report,
) -> None:
    """Make tokens of the phrases of the corpus's tokenizer, and of those `listed`.

    With a `threshold`, also find phrases of that NPMI. The corpus's summary then counts a phrase's
    occurrences for it and also for each of its words, and its tokenizer has all the phrases.
    """
    summary, stage = corpus.summary, Stage(report, "phrases", None, "tokens")
    given = list(dict.fromkeys([*corpus.tokenizer.phrases, *listed]))
    least = max(min_count, _FEWEST_OCCURRENCES)
    each_share = partial(corpus.map_shares, pool=pool, stage=stage)
    counted = TokenCounts(summary.words)
    words = _possible_members(counted, given, None if threshold is None else least)
    corpus.use_vocabulary(words, pool)
    spelled = unpack_strings(words.spellings)
    phrases = _as_rows(given, spelled)
    fixed = len(phrases)
    if threshold is not None:
        found = find_phrases(each_share, words, summary.words.counts, threshold, least)
        phrases = list(dict.fromkeys([*phrases, *found]))

    count = partial(count_phrases, Trie.of(phrases, len(spelled)), len(spelled), len(phrases))
    counts = np.sum(list(each_share(count)), axis=0)
    # A pair that occurs only inside longer phrases has no occurrences of its own left.
    kept = (counts >= least) | (np.arange(len(phrases)) < fixed)
    phrases, counts = list(compress(phrases, kept)), counts[kept]
    runs = [tuple(map(spelled.__getitem__, phrase)) for phrase in phrases]
    if phrases:
        tokens = list(map("_".join, runs))
        counts = corpus.join_phrases(Joining.of(words, phrases, tokens, counts), pool, stage)
        counted.add(words_of(tokens, counts))
        total = summary.tokens + int(counts.sum())
        corpus.summary = summary._replace(words=counted.words, tokens=total)

    if threshold is not None and len(phrases) > fixed:
        logger.info("found %d phrases", len(phrases) - fixed)
    elif threshold is not None:
        logger.warning(
            "found no new phrase that occurs %d times with an NPMI of %g; lower "
            "phrase_threshold (--phrase-threshold), or give more text",
            *(least, threshold),
        )
    known = {*corpus.tokenizer.phrases, *compress(runs, counts >= max(min_count, 1))}
    if rare := [run for run in listed if run not in known]:
        logger.warning(
            "%d of the listed phrases, such as %r, occur fewer than min_count=%d times in this "
            "text without a full stop inside, and are left out",
            *(len(rare), " ".join(rare[0]), min_count),
        )
    corpus.tokenizer = replace(corpus.tokenizer, phrases=tuple(sorted({*given, *runs})))


def _possible_members(counted: TokenCounts, given: list[Phrase], least: int | None) -> Words:
    """The words of `given`, and those that occur `least` times, the most frequent first."""
    counts = counted.words.counts
    wanted = np.zeros(len(counts), dtype=np.bool_) if least is None else counts >= least
    members = counted.rows_of(list(chain.from_iterable(given)))
    wanted[members[members >= 0]] = True
    rows = np.flatnonzero(wanted)
    return select(counted.words, rows[np.argsort(-counts[rows], kind="stable")])


def _as_rows(phrases: list[Phrase], words: list[str]) -> list[tuple[int, ...]]:
    """Those of `phrases` that consist of `words`, as tuples of their places there."""
    row_of = dict(zip(words, range(len(words)), strict=True)) if phrases else {}
    possible = (phrase for phrase in phrases if all(map(row_of.__contains__, phrase)))
    return [tuple(map(row_of.__getitem__, phrase)) for phrase in possible]
