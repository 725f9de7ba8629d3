"""Distilling: a hash model from an encoder's vectors for a model's words, and the model's own."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from flyvec.embedding.alignment import vectors_of
from flyvec.embedding.data import Model
from flyvec.embedding.formulas import Attention, Distinctive
from flyvec.errors import DataError, SettingsError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Array, Floats, row_blocks, unit_length
from flyvec.numeric.pca import principal_components, random_directions, whitening
from flyvec.runtime.checks import real_number, whole_number
from flyvec.runtime.progress import Report, Stage, silent

Encoder = Callable[[list[str]], Any]

_WORDS_AT_ONCE = 1024
#: Means and principal components come from this many of the most frequent words.
_FREQUENT = 20_000
_TEACHER_RANK = 256
#: A component is divided by this power of its eigenvalue; 0.5 would make all components equal.
_TEACHER_WHITENING, _JOINT_WHITENING = 0.25, 0.1
#: A stored vector has `_WIDTH` numbers for each unit, of which `get_dense` gives `_RANK`.
_WIDTH, _RANK = 11 / 32, 100
#: More than training takes: beside the teacher's time, these cost little.
_SWEEPS = 8
SENTENCE_SMOOTHING = 1e-3


def distill(
    encode: Encoder,
    wv: KeyedHashes,
    *,
    own_weight: float = 0.7,
    seed: int = 1,
    progress: Report | None = None,
) -> KeyedHashes:
    """Make a model of `wv`'s words from a teacher's vectors for them, joined with `wv`'s own.

    The result has the words, counts, tokenizer and hash size of `wv`, and a space of its own.
    Queries do not need the teacher.

    Args:
        encode: The teacher: a function from a list of words to a matrix with a row for each, such
            as `SentenceTransformer(name).encode`. It gets each word once, in batches. A phrase
            comes with spaces between its words.
        wv: The model whose words to hash.
        own_weight: The weight of `wv`'s vectors, where the teacher's have 1. Raise it if the
            teacher knows the words badly; 0 takes the teacher's alone.
        seed: Seeds the choice of the units.
        progress: A function that is called with a `Progress` after each step.

    Returns:
        The distilled model.

    Raises:
        SettingsError: If an argument is of the wrong kind or out of range.
        DataError: If the teacher does not give a row of finite numbers for each word, or gives
            all words the same.

    >>> def letters(words):
    ...     return [[word.count(letter) for letter in "acdgot"] for word in words]
    >>> few = wv.vectors_for_all(["cat", "dog", "act"])
    >>> distill(letters, few, own_weight=0).most_similar("cat", topn=1)
    [('act', 1.0)]
    """
    if not callable(encode) or not isinstance(wv, KeyedHashes):
        raise SettingsError(
            f"distill got a {type(encode).__name__} and a {type(wv).__name__}; pass a function "
            "and a KeyedHashes, as in distill(SentenceTransformer(name).encode, model.wv)"
        )
    own_weight = real_number("own_weight", own_weight, most=100)
    seed = whole_number("seed", seed, 0)
    model, report = wv.model, progress or silent
    parts = [reduced(_teacher_vectors(encode, spelled_out(model), report), _TEACHER_WHITENING)]
    stage = Stage(report, "hashing", 1, "steps")
    if own_weight:
        parts.append(np.float32(own_weight) * reduced(vectors_of(model, slice(None)), 0))
    vectors = reduced(np.hstack(parts), _JOINT_WHITENING, max(int(_WIDTH * model.units), 2))
    settings = {"distilled_from": model.fingerprint, "own_weight": own_weight, "seed": seed}
    made = replace(with_vectors(model, vectors, seed), settings=settings)
    stage.advance()
    return KeyedHashes(made)


def with_vectors(model: Model, vectors: Floats, seed: int) -> Model:
    """A model of the same words in a new space, with formulas that suit distilled `vectors`."""
    from flyvec.embedding.binarisation import encode
    from flyvec.runtime.threads import Pool

    rng, blank = np.random.default_rng(seed), ~vectors.any(axis=1)
    vectors[blank] = random_directions(int(blank.sum()), vectors.shape[1], rng)
    with Pool() as pool:
        shape = model.units, model.hash_length
        factors = encode(vectors, *shape, rng, pool, rank=_RANK, sweeps=_SWEEPS, spread=0)
    made = Model.of_factors(model.words, model.counts, factors, model.hash_length)
    # The words' frame gives most units to clusters of rare words, and sentences are mostly of
    # common ones. So the frame for sentences is whitened for the words as sentences weigh them.
    common, shares = factors.full(slice(_FREQUENT)), made.frequencies[:_FREQUENT]
    weights = shares / (SENTENCE_SMOOTHING + shares)
    eigenvalues, components = np.linalg.eigh((common.T * weights) @ common)
    frame = (components * whitening(eigenvalues, 0.5, 0.02)) @ components.T @ factors.frame
    # SCWS and the training sets of WiC and STS-B chose the constants.
    taper = 0.0 if factors.rank is None else 0.8  # Longer vectors are on principal components.
    formulas = made.formulas._replace(
        context_weight=0.8,
        mixing=Attention(smoothing=2e-4, attention=4, fading=6.0, taper=taper, repeats=0.0),
        distinctive=Distinctive(0.7, SENTENCE_SMOOTHING, sentence_frame=frame.astype(np.float32)),
    )
    return replace(made, tokenizer=model.tokenizer, formulas=formulas)


def spelled_out(model: Model) -> list[str]:
    """The words as a teacher reads them."""
    spaced = {"_".join(phrase): " ".join(phrase) for phrase in model.tokenizer.phrases}
    return [spaced.get(word, word) for word in model.words]


def _teacher_vectors(encode: Encoder, words: list[str], report: Report) -> Floats:
    """The teacher's vector for each word, of unit length, or zeros where it gave zeros."""
    stage = Stage(report, "encoding", len(words), "words")
    batches: list[Floats] = []
    for rows in row_blocks(len(words), _WORDS_AT_ONCE):
        width = batches[0].shape[1] if batches else None
        batches.append(unit_length(_checked(encode(words[rows]), words[rows], width)))
        stage.advance(len(batches[-1]))
    vectors = np.concatenate(batches)
    if not vectors.any() or (len(words) > 1 and np.ptp(vectors, axis=0).max() < 1e-6):
        raise DataError(
            "the teacher gave every word the same vector, so it has nothing to teach; "
            "use one that knows the words' language"
        )
    return vectors


