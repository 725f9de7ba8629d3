"""The vote rule: count co-occurrences with context clusters, and improve the clusters in rounds.

The name is from the picture that each context word votes for its cluster in its target's row.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from flyvec.corpus.subsampling import Subsampling
from flyvec.embedding.weights import Factors, Synapses
from flyvec.learning.rule import Job, Rule, Section
from flyvec.learning.settings import LARGE_TEXT, Settings
from flyvec.learning.vote.clusters import CLASSES, TOPICS, Grouping, Vectors, regrouped
from flyvec.learning.vote.counting import Clusters, Windows, count
from flyvec.learning.vote.hashing import fit_factors
from flyvec.learning.vote.pmi import Projection
from flyvec.learning.vote.recipes import NGRAMS, first_recipe
from flyvec.learning.vote.state import VoteState
from flyvec.learning.vote.table import MOST_COLUMNS, Table
from flyvec.numeric.arrays import Array, Codes, Ints, unit_length

#: A new model starts with so many random clusters.
_RANDOM_CLUSTERS = 256
#: Its first round makes these, of the words that make up this share of the text.
_FIRST_ROUND, _FIRST_ROUND_SHARE = Grouping(TOPICS.size, sample=16_384), 0.93
#: The length of the vectors that are clustered, in that round and in a last one.
_FIRST_RANK, _LAST_RANK = 96, 128
#: The rounds need fewer tokens of frequent words than the epochs: they divide `sample` by this.
_ROUNDS_DIVISOR = 2
#: Their PCA needs fewer words too.
_ROUNDS_PCA_WORDS = 8192
#: New text of more than this many times the old gets clusters of its own.
_MUCH_MORE = 8
#: So many new words, with this share of the new text, are a new subject, and need a round.
_SUBJECT_WORDS, _SUBJECT_SHARE = 16, 0.2
#: A table of words is given up once the text has this many tokens, as it would outgrow memory.
_MOST_TOKENS_BY_WORD = 3 * LARGE_TEXT
_GROUPINGS = {"topics": TOPICS, "neighbours": CLASSES}


class VoteRule(Rule):
    """Counts a job's text into tables of its own. `finish` adds those of earlier text."""

    COUNTS_RARE_WORDS = True
    WEIGHTS = Factors

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._earlier: VoteState | None = job.origin.state if job.origin else None
        #: Whether the earlier clusters are given up, so that their counts must move to new ones.
        self._restarts = False
        self._refits = True
        self._rounds: list[Callable[[str], None]] = []
        self._recipe = self._earlier.recipe if self._earlier else first_recipe(job)
        self._clusters = self._first_clusters()
        #: The table that the epochs count. That of topics can be summed from that of words.
        self._wide = "topics"
        if (columns := self._word_columns()) is not None:
            self._wide, self._clusters["words"] = "words", columns
        rows = len(job.words) + len(job.rare.counts)
        self._tables = {
            name: Table.zeros(rows, int(own.max()) + 1) for name, own in self._clusters.items()
        }
        self._epochs = 0

    @staticmethod
    def memory(words: int, settings: Settings) -> int:
        return words * (800 + 6 * settings.rank + settings.units // 4)

    @staticmethod
    def read_state(section: Section, words: int, rare: int, width: int, version: int) -> VoteState:
        if version == 1:
            return VoteState.read_version_1(section, words)
        return VoteState.read(section, words, rare, width, version)

    def rounds(self) -> list[Callable[[], None]]:
        total = len(self._rounds)
        return [partial(run, f"round {n + 1}/{total}") for n, run in enumerate(self._rounds)]

    def epoch(self, number: int) -> None:
        job = self.job
        if number == 0 and "neighbours" in self._clusters and not job.corpus.unordered:
            # Nothing is subsampled, so a second pass would only repeat the first.
            weights = np.array([2, 1][: job.settings.window])
            windows = Windows(
                job.subsampling(0), self._clusters["neighbours"], weights, CLASSES.size
            )
            self._tables["neighbours"] = count(
                job.corpus, windows, job.pool, job.stage("word order")
            )
        stage = job.stage(f"epoch {number + 1}/{job.settings.epochs}")
        subsampling = job.subsampling(job.sample, 1, number)
        windows = Windows(subsampling, self._clusters[self._wide], _distance_weights(job))
        counted = count(job.corpus, windows, job.pool, stage)
        self._tables[self._wide] = counted.plus(self._tables[self._wide]) if number else counted
        self._epochs = number + 1

    def finish(self) -> tuple[Codes, Synapses, VoteState]:
        job = self.job
        tables = {name: self._with_earlier(name, table) for name, table in self._tables.items()}
        if self._wide == "words":  # So all earlier text counts by the clusters as they are now.
            columns = self._clusters["words"]
            moves = np.empty(int(columns.max()) + 1, dtype=np.int64)
            moves[columns[columns >= 0]] = self._clusters["topics"][columns >= 0]
            tables["topics"] = self._tables["topics"].plus(tables["words"], columns=moves)
        readout = None if self._refits or self._earlier is None else self._earlier.readout
        prior = 2 * job.settings.window * math.sqrt(self._epochs)
        clusters = self._clusters
        factors, readout = fit_factors(
            job, VoteState(clusters, tables, self._recipe, readout), prior
        )
        if any((clusters[name][job.seen_rows] < 0).any() for name in _grouped(clusters)):
            clusters = self._regrouped(factors.full, self._rng(3), only_new=True)
        return factors.codes, factors, VoteState(clusters, tables, self._recipe, readout)

    def checkpoint(self) -> dict[str, Array]:
        return VoteState(self._clusters, self._tables, self._recipe).arrays()

    def resume(self, section: Section, steps: int) -> None:
        state = VoteState.read(section, len(self.job.words), len(self.job.rare.counts), None)
        for name, table in self._tables.items():
            if len(state.tables[name].offsets) != len(table.offsets):
                raise ValueError("a table has other rows than the job")
        self._clusters, self._tables = state.clusters, state.tables
        self._epochs = steps - len(self._rounds)

    def _first_clusters(self) -> dict[str, Clusters]:
        """Decide what the job builds on, and so which rounds it needs."""
        job, earlier, rows = self.job, self._earlier, self.job.seen_rows
        none = np.full(len(job.words), -1, dtype=np.int16)
        before = none if earlier is None else job.moved(earlier.clusters["topics"], -1)
        new, old_words = rows[before[rows] < 0], np.count_nonzero(before >= 0)
        # In a small vocabulary, each word is a cluster.
        if old_words + len(new) <= TOPICS.size and before.max() < old_words:
            before[new] = old_words + np.arange(len(new))
            return {"topics": before}
        tokens, new_tokens = job.seen.sum(), job.corpus.summary.tokens
        if earlier and old_words > TOPICS.size and new_tokens * (1 + 1 / _MUCH_MORE) < tokens:
            novel = len(new) >= _SUBJECT_WORDS and job.seen[new].sum() > _SUBJECT_SHARE * new_tokens
            self._rounds = [self._last_round] if job.grown or novel else []
            self._refits = bool(self._rounds) or job.kept is None
            old = earlier.clusters
            return {name: job.moved(old[name], -1) for name in _grouped(old)}
        self._restarts = earlier is not None
        self._rounds = [
            self._first_round if job.base is None else self._base_round,
            self._last_round,
        ]
        names = ["topics"] if job.corpus.unordered else list(_GROUPINGS)
        return {name: none.copy() for name in names}

    def _word_columns(self) -> Clusters | None:
        """Each word's column in the table of words, if the text is small enough to have one."""
        job, earlier = self.job, self._earlier
        if earlier is None:
            if self._recipe is NGRAMS or job.seen.sum() >= LARGE_TEXT:
                return None
            columns = np.full(len(job.words), -1, dtype=np.int16)
        elif "words" not in earlier.tables:
            return None
        else:
            columns = job.moved(earlier.clusters["words"], -1)
        if not self._refits:  # The readout has no axes for more columns.
            return columns
        taken = int(columns.max()) + 1
        new = job.seen_rows[columns[job.seen_rows] < 0][: MOST_COLUMNS - taken]
        columns[new] = taken + np.arange(len(new))
        return columns if job.seen.sum() < _MOST_TOKENS_BY_WORD else None

    def _first_round(self, stage: str) -> None:
        """From random clusters to rough ones, of the frequent words alone."""
        job, rng = self.job, self._rng(0)
        shares = np.cumsum(job.seen[job.seen_rows]) / job.seen.sum()
        rows = job.seen_rows[: max(np.searchsorted(shares, _FIRST_ROUND_SHARE), 4 * TOPICS.size)]
        none = self._clusters["topics"].copy()
        self._clusters["topics"][rows] = rng.integers(_RANDOM_CLUSTERS, size=len(rows))
        table = self._count_round(stage, self._clusters["topics"], rng, rows)
        vectors = self._vectors(table, _RANDOM_CLUSTERS, rows, _FIRST_RANK)
        (self._clusters["topics"],) = regrouped({_FIRST_ROUND: none}, rows, vectors, rng, job.pool)

    def _base_round(self, _stage: str) -> None:
        """In place of the first round: cluster the words that a base knows by its vectors."""
        job, base = self.job, self.job.base
        assert base is not None
        if len(rows := job.seen_rows[base.counts[job.seen_rows] > 0]):
            (self._clusters["topics"],) = regrouped(
                {TOPICS: self._clusters["topics"]},
                *(rows, lambda some: unit_length(base.vectors[some]), self._rng(0), job.pool),
            )

    def _last_round(self, stage: str) -> None:
        """Count with the clusters as they are, and choose all words' clusters from the result."""
        job, rng, topics = self.job, self._rng(1), self._clusters["topics"]
        counting = np.array(topics)
        if job.origin is not None:  # A new subject's words may have no other contexts.
            new = job.seen_rows[topics[job.seen_rows] < 0]
            counting[new] = rng.integers(topics.max() + 1 or _RANDOM_CLUSTERS, size=len(new))
        table = self._count_round(stage, counting, rng)
        if not self._restarts:
            table = self._with_earlier("topics", table)
        vectors = self._vectors(table, TOPICS.size, job.seen_rows, _LAST_RANK)
        self._clusters = self._regrouped(vectors, rng)

    def _regrouped(
        self, vectors: Vectors, rng: np.random.Generator, only_new: bool = False
    ) -> dict[str, Clusters]:
        job, names = self.job, _grouped(self._clusters)
        groupings = {_GROUPINGS[name]: self._clusters[name] for name in names}
        found = regrouped(groupings, job.seen_rows, vectors, rng, job.pool, only_new=only_new)
        return self._clusters | dict(zip(names, found, strict=True))

    def _vectors(self, table: Table, columns: int, rows: Array, rank: int) -> Vectors:
        """Centred vectors, for clustering."""
        job, prior = self.job, 2 * self.job.settings.window
        sample = rows[:_ROUNDS_PCA_WORDS]
        project = Projection.principal(table, columns, prior, sample, rank, job.pool)
        mean = project(table, rows[: 2 * _ROUNDS_PCA_WORDS : 16]).mean(axis=0)
        return lambda some: unit_length(project(table, some) - mean)

    def _rng(self, purpose: int) -> np.random.Generator:
        """For clustering, which takes no seed: its luck would be most of what seeds differ by."""
        return np.random.default_rng([self.job.number, purpose, 1])

    def _count_round(
        self, stage: str, clusters: Clusters, rng: np.random.Generator, rows: Array | None = None
    ) -> Table:
        """One pass with the wide window. With `rows`, it passes over all other words."""
        job = self.job
        thresholds = job.subsampling(job.sample / _ROUNDS_DIVISOR).thresholds
        if rows is not None:
            thresholds[np.setdiff1d(np.arange(len(thresholds)), rows, True)] = 0
        subsampling = Subsampling(thresholds, int(rng.integers(1 << 62)))
        windows = Windows(subsampling, clusters, _distance_weights(job))
        return count(job.corpus, windows, job.pool, job.stage(stage))

    def _with_earlier(self, name: str, table: Table) -> Table:
        """`table`, plus the counts of all earlier text."""
        job, earlier = self.job, self._earlier
        if earlier is None or name not in earlier.tables:
            return table
        moves = None
        if self._restarts and name in _GROUPINGS:
            # An old cluster's counts go where its most frequent word went.
            moves = np.zeros(_GROUPINGS[name].size, dtype=np.int64)
            old, first = np.unique(earlier.clusters[name], return_index=True)
            moves[old[old >= 0]] = self._clusters[name][job.old_rows[first[old >= 0]]].clip(0)
            if name == "neighbours":
                moves = np.concatenate([moves, moves + CLASSES.size])
        old_table, rows = earlier.tables[name], np.concatenate([job.old_rows, job.rare.old_rows])
        return table.plus(old_table, rows[: len(old_table.offsets) - 1], moves)


def _grouped(clusters: dict[str, Clusters]) -> list[str]:
    """The names of the tables whose columns are clusters, and not single words."""
    return [name for name in _GROUPINGS if name in clusters]


def _distance_weights(job: Job) -> Ints:
    """What a context word counts from each distance."""
    window = job.settings.window
    if job.corpus.unordered:
        return np.full(window, (window + 1) // 2, dtype=np.int64)
    return np.rint(1.5 * window / np.arange(1, window + 1) ** (2 / 3)).astype(np.int64)
