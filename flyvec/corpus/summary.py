"""What reading a corpus found, and the warnings that follow from it."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import Words
from flyvec.corpus.texts import warn_of
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.corpus.vocabulary import TokenCounts, select
from flyvec.corpus.word_rules import UNSPACED
from flyvec.errors import CorpusError
from flyvec.storage.container import unpack_strings

logger = logging.getLogger(__name__)

_SAMPLED_TOKENS = 1000
#: The share of characters in scripts without spaces that draws a warning. Other text may quote
#: names in them, but stays below it.
_MUCH_UNSPACED = 0.05
#: A run of so many such characters is a clause, so the text was not split into words beforehand.
_CLAUSE = 10
#: The share of the tokens in wrapped text that draws a warning.
_MUCH_WRAPPED = 0.3
_CHECKSUM_BASE = 1_000_003


class Summary(NamedTuple):
    """What reading a corpus found. `checksum` tells whether another reading found the same."""

    words: Words
    tokens: int
    sentences: int
    checksum: int
    #: `MISSING` for each missing text, and a message for each file that was harmed or skipped.
    notes: Sequence[str] = ()
    #: How many of the tokens are in text that is wrapped, but was read a line at a time.
    wrapped: int = 0

    @classmethod
    def of(cls, parts: Iterable["Summary"], cap: int) -> "Summary":
        """Add up consecutive parts of a corpus, keeping at most `cap` distinct tokens."""
        counted, notes = TokenCounts(cap=cap), list[str]()
        tokens = sentences = checksum = wrapped = 0
        for part in parts:
            counted.add(part.words)
            notes += part.notes
            tokens, sentences = tokens + part.tokens, sentences + part.sentences
            checksum = (checksum * _CHECKSUM_BASE + part.checksum) % 2**32
            wrapped += part.wrapped
        return cls(counted.words, tokens, sentences, checksum, notes, wrapped)

    def require_tokens(self) -> None:
        if not self.tokens:
            raise CorpusError(
                "the corpus is empty: it holds no words; check the source, and note that a "
                "generator or standard input can be read only once"
            )

    def log(self, tokenizer: Tokenizer) -> None:
        """Log the totals, and warn of what was skipped or badly split."""
        totals = self.tokens, len(self.words.keys), self.sentences
        logger.info("read %d tokens, %d distinct, in %d sentences", *totals)
        warn_of(self.notes)
        if self.wrapped > _MUCH_WRAPPED * self.tokens:
            logger.warning(
                "the text is wrapped, so its lines end in mid-sentence, and so does each word's "
                "context; read it with TextCorpus(sources, paragraphs=True) (--paragraphs)"
            )
        if self.tokens and tokenizer.name in ("prose", "words", "terms", "whitespace"):
            self._warn_of_unspaced_scripts(tokenizer.name)

    def _warn_of_unspaced_scripts(self, name: str) -> None:
        ends = np.cumsum(self.words.counts)
        places = np.linspace(0, ends[-1] - 1, _SAMPLED_TOKENS)
        rows, times = np.unique(np.searchsorted(ends, places, "right"), return_counts=True)
        tokens = [token[:100] for token in unpack_strings(select(self.words, rows).spellings)]
        unspaced = np.array([len(UNSPACED.findall(token)) for token in tokens])
        if name == "whitespace":
            unspaced[unspaced < _CLAUSE] = 0
        if times @ unspaced > _MUCH_UNSPACED * (times @ np.array(list(map(len, tokens)))):
            logger.warning(
                "the text is in a script without spaces, such as Chinese, Japanese or Thai, where "
                'the tokenizer %r finds no words, but tokens like %r; pass tokenizer="icu" '
                "(--tokenizer icu)",
                *(name, tokens[unspaced.argmax()][:20]),
            )
