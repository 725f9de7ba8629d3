"""What reading a corpus found, and the warnings that follow from it."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import Words
from flyvec.corpus.texts import warn_of
from flyvec.corpus.tokenizer import FUNCTION, Tokenizer
from flyvec.corpus.vocabulary import TokenCounts, select
from flyvec.corpus.word_rules import UNSPACED, unspaced_share
from flyvec.errors import CorpusError
from flyvec.storage.container import unpack_strings

logger = logging.getLogger(__name__)

_SAMPLED_TOKENS = 1000
#: The share of letters in scripts without spaces that draws a warning. Other text may quote names
#: in them, but stays below it.
_MUCH_UNSPACED = 0.05
#: A run of so many such letters is a clause, so the text was not split into words beforehand.
_CLAUSE = 10
_CHECKSUM_BASE = 1_000_003


class Summary(NamedTuple):
    """What reading a corpus found. `checksum` tells whether another reading found the same."""

    words: Words
    tokens: int
    sentences: int
    checksum: int
    #: `MISSING` for each missing text, and a message for each file that was harmed or skipped.
    notes: Sequence[str] = ()
    #: The digest of each source that was kept and has tokens, and how many were left out as known.
    digests: Sequence[int] = ()
    skipped: int = 0

    @classmethod
    def of(cls, parts: Iterable["Summary"], cap: int) -> "Summary":
        """Add up consecutive parts of a corpus, keeping at most `cap` distinct tokens."""
        counted, notes, digests = TokenCounts(cap=cap), list[str](), list[int]()
        tokens = sentences = checksum = skipped = 0
        for part in parts:
            counted.add(part.words)
            notes += part.notes
            digests += part.digests
            tokens, sentences = tokens + part.tokens, sentences + part.sentences
            checksum = (checksum * _CHECKSUM_BASE + part.checksum) % 2**32
            skipped += part.skipped
        return cls(counted.words, tokens, sentences, checksum, notes, tuple(digests), skipped)

    def require_tokens(self) -> None:
        if not self.tokens:
            raise CorpusError(
                "the corpus is empty: it holds no words; check the source, and note that a "
                "generator or standard input can be read only once"
            )

    def sample(self) -> list[str]:
        """The beginnings of some of the tokens, each about as often as it occurs."""
        ends = np.cumsum(self.words.counts)
        places = np.linspace(0, ends[-1] - 1, _SAMPLED_TOKENS) if len(ends) else ends
        rows, picks = np.unique(np.searchsorted(ends, places, "right"), return_inverse=True)
        tokens = unpack_strings(select(self.words, rows).spellings)
        return [tokens[pick][:100] for pick in picks.tolist()]

    def log(self, tokenizer: Tokenizer) -> None:
        """Log the totals, and warn of what was skipped or badly split."""
        totals = self.tokens, len(self.words.keys), self.sentences
        logger.info("read %d tokens, %d distinct, in %d sentences", *totals)
        warn_of(self.notes)
        tokens = [] if tokenizer.name in (None, FUNCTION, "icu") else self.sample()
        if tokenizer.name == "whitespace":
            tokens = [t if len(UNSPACED.findall(t)) >= _CLAUSE else "x" * len(t) for t in tokens]
        if unspaced_share("".join(tokens)) > _MUCH_UNSPACED:
            logger.warning(
                "part of the text is in a script without spaces, such as Chinese, Japanese or "
                "Thai, where the tokenizer %r finds no words, but tokens like %r; a new model "
                'with tokenizer="icu" (--tokenizer icu) would have them',
                *(tokenizer.name, next(filter(UNSPACED.search, tokens))[:20]),
            )
