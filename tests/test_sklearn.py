import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr, get_tags
from sklearn.utils.estimator_checks import check_estimator

from flyvec import BioWord
from flyvec.errors import CorpusError, QueryError
from flyvec.sklearn import HashVectorizer
from tests.helpers import file_bytes


def plain_bits(wv, text):
    return wv.hash_sentence(text, distinctive=False).tolist()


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
    assert features.tolist() == [plain_bits(wv, topics.sentences[0]), [0] * 512]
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
    expected = [plain_bits(wv, texts[0]), [0] * 512]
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
    assert features != plain_bits(wv, text)


def test_without_a_model_it_learns_what_bioword_learns(topics):
    sentences, settings = topics.sentences[:300], {"units": 64, "min_count": 2, "seed": 5}
    texts = [" ".join(sentence) for sentence in sentences]
    for X, tokenizer in [(sentences, {}), (texts, {"tokenizer": "prose"})]:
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


@pytest.mark.skipif("sparse_interface" not in get_config(), reason="this scikit-learn lacks it")
def test_the_sparse_interface_is_followed(wv):
    vectorizer = HashVectorizer(wv).fit()
    assert isinstance(vectorizer.transform(["a"]), sparse.csr_matrix)
    with config_context(sparse_interface="sparray"):
        assert isinstance(vectorizer.transform(["a"]), sparse.csr_array)


def secret_url(server, path, body=b"", **behaviour):
    return server.serve(path, body, **behaviour).replace("//", "//me:hunter2@") + "?sig=hunter2"


def shows_secret(estimator):
    forms = repr(estimator), estimator_html_repr(estimator), str(pickle.dumps(estimator))
    return "hunter2" in "".join(forms)


@pytest.mark.parametrize("setting", ["model", "base"])
@pytest.mark.parametrize("fitted", [False, True])
def test_a_urls_secrets_are_in_no_repr_or_pickle(wv, topics, server, setting, fitted):
    url, texts = secret_url(server, "/model", file_bytes(wv)), topics.sentences[:50]
    given = HashVectorizer(**{"model": None, setting: url})
    changed = HashVectorizer(None).set_params(**{setting: url})
    expected = clone(given).fit_transform(texts).toarray()
    for vectorizer in (given, changed, clone(given)):
        pipeline = make_pipeline(vectorizer.fit(texts) if fitted else vectorizer)
        assert "/model" in repr(pipeline)
        assert not shows_secret(pipeline)
    content = pickle.dumps(pipeline)
    server.pages.clear()
    assert np.array_equal(clone(pickle.loads(content)).fit_transform(texts).toarray(), expected)


def test_a_url_that_fails_or_comes_from_an_old_pickle_shows_no_secret(server):
    url, old = secret_url(server, "/gone", status=403), HashVectorizer()
    old.__setstate__(old.__getstate__() | {"model": url})
    assert not shows_secret(old)
    assert not shows_secret(HashVectorizer(url))
