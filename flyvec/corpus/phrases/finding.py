"""Finding collocations by normalised pointwise mutual information (NPMI; Bouma 2009).

One round finds pairs of words. A second joins those, and finds pairs that hold one, so a phrase
has up to four words.

Pairs with function words ("been") need a higher score. Those are told from a topic's frequent words
("cancer") in any language: a function word occurs in nearly as many stretches of the text as chance
would put it in, and a topic's word comes in bursts (Church and Gale 1995).
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from flyvec.corpus.interning import SENTENCE_END, STOP, Words
from flyvec.corpus.phrases.matching import INSIDE, Trie, match
from flyvec.corpus.reading import SpooledCorpus
from flyvec.corpus.word_rules import FULL_STOP
from flyvec.numeric.arrays import Floats, Ids, Ints
from flyvec.runtime.jit import kernel, roll
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings

#: Runs a task on each share of the corpus, as `ReadCorpus.map_shares` does.
Pass = Callable[[Callable[[SpooledCorpus, int, Pool, Stage], Any]], Iterator[Any]]
#: Takes a block's ids, each id's vocabulary row, and the corpus position of its first token.
BlockTask = Callable[[Ids, Ids, int], Ints]

#: One pass gathers up to about so many pairs, of 8 bytes each. More take several passes.
PAIRS_AT_ONCE = 1 << 24
#: Past so many passes, an even sample of the pairs is counted.
MOST_PASSES = 16

#: The NPMI that a pair with function words needs: this, plus `_FOR_FUNCTION_WORD` for each.
_BESIDE_FUNCTION_WORD, _FOR_FUNCTION_WORD = 0.5, 0.21
#: Beside a topic's word, a function word counts only from the first of these shares of the tokens,
#: and in full from the second. Rarer ones are often adjectives, as in "high school".
_SHARES_ALONE = 1 / 1000, 1 / 700
#: A function word has at least this share of the tokens.
_LEAST_SHARE = 1 / 3000
#: Bursts are measured in windows of so many tokens, which are spaced evenly over the corpus.
_WINDOW, _MOST_WINDOWS = 256, 8192
#: A word's spread is the number of windows that hold it, over the number expected by chance. Up
#: to the first of these it is a topic's word, and from the second a function word.
_SPREADS = 0.78, 0.85


class _Search(NamedTuple):
    """Which adjacent pairs of symbols one pass counts."""

    trie: Trie
    #: For each symbol, minus the logarithm of its probability.
    rarities: Floats
    #: For each symbol, what it adds to the NPMI that a pair needs: if the other symbol is a
    #: function word too, and if it is not.
    penalties: Floats
    penalties_alone: Floats
    threshold: float
    #: A pair must hold a symbol from this number on: the second round skips pairs of two words.
    first_new: int
    #: To bound memory, pairs are dealt into `parts` groups by a hash, and a pass counts the group
    #: `part`. It looks at one position of the corpus in `stride`.
    parts: int
    stride: int
    part: int = 0


def find_phrases(
    each_share: Pass, vocabulary: Words, all_counts: Ints, threshold: float, min_count: int
) -> list[tuple[int, ...]]:
    """The collocations of a corpus, as tuples of rows of `vocabulary`.

    That has the most frequent words first. `all_counts` are those of every distinct token.
    """
    counts = vocabulary.counts
    words, tokens = len(counts), int(all_counts.sum())
    penalties = _FOR_FUNCTION_WORD * _function_word_degrees(each_share, counts, all_counts)
    phrases: list[tuple[int, ...]] = []
    first_new, most_pairs = 0, int(counts[penalties < _FOR_FUNCTION_WORD / 2].sum())
    for _ in range(2):
        passes = most_pairs // PAIRS_AT_ONCE + 1
        stride = math.ceil(passes / MOST_PASSES)
        rarities = np.log(tokens / counts).astype(np.float32)
        trie = Trie.of(phrases, words)
        parts = math.ceil(passes / stride)
        alone = (penalties * np.interp(counts / tokens, _SHARES_ALONE, (0, 1))).astype(np.float32)
        search = _Search(trie, rarities, penalties, alone, threshold, first_new, parts, stride)
        found = [
            _collocations(each_share, search._replace(part=part), tokens, min_count)
            for part in range(search.parts)
        ]
        pairs, times = (np.concatenate(arrays) for arrays in zip(*found, strict=True))
        spelled = [*zip(range(words)), *phrases]
        phrases += [spelled[pair >> 32] + spelled[pair & 0xFFFFFFFF] for pair in pairs.tolist()]
        first_new, most_pairs = words, 2 * int(times.sum())
        counts = np.concatenate([counts, times])
        penalties = np.pad(penalties, (0, len(pairs)))
        if not phrases:
            break
    # Text that came split may have its full stops inside its tokens.
    names = unpack_strings(vocabulary.spellings)
    return sorted({p for p in phrases if not any(FULL_STOP.search(names[row]) for row in p[:-1])})


def _collocations(
    each_share: Pass, search: _Search, tokens: int, min_count: int
) -> tuple[Ints, Ints]:
    """The pairs of one pass that are frequent enough and score high enough, and their counts."""
    pairs = _gather(each_share, partial(_block_pairs, search))
    pairs.sort()
    # In sorted order, a pair that occurs `min_count` times equals the one `min_count - 1` later.
    ahead = pairs[min_count - 1 :]
    frequent = ahead[ahead == pairs[: len(ahead)]]
    starts = np.flatnonzero(np.diff(frequent, prepend=-1))
    times = search.stride * (np.diff(starts, append=len(frequent)) + min_count - 1)
    frequent = frequent[starts]
    first, second = frequent >> 32, frequent & 0xFFFFFFFF
    # NPMI is (rarity of one + rarity of the other) / (rarity of the pair) - 1.
    both = search.penalties[first], search.penalties[second]
    alone = search.penalties_alone[first] + search.penalties_alone[second]
    penalty = np.where(np.minimum(*both) > 0, np.add(*both), alone)
    needed = 1 + np.maximum(search.threshold, (penalty > 0) * (_BESIDE_FUNCTION_WORD + penalty))
    rarities = search.rarities[first] + search.rarities[second]
    kept = rarities >= needed * np.log(tokens / times) - 1e-5
    return frequent[kept], times[kept]


def _function_word_degrees(each_share: Pass, counts: Ints, all_counts: Ints) -> Floats:
    """For each word of the vocabulary, from 0 to 1, how much it behaves as a function word."""
    tokens = int(all_counts.sum())
    # Function words stand out from a long tail of rare words. Text without one has none.
    tail = np.count_nonzero(all_counts <= all_counts.max() / 100)
    words = int(min(np.count_nonzero(counts >= _LEAST_SHARE * tokens), tail // 10))
    degrees = np.zeros(len(counts), dtype=np.float32)
    if words:
        period = _WINDOW * math.ceil(tokens / (_WINDOW * _MOST_WINDOWS))
        windows = math.ceil(tokens / period)
        cells = _gather(each_share, partial(_window_cells, words, period))
        seen = np.zeros(windows * words, dtype=np.bool_)
        seen[cells] = True
        by_chance = -np.expm1(-np.bincount(cells % words, minlength=words) / windows)
        spread = seen.reshape(windows, words).mean(axis=0) / np.maximum(by_chance, 1e-9)
        degrees[:words] = np.interp(spread, _SPREADS, (0, 1))
    return degrees


def _window_cells(words: int, period: int, ids: Ids, rows: Ids, position: int) -> Ints:
    """`window * words + row` for each token in a window whose row is below `words`.

    A window begins every `period` tokens of the corpus.
    """
    ids = ids[ids >= 0]
    starts = np.arange(-(position % period), len(ids), period)
    places = np.add.outer(starts, np.arange(_WINDOW))
    places = places[(places >= 0) & (places < len(ids))]
    found = rows[ids[places]]
    cells: Ints = (position + places) // period * words + found
    return cells[(found >= 0) & (found < words)]


def _gather(each_share: Pass, task: BlockTask) -> Ints:
    """The results of `task` on all blocks of the corpus, end to end."""
    first, *others = each_share(partial(_gather_share, task))
    gathered: Ints = np.concatenate([first, *others]) if others else first
    return gathered


def _gather_share(
    task: BlockTask, share: SpooledCorpus, start: int, pool: Pool, stage: Stage
) -> Ints:
    gathered = bytearray()  # It grows in place, where joining arrays would hold them twice.
    results = share.map_blocks(
        lambda ids, rows, position: task(ids, rows, start + position), pool, stage, stops=True
    )
    for result in results:
        gathered += result.data
    return np.frombuffer(gathered, dtype=np.int64)


def _block_pairs(search: _Search, ids: Ids, rows: Ids, position: int) -> Ints:
    pairs = np.empty(len(ids), dtype=np.int64)
    return pairs[: _pairs(match(ids, rows, search.trie), position, search, pairs)]


@kernel
def _pairs(symbols: Ids, position: int, search: _Search, pairs: Ints) -> int:
    """Write `first << 32 | second` for each adjacent, unequal pair that `search` asks for."""
    rarities, penalties = search.rarities, search.penalties_alone
    length, first = 0, np.int32(-1)
    for second in symbols:
        position += (second != SENTENCE_END) & (second != STOP)
        if second == INSIDE:
            continue
        wanted = (min(first, second) >= 0) & (max(first, second) >= search.first_new)
        if wanted:
            one, other = np.uint32(first), np.uint32(second)
            # A pair is no more frequent than its rarer symbol, which bounds its NPMI.
            bound = min(rarities[one], rarities[other]) / max(rarities[one], rarities[other]) + 1e-5
            penalty = penalties[one] + penalties[other]
            wanted = (bound >= search.threshold) & (first != second)
            wanted &= (penalty == 0) | (bound >= _BESIDE_FUNCTION_WORD + penalty)
            pair = np.int64(first) << 32 | second
            if search.parts > 1:
                wanted &= roll(pair, search.parts) == search.part
            if search.stride > 1:
                wanted &= roll(position, search.stride) == 0
            pairs[np.uint64(length)] = pair
            length += wanted
        first = second
    return length
