import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from flyvec.errors import QueryError
from flyvec.sklearn import HashVectorizer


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
    for wrong in ("one text", np.array([["a"], ["b"]])):
        with pytest.raises(QueryError, match="one text for each row"):
            vectorizer.transform(wrong)
