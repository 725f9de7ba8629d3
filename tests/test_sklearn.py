import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from flyvec import BioWord
from flyvec.errors import CorpusError, QueryError
from flyvec.sklearn import HashVectorizer
from tests.helpers import file_bytes


def test_a_pipeline_classifies_under_clone(wv, topics):
    texts = [" ".join(sentence[:3]) for sentence in topics.sentences[:200]]
    labels = [topics.topic_of[sentence[0]] for sentence in topics.sentences[:200]]
    pipeline = clone(make_pipeline(HashVectorizer(wv), LogisticRegression()))
    assert cross_val_score(pipeline, texts, labels, cv=2).mean() > 0.95


def test_features_are_sentence_hashes(wv, topics, tmp_path):
    wv.save(tmp_path / "model")
    vectorizer = HashVectorizer(tmp_path / "model")
    with pytest.raises(NotFittedError):
        vectorizer.transform(["a"])
    features = vectorizer.fit_transform([topics.sentences[0], "nothing known"]).toarray()
    assert features.tolist() == [wv.hash_sentence(topics.sentences[0]).tolist(), [0] * 512]
    assert len(vectorizer.get_feature_names_out()) == 512
    for wrong in ("one text", np.array([["a", "b"]]), pd.DataFrame({"a": ["b"], "c": ["d"]}), None):
        with pytest.raises(QueryError, match="one text for each row"):
            vectorizer.transform(wrong)
    for wrong in (3, b"bytes"):
        with pytest.raises(QueryError, match="row 1 of X"):
            vectorizer.transform(["a", wrong])


@pytest.mark.filterwarnings("ignore:Can't test estimator")
def test_it_declares_that_it_takes_text(wv):
    tags = get_tags(HashVectorizer()).input_tags
    assert (tags.string, tags.two_d_array) == (True, False)
    check_estimator(HashVectorizer(wv))


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, ""])
def test_any_single_column_will_do_and_a_missing_text_is_empty(wv, topics, missing):
    texts, vectorizer = [" ".join(topics.sentences[0]), missing], HashVectorizer(wv)
    expected = [wv.hash_sentence(texts[0]).tolist(), [0] * 512]
    frame = pd.DataFrame({"text": texts}, index=[7, 3])
    for X in (texts, iter(texts), frame, frame.astype("string"), frame["text"], frame.to_numpy()):
        assert vectorizer.fit_transform(X).toarray().tolist() == expected
    columns = make_column_transformer((vectorizer, ["text"])).set_output(transform="pandas")
    features = columns.fit_transform(frame)
    assert (features.index.tolist(), features.to_numpy().tolist()) == ([7, 3], expected)


def test_distinctive_features_are_distinctive_hashes(wv, topics):
    text = [*topics.sentences[0], "unknown"]
    features = HashVectorizer(wv, distinctive=True).fit_transform([text]).toarray()[0].tolist()
    assert features == wv.hash_sentence(text, distinctive=True).tolist()
    assert features != wv.hash_sentence(text).tolist()


def test_without_a_model_it_learns_what_bioword_learns(topics):
    sentences, settings = topics.sentences[:300], {"units": 64, "min_count": 2, "seed": 5}
    texts = [" ".join(sentence) for sentence in sentences]
    for X, tokenizer in [(sentences, {}), (texts, {"tokenizer": "words"})]:
        vectorizer = HashVectorizer(None, **settings)
        assert vectorizer.fit_transform(iter([*X, None])).shape == (301, 64)
        assert file_bytes(vectorizer.wv_) == file_bytes(BioWord(X, **settings, **tokenizer).wv)
    with pytest.raises(CorpusError):
        HashVectorizer(None).fit([None, ""])


def test_every_setting_reaches_bioword():
    settings = HashVectorizer().get_params().keys() - {"model", "distinctive"}
    assert settings <= BioWord.__init__.__kwdefaults__.keys()


def test_a_grid_search_tunes_the_settings(topics):
    texts = [" ".join(sentence) for sentence in topics.sentences[:200]]
    labels = [topics.topic_of[sentence[0]] for sentence in topics.sentences[:200]]
    pipeline = make_pipeline(HashVectorizer(None, min_count=1), LogisticRegression())
    search = GridSearchCV(pipeline, {"hashvectorizer__units": [2, 64]}, cv=2, error_score="raise")
    assert search.fit(texts, labels).best_score_ > 0.95
    assert search.best_estimator_[0].wv_.units == 64


def test_a_setting_that_a_ready_model_ignores_is_named(wv):
    with pytest.warns(UserWarning, match="units is not used; pass model=None"):
        HashVectorizer(wv, units=64).fit()


def test_a_pickle_holds_the_models_file_and_may_lack_later_settings(wv, topics):
    vectorizer = HashVectorizer(wv).fit()
    expected = vectorizer.transform(topics.sentences[:3]).toarray()
    for name in vectorizer.get_params().keys() - {"model"}:
        delattr(vectorizer, name)
    content = pickle.dumps(vectorizer)
    assert file_bytes(wv) in content
    loaded = pickle.loads(content)
    assert np.array_equal(loaded.transform(topics.sentences[:3]).toarray(), expected)
    assert clone(loaded).distinctive is False
