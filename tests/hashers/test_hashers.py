import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, strategies as st

from flyvec import KeyedHashes
from flyvec.errors import DataError, ModelFileError, NotTrainedError, SettingsError
from flyvec.hashers import BioHash, DenseFly, FlyHash, Hasher, RandExp, SignLSH
from flyvec.numeric.arrays import unit_length
from flyvec.numeric.bits import top_k, unpack
from tests.helpers import file_bytes, peak_bytes

ALL = [SignLSH, FlyHash, DenseFly, RandExp, BioHash]
RNG = np.random.default_rng(0)
LABELS = RNG.integers(6, size=1500)
X = (RNG.standard_normal((6, 60))[LABELS] + RNG.standard_normal((1500, 60))).astype(np.float32)


def purity(hashes):
    """The share of rows whose nearest other hash has their label."""
    closeness = 2 * hashes @ hashes.T - hashes.sum(axis=1) - 1e6 * np.eye(len(hashes))
    return np.mean(LABELS[closeness.argmax(axis=1)] == LABELS)


@pytest.mark.parametrize("kind", ALL)
def test_hashes_keep_clusters_together(kind):
    assert purity(kind(32).fit_transform(X)) > 0.85


@pytest.mark.parametrize("kind", ALL)
def test_every_form_of_input_and_output_agrees(kind, tmp_path):
    np.save(tmp_path / "x.npy", X)
    expected = kind(5).fit_transform(X)
    forms = (np.load(tmp_path / "x.npy", mmap_mode="r"), scipy.sparse.coo_array(X), X.tolist())
    for workers, form in enumerate(forms, 1):
        hasher = kind(5, workers=workers).fit(form)
        assert np.array_equal(hasher.transform(form), expected)
    assert np.array_equal(unpack(hasher.transform_packed(X), hasher.units_), expected)
    assert not np.array_equal(kind(5, seed=2).fit_transform(X), expected)
    assert hasher.transform(X[:0]).shape == (0, hasher.units_)


@pytest.mark.parametrize("kind", ALL)
def test_a_hasher_is_saved_and_loaded(kind, tmp_path):
    hasher = kind(np.int64(4)).fit(X)
    hasher.save(tmp_path / "file")
    for loaded in (kind.load(tmp_path / "file"), Hasher.load(tmp_path / "file")):
        assert (type(loaded), file_bytes(loaded)) == (kind, file_bytes(hasher))
        assert np.array_equal(loaded.transform(X), hasher.transform(X))
    for other in (ALL[ALL.index(kind) - 1], KeyedHashes):
        with pytest.raises(ModelFileError, match="not a"):
            other.load(tmp_path / "file")


@pytest.mark.parametrize("kind", ALL)
def test_wrong_input_is_explained(kind):
    with pytest.raises(NotTrainedError, match="fit"):
        kind().transform(X)
    broken, hasher = X.copy(), kind().fit(X)
    broken[1234, 5] = np.nan
    for call in (hasher.fit, hasher.transform):
        for wrong, message in [
            (broken, "row 1234 holds NaN"),
            (X[0], "reshape"),
            ([["a"]], "numbers"),
        ]:
            with pytest.raises(DataError, match=message):
                call(wrong)
    with pytest.raises(DataError, match="width 59; give rows of width 60"):
        hasher.transform(X[:, 1:])
    with pytest.raises(SettingsError, match="hash_length"):
        kind(9, 8).fit(X)


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("exponent", [-100, -70, 63, 120])
def test_the_scale_of_the_numbers_does_not_change_the_hashes(kind, exponent):
    assert np.array_equal(kind(4).fit_transform(np.ldexp(X, exponent)), kind(4).fit_transform(X))


