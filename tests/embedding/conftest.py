from dataclasses import replace

import numpy as np
import pytest

from flyvec import KeyedHashes
from flyvec.embedding.formulas import Distinctive


@pytest.fixture(scope="session")
def models(wv, paper_model):
    """A model of the topics for each kind of weights."""
    dense = wv.model.synapses.dense(slice(None))
    uncounted = KeyedHashes.from_vectors(wv.index_to_key, dense[:, :20], units=99).model
    factors = wv.model.synapses
    rng = np.random.default_rng(0)
    frame = rng.standard_normal(factors.frame.shape, np.float32)
    # With every optional part.
    formulas = wv.model.formulas._replace(
        mixing=replace(wv.model.formulas.mixing, taper=1.5, fading=1.0, repeats=0.3),
        background=rng.random(wv.units, dtype=np.float32) / 10,
        distinctive=Distinctive(0.7, 0.01, 1, frame, salience=4.0),
    )
    return {
        "factors": wv.model,
        "longer": replace(wv.model, synapses=replace(factors, rank=8), formulas=formulas),
        "uncounted": uncounted,
        "tables": paper_model.wv.model,
    }
