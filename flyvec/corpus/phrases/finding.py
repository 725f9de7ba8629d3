"""Finding collocations by normalised pointwise mutual information (NPMI; Bouma 2009).

One round finds pairs of words. A second joins those, and finds pairs that hold one, so a phrase
has up to four words.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.interning import SENTENCE_END
from flyvec.corpus.phrases.function_words import Pass, function_word_degrees
from flyvec.corpus.phrases.matching import INSIDE, Trie, match
from flyvec.corpus.reading import SpooledCorpus
from flyvec.numeric.arrays import Array, Floats, Ids, Ints
from flyvec.runtime.jit import kernel, roll
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

#: One pass gathers up to about so many pairs, of 8 bytes each. More take several passes.
PAIRS_AT_ONCE = 1 << 24
#: Past so many passes, an even sample of the pairs is counted.
MOST_PASSES = 16

#: The NPMI that a pair with function words needs: this, plus `_FOR_FUNCTION_WORD` for each.
_BESIDE_FUNCTION_WORD, _FOR_FUNCTION_WORD = 0.5, 0.21
#: Beside a topic's word, a function word counts only from the first of these shares of the tokens,
#: and in full from the second. Rarer ones are often adjectives, as in "high school".
_SHARES_ALONE = 1 / 1000, 1 / 700


class _Search(NamedTuple):
    """Which adjacent pairs of units one pass counts."""

    trie: Trie
    #: For each unit, minus the logarithm of its probability.
    rarities: Floats
    #: What each unit costs as a function word: beside another one, and beside any other unit.
    penalties: Floats
    penalties_alone: Floats
    threshold: float
    #: One unit of a pair must be this one or a later one.
    first_new: int
    #: The pairs whose hash leaves `part` of `parts`, at one place in `stride`.
    parts: int
    stride: int
    part: int = 0


def find_phrases(
    each_share: Pass, counts: Ints, all_counts: Ints, threshold: float, min_count: int
) -> list[tuple[int, ...]]:
    """The collocations among the words with `counts`, which fall, as tuples of their rows."""
    words, tokens = len(counts), int(all_counts.sum())
    penalties = _FOR_FUNCTION_WORD * function_word_degrees(each_share, counts, all_counts)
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
    return sorted(set(phrases))


def _collocations(
    each_share: Pass, search: _Search, tokens: int, min_count: int
) -> tuple[Ints, Ints]:
    """The pairs of one pass that are frequent enough and score high enough, and their counts."""
    pairs, *others = each_share(partial(_gather_pairs, search))
    if others:
        pairs = np.concatenate([pairs, *others])
    pairs.sort()
    # In sorted order, a pair that occurs `min_count` times equals the one so far ahead.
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
    kept: NDArray[np.bool_] = rarities >= needed * np.log(tokens / times) - 1e-5
    return frequent[kept], times[kept]


def _gather_pairs(
    search: _Search, share: SpooledCorpus, start: int, pool: Pool, stage: Stage
) -> Array:
    def gather(ids: Ids, rows: Ids, position: int) -> Ints:
        pairs = np.empty(len(ids), dtype=np.int64)
        return pairs[: _pairs(match(ids, rows, search.trie), start + position, search, pairs)]

    gathered = bytearray()  # It grows in place, where joining arrays would hold them twice.
    for pairs in share.map_blocks(gather, pool, stage):
        gathered += pairs.data
    return np.frombuffer(gathered, dtype=np.int64)


@kernel
def _pairs(units: Ids, position: int, search: _Search, pairs: Ints) -> int:
    """Write `first << 32 | second` for each adjacent, unequal pair that `search` asks for."""
    rarities, penalties = search.rarities, search.penalties_alone
    length, first = 0, np.int32(-1)
    for second in units:
        position += second != SENTENCE_END
        if second == INSIDE:
            continue
        wanted = (min(first, second) >= 0) & (max(first, second) >= search.first_new)
        if wanted:
            one, other = np.uint32(first), np.uint32(second)
            # A pair is no more frequent than its rarer unit, which bounds its NPMI.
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
