"""Search documents by BM25, beside a model of their topics. Needs bm25s and PyStemmer.

    python examples/search_documents.py documents.txt "a query"

The file has a document on each line. docs/recipes.md explains the steps.
"""

import sys

import bm25s
import numpy as np
import Stemmer

from flyvec import BioDoc


def stems(texts):
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False)


class Collection:
    def __init__(self, texts, seed=1):
        documents = stems(texts)
        self.bm25 = bm25s.BM25()
        self.bm25.index(documents, show_progress=False)
        self.topics = BioDoc(documents, seed=seed)
        self.vectors = self.topics.dv.get_dense(list(self.topics.dv))

    def scores(self, query):
        """A score for each document: higher is better, and all are 0 if no word is known."""
        (words,) = stems([query])
        matches = self.bm25.get_scores(words) if words else np.zeros(len(self.vectors))
        cosines = self.vectors @ self.topics.dense_documents([words])[0]
        return matches / (matches.max() or 1) + 0.6 * cosines


if __name__ == "__main__":
    path, query = sys.argv[1:]
    with open(path, encoding="utf-8") as file:
        texts = [line.strip() for line in file]
    scores = Collection(texts).scores(query)
    if not scores.any():
        sys.exit("No document has a word of the query.")
    for row in np.argsort(-scores)[:5]:
        print(f"{scores[row]:.2f}  {texts[row][:90]}")
