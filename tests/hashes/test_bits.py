import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from flyvec.hashes.bits import overlaps, pack, to_bitarray, top_k, unpack
from flyvec.hashes.winners import winners

LEVELS = st.sampled_from([0.0, 1.0, -1.0]) | st.floats(-1e6, 1e6, width=32, allow_subnormal=False)


@settings(max_examples=300)
@given(arrays("f4", st.tuples(st.integers(1, 4), st.integers(2, 70)), elements=LEVELS), st.data())
def test_winners_are_the_first_of_a_stable_sort(activity, data):
    k = data.draw(st.integers(1, activity.shape[1] - 1))
    expected = np.zeros(activity.shape, dtype=np.uint8)
    np.put_along_axis(expected, np.argsort(-activity, kind="stable")[:, :k], 1, axis=1)
    assert np.array_equal(winners(activity, k), expected)
    assert np.array_equal(unpack(top_k(activity, k), activity.shape[1]), expected)


@given(arrays(bool, st.tuples(st.just(3), st.integers(1, 130))))
def test_the_forms_of_a_hash_agree(bits):
    codes = pack(bits)
    assert to_bitarray(codes[0], bits.shape[1]).tolist() == bits[0].tolist()
    assert overlaps(codes, codes[0]).tolist() == (bits & bits[0]).sum(axis=1).tolist()
