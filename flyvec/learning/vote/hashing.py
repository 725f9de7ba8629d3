"""The vote rule's last steps: from the tables to dense vectors, and from these to hashes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.anchors import ANCHORS
from flyvec.embedding.binarisation import encode, quantised, rehash
from flyvec.embedding.weights import Factors
from flyvec.learning.rule import BASE_PRIOR, Job
from flyvec.learning.vote import readout as readouts
from flyvec.learning.vote.pmi import WHITENING, Projection, WordProjection
from flyvec.learning.vote.readout import Readout, features_of
from flyvec.learning.vote.state import VoteState, columns_of
from flyvec.numeric.arrays import Array, Floats, row_blocks, unit_length
from flyvec.numeric.pca import random_directions
from flyvec.runtime.progress import Stage

#: A word seen this often takes half as much from its spelling as a word never seen.
_HALF_COUNT = 1000
#: The table of words is reduced to `rank` numbers, by way of this many times as many.
_OVERSAMPLING = 1.28
#: The rank of the table of neighbours as a share of that of topics, and its prior.
_NEIGHBOURS_RANK, _NEIGHBOURS_PRIOR = 0.6, 2.0
_ROWS = 512


def fit_factors(job: Job, state: VoteState, prior: float) -> tuple[Factors, Readout]:
    """The weights of all words, and the readout: that of `state`, or else one fitted now."""
    settings, rng, rows = job.settings, job.rng(2), job.changing
    stage = Stage(job.report, "hashing", 3, "steps")
    spelled = settings.subwords and not job.corpus.unordered and len(rows)
    recipe = state.recipe
    subwords = job.pool.start(lambda: recipe.subwords(job.words, job.counts) if spelled else None)
    kept = _kept_weights(job)
    width = _width(job, state) if kept is None else kept.vectors.shape[1]
    vectors = np.zeros((len(job.words), width), np.int8) if kept is None else kept.vectors
    readout = _read_out(job, state, prior, vectors)
    stage.advance()
    if (relatives := subwords()) is not None:
        shares = _own_shares(job, rows) * _HALF_COUNT / (_HALF_COUNT + job.counts[rows])
        relatives.blend(vectors, rows, shares.astype(np.float32), job.pool)
    del relatives, subwords
    blank = rows[~vectors[rows].any(axis=1)]  # They would all share one hash.
    vectors[blank] = quantised(random_directions(len(blank), width, rng))
    stage.advance()
    if kept is None or job.kept is None:
        shape = settings.units, settings.hash_length
        factors = encode(vectors, *shape, rng, job.pool, rank=settings.rank, spread=recipe.spread)
    else:
        loyalty = 1 if getattr(job.kept.formulas.mixing, "fading", 1) else 4
        factors = rehash(kept, settings.hash_length, rows, rng, job.pool, loyalty, recipe.spread)
    stage.advance()
    return factors, readout


def _width(job: Job, state: VoteState) -> int:
    rank = job.settings.rank
    return rank if job.corpus.unordered else round(state.recipe.widening * rank)


def _kept_weights(job: Job) -> Factors | None:
    """The weights whose space the job keeps, with zeros for the new words."""
    if job.kept is None:
        return None
    assert isinstance(job.kept.synapses, Factors)
    kept = job.kept.synapses.of_words(job.origin_rows)
    if job.base is None and (missing := job.settings.rank - len(kept.frame)) > 0:
        # A file of version 1 with few words has as few axes, which would hold the model back.
        frame = np.vstack([kept.frame, random_directions(missing, job.settings.units, job.rng(4))])
        return replace(kept, vectors=np.pad(kept.vectors, ((0, 0), (0, missing))), frame=frame)
    return kept


def _own_shares(job: Job, rows: Array) -> Array:
    """How much of each word's vector comes from the text. The rest is a base's."""
    if job.base is None:
        return np.ones(len(rows))
    prior = np.where(job.base.counts[rows] > 0, BASE_PRIOR, 0)
    shares: Array = job.seen[rows] / (job.counts[rows] + prior)
    return shares


def _read_out(job: Job, state: VoteState, prior: float, vectors: NDArray[np.int8]) -> Readout:
    """Write the vectors of the changing words. One without counts keeps what it has."""
    tables = {**state.tables, "contexts": state.tables["topics"]}

    def write(rows: Array, features: Floats) -> None:
        found = readout.vectors(features)
        if job.base is not None:
            shares = _own_shares(job, rows).astype(np.float32)[:, None]
            found = shares * found + (1 - shares) * unit_length(job.base.vectors[rows])
        counted = found.any(axis=1)
        vectors[rows[counted]] = quantised(found[counted])

    waiting = np.zeros(len(vectors), dtype=bool)
    waiting[job.changing] = True
    if state.readout is not None:
        readout = state.readout
    else:
        projections, frequent = _projections(job, state, prior), job.seen_rows[:ANCHORS]
        blocks = list(row_blocks(len(frequent), _ROWS))
        parts = job.pool.map(lambda b: features_of(projections, tables, frequent[b]), blocks)
        features = np.concatenate(list(parts))
        power = state.recipe.centring if "neighbours" in projections else 0
        weights = job.seen[frequent].astype(np.float32) ** power
        mean = weights @ features / weights.sum()
        if job.base is not None:
            mean *= min(len(features) / readouts.FEW_WORDS, 1)
        join = _join(job, state, projections, features - mean, frequent, vectors)
        readout = Readout(projections, mean, join)
        wanted = waiting[frequent]
        job.pool.run(lambda b: write(frequent[b][wanted[b]], features[b][wanted[b]]), blocks)
        waiting[frequent] = False
    rest = np.flatnonzero(waiting)
    job.pool.run(
        lambda block: write(rest[block], features_of(readout.projections, tables, rest[block])),
        row_blocks(len(rest), _ROWS),
    )
    return readout


def _projections(job: Job, state: VoteState, prior: float) -> dict[str, Projection]:
    """The projection of the wide window's table, and then any others."""

    def principal(name: str, prior: float, rank: float) -> Projection:
        table, columns = state.tables[name], columns_of(name, state.clusters[name])
        return Projection.principal(
            table, columns, prior, job.seen_rows, round(rank), job.pool, power
        )

    tables, rank, width = state.tables, job.settings.rank, _width(job, state)
    power = state.recipe.whitening[0] if "neighbours" in tables else WHITENING
    projections: dict[str, Projection] = {}
    if "words" in tables and "neighbours" in tables:
        columns = state.clusters["words"]
        members = np.argsort(columns)[np.count_nonzero(columns < 0) :]
        rough = principal("topics", prior, _OVERSAMPLING * rank)
        blocks = row_blocks(len(members), _ROWS)
        guess = np.vstack(list(job.pool.map(lambda b: rough(tables["topics"], members[b]), blocks)))
        projections["words"] = WordProjection.from_guess(
            tables["words"], members, guess, rank, job.pool
        )
    else:
        projections["topics"] = principal("topics", prior, width)
    if "neighbours" in tables and len(tables["neighbours"].cells):
        narrow = _NEIGHBOURS_RANK * width
        projections["neighbours"] = principal("neighbours", _NEIGHBOURS_PRIOR, narrow)
    if job.base is not None:
        projections["contexts"] = readouts.with_base_contexts(
            projections["topics"], state.clusters["topics"], job.seen_rows[:ANCHORS], job.base
        )
    return projections


