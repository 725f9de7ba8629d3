"""Search documents by BM25, beside a model of their own words. Needs bm25s and PyStemmer.

    python examples/search_documents.py documents.txt "a query"

The file has a document on each line. docs/recipes.md explains the steps.
"""

import sys
from collections import Counter

import bm25s
import numpy as np
import Stemmer

from flyvec import BioWord


def stems(texts):
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False)


class Collection:
    def __init__(self, texts, seed=1):
        documents = stems(texts)
        self.bm25 = bm25s.BM25()
        self.bm25.index(documents, show_progress=False)
        self.wv = BioWord(documents, min_count=2, seed=seed).wv
        found_in = Counter(word for document in documents for word in set(document))
        idf = np.log((1 + len(documents)) / np.array([found_in[word] for word in self.wv]))
        self.word_vectors = np.array([self.wv.get_dense(word) for word in self.wv]) * idf[:, None]
        self.document_vectors = np.array([self.mean_vector(document) for document in documents])

    def mean_vector(self, words):
        rows = [self.wv.get_index(word) for word in words if word in self.wv]
        total = self.word_vectors[rows].sum(axis=0)
        return total / (np.linalg.norm(total) or 1)

    def expanded_bm25(self, words):
        """BM25, in which a word's five nearest may stand in for it, at a discount."""
        total = np.zeros(len(self.document_vectors))
        for word in words:
            near = self.wv.most_similar(word, topn=5) if word in self.wv else []
            weights = {word: 1} | {other: similarity / 2 for other, similarity in near}
            total += np.max([w * self.bm25.get_scores([term]) for term, w in weights.items()], 0)
        return total

    def scores(self, query):
        """A score for each document: higher is better, and all are 0 if no word is known."""
        (words,) = stems([query])
        matches = self.expanded_bm25(words)
        return matches / (matches.max() or 1) + self.document_vectors @ self.mean_vector(words)


if __name__ == "__main__":
    path, query = sys.argv[1:]
    with open(path, encoding="utf-8") as file:
        texts = [line.strip() for line in file]
    scores = Collection(texts).scores(query)
    if not scores.any():
        sys.exit("No document has a word of the query.")
    for row in np.argsort(-scores)[:5]:
        print(f"{scores[row]:.2f}  {texts[row][:90]}")
