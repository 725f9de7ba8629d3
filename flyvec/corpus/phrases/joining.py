"""Making phrases tokens of a spooled corpus, without taking their words' contexts away.

A word that occurs mostly in phrases, as "kong" does, would be left with nothing to learn from. So
some occurrences of such a phrase are trained as its words, as Mikolov et al. (2018) do.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import STOP, Words
from flyvec.corpus.phrases.matching import INSIDE, Trie, match
from flyvec.corpus.reading import SpooledCorpus
from flyvec.numeric.arrays import Ids, Ints
from flyvec.runtime.jit import kernel, roll
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

#: A word is trained on at least this share of its occurrences.
_WORD_SHARE = 0.5
#: A word or phrase is trained on about so many occurrences, if it has them.
_FEWEST = 8
#: Random draws are whole numbers below this.
_SIDES = 1 << 16


class Joining(NamedTuple):
    """All that decides how a corpus is rewritten."""

    #: The vocabulary whose rows `trie` holds, and each phrase as one token.
    words: Words
    trie: Trie
    tokens: list[str]
    #: For each phrase, the probability that an occurrence is trained as the phrase, and that it is
    #: trained as its words, in units of 1 / `_SIDES`. It may be trained as both.
    as_phrase: Ids
    as_words: Ids

    @classmethod
    def of(
        cls, words: Words, phrases: Sequence[Sequence[int]], tokens: list[str], counts: Ints
    ) -> "Joining":
        """Plan the joining of `phrases`, given as rows of `words`, with their `counts`."""
        lengths = np.array(list(map(len, phrases)))
        members = np.array([row for phrase in phrases for row in phrase])
        inside = np.bincount(members, np.repeat(counts, lengths), len(words.counts))
        wanted = np.maximum(_WORD_SHARE * words.counts, np.minimum(words.counts, _FEWEST))
        lacking = np.clip((wanted - (words.counts - inside)) / np.maximum(inside, 1), 0, 1)
        as_words = np.maximum.reduceat(lacking[members], np.cumsum(lengths) - lengths)
        as_phrase = np.clip(_FEWEST / np.maximum(counts, 1), 1 - as_words, 1)
        shares = (np.ceil(share * _SIDES).astype(np.int32) for share in (as_phrase, as_words))
        return cls(words, Trie.of(phrases, len(words.keys)), tokens, *shares)


def count_phrases(
    trie: Trie, words: int, phrases: int, share: SpooledCorpus, _: int, pool: Pool, stage: Stage
) -> Ints:
    """How often each phrase of `trie` is matched in `share`."""

    def matches(ids: Ids, rows: Ids, _position: int) -> Ids:
        symbols = match(ids, rows, trie)
        return symbols[np.flatnonzero(symbols >= words)] - words

    counts = np.zeros(phrases, dtype=np.int64)
    for matched in share.map_blocks(matches, pool, stage, stops=True):
        np.add.at(counts, matched, 1)
    return counts


def join_phrases(
    joining: Joining, share: SpooledCorpus, start: int, pool: Pool, stage: Stage
) -> Ints:
    """Put a token for each phrase into `share`, and return how often each was matched.

    `share` must be using the vocabulary `joining.words`.
    """
    words, counts = len(joining.words.keys), np.zeros(len(joining.tokens), dtype=np.int64)

    def join(ids: Ids, rows: Ids, position: int) -> tuple[Ids, Ids]:
        symbols = match(ids, rows, joining.trie)
        matched = symbols[np.flatnonzero(symbols >= words)] - words
        joined = np.empty(len(ids) + len(matched), dtype=np.int32)
        shares = joining.as_phrase, joining.as_words
        length = _join(ids, symbols, words, len(rows), *shares, start + position, joined)
        return joined[:length], matched

    def blocks() -> Iterator[Ids]:
        for joined, matched in share.map_blocks(join, pool, stage, stops=True):
            np.add.at(counts, matched, 1)
            yield joined

    share.rewrite(blocks(), ["", *joining.tokens])
    return counts


@kernel
def _join(
    ids: Ids,
    symbols: Ids,
    words: int,
    blank: int,
    as_phrase: Ids,
    as_words: Ids,
    position: int,
    joined: Ids,
) -> int:
    """Copy `ids` to `joined`, without stops, and with each phrase's id after its first word.

    That id is `blank` + 1 + the phrase's number. A word or phrase that is not to be trained here
    becomes `blank`, which no vocabulary has, so that the number of tokens does not depend on draws.
    """
    length, keeps_words = 0, True
    for at in range(len(ids)):
        phrase = symbols[at] - words
        if phrase >= 0:
            draw = roll(~position, _SIDES)
            keeps_words = draw >= _SIDES - as_words[phrase]
            joined[length] = ids[at] if keeps_words else blank
            joined[length + 1] = blank + 1 + phrase if draw < as_phrase[phrase] else blank
            length += 2
        else:
            joined[np.uint64(length)] = ids[at] if symbols[at] != INSIDE or keeps_words else blank
            length += ids[at] != STOP
        position += ids[at] >= 0
    return length
