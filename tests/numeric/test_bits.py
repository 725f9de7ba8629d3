import numpy as np
import pytest
from bitarray import bitarray
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays

from flyvec import KeyedHashes
from flyvec.entropy import TSNE
from flyvec.hashers import HashIndex, SignLSH
from flyvec.numeric.arrays import ranked
from flyvec.numeric.bits import overlaps, pack, to_bitarray, top_k, unpack
from flyvec.numeric.winners import winners


@pytest.fixture(autouse=True)
def _always_the_kernel(monkeypatch):
    monkeypatch.setattr("flyvec.numeric.winners._SMALL", -1)


LEVELS = st.sampled_from([0.0, 1.0, -1.0]) | st.floats(width=32, allow_nan=False)


@settings(max_examples=300)
@given(arrays("f4", st.tuples(st.integers(1, 4), st.integers(2, 70)), elements=LEVELS), st.data())
def test_winners_are_the_first_of_a_stable_sort(activity, data):
    k = data.draw(st.integers(1, activity.shape[1] - 1))
    expected = np.zeros(activity.shape, dtype=np.uint8)
    np.put_along_axis(expected, np.argsort(-activity, kind="stable")[:, :k], 1, axis=1)
    assert np.array_equal(winners(activity, k), expected)
    assert np.array_equal(unpack(top_k(activity, k), activity.shape[1]), expected)


@pytest.mark.parametrize("scale", [1e-42, 1e-25, 1, 1e19, 1e37])
@pytest.mark.parametrize(("units", "k"), [(512, 64), (160, 1), (9000, 8)])
def test_winners_do_not_depend_on_the_scale_or_on_other_rows(scale, units, k):
    activity = np.random.default_rng(0).standard_normal((37, units))
    activity[::3] = activity[::3].round(1)
    activity[::2] *= scale
    activity = activity.astype(np.float32)
    assert np.array_equal(pack(winners(activity, k)), top_k(activity, k))


@given(arrays(bool, st.tuples(st.just(3), st.integers(1, 130))))
def test_the_forms_of_a_hash_agree(bits):
    codes = pack(bits)
    assert to_bitarray(codes[0], bits.shape[1]).tolist() == bits[0].tolist()
    assert overlaps(codes, codes[0]).tolist() == (bits & bits[0]).sum(axis=1).tolist()


@given(arrays("f4", st.integers(0, 30), elements=LEVELS), st.integers(0, 40))
def test_a_ranking_is_the_start_of_a_stable_sort(values, k):
    assert ranked(values, k).tolist() == np.argsort(-values, kind="stable")[:k].tolist()


@pytest.mark.parametrize(
    "use",
    [
        lambda rows: HashIndex().add(rows).search(rows),
        lambda rows: SignLSH(8).fit_transform(rows).tolist(),
        lambda rows: TSNE(perplexity=1, steps=5).fit_transform(rows).tolist(),
        lambda rows: KeyedHashes.from_hashes("abcd", rows).vectors.tolist(),
        lambda rows: KeyedHashes.from_vectors("abcd", rows, units=16).vectors.tolist(),
    ],
)
@given(arrays(bool, (4, 19)), st.sampled_from(["big", "little"]))
def test_whatever_takes_a_matrix_takes_bitarrays_by_their_bits(use, bits, endian):
    bits[:, :2] = True, False
    assert use([bitarray(row, endian=endian) for row in bits.tolist()]) == use(bits)
