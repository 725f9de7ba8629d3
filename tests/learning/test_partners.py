import numpy as np
from hypothesis import given, strategies as st
from scipy import sparse

from flyvec.learning import partners
from flyvec.numeric.sparse import flat


@given(seed=st.integers(0, 99))
def test_a_pass_is_gradient_descent_on_the_ridge_loss(seed):
    rng = np.random.default_rng(seed)
    records, mask = rng.random((30, 8)) < 0.4, rng.random((8, 8)) < 0.5
    weights = (mask * rng.uniform(0.1, 0.2, mask.shape)).astype(np.float32)
    table, counts = sparse.csr_array(weights), records.sum(axis=0).astype(np.float32)[:, None]
    cells = *flat(sparse.csr_array(records))[:2], *flat(table)
    partners._descend(*cells, counts.ravel(), 0.5, np.ones(8, np.float32))
    for record in filter(any, records):
        gains = (record - record @ weights) / np.sqrt(record.sum())
        gradient = gains - partners._RIDGE * weights / counts
        weights += 0.5 / (counts + partners._RIDGE) * gradient * mask * record[:, None]
    assert np.allclose(table.toarray(), weights, atol=1e-5)
