from argparse import Namespace

import numpy as np
import pytest

import flyvec
from flyvec.pretrained import pretrained_path
from tools.bench_pretrained import Sentences, word_scores
from tools.harness import Workspace


@pytest.fixture(scope="module")
def distilled():
    return flyvec.load_pretrained("english-distilled")


@pytest.mark.parametrize(
    ("name", "words", "size"), [("english", 50_000, 12e6), ("english-distilled", 80_000, 22e6)]
)
def test_a_shipped_model_is_large_small_sensible_and_its_cards(name, words, size):
    wv = flyvec.load_pretrained(name)
    assert len(wv) >= words
    assert pretrained_path(name).stat().st_size <= size
    assert wv.similarity("cat", "dog") > 2 * wv.similarity("cat", "parliament")
    assert wv.fingerprint in pretrained_path(name).with_suffix(".md").read_text("utf-8")


def test_the_distilled_model_knows_phrases_and_contractions(distilled):
    keys = ["New York", "ice cream", "climate change", "don't", "they\u2019re", "it's", "e-mail"]
    assert [key for key in keys if key not in distilled] == []
    assert "won't" in dict(distilled.most_similar("don't"))


@pytest.mark.parametrize("distinctive", [False, True])
def test_possessives_and_compounds_count_as_their_words(distilled, distinctive):
    texts = ["the violinist's dog-friendly flat", "the violinist dog friendly flat"]
    written, plain = distilled.hash_sentences(texts, distinctive=distinctive)
    assert written.tolist() == plain.tolist()


def test_a_distinctive_hash_stays_near_its_words(distilled):
    sentence = distilled.hash_sentence("she plays the violin and the cello", distinctive=True)
    assert {"violin", "cello"} & set(dict(distilled.most_similar(sentence)))


@pytest.mark.slow
def test_the_distilled_model_keeps_its_scores(data, distilled, tmp_path):
    space = Workspace(Namespace(data=data, work=tmp_path))
    _, _, simlex, _, mean, analogies, scws, wic = word_scores(space, distilled)
    assert (simlex > 50, mean > 67, analogies > 70, scws > 68) == (True,) * 4
    assert wic >= 100 * flyvec.load_pretrained().evaluate(data / "wic" / "dev.data.txt").value
    sentences = Sentences(space)
    codes = distilled.hash_sentences(sentences.texts, distinctive=True)
    assert sentences.score(np.unpackbits(codes, axis=1)) > 75


def test_an_unknown_name_lists_the_known():
    with pytest.raises(flyvec.FlyvecError, match="'english'"):
        flyvec.load_pretrained("klingon")
