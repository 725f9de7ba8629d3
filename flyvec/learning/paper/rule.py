"""The published rule: batches of shuffled windows, at a rate that falls from epoch to epoch."""

from functools import partial
from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import SENTENCE_END
from flyvec.corpus.subsampling import chunks, keep_probabilities
from flyvec.embedding.weights import Tables
from flyvec.errors import nothing_to_learn
from flyvec.learning.job import Job, Section
from flyvec.learning.paper.plasticity import Centroids, learn_batch
from flyvec.numeric.arrays import Array, Codes, Floats, map_rows, row_blocks
from flyvec.numeric.bits import top_k

_BATCH = 10_000
_FEWEST_BATCHES = 200
_SHUFFLED_TOGETHER = 1 << 22
#: The starting rate times the number of batches in a job.
_TOTAL_RATE = 200.0
_HIGHEST_RATE = 0.5
#: The first weights' standard deviation is this over the number of words. An untrained unit must
#: sometimes beat a trained one, or it never learns; but larger noise takes longer to unlearn.
_SPREAD = 300.0
#: Far above what training reaches, and low enough that no sum of squares overflows.
_LARGEST_WEIGHT = 1e12


class PaperState(NamedTuple):
    """The weights, not normalised: V context rows, then V target rows; a column for each unit."""

    weights: Floats

    def arrays(self) -> dict[str, Array]:
        return {"weights": self.weights}

    @classmethod
    def read(cls, section: Section, words: int, units: int) -> "PaperState":
        weights = section("weights", np.float32, 2 * words, units)
        if not max(weights.max(), -weights.min()) < _LARGEST_WEIGHT:
            raise ValueError("a weight is too large, or is not a number")
        return cls(weights)

    def resumed(self, section: Section) -> "PaperState":
        words, units = self.weights.shape
        return PaperState(np.array(PaperState.read(section, words // 2, units).weights))


def first_weights(job: Job, deviation: float | None = None) -> PaperState:
    """Random weights, by default of the `deviation` that suits a new model."""
    words = len(job.counts)
    weights = job.rng(0).standard_normal((2 * words, job.settings.units), dtype=np.float32)
    weights *= min(_SPREAD / words, 1) if deviation is None else deviation
    return PaperState(weights)


def epoch(job: Job, pace: float, state: PaperState, number: int) -> PaperState:
    """Learn from one pass, at `pace` times the usual rate. It changes `state` in place."""
    window, epochs = job.settings.window, job.settings.epochs
    kept = job.counts * keep_probabilities(job.counts, job.sample)
    # Of all the text so far, so that a little more text moves the model only a little.
    batch = int(np.clip(kept.sum() // _FEWEST_BATCHES, 1, _BATCH))
    rate = min(_TOTAL_RATE * batch / kept.sum() / epochs, _HIGHEST_RATE) * (1 - number / epochs)
    centroids, rarity, rng = Centroids.of(state.weights), kept.sum() / kept, job.rng(1, number)
    stage = job.stage(f"epoch {number + 1}/{epochs}")
    subsampling = job.subsampling(job.sample, number)
    (blocks,) = job.corpus.map_shares(  # This rule is refused on a cluster.
        lambda share, _, *how: share.subsampled(subsampling, *how), job.pool, stage
    )
    windows = 0
    for tokens in chunks(blocks, _SHUFFLED_TOGETHER, window):
        is_word = tokens != SENTENCE_END
        has_context = is_word[1:-1] & (is_word[:-2] | is_word[2:])
        targets = np.flatnonzero(has_context[window - 1 : len(tokens) - window - 1]) + window
        rng.shuffle(targets)
        windows += len(targets)
        for part in row_blocks(len(targets), batch):
            learn_batch(centroids, tokens, targets[part], window, rarity, rate * pace, job.pool)
    if not job.number and (not windows or len(job.counts) == 1):
        raise nothing_to_learn()
    return PaperState(centroids.settled())


def normalised(state: PaperState) -> Tables:
    """The weights, with each unit's at length 1."""
    lengths = np.sqrt(np.einsum("ij,ij->j", state.weights, state.weights))
    return Tables(*np.split(state.weights / lengths.clip(min=1e-20), 2))


def hashes(job: Job, tables: Tables) -> Codes:
    """Each word's most active units."""
    hashed = partial(top_k, k=job.settings.hash_length, compiled=True)
    return map_rows(hashed, tables.target, job.pool, 1024)
