"""word2vec's subsampling of frequent words, and cutting the result into overlapping chunks."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.interning import SENTENCE_END
from flyvec.numeric.arrays import Array, Ids, Ints
from flyvec.runtime.jit import kernel, mix, roll

_CERTAIN = 1 << 31
#: Added to the row of a token that serves as a context, but is no target.
CONTEXT_ONLY = 1 << 30
#: A pass may read only a share of the text, in stretches of 2 ** this many tokens.
_STRETCH_BITS = 14


class Subsampling(NamedTuple):
    """Which tokens one pass keeps."""

    #: For each word, the probability of keeping a token of it, in units of 2**-31.
    thresholds: NDArray[np.uint32]
    #: Where the pass's random numbers begin.
    stream: int
    #: The share of the text that it reads.
    share: float = 1.0
    #: Whether the tokens that lose the draw stay, marked as `CONTEXT_ONLY`.
    keeps_contexts: bool = False

    @classmethod
    def of(cls, counts: Ints, sample: float, *seeds: int) -> "Subsampling":
        stream = int(np.random.SeedSequence(seeds).generate_state(1, np.uint64)[0] >> 2)
        return cls(np.ceil(keep_probabilities(counts, sample) * _CERTAIN).astype(np.uint32), stream)


def keep_probabilities(counts: Ints, sample: float) -> NDArray[np.float64]:
    """word2vec's probability of keeping a token of each word.

    As in gensim, a `sample` of 0 keeps all, and one of 1 or more is a count instead of a share.
    """
    if not sample:
        return np.ones(len(counts))
    ratio = (sample if sample >= 1 else sample * counts.sum()) / counts
    return np.minimum(np.sqrt(ratio) + ratio, 1.0)


def subsample(ids: Ids, rows: Ids, position: int, subsampling: Subsampling) -> Ids:
    """A block's vocabulary rows and sentence ends, less the tokens that this pass drops.

    The draw depends on a token's `position` in the corpus alone, so neither the number of
    workers nor the way the text was cut into blocks or files changes it.
    """
    thresholds = subsampling.thresholds[rows] * (rows >= 0)
    kept = np.empty(len(ids), dtype=np.int32)
    draw, mark = subsampling.stream + position, CONTEXT_ONLY * subsampling.keeps_contexts
    stretches = math.ceil(256 * subsampling.share)
    return kept[: _subsample(ids, rows, thresholds, draw, stretches, mark, kept)]


@kernel
def _subsample(
    ids: Ids, rows: Ids, thresholds: Array, draw: int, stretches: int, mark: int, kept: Ids
) -> int:
    """Fill `kept`, reading so many `stretches` of each 256, and return its length."""
    length = 0
    for word in ids:
        if word == SENTENCE_END:
            if length == 0 or kept[length - 1] != SENTENCE_END:
                kept[length] = SENTENCE_END
                length += 1
            continue
        if (draw >> _STRETCH_BITS) * stretches & 255 < stretches:
            threshold = thresholds[np.uint32(word)]
            wins = np.int64(mix(draw) >> np.uint64(33)) < threshold
            # Written always and kept or not by `length`: a branch here would be unpredictable.
            kept[np.uint64(length)] = rows[np.uint32(word)] | mark * (1 - wins)
            length += wins | (mark * threshold != 0)
        draw += 1
    return length


@kernel
def shuffle_sentences(tokens: Ids, draw: int) -> None:
    """Put the tokens of each sentence in a random order."""
    start = 0
    for at in range(len(tokens)):
        if tokens[at] == SENTENCE_END:
            start = at + 1
        else:
            other = start + roll(~(draw + at), at - start + 1)
            tokens[at], tokens[other] = tokens[other], tokens[at]


def default_sample(counts: Ints) -> float:
    """A `sample` that falls as the corpus grows, but keeps a fifth of it, and 20,000 tokens."""
    tokens = int(counts.sum())
    sample = 0.08 / math.sqrt(tokens)
    while keep_probabilities(counts, sample) @ counts < max(tokens / 5, min(tokens, 20_000)):
        sample *= 1.5
    return sample


def chunks(blocks: Iterable[Ids], size: int, margin: int) -> Iterator[Ids]:
    """Regroup `blocks` into chunks of `size` tokens (the last may be less) and a margin each side.

    The margins repeat the neighbouring tokens, so windows reach across chunks. The chunks do
    not depend on where blocks end, nor on blank lines.
    """
    full, length = size + 2 * margin, margin
    tokens = np.empty(full + margin, dtype=np.int32)
    tokens[:margin] = SENTENCE_END
    for block in filter(len, blocks):
        block = block[int(block[0] == tokens[length - 1] == SENTENCE_END) :]
        while len(block):
            part, block = block[: full - length], block[full - length :]
            tokens[length : length + len(part)] = part
            if (length := length + len(part)) == full:
                yield tokens[:full]
                last, tokens, length = tokens[size:full], np.empty_like(tokens), 2 * margin
                tokens[:length] = last
                del last
    if length > margin:
        tokens[length : length + margin] = SENTENCE_END
        yield tokens[: length + margin]
