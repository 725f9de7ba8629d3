"""Giving a read corpus its phrases: a model's own, a user's list, and those found in it."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from flyvec.corpus.phrases.finding import find_phrases
from flyvec.corpus.phrases.joining import Joining, count_phrases
from flyvec.corpus.phrases.matching import Trie
from flyvec.corpus.tokenizer import Phrase
from flyvec.corpus.vocabulary import TokenCounts, by_frequency, select, words_of
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.strings import unpack_strings

if TYPE_CHECKING:
    from flyvec.learning.reading import ReadCorpus

logger = logging.getLogger(__name__)

#: Of a phrase that is found. Any two words that occur once, side by side, have the highest NPMI.
_FEWEST_OCCURRENCES = 3


def add_phrases(
    corpus: "ReadCorpus",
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

    def each_share(task: Callable[..., Any]) -> Iterator[Any]:
        return corpus.map_shares(task, pool, stage)

    counted = TokenCounts(summary.words)
    members = counted.rows_of([token for phrase in given for token in phrase])
    least = max(min_count, _FEWEST_OCCURRENCES)
    frequent = np.flatnonzero((summary.words.counts >= least) & (threshold is not None))
    words = select(
        summary.words, by_frequency(summary.words, np.union1d(frequent, members[members >= 0]))
    )
    corpus.use_vocabulary(words, pool)
    spelled = unpack_strings(words.spellings)
    row_of = dict(zip(spelled, range(len(spelled)), strict=True))
    phrases = [
        tuple(row_of[token] for token in phrase)
        for phrase in given
        if all(token in row_of for token in phrase)
    ]
    fixed = len(phrases)
    if threshold is not None:
        found = find_phrases(each_share, words.counts, summary.words.counts, threshold, least)
        phrases = list(dict.fromkeys([*phrases, *found]))

    trie = Trie.of(phrases, len(spelled))
    count = partial(count_phrases, trie, len(spelled), len(phrases))
    counts = np.sum(list(each_share(count)), axis=0)
    # A pair that occurs only inside longer phrases has no occurrences of its own left.
    kept = np.flatnonzero((counts >= least) | (np.arange(len(phrases)) < fixed))
    phrases = [phrases[number] for number in kept]
    runs = [tuple(spelled[row] for row in phrase) for phrase in phrases]
    tokens = list(map("_".join, runs))
    if phrases:
        counts = corpus.join_phrases(Joining.of(words, phrases, tokens, counts[kept]), pool, stage)
        counted.add(words_of(tokens, counts))
        corpus.summary = summary._replace(
            words=counted.words, tokens=summary.tokens + int(counts.sum())
        )
    known = set(corpus.tokenizer.phrases)
    known.update(
        run for run, times in zip(runs, counts, strict=False) if times >= max(min_count, 1)
    )
    _log(len(phrases) - fixed, threshold, [run for run in listed if run not in known], min_count)
    corpus.tokenizer = replace(corpus.tokenizer, phrases=tuple(sorted({*given, *runs})))


def _log(found: int, threshold: float | None, rare: list[Phrase], min_count: int) -> None:
    if found:
        logger.info("found %d phrases", found)
    elif threshold is not None:
        logger.warning(
            "found no new phrase that occurs %d times with an NPMI of %g; lower "
            "phrase_threshold (--phrase-threshold), or give more text",
            *(max(min_count, _FEWEST_OCCURRENCES), threshold),
        )
    if rare:
        logger.warning(
            "%d of the listed phrases, such as %r, occur fewer than min_count=%d times in this "
            "text, and are left out",
            *(len(rare), " ".join(rare[0]), min_count),
        )
