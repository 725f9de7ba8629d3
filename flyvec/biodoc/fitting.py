"""Word vectors whose weighted sums describe documents.

Two steps take turns: a document becomes the whitened sum of its words, and a word becomes the sum
of its documents. That is the subspace iteration of LSA, except that each row is scaled to length
1, so that a rare word says as much of its topic as a frequent one.
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from flyvec.numeric.arrays import Array, Floats, Ints, unit_length
from flyvec.numeric.sparse import Sparse, padded, principal_axes, product, some_rows, whitener
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool

_ROUNDS = 7
#: The rounds work with at least so many more numbers than the result has.
_SPARE = 28
#: The whitening of documents in the rounds, and in the result. 0.5 would make all axes equal.
_WHITENING, _LAST_WHITENING = 0.4, 0.15
#: A word of so many documents counts half.
_HALF_DOCUMENTS = 8
#: How much is taken out of the direction that all documents share.
_CENTRING = 0.85
#: A word that is seen so often is blurred by as much noise as it has meaning.
_BLURRED_COUNT = 4


def fit_words(
    parts: Callable[[], Iterable[Sparse]],
    share: float,
    rank: int,
    rng: np.random.Generator,
    pool: Pool,
    report: Report,
) -> Floats:
    """A vector for each word, such that the table of documents by words times these is theirs.

    `parts()` gives that table's rows. The rounds read a `share` of them, and the last reads all.
    """
    documents, found_in, samples = 0, np.zeros(1), []
    for part in parts():
        documents += int(np.count_nonzero(np.diff(part.indptr)))
        found_in = found_in + np.bincount(part.indices, minlength=part.shape[1])
        samples.append(part[rng.random(part.shape[0]) < share])
    idf = (1 + np.log((1 + documents) / (1 + found_in))).astype(np.float32)
    trust = (found_in / (found_in + _HALF_DOCUMENTS)).astype(np.float32)
    sample = _tf_idf(sparse.vstack(samples, format="csr"), idf)
    by_word, totals = sample.T.tocsr(), sample.sum(axis=0)
    words = rng.random((len(idf), padded(rank + _SPARE)), dtype=np.float32) - np.float32(0.5)
    for number in Stage(report, "learning", _ROUNDS, "rounds").track(range(1, _ROUNDS + 1)):
        vectors = product(sample, words, pool)
        whiten = whitener(vectors, _WHITENING, pool)
        if number < _ROUNDS or share >= 1:
            sums = product(by_word, whiten(vectors), pool)
        else:
            sums, totals = np.zeros_like(words), np.zeros_like(totals)
            for part in (_tf_idf(part, idf) for part in parts()):
                sums += product(part.T.tocsr(), whiten(product(part, words, pool)), pool)
                totals += part.sum(axis=0)
        # The more a word's documents agree, the longer its vector.
        lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))
        words = np.multiply(sums, (trust / np.sqrt(lengths * totals + 1e-24))[:, None], out=sums)
    words = words @ _last_axes(unit_length(some_rows(product(sample, words, pool))), rank)
    words *= idf[:, None]
    return words


def blurred(words: Array, counts: Ints) -> Floats:
    """The words' directions with noise, or the many rare ones would crowd out better neighbours."""
    noise = np.random.default_rng(0).random(words.shape, dtype=np.float32) - np.float32(0.5)
    noise = unit_length(noise) * np.sqrt(_BLURRED_COUNT / counts, dtype=np.float32)[:, None]
    return unit_length(unit_length(words) + noise)


def _last_axes(documents: Floats, rank: int) -> Floats:
    """The map to the result. It is linear, so that a document stays the sum of its words."""
    shared = unit_length(documents.sum(axis=0))
    centring = np.eye(len(shared), dtype=np.float32) - _CENTRING * np.outer(shared, shared)
    return centring @ principal_axes(unit_length(documents @ centring), rank, _LAST_WHITENING)


def _tf_idf(table: Sparse, idf: Floats) -> Sparse:
    """`table` with each word weighted by its inverse document frequency, in rows of length 1."""
    table = table.copy()
    table.data *= idf[table.indices]
    table.data /= np.repeat(np.sqrt(table.power(2).sum(axis=1)), np.diff(table.indptr))
    return table