def _checked(result: Any, words: list[str], width: int | None) -> Array:
    """The teacher's `result` for `words` as a matrix, of `width` columns if that is given."""
    advice = "have it return a NumPy matrix with a row of equal length for each word"
    try:
        matrix = np.asarray(result).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError, RuntimeError) as error:  # A tensor may raise the last.
        raise DataError(f"the teacher returned {result!r:.60}; {advice}") from error
    expected = (len(words), width or max(matrix.shape[-1] if matrix.ndim else 0, 2))
    if matrix.shape != expected:
        raise DataError(f"the teacher gave {len(words)} words the shape {matrix.shape}; {advice}")
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise DataError(
            f"the teacher gave {words[int(finite.argmin())]!r:.60} NaN or infinity; "
            "have it return zeros for a word that it cannot encode"
        )
    return matrix


def reduced(vectors: Floats, power: float, rank: int = _TEACHER_RANK) -> Floats:
    """Centred, on at most `rank` principal components, and of unit length. Zero rows stay zero."""
    present = np.any(vectors, axis=1, keepdims=True)
    sample = vectors[np.flatnonzero(present)[:_FREQUENT]]
    # Few words give no sound estimate: their mean is no mere offset, and weak components are noise.
    trust = min(len(sample) / (4 * _TEACHER_RANK), 1)
    mean = sample.mean(axis=0) * trust
    sample -= mean
    eigenvalues, components = principal_components(sample.T @ sample, rank)
    components *= whitening(eigenvalues, power * trust, 1e-3)
    return unit_length((vectors @ components - mean @ components) * present)
