"""Training further in a model's space: adding counts, rotating, mixing with a base, freezing.

This is the one module of the trainer that knows of an earlier model.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.vocabulary import digests_of
from flyvec.embedding.binarisation import quantised
from flyvec.embedding.data import Model
from flyvec.embedding.subwords import trust
from flyvec.embedding.weights import Factors, Synapses, Tables
from flyvec.learning import training
from flyvec.learning.job import Job
from flyvec.learning.paper import rule as paper
from flyvec.learning.schedule import Schedule
from flyvec.learning.trained import Trained
from flyvec.learning.vote import fitting, passes, readout as readouts
from flyvec.learning.vote.affixes import share
from flyvec.learning.vote.clusters import TOPICS
from flyvec.learning.vote.counting import Clusters
from flyvec.learning.vote.counts import CONTEXT_WORDS, Counts
from flyvec.learning.vote.readout import Readout
from flyvec.learning.vote.table import Table
from flyvec.numeric.arrays import Array, Floats, Ints, gather, map_rows, row_blocks, unit_length
from flyvec.numeric.bits import overlaps, unpack
from flyvec.numeric.pca import random_directions

#: A word gets a new vector once this share of its occurrences has come since its last.
_NEW_SHARE = 0.08
#: All words do once the text has grown by this share.
_GROWTH = 0.1
#: A base's word counts as seen this much more often, so that a few uses do not move it.
_BASE_PRIOR = 20
#: New text of more than this many times the old gets clusters of its own.
_MUCH_MORE = 8
#: So many new words, with this share of the new text, are a new subject, and need a round.
_SUBJECT_WORDS, _SUBJECT_SHARE = 16, 0.2
#: A vector that was blended vouches for an affix by the part that is its own, to this power. A
#: base's may follow the spelling in any way, so only those of its most frequent words count.
_OWN_DOUBT, _BASE_DOUBT = 2, 60
#: The published rule's rate is multiplied by this power of the new text's share. The old text is
#: not passed over again, so it must not be undone.
_PAPER_PACE = 2
#: It gives a word's earlier units this bonus, in deviations of the word's weights.
_PAPER_LOYALTY = 1.2


@dataclass(frozen=True, eq=False)
class Update:
    """A job that continues `earlier`, whose words have the first rows."""

    job: Job
    earlier: Trained
    #: Whether the earlier words keep their hashes.
    freeze: bool
    #: False if the settings give another shape, so that only the earlier counts are of use.
    keeps_space: bool

    def train(self, schedule: Schedule) -> Trained:
        """The model after the job. As in `training.train`, it may have to be `binarised`."""
        job, state = self.job, self.earlier.state
        epochs, tokens = job.settings.epochs, job.corpus.summary.tokens
        if not tokens and not (job.corpus.summary.skipped and len(self._changing)):
            return schedule.epochs(state, epochs, lambda *_: state, lambda *_: self.earlier)
        if job.settings.rule == "paper":
            # New words start near 0: the units are trained, and would be slow to unlearn noise.
            start = paper.first_weights(job, 0.01 / np.sqrt(len(job.counts)))
            halves = start.weights.reshape(2, len(job.counts), -1)
            halves[:, : self._known] = state.weights.reshape(2, self._known, -1)
            epoch = partial(paper.epoch, job, min(tokens / job.counts.sum(), 1) ** _PAPER_PACE)
            return schedule.epochs(start, epochs, epoch, self._finish_paper)
        counts = self._find_columns(schedule)
        return schedule.epochs(counts, epochs, partial(passes.epoch, job), self._finish)

    @property
    def _known(self) -> int:
        return len(self.earlier.model.words)

    def _padded(self, array: Array, fill: int = 0) -> Array:
        """An array over the first words, as one over all. The others get `fill`."""
        rows = np.arange(len(self.job.counts))
        return gather(array, np.where(rows < len(array), rows, -1), fill)

    @cached_property
    def _base_counts(self) -> Ints:
        """Each word's count in the base, with `_BASE_PRIOR`, or 0."""
        counts: Ints = self.job.vocabulary.words.counts - self.job.counts
        return counts + _BASE_PRIOR * (counts > 0)

    @cached_property
    def _has_grown(self) -> bool:
        """Whether so much text has come that what was fitted to all words is out of date."""
        return bool(self.job.counts.sum() > (1 + _GROWTH) * self.earlier.grown_at)

    @cached_property
    def _changing(self) -> Ints:
        """Sorted rows of the words that get new vectors: the new, and those much used since."""
        hashed = self._padded(self.earlier.hashed_counts, -1)
        news = self.job.vocabulary.words.counts - hashed
        due = news > _NEW_SHARE * (self.job.counts + self._base_counts)
        due |= self._has_grown & (self._base_counts == 0)
        return np.flatnonzero((hashed < 0) | (due & (not self.freeze)) | (not self.keeps_space))

    @cached_property
    def _restarts(self) -> bool:
        """Whether the earlier clusters are too few, or of too little text, to go on with."""
        new = self.job.corpus.summary.tokens
        is_much_more = new >= _MUCH_MORE * (self.job.counts.sum() - new)
        return bool(is_much_more or (self.earlier.state.topics >= 0).sum() <= TOPICS.size)

    @cached_property
    def _refits(self) -> bool:
        """Whether the columns and the readout are fitted anew."""
        new, tokens = self.job.counts[self._known :], self.job.corpus.summary.tokens
        is_new_subject = len(new) >= _SUBJECT_WORDS and new.sum() > _SUBJECT_SHARE * tokens
        is_stale = self.earlier.readout is None or not self.keeps_space
        return self._restarts or self._has_grown or is_new_subject or is_stale

    def _find_columns(self, schedule: Schedule) -> Counts:
        """Empty tables: with new clusters, with the earlier ones after a round, or with those."""
        job, old = self.job, self.earlier.state

        def supplement(table: Table, clusters: Clusters) -> Table:
            moves = self._moves(old.columns, clusters)
            return table.plus(old.wide, job.pool, self._sources[: table.rows], moves)

        if self._restarts:
            return training.find_columns(job, schedule, supplement)
        counts = Counts.of_clusters(*(self._padded(clusters, -1) for clusters in old[:3]))
        if not self._refits:
            return counts
        new = job.rows[counts.topics[job.rows] < 0]  # A new subject may have no other contexts.
        counts.topics[new] = job.rng(5).integers(TOPICS.size, size=len(new))
        return schedule.rounds(counts, partial(passes.last_round, job, supplement))

    def _moves(self, old: Clusters, new: Clusters, size: int = CONTEXT_WORDS) -> Ints:
        """For each `old` column, the `new` one of its most frequent word, or -1."""
        rows, moves = self.job.rows[self.job.rows < len(old)], np.full(size, -1)
        columns, first = np.unique(old[rows], return_index=True)
        moves[columns[columns >= 0]] = new[rows[first[columns >= 0]]]
        return moves

    @cached_property
    def _sources(self) -> Ints:
        """For each word, and then each rare token, its row in the earlier tables, or -1."""
        words, rare = self.job.vocabulary.words, self.job.vocabulary.rare()
        digests = np.append(digests_of(words.spellings[words.ends[self._known] :]), rare.digests)
        places = self.earlier.vocabulary.rare().places(digests)
        return np.append(np.arange(self._known), np.where(places < 0, -1, self._known + places))

    def _with_earlier(self, counts: Counts) -> Counts:
        """The job's `counts`, plus those of all earlier text."""
        old, wide, sides = self.earlier.state, None, None
        if self._restarts or (self._refits and old.is_by_word):
            wide = self._moves(old.columns, counts.columns)
        if self._restarts:
            left = self._moves(old.classes, counts.classes, half := old.neighbours.columns // 2)
            sides = np.append(left, np.where(left < 0, -1, left + half))
        counts, sources = training.in_stored_rows(self.job, counts), self._sources

        def added(own: Table, earlier: Table, moves: Array | None) -> Table:
            return own.extended(len(sources)).plus(earlier, self.job.pool, sources, moves)

        neighbours = added(counts.neighbours, old.neighbours, sides)
        return counts._replace(wide=added(counts.wide, old.wide, wide), neighbours=neighbours)

    def _finish(self, counts: Counts, epochs: int) -> Trained:
        job, counts = self.job, self._with_earlier(counts)
        if self.keeps_space:
            factors = self._kept_weights()
            readout = self._renew(factors.vectors, counts, epochs)
        else:
            readout, vectors = training.new_vectors(job, counts, epochs)
            factors = training.without_bits(job, vectors)
        waiting = np.union1d(self.earlier.waiting, self._changing)
        trained = self._result(factors, factors.codes, counts)
        return replace(trained, readout=readout, waiting=waiting)

    def _renew(self, vectors: NDArray[np.int8], counts: Counts, epochs: int) -> Readout | None:
        """Give the changing words new `vectors`, and return the readout that did."""
        job, base = self.job, self.earlier.base
        affixes = training.find_affixes(job) if len(self._changing) else lambda: None
        readout, rows, found = self._read_out(counts, epochs, vectors)
        rows, found = rows[found.any(axis=1)], found[found.any(axis=1)]
        unblended, doubt = vectors.copy(), _OWN_DOUBT if base is None else _BASE_DOUBT
        trusted = trust(total := job.vocabulary.words.counts) * (1 - share(total)) ** doubt
        unblended[rows], trusted[rows] = found, trust(job.counts[rows])
        # The part of each vector that the text renews. The rest is a base's, or stays.
        portions = np.where(np.arange(len(vectors)) < self._known, 0.0, 1.0)
        rows = np.intersect1d(rows, self._changing)
        portions[rows] = job.counts[rows] / (job.counts[rows] + self._base_counts[rows])

        def mixed(some: Array) -> Array:
            if base is None:
                return unblended[some]
            theirs = unit_length(base.vectors.take(some, axis=0, mode="clip"))
            own = portions[some, None].astype(np.float32)
            return quantised(own * unit_length(unblended[some]) + (1 - own) * theirs)

        vectors[rows] = map_rows(mixed, rows, job.pool)
        if (relatives := affixes()) and portions.any():
            if base is not None:  # A regression's vectors crowd, so all pairs would agree.
                unblended = fitting.spread_out(unblended, found, job.pool)
            relatives.blend(vectors, job.pool, portions, (unblended, trusted))
        training.without_blanks(job, vectors)
        return readout

    def _kept_weights(self) -> Factors:
        """The earlier weights, with zeros for the new words."""
        job, synapses = self.job, self.earlier.model.synapses
        assert isinstance(synapses, Factors)
        kept = synapses.of_words(self._padded(np.arange(self._known), -1))
        if self.earlier.base is None and (missing := job.settings.rank - len(kept.frame)) > 0:
            # Vectors that are shorter than `rank` would hold the model back.
            more = random_directions(missing, job.settings.units, job.rng(6))
            frame = np.vstack([kept.frame, more])
            return replace(kept, vectors=np.pad(kept.vectors, ((0, 0), (0, missing))), frame=frame)
        return kept

    def _read_out(
        self, counts: Counts, epochs: int, earlier: NDArray[np.int8]
    ) -> tuple[Readout | None, Array, NDArray[np.int8]]:
        """A readout into the space of `earlier`; rows, the changing among them; their vectors."""
        job, base, rows = self.job, self.earlier.base, self._changing
        if (readout := self.earlier.readout) and not self._refits:
            return readout, rows, readout.vectors(counts, rows, job.pool)
        if not counts.wide.offsets[len(job.counts)]:
            return None, rows[:0], earlier[:0]
        projections = training.project(job, counts, epochs, earlier.shape[1])
        weights = readouts.centring_weights(projections, job.counts[job.rows], job.recipe)
        sample = job.rows[: len(weights)]
        if base is None:
            fit = partial(self._rotated_join, projections, earlier[sample])
        else:
            vectors, seen = self._padded(base.vectors), self._padded(base.counts)
            contexts = fitting.context_axes(counts, job.rows, vectors, seen)
            projections["contexts"] = projections["wide"].onto(contexts)
            weights *= min(len(weights) / fitting.FEW_WORDS, 1)
            fit = partial(fitting.regressed_onto, vectors[sample])
        rows = np.concatenate([sample, np.setdiff1d(rows, sample)])
        readout, found = readouts.read_out(projections, counts, rows, weights, fit, job.pool)
        return readout, rows, found

    def _rotated_join(
        self, projections: readouts.Projections, earlier: NDArray[np.int8], centred: Floats
    ) -> Floats:
        """The principal components of `centred` features, rotated onto the `earlier` vectors."""
        width, words, rank = earlier.shape[1], len(self.job.rows), self.job.settings.rank
        if self.freeze or not self._known < fitting.FEW_WORDS < words:
            join = readouts.principal_join(projections, centred.shape[1], words, centred)
            join = fitting.rotated_onto(join, centred, earlier)
        else:  # A toy's few words must not choose which components make the dense vector.
            join = readouts.principal_join(projections, width, words, centred)
            for part in [slice(rank), slice(rank, None)][: 1 + (rank < width)]:
                join[:, part] = fitting.rotated_onto(join[:, part], centred, earlier[:, part])
        return join * self.job.recipe.weights(width)

    def _finish_paper(self, state: paper.PaperState, _epochs: int) -> Trained:
        tables, old = paper.normalised(state), self.earlier.model
        assert isinstance(old.synapses, Tables)
        for rows in row_blocks(self._known * self.keeps_space, 1024):
            target, bits = tables.target[rows], unpack(old.codes[rows], old.units)
            target += _PAPER_LOYALTY * target.std(axis=1, keepdims=True) * bits
        staying = np.setdiff1d(np.arange(self._known), self._changing)
        tables.context[staying] = old.synapses.context[staying]
        tables.target[staying] = old.synapses.target[staying]
        return self._result(tables, paper.hashes(self.job, tables), state)

    def _result(self, synapses: Synapses, codes: Array, state: object) -> Trained:
        """The job's result, with what it keeps of the earlier one."""
        job, earlier, old = self.job, self.earlier, self.earlier.model
        model = replace(
            training.model_of(job, synapses, codes, old),
            formulas=old.formulas,
            kept_space=old.space if self.keeps_space else None,
        )
        if self.freeze:  # Contexts and sentences weigh words by their frequencies.
            shares = old.frequencies_after(self._padded(np.arange(self._known), -1), model.counts)
            # A new phrase of frozen words would change the sentences that they make.
            joined, phrases = set(old.splitter.phrases), model.tokenizer.phrases
            phrases = tuple(run for run in phrases if run in joined or old.rows_of(run).min() < 0)
            tokenizer = replace(model.tokenizer, phrases=phrases)
            model = replace(model, fixed_frequencies=shares, tokenizer=tokenizer)
        hashed = self._padded(earlier.hashed_counts)
        hashed[self._changing] = job.vocabulary.words.counts[self._changing]
        kept: dict[str, Any] = {
            "base": earlier.base,
            "sources": (*earlier.sources, *job.corpus.summary.digests),
        }
        trained = Trained.of(job, model, state, hashed_counts=hashed, **kept)
        return trained if self._has_grown else replace(trained, grown_at=earlier.grown_at)


def kept_bits(earlier: Model, later: Model) -> float:
    """The mean overlap of the `earlier` words' hashes with their `later` ones; 0 in a new space."""
    if earlier.space != later.space:
        return 0.0
    return float(overlaps(earlier.codes, later.codes[: len(earlier.codes)]).mean())
