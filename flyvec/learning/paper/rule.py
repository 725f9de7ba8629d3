"""The published rule: batches of shuffled windows, at a rate that falls from epoch to epoch."""

from functools import partial
from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import SENTENCE_END
from flyvec.corpus.subsampling import chunks, keep_probabilities
from flyvec.embedding.formulas import Formulas
from flyvec.embedding.weights import Synapses, Tables
from flyvec.errors import nothing_to_learn
from flyvec.learning.paper.plasticity import Centroids, learn_batch
from flyvec.learning.rule import Job, Rule, Section
from flyvec.learning.settings import Settings
from flyvec.numeric.arrays import Array, Codes, Floats, row_blocks
from flyvec.numeric.bits import top_k, unpack

_BATCH = 10_000
_FEWEST_BATCHES = 200
_SHUFFLED_TOGETHER = 1 << 22
#: The starting rate times the number of batches in a job.
_TOTAL_RATE = 200.0
_HIGHEST_RATE = 0.5
#: The first weights' standard deviation is this over the number of words. An untrained unit must
#: sometimes beat a trained one, or it never learns; but larger noise takes longer to unlearn.
_SPREAD = 300.0
#: Further training multiplies the rate by this power of the new text's share. The old text is
#: not passed over again, so it must not be undone.
_SHARE_POWER = 2
#: In further training a word's earlier units get this bonus, in deviations of its weights.
_LOYALTY = 1.2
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


class PaperRule(Rule):
    """Online competitive learning of the whole K x 2V matrix."""

    WEIGHTS = Tables

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        words = len(job.words)
        self.weights = job.rng(0).standard_normal((2 * words, job.settings.units), dtype=np.float32)
        if job.origin is None:
            self.weights *= min(_SPREAD / words, 1)
        else:  # New words start near 0: the units are trained, and would be slow to unlearn noise.
            self.weights *= 0.01 / np.sqrt(words)
            rows = np.concatenate([job.old_rows, words + job.old_rows])
            self.weights[rows] = job.origin.state.weights

    @staticmethod
    def memory(words: int, settings: Settings) -> int:
        return 2 * (2 * words * settings.units * 4)

    @staticmethod
    def read_state(section: Section, words: int, rare: int, width: int, version: int) -> PaperState:
        return PaperState.read(section, words, width)

    def epoch(self, number: int) -> None:
        job = self.job
        window, epochs = job.settings.window, job.settings.epochs
        kept = job.counts * keep_probabilities(job.counts, job.sample)
        # Of all the text so far, so that a little more text moves the model only a little.
        batch = int(np.clip(kept.sum() // _FEWEST_BATCHES, 1, _BATCH))
        rate = min(_TOTAL_RATE * batch / kept.sum() / epochs, _HIGHEST_RATE) * (1 - number / epochs)
        if job.origin is not None:
            rate *= min(job.corpus.summary.tokens / job.counts.sum(), 1) ** _SHARE_POWER
        centroids, rarity, rng = Centroids.of(self.weights), kept.sum() / kept, job.rng(1, number)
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
                learn_batch(centroids, tokens, targets[part], window, rarity, rate, job.pool)
        if not job.origin and (not windows or len(job.words) == 1):
            raise nothing_to_learn()
        self.weights = centroids.settled()

    def finish(self) -> tuple[Codes, Synapses, PaperState]:
        job = self.job
        lengths = np.sqrt(np.einsum("ij,ij->j", self.weights, self.weights))
        context, target = np.split(self.weights / lengths.clip(min=1e-20), 2)
        if job.kept is not None and isinstance(old := job.kept.synapses, Tables):
            for block in row_blocks(len(job.old_rows), 1024):
                rows, bits = job.old_rows[block], unpack(job.kept.codes[block], target.shape[1])
                target[rows] += _LOYALTY * target[rows].std(axis=1, keepdims=True) * bits
            staying = np.isin(job.old_rows, job.changing, invert=True)
            rows = job.old_rows[staying]
            context[rows], target[rows] = old.context[staying], old.target[staying]
        hashed = partial(top_k, k=job.settings.hash_length, compiled=True)
        codes = job.pool.map(hashed, (target[rows] for rows in row_blocks(len(target), 1024)))
        return np.concatenate(list(codes)), Tables(context, target), PaperState(self.weights)

    def formulas(self, synapses: Tables) -> Formulas:
        if self.job.freeze and self.job.kept is not None:
            return self.job.kept.formulas
        return Formulas(context_window=self.job.settings.window)

    def checkpoint(self) -> dict[str, Array]:
        return PaperState(self.weights).arrays()

    def resume(self, section: Section, steps: int) -> None:
        state = PaperState.read(section, len(self.job.words), self.job.settings.units)
        self.weights = np.array(state.weights)
