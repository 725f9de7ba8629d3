"""The published rule: batches of shuffled windows, at a rate that falls from epoch to epoch."""

from typing import Self

import numpy as np

from flyvec.corpus.interning import SENTENCE_END
from flyvec.corpus.subsampling import chunks, keep_probabilities
from flyvec.errors import nothing_to_learn
from flyvec.learning.paper.plasticity import Centroids, learn_batch
from flyvec.learning.rule import Job, Rule, Section
from flyvec.learning.settings import Settings
from flyvec.model.weights import Synapses, Tables
from flyvec.numeric.arrays import Array, Codes, Floats, row_blocks
from flyvec.numeric.bits import pack
from flyvec.numeric.winners import winners

_BATCH = 10_000
_FEWEST_BATCHES = 200
_SHUFFLED_TOGETHER = 1 << 22
#: The starting rate times the number of batches in a job.
_TOTAL_RATE = 200.0
_HIGHEST_RATE = 0.5
#: Over the number of words, the first weights' deviation. An untrained unit must be able to outbid
#: a trained one, or it never learns; but larger weights take longer to shed.
_SPREAD = 300.0


class PaperRule(Rule):
    """Online competitive learning of the whole K x 2V matrix."""

    #: V context rows, then V target rows; a column for each unit.
    weights: Floats

    @staticmethod
    def memory(words: int, settings: Settings) -> int:
        return 2 * (2 * words * settings.units * 4)

    def begin(self, job: Job, earlier: Self | None, rows: Array) -> None:
        words = len(job.words)
        self.weights = job.rng(0).standard_normal((2 * words, job.settings.units), dtype=np.float32)
        if earlier is None:
            self.weights *= min(_SPREAD / words, 1)
        else:  # New words start faint: the units are trained, and would be slow to shed noise.
            self.weights *= 0.01 / np.sqrt(words)
            self.weights[np.concatenate([rows, words + rows])] = earlier.weights

    def epoch(self, job: Job, number: int) -> None:
        window, epochs = job.settings.window, job.settings.epochs
        kept = job.counts * keep_probabilities(job.counts, job.sample)
        # Of all the text so far, so that a little more text moves the model only a little.
        batch = int(np.clip(kept.sum() // _FEWEST_BATCHES, 1, _BATCH))
        rate = min(_TOTAL_RATE * batch / kept.sum() / epochs, _HIGHEST_RATE) * (1 - number / epochs)
        centroids, rarity, rng = Centroids.of(self.weights), kept.sum() / kept, job.rng(1, number)
        stage = job.stage(f"epoch {number + 1}/{epochs}")
        (blocks,) = job.corpus.map_shares(  # This rule is refused on a cluster.
            lambda share, _, *how: share.subsampled(job.subsampling(number), *how), job.pool, stage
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
        if not windows or len(job.words) == 1:
            raise nothing_to_learn()
        self.weights = centroids.settled()

    def finish(self, job: Job) -> tuple[Codes, Synapses]:
        lengths = np.sqrt(np.einsum("ij,ij->j", self.weights, self.weights))
        context, target = np.split(self.weights / lengths.clip(min=1e-20), 2)
        blocks = row_blocks(len(target), 1024)
        codes = job.pool.map(
            lambda rows: pack(winners(target[rows], job.settings.hash_length)), blocks
        )
        return np.concatenate(list(codes)), Tables(1.0, job.settings.window, context, target)

    def arrays(self) -> dict[str, Array]:
        return {"weights": self.weights}

    def restore(self, section: Section, words: int, units: int) -> None:
        self.weights = np.array(section("weights", np.float32, 2 * words, units))
