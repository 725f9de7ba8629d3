"""The vote rule's last steps: from the tables to dense vectors, and from these to hashes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from flyvec.learning.rule import BASE_PRIOR, Job
from flyvec.learning.vote import readout as readouts
from flyvec.learning.vote.blending import HALF_COUNT, blend_subwords
from flyvec.learning.vote.pmi import Projection
from flyvec.learning.vote.readout import Readout, features_of
from flyvec.learning.vote.state import VoteState, columns_of
from flyvec.model.anchors import ANCHORS
from flyvec.model.binarisation import encode, quantised, rehash
from flyvec.model.subwords import Subwords
from flyvec.model.weights import Factors
from flyvec.numeric.arrays import Array, Floats, row_blocks, unit_length
from flyvec.numeric.pca import random_directions
from flyvec.runtime.progress import Stage

#: Bits are chosen from vectors of this many times `rank` numbers, if word order adds to them.
_WIDENING = 1.6
#: The numbers past `rank` count less, so that hashes stay true to the dense vectors.
_TAIL_WEIGHT = 0.5
#: The rank of the table of neighbours as a share of that of topics, and its prior.
_NEIGHBOURS_RANK, _NEIGHBOURS_PRIOR = 0.6, 2.0
_ROWS = 512


def fit_factors(job: Job, state: VoteState, prior: float) -> tuple[Factors, Readout]:
    """The weights of all words, and the readout: that of `state`, or else one fitted now."""
    settings, rng, rows = job.settings, job.rng(2), job.changing
    stage = Stage(job.report, "hashing", 3, "steps")
    spelled = settings.subwords and not job.corpus.unordered and len(rows)
    subwords = job.pool.start(lambda: Subwords(job.words, job.counts) if spelled else None)
    kept = _kept_weights(job)
    width = _width(job) if kept is None else kept.vectors.shape[1]
    vectors = np.zeros((len(job.words), width), np.int8) if kept is None else kept.vectors
    readout = _read_out(job, state, prior, vectors, rng)
    stage.advance()
    if (ngrams := subwords()) is not None:
        shares = _own_shares(job, rows) * HALF_COUNT / (HALF_COUNT + job.counts[rows])
        blend_subwords(vectors, rows, shares.astype(np.float32), ngrams, job.pool)
    del ngrams, subwords
    blank = rows[~vectors[rows].any(axis=1)]  # They would all share one hash.
    vectors[blank] = quantised(random_directions(len(blank), width, rng))
    stage.advance()
    if kept is None or job.kept is None:
        shape = settings.units, settings.hash_length
        factors = encode(vectors, *shape, rng, job.pool, rank=settings.rank)
    else:
        loyalty = job.kept.formulas.loyalty
        factors = rehash(kept, settings.hash_length, rows, rng, job.pool, loyalty)
    stage.advance()
    return factors, readout


def _width(job: Job) -> int:
    rank = job.settings.rank
    return rank if job.corpus.unordered else round(_WIDENING * rank)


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


def _read_out(
    job: Job, state: VoteState, prior: float, vectors: NDArray[np.int8], rng: np.random.Generator
) -> Readout:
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
        projections, frequent = _projections(job, state, prior, rng), job.seen_rows[:ANCHORS]
        blocks = list(row_blocks(len(frequent), _ROWS))
        parts = job.pool.map(lambda b: features_of(projections, tables, frequent[b]), blocks)
        features = np.concatenate(list(parts))
        mean = features.mean(axis=0)
        if job.base is not None:
            mean *= min(len(features) / readouts.FEW_WORDS, 1)
        join = _join(job, features - mean, frequent, vectors)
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


def _projections(
    job: Job, state: VoteState, prior: float, rng: np.random.Generator
) -> dict[str, Projection]:
    shapes = {
        "topics": (prior, _width(job)),
        "neighbours": (_NEIGHBOURS_PRIOR, round(_NEIGHBOURS_RANK * _width(job))),
    }
    projections = {}
    for name, table in state.tables.items():
        if name == "topics" or len(table.cells):
            columns, (own_prior, rank) = columns_of(name, state.clusters[name]), shapes[name]
            projections[name] = Projection.principal(
                table, columns, own_prior, job.seen_rows, rank, rng, job.pool
            )
    if job.base is not None:
        projections["contexts"] = readouts.with_base_contexts(
            projections["topics"], state.clusters["topics"], job.seen_rows[:ANCHORS], job.base
        )
    return projections


def _join(job: Job, centred: Floats, rows: Array, earlier: NDArray[np.int8]) -> Floats:
    """The map from features into the model's space, from the `centred` ones of frequent `rows`."""
    if job.base is not None:
        known = job.base.counts[rows] > 0
        return readouts.regressed_onto(centred[known], job.base.vectors[rows[known]])
    keep_all = job.kept is not None
    join = readouts.principal_join(centred, _width(job), len(job.seen_rows), keep_all)
    if keep_all:
        join = readouts.rotated_onto(join, centred, earlier[rows])
    join[:, job.settings.rank :] *= _TAIL_WEIGHT
    return join
