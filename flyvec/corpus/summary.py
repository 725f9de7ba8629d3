"""What reading a corpus found, and the warnings that follow from it."""

import logging
from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import Words
from flyvec.corpus.texts import warn_of_missing
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.corpus.vocabulary import select
from flyvec.corpus.word_rules import UNSPACED
from flyvec.errors import CorpusError
from flyvec.storage.strings import unpack_strings

logger = logging.getLogger(__name__)

_SAMPLED_TOKENS = 1000
#: Above the share of quoted names in other text.
_MUCH_UNSPACED = 0.05
#: So many characters between spaces are a clause, and no word that was segmented beforehand.
_CLAUSE = 10


class Summary(NamedTuple):
    """What reading a corpus found. `checksum` tells whether another reading found the same."""

    words: Words
    tokens: int
    sentences: int
    checksum: int
    #: How many texts were skipped because they were missing values.
    missing: int = 0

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
        warn_of_missing(self.missing)
        if self.tokens and tokenizer.name in ("words", "terms", "whitespace"):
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
