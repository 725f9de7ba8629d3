"""The vote rule: count votes, read vectors out of the counts, let the vectors choose new votes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from flyvec.corpus.reading import SpooledCorpus
from flyvec.learning.rule import Job, Rule, Section
from flyvec.learning.settings import Settings
from flyvec.learning.vote.blending import blend_spellings
from flyvec.learning.vote.counting import Ballot, Votes, count_pass
from flyvec.learning.vote.pmi import FREQUENT, centred, read_out
from flyvec.learning.vote.table import CooccurrenceTable
from flyvec.model.binarisation import encode
from flyvec.model.subwords import Subwords
from flyvec.model.weights import Synapses
from flyvec.numeric.arrays import Array, Codes, Floats, Ints, unit_length
from flyvec.numeric.kmeans import add_rows, kmeans, nearest
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

#: The number of voters in each round, and then in the epochs.
PLAN = (256, 512, 1024)
VOTERS = PLAN[-1]
_ROUND_RANK = 64
_KMEANS_STEPS = 3
#: New text of more than this many times the old deserves votes of its own.
_MUCH_MORE = 8


class VoteRule(Rule):
    """A *voter* is a cluster of words; a word's row counts its contexts' votes for each."""

    votes: Votes
    table: CooccurrenceTable
    #: How many epochs the counts hold.
    _epochs = 0
    #: The rule that this one goes on from, and the rows that its words have now.
    _earlier: "tuple[VoteRule, Array] | None" = None
    #: Whether the words of `_earlier` keep their votes.
    _frozen = False
    _rounds = 0

    @staticmethod
    def memory(words: int, settings: Settings) -> int:
        return words * (2 * VOTERS + 16 * settings.rank + settings.units // 8)

    def begin(self, job: Job, earlier: Self | None, rows: Array) -> None:
        words = len(job.words)
        if earlier is not None:
            self._earlier = earlier, rows
            tokens = job.corpus.summary.tokens
            self._frozen = len(rows) > VOTERS and tokens * (1 + 1 / _MUCH_MORE) < job.counts.sum()
        if earlier is not None and self._frozen:
            # The old counts make sense only while the old words keep their votes.
            self.votes = np.full(words, -1, dtype=np.int16)
            self.votes[rows] = earlier.votes
            self._rounds = int(words > len(rows))
        elif words <= VOTERS:
            self.votes = np.arange(words, dtype=np.int16)
        else:
            self.votes = job.rng(0).integers(PLAN[0], size=words, dtype=np.int16)
            self._rounds = len(PLAN) - 1
        self.table = CooccurrenceTable.zeros(words, 0)

    def rounds(self, job: Job) -> list[Callable[[], None]]:
        return [partial(self._regroup, job, number) for number in range(self._rounds)]

    def epoch(self, job: Job, number: int) -> None:
        if number == 0:
            self.table = self._start_table(job)
        self._earlier, self._epochs = None, number + 1
        self._count(job, self.table, f"epoch {number + 1}/{job.settings.epochs}", 1, number)

    def finish(self, job: Job) -> tuple[Codes, Synapses]:
        settings, pool, rng = job.settings, job.pool, job.rng(2)
        stage = Stage(job.report, "hashing", 3, "steps")
        spelled = settings.subwords and not job.corpus.unordered
        subwords = pool.start(lambda: Subwords(job.words, job.counts) if spelled else None)
        prior = 2 * settings.window * math.sqrt(self._epochs or settings.epochs)
        vectors = read_out(self.table, prior, settings.rank, rng, pool)
        stage.advance()
        if (grams := subwords()) is not None:
            blend_spellings(vectors, grams, job.counts, pool)
            vectors = centred(vectors, rng, pool)
        stage.advance()
        factors = encode(vectors, job.counts, settings.units, settings.hash_length, rng, pool)
        stage.advance()
        return factors.codes, factors

    def arrays(self) -> dict[str, Array]:
        return {"votes": self.votes, "low": self.table.low, "carries": self.table.carries}

    def restore(self, section: Section, words: int, units: int) -> None:
        self.votes = np.array(section("votes", np.int16, words))
        low, carries = section("low", np.uint16, words, None), section("carries", np.int64, 2, None)
        self.table = CooccurrenceTable(np.array(low), np.array(carries))
        if self.votes.max() >= (self.table.voters or VOTERS):
            raise ValueError("a word votes for a voter that does not exist")

    def _regroup(self, job: Job, number: int) -> None:
        """Count with the voters as they are, and choose better ones from the result."""
        table = self._start_table(job) if self._frozen else self._zeros(job, PLAN[number])
        self._count(job, table, f"round {number + 1}/{self._rounds}", 0, number)
        rng = job.rng(1, number)
        rank = min(job.settings.rank, _ROUND_RANK)
        vectors = read_out(table, 2 * job.settings.window, rank, rng, job.pool)
        del table
        if self._frozen:
            self._give_new_words_votes(job, vectors)
        else:
            centres = kmeans(vectors[:FREQUENT], PLAN[number + 1], _KMEANS_STEPS, rng, job.pool)
            self.votes = nearest(vectors, centres, job.pool).astype(np.int16)

    def _zeros(self, job: Job, voters: int = VOTERS) -> CooccurrenceTable:
        return CooccurrenceTable.zeros(len(job.words), min(voters, len(job.words)))

    def _start_table(self, job: Job) -> CooccurrenceTable:
        """A table with the counts of all earlier training."""
        table = self._zeros(job)
        if self._earlier is not None:
            earlier, rows = self._earlier
            voters = None
            if not self._frozen:  # An old voter's counts go where its most frequent word went.
                voters = np.zeros(earlier.table.voters, dtype=np.int64)
                old, first = np.unique(earlier.votes, return_index=True)
                voters[old] = self.votes[rows[first]]
            table.add(earlier.table, rows, voters)
        return table

    def _give_new_words_votes(self, job: Job, vectors: Floats) -> None:
        new = self.votes < 0
        centres = np.zeros((VOTERS, vectors.shape[1]), dtype=np.float32)
        old = np.flatnonzero(~new)[:FREQUENT]
        add_rows(vectors[old], self.votes[old].astype(np.int32), centres)
        self.votes[new] = nearest(vectors[new], unit_length(centres), job.pool)

    def _count(self, job: Job, table: CooccurrenceTable, name: str, *purpose: int) -> None:
        ballot = Ballot(job.subsampling(*purpose), self.votes, _weights(job))
        task = partial(_count_share, ballot, table.voters)
        for counted in job.corpus.map_shares(task, job.pool, job.stage(name)):
            table.add(counted)


def _count_share(
    ballot: Ballot, voters: int, share: SpooledCorpus, position: int, pool: Pool, stage: Stage
) -> CooccurrenceTable:
    table = CooccurrenceTable.zeros(len(ballot.votes), voters)
    own = ballot.subsampling._replace(stream=ballot.subsampling.stream + position)
    count_pass(share, ballot._replace(subsampling=own), table, pool, stage)
    return table


def _weights(job: Job) -> Ints:
    window = job.settings.window
    if job.corpus.unordered:
        return np.full(window, (window + 1) // 2, dtype=np.int64)
    return np.rint(2 * window / np.arange(1, window + 1)).astype(np.int64)
