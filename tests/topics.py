"""A corpus whose right answer is known: each sentence draws its words from one topic."""

import numpy as np


class Topics:
    def __init__(self, topics, words, sentences, seed=0):
        rng = np.random.default_rng(seed)
        letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (topics * words, 8))
        self.words = np.array(["".join(word) for word in letters]).reshape(topics, words).tolist()
        self.topic_of = {word: topic for topic, own in enumerate(self.words) for word in own}
        self.sentences = [
            [self.words[topic][place] for place in rng.integers(words, size=12)]
            for topic in rng.integers(topics, size=sentences)
        ]

    def text(self):
        return "".join(" ".join(sentence) + "\n" for sentence in self.sentences)

    def purity(self, wv, words=None):
        """The share of words' five nearest neighbours that are of their topic."""
        words = words or wv.index_to_key
        found = zip(words, wv.most_similar_batch(words, topn=5), strict=True)
        return np.mean([self.topic_of[a] == self.topic_of[b] for a, near in found for b, _ in near])
