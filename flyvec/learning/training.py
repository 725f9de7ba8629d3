"""Training a new model, from a corpus that has been read to vectors and hashes."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.binarisation import encode, quantised, rehash, unhashed
from flyvec.embedding.data import Model
from flyvec.embedding.formulas import Formulas
from flyvec.embedding.weights import Factors, Synapses
from flyvec.learning.job import Job
from flyvec.learning.paper import rule as paper
from flyvec.learning.schedule import Schedule
from flyvec.learning.settings import Recipe, Settings
from flyvec.learning.trained import Trained
from flyvec.learning.vote import passes, readout as readouts
from flyvec.learning.vote.affixes import Affixes
from flyvec.learning.vote.clusters import TOPICS
from flyvec.learning.vote.counts import Counts
from flyvec.learning.vote.readout import Readout
from flyvec.learning.vote.table import Table
from flyvec.numeric.arrays import Array
from flyvec.numeric.pca import random_directions
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool

#: So many words have their bits matched to their neighbours'. Rarer ones gain little from it.
_MATCHED_WORDS = 30_000


def train(job: Job, schedule: Schedule) -> Trained:
    """A new model. The vote rule's has no bits until it is `binarised`."""
    if job.settings.rule == "paper":
        start, epoch = paper.first_weights(job), partial(paper.epoch, job, 1.0)
        return schedule.epochs(start, job.settings.epochs, epoch, partial(_finish_paper, job))
    counts = find_columns(job, schedule, lambda table, _: table)
    step, finish = partial(passes.epoch, job), partial(_finish, job)
    return schedule.epochs(counts, job.settings.epochs, step, finish)


def find_columns(job: Job, schedule: Schedule, supplement: passes.Supplement) -> Counts:
    """Empty tables, with clusters that two rounds have found. A few words need no clusters."""
    counts = Counts.empty(len(job.counts))
    if len(job.rows) <= TOPICS.size:
        return Counts.of_clusters(own := passes.own_columns(job), own, counts.classes)
    rounds = passes.first_round, passes.last_round
    return schedule.rounds(counts, *(partial(step, job, supplement) for step in rounds))


def _finish(job: Job, counts: Counts, epochs: int) -> Trained:
    readout, vectors = new_vectors(job, counts, epochs)
    factors = without_bits(job, vectors)
    model, waiting = model_of(job, factors, factors.codes), np.arange(len(vectors))
    return Trained.of(job, model, in_stored_rows(job, counts), readout, waiting=waiting)


def _finish_paper(job: Job, state: paper.PaperState, _epochs: int) -> Trained:
    tables = paper.normalised(state)
    model = model_of(job, tables, paper.hashes(job, tables))
    formulas = Formulas(context_window=job.settings.window)
    return Trained.of(job, replace(model, formulas=formulas), state)


def find_affixes(job: Job) -> Callable[[], Affixes | None]:
    """Start to pair the words by their affixes, if spelling counts. The result waits for that."""
    spelled = job.settings.subwords and not job.corpus.unordered
    counts = job.vocabulary.words.counts
    return job.pool.start(lambda: Affixes(job.words, counts) if spelled else None)


def project(job: Job, counts: Counts, epochs: int, width: int) -> readouts.Projections:
    """The projections of `counts`, which took so many `epochs`, for vectors of `width`."""
    prior = float(np.float32(2 * job.settings.window * math.sqrt(epochs)))
    return readouts.project(counts, job.rows, prior, width, job.recipe, job.pool)


