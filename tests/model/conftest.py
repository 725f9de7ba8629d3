from dataclasses import replace

import pytest

from flyvec import KeyedHashes


@pytest.fixture(scope="session")
def models(wv, paper_model):
    """A model of the topics for each kind of weights."""
    dense = wv.model.synapses.dense(slice(None))
    uncounted = KeyedHashes.from_vectors(wv.index_to_key, dense[:, :20], units=99).model
    return {
        "factors": wv.model,
        "longer": replace(wv.model, synapses=replace(wv.model.synapses, rank=8)),
        "uncounted": uncounted,
        "tables": paper_model.wv.model,
    }