def _join(
    job: Job,
    state: VoteState,
    projections: dict[str, Projection],
    centred: Floats,
    rows: Array,
    earlier: NDArray[np.int8],
) -> Floats:
    """The map from features into the model's space, from the `centred` ones of frequent `rows`."""
    if job.base is not None:
        known = job.base.counts[rows] > 0
        return readouts.regressed_onto(centred[known], job.base.vectors[rows[known]])
    rank, wide = job.settings.rank, next(iter(projections.values())).axes.shape[1]
    words, power = len(job.seen_rows), state.recipe.whitening[1]
    if job.kept is None:
        join = readouts.principal_join(centred, wide, earlier.shape[1], words, power)
    elif job.freeze or not len(job.kept.words) < readouts.FEW_WORDS < words:
        join = readouts.principal_join(centred, wide, centred.shape[1], words, power)
        join = readouts.rotated_onto(join, centred, earlier[rows])
    else:  # A toy's few words must not choose which components make the dense vector.
        join = readouts.principal_join(centred, wide, earlier.shape[1], words, power)
        for part in slice(rank), slice(rank, None):
            if join[:, part].size:
                join[:, part] = readouts.rotated_onto(join[:, part], centred, earlier[rows, part])
    join[:, rank:] *= state.recipe.tail_weight
    return join
