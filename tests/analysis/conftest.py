from typing import NamedTuple

import numpy as np
import pytest

from flyvec import BioWord, KeyedHashes


class Planted(NamedTuple):
    """A corpus in which "bank" stands in the sentences of three topics, and its model."""

    sentences: list[list[str]]
    #: By the place of each use: its topic.
    truth: dict[tuple[int, int], int]
    wv: KeyedHashes


@pytest.fixture(scope="session")
def planted(topics):
    rng, sentences, truth = np.random.default_rng(0), [], {}
    for number, sentence in enumerate(topics.sentences):
        topic, position = topics.topic_of[sentence[0]], int(rng.integers(12))
        if rng.random() < (0.6, 0.3, 0.1, 0)[topic]:
            sentence = [*sentence[:position], "bank", *sentence[position:]]
            truth[number, position] = topic
        sentences.append(sentence)
    return Planted(sentences, truth, BioWord(sentences, min_count=1).wv)
