"""How a distilled model hashes contexts and sentences. SCWS, WiC and STS-B chose the constants."""

from dataclasses import replace

import numpy as np

from flyvec.model.weights import Factors, frequencies
from flyvec.numeric.arrays import Floats
from flyvec.numeric.pca import orthonormal

_SENTENCE_SMOOTHING = 5e-4
#: In the sentence frame, the weight of random directions where the words' frame has 1.
_SPREAD = 2.0
_FREQUENT = 20_000


def tuned(factors: Factors, rng: np.random.Generator) -> Factors:
    """`factors` with the constants and the sentence frame that suit distilled vectors."""
    return replace(
        factors,
        context_weight=0.8,
        smoothing=5e-4,
        attention=5,
        taper=0.0 if factors.rank is None else 0.8,  # Longer vectors are on principal components.
        signature=0.7,
        sentence_smoothing=_SENTENCE_SMOOTHING,
        sentence_frame=_sentence_frame(factors, rng),
    )


def _sentence_frame(factors: Factors, rng: np.random.Generator) -> Floats:
    """A frame that spreads sentences over all the units.

    The words' frame gives most units to clusters of rare words, and sentences are mostly of common
    ones. So it is mixed with random directions, and whitened for the words as sentences weigh them.
    Its part keeps a sentence's hash near those of its words.
    """
    frame, vectors = factors.frame, factors.full(slice(_FREQUENT))
    random = rng.standard_normal(frame.shape)
    random -= random @ frame.T @ frame + random.mean(axis=1, keepdims=True)
    shares = frequencies(factors.counts, len(factors.vectors))[:_FREQUENT]
    weights = (shares / (_SENTENCE_SMOOTHING + shares)).astype(np.float32)
    eigenvalues, components = np.linalg.eigh((vectors.T * weights) @ vectors)
    # With few words, the weakest components are noise, which whitening would amplify.
    scales = (eigenvalues / eigenvalues[-1]).clip(min=0.02) ** -0.5
    whitening = (components * scales) @ components.T
    mixed: Floats = (whitening @ (frame + _SPREAD * orthonormal(random))).astype(np.float32)
    return mixed