@pytest.mark.parametrize("kind", [FlyHash, DenseFly, RandExp])
def test_each_row_may_have_a_scale_of_its_own(kind):
    scaled = np.ldexp(X.astype(np.float64), RNG.integers(-900, 120, (len(X), 1)))
    assert np.array_equal(kind(4).fit_transform(scaled), kind(4).fit_transform(X))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_biohash_refuses_rows_that_it_cannot_centre(method):
    with pytest.raises(DataError, match="too small for float32"):
        getattr(BioHash(), method)(X.astype(np.float64) * 1e-50)
    for value, message in [(1e19, "row 7 holds 1e.19"), (1e39, "row 7 .* too large")]:
        outlier = X.astype(np.float64)
        outlier[7, 3] = value
        with pytest.raises(DataError, match=message):
            getattr(BioHash().fit(X), method)(outlier)


@pytest.mark.parametrize("kind", ALL)
def test_memory_does_not_follow_the_input(kind):
    huge = np.broadcast_to(X[:1], (500_000, 60))  # 120 MB, if it were copied.
    kind(2).fit(X).transform_packed(X)
    assert peak_bytes(lambda: kind(2, workers=2).fit(huge).transform_packed(huge)) < 60e6


@given(st.floats(0, np.pi))
def test_the_share_of_differing_signs_is_the_angle_over_pi(angle):
    first, second = SignLSH(20_000).fit_transform([[1, 0, 0], [np.cos(angle), np.sin(angle), 0]])
    assert np.mean(first != second) == pytest.approx(angle / np.pi, abs=0.015)


@given(st.floats(-1000, 1000), st.booleans())
def test_an_offset_of_the_data_hardly_changes_a_sign(offset, has_outlier):
    shifted = X + offset * np.linspace(0.5, 1, 60)
    shifted[7] *= 1e9 if has_outlier else 1
    assert np.mean(SignLSH().fit_transform(shifted) == SignLSH().fit_transform(X)) > 0.995


@given(st.integers(1, 150), st.integers(1, 9), st.integers(2, 9))
def test_the_fly_hashers_are_their_plain_formulas(rows, length, expansion):
    data = np.random.default_rng(rows).integers(9, size=(rows, 64)).astype(float)  # Exact sums.
    sparse, dense = (kind(length, length * expansion).fit(data) for kind in (FlyHash, DenseFly))
    projection = np.zeros((length * expansion, 64))
    np.put_along_axis(projection, sparse.arrays_["wiring"], 1, axis=1)
    activity = (data - data.mean(axis=1, keepdims=True)) @ projection.T
    assert set(projection.sum(axis=1)) == {6}
    assert np.array_equal(sparse.transform_packed(data), top_k(activity, length))
    assert np.array_equal(dense.transform(data), activity > 0)
    assert np.array_equal(
        dense.pseudo_hash(data), activity.reshape(rows, length, -1).sum(axis=2) > 0
    )


def test_probes_list_the_buckets_by_distance():
    assert [key[0] >> 5 for key in DenseFly.probes([1, 0, 1], radius=1)] == [5, 1, 7, 4]


@pytest.mark.parametrize("solver", ["em", "sgd"])
@pytest.mark.parametrize("membership", ["normalised", "raw"])
def test_biohash_learns_at_once_or_in_batches(solver, membership):
    whole, batched = (BioHash(1, 12, solver=solver, membership=membership) for _ in range(2))
    for batch in np.split(X, [5, *range(100, 1500, 100)]):
        batched.partial_fit(batch)
    assert min(purity(whole.fit_transform(X)), purity(batched.transform(X))) > 0.9
    assert purity(RandExp(1, 12).fit_transform(X)) < 0.7


@given(st.integers(0, 99), st.sampled_from([0, 0.4]), st.integers(2, 5))
def test_a_step_of_sgd_is_the_published_rule(seed, delta, repelled):
    rng = np.random.default_rng(seed)
    row, centres = unit_length(rng.standard_normal(7)), rng.standard_normal((5, 7), "f4")
    order, expected = np.argsort(-centres @ row), centres.copy()
    for unit, factor in [(order[0], 1), (order[repelled - 1], -delta)]:
        expected[unit] += 0.1 * factor * (row - centres[unit] @ row * centres[unit])
    hasher = BioHash(solver="sgd", membership="raw", delta=delta, repelled=repelled)
    hasher._descend(row[None], centres, np.zeros(5, dtype=np.int64), 0.1)
    np.testing.assert_allclose(centres, expected, atol=1e-5)
