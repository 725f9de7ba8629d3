"""`BioDoc` beside gensim's Doc2Vec, LSA and TF-IDF, on documents that training has not seen.

Accuracy is that of a linear SVM on rows of length 1. Precision is the share of a test document's 10
nearest training documents that have its label.
"""

import json
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from flyvec import BioDoc, tokenize
from flyvec.numeric.arrays import Array
from tools.contest import Contest

#: From the test texts to the training and the test documents' rows, for each form of them.
Embed = Callable[[list[str]], dict[str, tuple[Any, Any]]]


class Part(NamedTuple):
    texts: list[str]
    labels: Array
    #: For Doc2Vec, whose time leaves out the splitting.
    tokens: list[list[str]]


def _read(path: Path) -> Part:
    with lzma.open(path) as file:
        texts, labels = zip(*((r["text"], r["label"]) for r in map(json.loads, file)), strict=True)
    return Part(list(texts), np.array(labels), list(map(tokenize, texts)))


def _biodoc(parts: list[Part], seed: int, threads: int) -> Embed:
    model = BioDoc(parts[0].texts, seed=seed, workers=threads)
    dv, _ = model.dv, model.wv  # Both choose their bits at their first use.
    return lambda texts: {
        ", 64 bytes": (dv.vectors, np.unpackbits(model.hash_documents(texts), axis=1)),
        ", 100 numbers": (dv.get_dense(dv.index_to_key), model.dense_documents(texts)),
    }


def _doc2vec(parts: list[Part], seed: int, threads: int) -> Embed:
    tagged = [TaggedDocument(words, [row]) for row, words in enumerate(parts[0].tokens)]
    model = Doc2Vec(tagged, dm=0, epochs=20, sample=1e-4, seed=seed, workers=threads)
    return lambda texts: {"": (model.dv.vectors, [model.infer_vector(tokenize(t)) for t in texts])}


def _tf_idf(parts: list[Part], _seed: int, _threads: int) -> Embed:
    vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2)
    known = vectorizer.fit_transform(parts[0].texts)
    return lambda texts: {"": (known, vectorizer.transform(texts))}


def _lsa(parts: list[Part], seed: int, _threads: int) -> Embed:
    vectorizer, svd = (
        TfidfVectorizer(sublinear_tf=True, min_df=2),
        TruncatedSVD(100, random_state=seed),
    )
    known = svd.fit_transform(vectorizer.fit_transform(parts[0].texts))
    return lambda texts: {"": (known, svd.transform(vectorizer.transform(texts)))}


def _score(parts: list[Part], embed: Embed) -> dict[str, list[float]]:
    (train, test), scores = parts, {}
    for form, rows in embed(test.texts).items():
        known, new = (normalize(own).astype(np.float32) for own in rows)
        accuracy = LinearSVC(dual=True).fit(known, train.labels).score(new, test.labels)
        cosines = (new @ known.T).toarray() if sparse.issparse(new) else new @ known.T
        nearest = np.array([np.argpartition(-row, 10)[:10].copy() for row in cosines])
        scores[form] = [
            100 * accuracy,
            100 * np.mean(train.labels[nearest] == test.labels[:, None]),
        ]
    return scores


if __name__ == "__main__":
    contest = Contest(__doc__)
    folder = contest.space.data / "documents"
    sets = {
        title: [_read(folder / name / f"{part}.jsonl.xz") for part in ("train", "test")]
        for title, name in (("R8", "r8"), ("20 Newsgroups", "20ng"))
    }
    methods = {"BioDoc": _biodoc, "Doc2Vec": _doc2vec, "LSA": _lsa, "TF-IDF": _tf_idf}
    contest.report(sets, methods, _score, ["accuracy", "precision"])
