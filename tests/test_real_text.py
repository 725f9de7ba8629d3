"""Quality on real text. These skip where the benchmark data is absent."""

import itertools

import numpy as np
import pytest

from flyvec import BioWord, TextCorpus, load_pretrained

#: Its mean Spearman on the small corpus: see docs/benchmarks.md.
TUNED_SKIP_GRAM = 50.7


def mean_spearman(wv, data):
    return 100 * np.mean([wv.evaluate(file).value for file in (data / "wordsim").iterdir()])


@pytest.mark.slow
def test_the_small_corpus_scores_above_tuned_skip_gram_at_once_or_in_halves(data):
    corpus = TextCorpus(data / "wikipedia" / "part1.txt.xz")
    whole = BioWord(corpus)
    sentences = iter(corpus)
    halves = BioWord(itertools.islice(sentences, whole.corpus_count // 2))
    halves.train(sentences)
    assert mean_spearman(whole.wv, data) > TUNED_SKIP_GRAM
    assert mean_spearman(halves.wv, data) > TUNED_SKIP_GRAM
    analogies = data / "analogies" / "questions-words.txt"
    assert whole.wv.evaluate_word_analogies(analogies, 30_000)[0] > 0.39


@pytest.mark.slow
def test_the_published_rule_learns_from_real_text(data):
    model = BioWord(data / "wikipedia" / "part1.txt.xz", rule="paper", max_final_vocab=20_000)
    assert mean_spearman(model.wv, data) > 30


@pytest.mark.slow
def test_a_domain_moves_a_word_of_the_base(data):
    corpus = TextCorpus(data / "retrieval" / "scifact" / "corpus.jsonl.xz", field="text")
    before, after = load_pretrained("english"), BioWord(corpus, base="english").wv
    assert after.overlap("cell", "prison") < before.overlap("cell", "prison")
    assert after.overlap("cell", "epithelial") > before.overlap("cell", "epithelial")
    assert after.overlap("metformin", "insulin") > 2 * after.overlap("metformin", "nonconformist")


@pytest.mark.slow
def test_one_authors_books_give_relatives_and_no_rhymes(data):
    wv = BioWord(TextCorpus(data / "books" / "twain", paragraphs=True)).wv
    assert mean_spearman(wv, data) > 42
    for word, rhyme in ("carriage", "marriage"), ("prison", "garrison"), ("money", "honey"):
        assert rhyme not in dict(wv.most_similar(word, topn=30))
    assert {"walking", "walked"} <= dict(wv.most_similar("walk")).keys()


def test_german_gets_sensible_neighbours(data):
    wv = BioWord(data / "multilingual" / "de.txt.xz").wv
    assert {"februar", "märz", "april", "dezember"} <= dict(
        wv.most_similar("Januar", topn=15)
    ).keys()
    assert "mutter" not in dict(wv.most_similar("Butter", topn=30))


def test_the_shipped_model_scores_as_its_card_says(data):
    assert mean_spearman(load_pretrained("english"), data) == pytest.approx(54.0, abs=0.05)
