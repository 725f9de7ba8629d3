"""Classify text with scikit-learn. Hashes carry over to words that the examples lack."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from flyvec.sklearn import HashVectorizer

examples = {
    "boil the pasta and add cheese": "food",
    "fry onions in butter": "food",
    "soup with fresh bread": "food",
    "the goalkeeper saved a penalty": "sport",
    "she won the tennis final": "sport",
    "our team lost the match": "sport",
}
classifier = make_pipeline(HashVectorizer(), LogisticRegression())
classifier.fit(list(examples), list(examples.values()))
texts = ["roasted garlic potatoes", "basketball championship playoffs"]
for text, label in zip(texts, classifier.predict(texts), strict=True):
    print(text, "->", label)
