import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from flyvec.errors import DataError, NotTrainedError, SettingsError
from flyvec.hashers import BioHash, DenseFly, FlyHash, RandExp, SignLSH
from tests.helpers import python

ALL = [SignLSH, FlyHash, DenseFly, RandExp, BioHash]
RNG = np.random.default_rng(0)
LABELS = RNG.integers(3, size=300)
FRAME = pd.DataFrame(RNG.standard_normal((3, 60))[LABELS] + RNG.standard_normal((300, 60)))
FRAME = FRAME.add_prefix("x").set_axis(range(100, 400))


@pytest.mark.filterwarnings("ignore:.*does not inherit", "ignore:Skipping check")
@pytest.mark.parametrize("kind", ALL)
def test_a_hasher_passes_scikit_learns_checks(kind):
    estimator_checks.check_estimator(kind(workers=1))
    for check in [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
    ]:
        check(kind.__name__, kind(workers=1))


@pytest.mark.parametrize("kind", ALL)
def test_a_hasher_works_in_a_pipeline_of_frames(kind):
    pipeline = clone(make_pipeline(kind(), LogisticRegression()).set_output(transform="pandas"))
    pipeline.set_params(**{f"{kind.__name__.lower()}__hash_length": 32})
    assert pipeline.fit(FRAME[:150], LABELS[:150]).score(FRAME[150:], LABELS[150:]) > 0.85
    assert list(pipeline[-1].feature_names_in_[:2]) == ["unit0", "unit1"]


def test_the_global_setting_asks_for_frames_too():
    with config_context(transform_output="pandas"):
        assert SignLSH().fit_transform(FRAME).index.equals(FRAME.index)
        assert type(SignLSH().set_output(transform="default").fit_transform(FRAME)) is np.ndarray
    with pytest.raises(SettingsError, match="polars"):
        SignLSH().set_output(transform="frame")


def test_columns_in_another_order_are_refused():
    hasher = SignLSH().fit(FRAME)
    with pytest.raises(DataError, match="not in their order"):
        hasher.transform(FRAME.iloc[:, ::-1])
    assert np.array_equal(hasher.transform(FRAME.to_numpy()), hasher.transform(FRAME))
    assert not hasattr(hasher.fit(FRAME.to_numpy()), "feature_names_in_")


@pytest.mark.parametrize("use", ["transform", "transform_packed", "pseudo_hash", "save"])
def test_use_before_fit_raises_both_libraries_error(use):
    with pytest.raises(NotFittedError) as raised:
        getattr(DenseFly(), use)(FRAME)
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), NotTrainedError)


def test_the_hashers_work_without_scikit_learn():
    code = """
import sys
sys.modules["sklearn"] = None
from flyvec import errors, hashers
hasher = hashers.SignLSH(8)
for use in (hasher.transform, hashers.SignLSH().set_output(transform="pandas").fit_transform):
    try:
        use([[1, 2]])
    except errors.FlyvecError as error:
        print(type(error).__name__)
print(hasher.fit_transform([[1, 2]]).shape, hasher.get_feature_names_out()[-1])
"""
    assert python(code) == "NotTrainedError\nMissingDependencyError\n(1, 8) unit7\n"
