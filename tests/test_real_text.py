"""Quality on real text. These skip where the benchmark data is absent."""

import itertools

import numpy as np
import pytest

from flyvec import BioWord, TextCorpus, load_pretrained


def mean_spearman(wv, data):
    return 100 * np.mean([wv.evaluate(file).value for file in (data / "wordsim").iterdir()])


@pytest.mark.slow
def test_the_small_corpus_scores_above_skip_gram_at_once_or_in_halves(data):
    corpus = TextCorpus(data / "wikipedia" / "part1.txt.xz")
    whole = BioWord(corpus)
    sentences = iter(corpus)
    halves = BioWord(itertools.islice(sentences, whole.corpus_count // 2))
    halves.train(sentences)
    assert mean_spearman(whole.wv, data) > 48.4
    assert mean_spearman(halves.wv, data) > 47.5


@pytest.mark.slow
def test_the_published_rule_learns_from_real_text(data):
    model = BioWord(data / "wikipedia" / "part1.txt.xz", rule="paper", max_final_vocab=20_000)
    assert mean_spearman(model.wv, data) > 25


def test_german_gets_sensible_neighbours(data):
    wv = BioWord(data / "multilingual" / "de.txt.xz").wv
    assert {"februar", "märz", "april", "dezember"} <= dict(
        wv.most_similar("Januar", topn=15)
    ).keys()


def test_the_shipped_model_scores_as_its_card_says(data):
    assert mean_spearman(load_pretrained("english"), data) > 52
