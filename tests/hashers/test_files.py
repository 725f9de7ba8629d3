import copyreg
import io
import pickle

import numpy as np
import pandas as pd
import pytest

from flyvec.errors import ModelFileError
from flyvec.hashers import BioHash, DenseFly, FlyHash, Hasher, RandExp, SignLSH
from flyvec.storage.container import pack_strings, read_container, write_container
from tests.helpers import file_bytes

ALL = [SignLSH, FlyHash, DenseFly, RandExp, BioHash]
X = np.random.default_rng(0).standard_normal((50, 20))


def loaded_with(hasher, arrays=(), **meta):
    """Load the hasher's file with some parts replaced, and its checksums right."""
    meta = read_container(io.BytesIO(file_bytes(hasher))).meta | meta
    write_container(file := io.BytesIO(), "hasher", meta, hasher.arrays_ | dict(arrays))
    return Hasher.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("kind", ALL)
def test_an_array_with_an_impossible_value_or_shape_is_refused(kind):
    hasher = kind(4).fit(X)
    for name, array in hasher.arrays_.items():
        values = {
            "wiring": [-1, 20, 2**30],
            "wins": [-1, 2**63 - 1],
            "mean": [np.nan, np.inf],
        }.get(name, [np.nan, -np.inf, 3e38])
        wrong = [array[:-1], array[..., :0], array.astype(np.float64)]
        for value in values:
            wrong.append(array.copy())
            wrong[-1].flat[-1] = value
        for replacement in wrong:
            with pytest.raises(ModelFileError, match="damaged"):
                loaded_with(hasher, {name: replacement})


@pytest.mark.parametrize("kind", ALL)
def test_a_header_that_contradicts_the_arrays_is_refused(kind):
    hasher = kind(4).fit(X)
    for change in [
        {"width": 3},
        {"units": 2**40},
        {"hash_length": 81},
        {"settings": None},
        {"settings": {"seed": [1]}},
        {"arrays": {"columns": pack_strings(["one"])}},
    ]:
        with pytest.raises(ModelFileError, match="damaged"):
            loaded_with(hasher, **change)


def test_a_setting_that_only_one_hasher_depends_on_is_checked():
    with pytest.raises(ModelFileError, match="divide"):
        loaded_with(DenseFly(4).fit(X), hash_length=3)
    with pytest.raises(ModelFileError, match="membership"):
        loaded_with(BioHash(4).fit(X), settings={"membership": "other"})


def test_a_files_settings_reach_only_what_save_wrote():
    settings = {"seed": 7, "workers": 4096, "_map": 1}
    loaded = loaded_with(FlyHash(4).fit(X), settings=settings)
    assert (loaded.seed, loaded.workers, "_map" in vars(loaded)) == (7, None, False)


def test_a_loaded_hasher_does_not_follow_its_file(tmp_path):
    hasher = FlyHash(4).fit(X)
    hasher.save(tmp_path / "file")
    loaded = FlyHash.load(tmp_path / "file")
    with open(tmp_path / "file", "r+b") as file:
        file.write(bytes(len(file_bytes(hasher))))
    assert np.array_equal(loaded.transform(X), hasher.transform(X))


@pytest.mark.parametrize("kind", ALL)
def test_a_pickle_holds_the_settings_and_a_file(kind):
    frame = pd.DataFrame(X).add_prefix("x")
    hasher = kind(4, workers=1).set_output(transform="pandas")
    assert vars(pickle.loads(pickle.dumps(hasher))) == vars(hasher)
    content = pickle.dumps(hasher.fit(frame).set_params(seed="for the next fit to refuse"))
    assert b"numpy" not in content
    copied = pickle.loads(content)
    assert (copied.get_params(), file_bytes(copied)) == (hasher.get_params(), file_bytes(hasher))
    assert list(copied.feature_names_in_) == list(frame)
    pd.testing.assert_frame_equal(copied.transform(frame), hasher.transform(frame))


class FirstPickler(pickle.Pickler):
    def reducer_override(self, value):
        if isinstance(value, Hasher):
            return copyreg._reconstructor, (type(value), object, None), vars(value)
        return NotImplemented


@pytest.mark.parametrize("kind", ALL)
def test_the_first_releases_pickle_of_attributes_loads(kind):
    hasher = kind(4).fit(X)
    FirstPickler(file := io.BytesIO()).dump(hasher)
    assert b"arrays_" in file.getvalue()
    assert np.array_equal(pickle.loads(file.getvalue()).transform(X), hasher.transform(X))


@pytest.mark.parametrize("change", [{"bias": 1}, {"arrays": {"bias": np.zeros(3)}}])
def test_a_part_that_a_later_release_might_add_is_refused_by_name(change):
    with pytest.raises(ModelFileError, match=r"'bias'.*upgrade"):
        loaded_with(FlyHash(4).fit(X), **change)