def new_vectors(job: Job, counts: Counts, epochs: int) -> tuple[Readout, NDArray[np.int8]]:
    """A readout into a new space, and each word's vector there."""
    stage, width = Stage(job.report, "vectors", 3, "steps"), job.recipe.width(job.settings.rank)
    affixes = find_affixes(job)
    projections = project(job, counts, epochs, width)
    stage.advance()
    centring = readouts.centring_weights(projections, job.counts[job.rows], job.recipe)
    join = partial(readouts.principal_join, projections, width, len(job.rows))
    weights = job.recipe.weights(width)
    readout, found = readouts.read_out(
        projections, counts, job.rows, centring, lambda sample: join(sample) * weights, job.pool
    )
    vectors = np.zeros((len(job.counts), width), dtype=np.int8)
    vectors[job.rows] = found
    del found
    stage.advance()
    if relatives := affixes():
        relatives.blend(vectors, job.pool)
    stage.advance()
    return readout, without_blanks(job, vectors)


def in_stored_rows(job: Job, counts: Counts) -> Counts:
    """`counts`, with the rows of rare tokens in the order of `vocabulary.rare`."""
    if not len(places := job.rare_places):
        return counts
    words = len(job.counts)
    sources = np.pad(np.arange(words), (0, places.max() + 1), constant_values=-1)
    sources[words + places] = words + np.arange(len(places))
    wide, neighbours = (
        Table.zeros(len(sources), table.columns).plus(table, job.pool, sources)
        for table in (counts.wide, counts.neighbours)
    )
    return counts._replace(wide=wide, neighbours=neighbours)


def without_blanks(job: Job, vectors: NDArray[np.int8]) -> NDArray[np.int8]:
    """Give each word that has no vector a random one, or they would all share one hash."""
    blank = np.flatnonzero(~vectors.any(axis=1))
    vectors[blank] = quantised(random_directions(len(blank), vectors.shape[1], job.rng(4)))
    return vectors


def without_bits(job: Job, vectors: NDArray[np.int8]) -> Factors:
    """Weights in a new space. Their frame is all zeros until they are `binarised`."""
    rank, width = job.settings.rank, vectors.shape[1]
    factors = unhashed(vectors, np.zeros((width, job.settings.units), dtype=np.float32))
    return replace(factors, rank=rank if rank < width else None)


def model_of(job: Job, synapses: Synapses, codes: Array, earlier: Model | None = None) -> Model:
    """The job's model. For records it gets partners, from them and from an `earlier` model."""
    settings, tokenizer = job.settings, job.corpus.tokenizer.within(job.words)
    shape, counts = (settings.units, settings.hash_length), job.vocabulary.words.counts
    stored = asdict(settings) | ({"recipe": asdict(job.recipe)} if settings.rule == "vote" else {})
    partners = None if earlier is None else earlier.partners
    if job.corpus.unordered and job.corpus.summary.tokens:
        from flyvec.learning.partners import learn_partners  # It needs SciPy.

        partners = learn_partners(job.corpus, job.words, earlier, job.pool, job.report)
    elif earlier and partners:
        partners = partners.of_words(earlier.rows_of(job.words))
    return Model(job.words, counts, codes, *shape, synapses, tokenizer, stored, partners=partners)


def binarised(trained: Trained, pool: Pool, report: Report) -> Trained:
    """`trained`, with bits for the words that wait for them."""
    model, rows = trained.model, trained.waiting
    if not len(rows):
        return trained
    stage, factors = Stage(report, "hashing", 1, "steps"), model.synapses
    assert isinstance(factors, Factors)
    settings, recipe = Settings.of(model.settings), Recipe.of(model.settings["recipe"])
    rng = np.random.default_rng([settings.seed, trained.jobs - 1, 2, 1])
    how: dict[str, Any] = {"spread": recipe.spread, "matched": _MATCHED_WORDS}
    if factors.frame.any():
        factors = rehash(factors, model.hash_length, rows, rng, pool, recipe.loyalty, **how)
    else:
        shape = model.units, model.hash_length
        factors = encode(factors.vectors, *shape, rng, pool, rank=factors.rank, sweeps=1, **how)
        formulas = Formulas.for_factors(factors, model.frequencies)
        model = replace(model, formulas=formulas, kept_space=None)
    stage.advance()
    model = replace(model, synapses=factors, codes=factors.codes)
    return replace(trained, model=model, waiting=rows[:0])
